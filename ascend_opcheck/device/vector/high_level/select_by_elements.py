"""The high-level Select, whose mask has a whole element for each value, in rows of its own."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.door import forget_contents
from ascend_opcheck.device.memory.tensor import Tensor, TensorOrScalar
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.high_level.functions import HIGH_LEVEL_ARCHS
from ascend_opcheck.device.vector.high_level.steps import (
    check_apart,
    first,
    run_steps,
    works_in_registers,
)
from ascend_opcheck.device.vector.instruction import Instruction, Overlap, Trait
from ascend_opcheck.device.vector.instructions.selection import choose
from ascend_opcheck.device.vector.instructions.type_lists import FLOATS, INTS
from ascend_opcheck.device.vector.ports import Feed, IndexedPort, Port
from ascend_opcheck.device.vector.support import find_support, on, row

_SELECT = Instruction(
    "Select",
    choose,
    on(row(FLOATS), *HIGH_LEVEL_ARCHS),
    traits=Trait.MOVES_BITS | Trait.SELECTS,
    overlap=Overlap.ANY,
)
_MASK_TYPES = on(row(f"bool i8 u8 {INTS}"), *HIGH_LEVEL_ARCHS)


def select_by_elements(
    core: Core,
    dst: Tensor,
    sources: tuple[TensorOrScalar, TensorOrScalar],
    mask: Tensor,
    shape: tuple[int, int, int],
    scratch: Tensor,
    *,
    may_spoil_mask: bool,
) -> None:
    """A mask element of 0 takes the first source, which is the opposite of the basic Select.

    `shape` is the number of rows, the length of a row, and the length of a row of the mask.
    """
    api, (rows, length, mask_length) = _SELECT.name, shape
    _SELECT.check(core.product, dst.dtype, dst.dtype, None)
    find_support(f"{api}'s mask", _MASK_TYPES, core.product, mask.dtype, mask.dtype, None)
    _check_shape(dst, mask, shape)
    dst = first(core, api, dst, rows * length, is_write=True)
    mask = first(core, api, mask, rows * mask_length)
    if_zero, otherwise = (_feed(core, dst, source) for source in sources)
    elements = np.arange(rows)[:, None] * mask_length + np.arange(length)
    condition = IndexedPort(mask, elements=elements.ravel())
    run_steps(core, _SELECT, dst, [otherwise, if_zero, condition], scratch)
    if may_spoil_mask and mask_length != length and not works_in_registers(core):
        # The vendor's code packs the mask's rows in place, before its last barrier.
        forget_contents(mask.resized(rows * length))


def _feed(core: Core, dst: Tensor, source: TensorOrScalar) -> Feed:
    api = _SELECT.name
    if not isinstance(source, Tensor):
        return source
    if source.length != dst.length and not works_in_registers(core):
        # There the vendor's code goes by the tensor's size, and not by the shape.
        raise DeviceError(
            Rule.UNSUPPORTED_SHAPE,
            f"{api}: {source.name} has {source.length} elements, but the shape has {dst.length}",
            "call SetSize(firstAxis * srcLastAxis) on it first",
        )
    source = first(core, api, source, dst.length)
    check_apart(api, dst, source, may_be_in_place=True)
    return Port(source)


def _check_shape(dst: Tensor, mask: Tensor, shape: tuple[int, int, int]) -> None:
    rows, length, mask_length = shape
    multiple = BLOCK_BYTES // dst.dtype.size
    mask_multiple = max(16, BLOCK_BYTES // mask.dtype.size)
    is_aligned = length % multiple == 0 and mask_length % mask_multiple == 0
    if not (rows > 0 and 0 < length <= mask_length and is_aligned):
        raise DeviceError(
            Rule.UNSUPPORTED_SHAPE,
            f"Select: the source is {rows} by {length}, and the mask {rows} by {mask_length}",
            f"make srcLastAxis a multiple of {multiple}, and maskLastAxis a multiple of "
            f"{mask_multiple} that is no smaller",
        )
