"""A plugin's reference: one NumPy function, computed in float64 and rounded once."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.numerics.dtypes import BOOL, HALF, Array, Bits, DType
from ascend_opcheck.numerics.rounding import (
    decode,
    decode_wide,
    encode,
    encode_from_integers,
    encode_integers,
)
from ascend_opcheck.numerics.sources import ArraySource, Source
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.operators.definition import Settings
from ascend_opcheck.operators.plugins.loading import plugin_error, printing_to_stderr


@dataclass(frozen=True)
class PluginReference:
    function: Callable[..., Any]

    @property
    def location(self) -> Location:
        code = inspect.unwrap(self.function).__code__
        return Location(code.co_filename, code.co_firstlineno)

    def __call__(self, computation: Computation) -> dict[str, Source]:
        """Every output, whole: a plugin's function need not be element-wise."""
        operator, settings = computation.operator, computation.settings
        arguments = [_argument(computation.inputs[operand.name]) for operand in operator.inputs]
        try:
            with printing_to_stderr(), np.errstate(all="ignore"):
                returned = self.function(*arguments, **settings.params)
        except (Exception, SystemExit) as error:
            raise plugin_error(error, self.location.file) from None
        names = [operand.name for operand in operator.outputs]
        if isinstance(returned, Mapping) and set(returned) == set(names):
            returned = tuple(returned[name] for name in names)
        results = returned if isinstance(returned, tuple) else (returned,)
        if isinstance(returned, Mapping) or len(results) != len(names):
            keys = ", ".join(map(str, returned)) if isinstance(returned, Mapping) else ""
            raise OpcheckError(
                f"{operator.name} returned {keys or f'{len(results)} arrays'} for the outputs "
                f"{', '.join(names)}",
                "return one array per output, as a tuple or by name",
                self.location,
            )
        return {
            name: self._rounded(computation, name, result)
            for name, result in zip(names, results, strict=True)
        }

    def _rounded(self, computation: Computation, name: str, result: Any) -> ArraySource:
        dtype, settings = computation.result_dtypes[name], computation.settings
        is_numeric = isinstance(result, np.ndarray | np.generic | int | float)
        values = np.asarray(result) if is_numeric else np.empty(0)
        may_be_empty = is_numeric and any(not each.count for each in computation.inputs.values())
        if values.dtype.kind not in "fiub" or (values.size == 0 and not may_be_empty):
            raise OpcheckError(
                f"{computation.operator.name} returned no real numbers for {name}",
                "return a NumPy array of them",
                self.location,
            )
        flat = values.ravel()
        if dtype.is_float:
            bits = _float_bits(flat, dtype, settings)
        elif dtype is BOOL:
            bits = (flat != 0).view(np.uint8)
        elif values.dtype.kind == "f":
            bits = encode_integers(np.rint(flat), dtype)
        else:
            bits = flat.astype(dtype.storage)
        return ArraySource(bits, dtype, values.shape)


def _float_bits(values: Array, dtype: DType, settings: Settings) -> Bits:
    if values.dtype.kind == "f":
        bits = encode(values.astype(np.float64), dtype).copy()
    else:
        bits = encode_from_integers(values, dtype)
    if dtype is HALF and settings.always_saturates_half:
        # Only overflow is sure to saturate. An infinity or a NaN may have been merely copied.
        overflowed = np.isfinite(values) & ((bits & dtype.magnitude_mask) == dtype.infinity)
        bits[overflowed] -= 1
    quiet = settings.assumptions()["nan_payload"] == "quiet"
    bits[dtype.is_nan(bits)] = dtype.quiet_nan if quiet else dtype.magnitude_mask
    return bits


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
