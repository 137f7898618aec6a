"""A user's operator: one NumPy function, computed in float64 and rounded once."""

from __future__ import annotations

import inspect
import math
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np

from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.device.assumptions import Assumptions
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.numerics.dtypes import BOOL, Array, DType
from ascend_opcheck.numerics.rounding import decode, decode_wide, encode, encode_integers
from ascend_opcheck.numerics.sources import ArraySource, Source
from ascend_opcheck.operators.definition import Operand, Operator, Settings

_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Around a plugin's code, as stdout is for results. All threads share `sys.stdout`."""
    with _ONE_AT_A_TIME, redirect_stdout(sys.stderr):
        yield


def plugin_error(error: BaseException, file: str) -> OpcheckError:
    """An exception from a plugin's code, placed at the last line of that file that it passed."""
    lines = [
        frame.lineno
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename == file
    ]
    if isinstance(error, SyntaxError) and error.filename == file:
        lines.append(error.lineno)
    location = Location(file, lines[-1] if lines else None)
    if isinstance(error, OpcheckError):
        return OpcheckError(error.cause, error.fix, location)
    return OpcheckError(
        f"the plugin raised {type(error).__name__}: {error}", "mend the plugin", location
    )


@dataclass(eq=False)
class PluginOperator(Operator):
    name: str
    summary: str
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]
    function: Callable[..., Any]
    pairs: tuple[tuple[DType, DType], ...]
    operand_dtypes: Mapping[str, DType]
    """Operands whose type does not follow the case's."""
    shapes: Mapping[str, Sequence[int | str]]
    params: Mapping[str, Any]
    """Defaults; `inspect.Parameter.empty` where the case must give a value."""
    tolerances: Mapping[DType, Tolerance]

    @property
    def location(self) -> Location:
        code = inspect.unwrap(self.function).__code__
        return Location(code.co_filename, code.co_firstlineno)

    @property
    def type_pairs(self) -> tuple[tuple[DType, DType], ...]:
        return self.pairs

    def check(self, settings: Settings) -> None:
        if (settings.dtype, settings.dst_dtype) not in self.pairs:
            takes = ", ".join(str(a) if a is b else f"{a} to {b}" for a, b in self.pairs)
            raise Unsupported(
                Rule.UNSUPPORTED_DTYPE,
                f"{self.name} does not take {settings.dtype} to {settings.dst_dtype}",
                f"use {takes}",
            )
        if settings.saturation:
            raise Unsupported(
                Rule.UNSUPPORTED_MODE, f"{self.name} never saturates", "set saturation: false"
            )

    def tolerance(self, settings: Settings, assume: Assumptions) -> Tolerance:
        return self.tolerances[settings.dtype]

    def dtype_of(self, operand: Operand, settings: Settings) -> DType:
        return self.operand_dtypes.get(operand.name) or operand.dtype(settings)

    def shape_of(self, name: str, params: Mapping[str, Any]) -> tuple[int, ...] | None:
        """The declared shape with its parameters filled in; -1 is left for the count to settle."""
        if name not in self.shapes:
            return None
        sizes = tuple(params[size] if isinstance(size, str) else size for size in self.shapes[name])
        if not all(isinstance(size, int) and (size > 0 or size == -1) for size in sizes):
            raise OpcheckError(
                f"the shape of {name} would be {sizes}", "give positive integers in `params`"
            )
        return sizes

    def compute(
        self, settings: Settings, inputs: Mapping[str, Source], result_dtypes: Mapping[str, DType]
    ) -> dict[str, ArraySource]:
        """Every output, whole: a plugin's function need not be element-wise."""
        arguments = [_argument(inputs[operand.name]) for operand in self.inputs]
        try:
            with printing_to_stderr(), np.errstate(all="ignore"):
                returned = self.function(*arguments, **settings.params)
        except (Exception, SystemExit) as error:
            raise plugin_error(error, self.location.file) from None
        names = [operand.name for operand in self.outputs]
        if isinstance(returned, Mapping) and set(returned) == set(names):
            returned = tuple(returned[name] for name in names)
        results = returned if isinstance(returned, tuple) else (returned,)
        if isinstance(returned, Mapping) or len(results) != len(names):
            keys = ", ".join(map(str, returned)) if isinstance(returned, Mapping) else ""
            raise OpcheckError(
                f"{self.name} returned {keys or f'{len(results)} arrays'} for the outputs "
                f"{', '.join(names)}",
                "return one array per output, as a tuple or by name",
                self.location,
            )
        return {
            name: self._rounded(name, result, result_dtypes[name], settings)
            for name, result in zip(names, results, strict=True)
        }

    def _rounded(self, name: str, result: Any, dtype: DType, settings: Settings) -> ArraySource:
        values = (
            np.asarray(result)
            if isinstance(result, np.ndarray | np.generic | int | float)
            else np.empty(0)
        )
        if values.dtype.kind not in "fiub" or values.size == 0:
            raise OpcheckError(
                f"{self.name} returned no real numbers for {name}",
                "return a NumPy array of them",
                self.location,
            )
        flat = values.ravel()
        if dtype.is_float:
            bits = encode(flat.astype(np.float64), dtype).copy()
            quiet = settings.assumptions()["nan_payload"] == "quiet"
            bits[dtype.is_nan(bits)] = dtype.quiet_nan if quiet else dtype.magnitude_mask
        elif dtype is BOOL:
            bits = (flat != 0).view(np.uint8)
        elif values.dtype.kind == "f":
            bits = encode_integers(np.rint(flat), dtype)
        else:
            bits = flat.astype(dtype.storage)
        return ArraySource(bits, dtype, values.shape)


def _argument(source: Source) -> Array:
    shape = (source.count,) if source.shape is None else source.shape
    bits, dtype = source.read(0, math.prod(shape)), source.dtype
    if dtype.is_float:
        return decode_wide(bits, dtype).reshape(shape)
    if dtype is BOOL:
        return np.not_equal(bits, 0).reshape(shape)
    # Float64 cannot hold every 64-bit integer.
    return (
        decode(bits, dtype).astype(np.uint64 if dtype.highest >= 2**63 else np.int64).reshape(shape)
    )
