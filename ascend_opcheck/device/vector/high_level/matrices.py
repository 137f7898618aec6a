"""How a call with several results, each made from whole rows, reads and writes its operands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Access, Pipe, Undefined
from ascend_opcheck.device.memory.door import forget_contents
from ascend_opcheck.device.memory.tensor import Scalar, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.high_level.steps import (
    check_apart,
    checked_scratch,
    first,
    spoil_stack,
)
from ascend_opcheck.device.vector.instruction import Instruction
from ascend_opcheck.device.vector.masks import FirstN
from ascend_opcheck.device.vector.non_finite import settle_non_finite
from ascend_opcheck.device.vector.softfloat import widen
from ascend_opcheck.numerics.dtypes import Array, Bits, DType

Shape: TypeAlias = tuple[int, int]
Formula: TypeAlias = Callable[..., Sequence[Array]]
"""From a float64 matrix for each source, one for each result. It must pass every NaN on."""


@dataclass(frozen=True)
class Matrix:
    """The start of a tensor, as rows."""

    tensor: Tensor
    shape: Shape
    padded_shape: Shape | None = None
    """A source's padding is not read, and a result's is left undefined."""

    @property
    def span(self) -> int:
        rows, pitch = self.padded_shape or self.shape
        return rows * pitch

    def access(self) -> Access:
        if self.padded_shape in (None, self.shape):
            return Access(self.tensor, self.span)
        (rows, length), (_, pitch) = self.shape, self.padded_shape or self.shape
        elements = np.arange(rows)[:, None] * pitch + np.arange(length)
        return Access(self.tensor, (rows - 1) * pitch + length, elements.ravel())


def value_of(scalar: Scalar) -> float:
    with np.errstate(all="ignore"):
        return float(widen(scalar.dtype.array(scalar.pattern), scalar.dtype)[0])


def check_padding(api: str, dtype: DType, shape: Shape, padded_shape: Shape) -> None:
    (rows, length), (padded_rows, pitch) = shape, padded_shape
    is_aligned = padded_rows == 1 or pitch * dtype.size % BLOCK_BYTES == 0
    if not (0 < rows <= padded_rows and 0 < length <= pitch and is_aligned):
        raise DeviceError(
            Rule.UNSUPPORTED_SHAPE,
            f"{api}: the shape is {list(shape)}, and {list(padded_shape)} with its padding",
            f"give at least one element, and pad each row to a multiple of {BLOCK_BYTES} bytes",
        )


def run_formula(
    core: Core,
    rounding: Instruction,
    formula: Formula,
    results: Sequence[Matrix],
    sources: Sequence[Matrix],
    scratch: Tensor | None,
    reused: Tensor | None = None,
) -> None:
    """`rounding` names the call, and turns float64 values into a result's bits.

    `reused` is a source that the call may work in. There is a barrier on V before and after.
    """
    api = rounding.name
    written = [first(core, api, each.tensor, each.span, is_write=True) for each in results]
    read = [first(core, api, each.tensor, each.span) for each in sources]
    for dst in written:
        for source in read:
            check_apart(api, dst, source, may_be_in_place=True)
    spoiled = [
        *written,
        *(source for source in read if reused and source.address == reused.address),
    ]
    if scratch is None:
        spoil_stack(core, api)
    elif used := checked_scratch(core, api, scratch, [*written, *read]):
        spoiled.append(used)

    core.pipes.order(Pipe.V, Pipe.V)
    core.unit.masks.enable(rounding, FirstN(read[0].length), REPEAT_BYTES // read[0].dtype.size)
    reads = [source.access() for source in sources]
    writes = [Access(tensor, tensor.length, is_write=True) for tensor in spoiled]
    core.door.declare(api, Pipe.V, [*reads, *writes])
    contents = [core.door.read(api, access) for access in reads]
    with np.errstate(all="ignore"):
        values = [_values(each, bits) for each, (bits, _) in zip(sources, contents, strict=True)]
        outcomes = formula(*values)
        flaws = _flaws(formula, values, [undefined for _, undefined in contents], results)
        for tensor in spoiled:
            forget_contents(tensor)
        for result, outcome, flaw in zip(results, outcomes, flaws, strict=True):
            core.door.write(result.access(), _rounded(core, rounding, result, outcome), flaw)
    core.pipes.order(Pipe.V, Pipe.V)


def _values(source: Matrix, bits: Bits) -> Array:
    dtype = source.tensor.dtype
    values = widen(bits, dtype) if dtype.is_float else bits.view(dtype.signed_storage)
    return values.astype(np.float64).reshape(source.shape)


def _rounded(core: Core, rounding: Instruction, result: Matrix, values: Array) -> Bits:
    context = core.unit.context(rounding, result.tensor.dtype, result.tensor.dtype)
    context.assume.current_call = rounding.name
    bits = rounding.compute(context, np.broadcast_to(values, result.shape).flatten())
    bits = settle_non_finite(context, bits)
    context.assume.current_call = ""
    return bits


def _flaws(
    formula: Formula,
    values: Sequence[Array],
    undefined: Sequence[Undefined | None],
    results: Sequence[Matrix],
) -> Sequence[Undefined | None]:
    """A result is undefined where a NaN in place of each undefined value would reach it."""
    if not any(undefined):
        return [None] * len(results)
    first_read = max(int(each.first_read.max()) for each in undefined if each)

    def outcomes_with(stand_in: float) -> Sequence[Array]:
        return formula(
            *(
                np.where(flaw.bits.reshape(each.shape) != 0, stand_in, each) if flaw else each
                for each, flaw in zip(values, undefined, strict=True)
            )
        )

    flaws = []
    for result, marked, plain in zip(results, outcomes_with(np.nan), outcomes_with(1), strict=True):
        reached = np.broadcast_to(np.isnan(marked) & ~np.isnan(plain), result.shape).ravel()
        dtype = result.tensor.dtype
        bits = reached * dtype.storage.type(dtype.all_ones)
        flaws.append(Undefined(bits, reached * np.uint32(first_read)))
    return flaws
