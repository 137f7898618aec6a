"""What DataCopyPad puts before and after each row that it brings into the buffer."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ascend_opcheck.device.copies.limits import check_range
from ascend_opcheck.device.memory.access import Access, Undefined
from ascend_opcheck.device.memory.door import Door, forget_contents
from ascend_opcheck.device.memory.tensor import Scalar
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.numerics.dtypes import Bits, DType


class Padding(NamedTuple):
    left: int = 0
    right: int = 0
    """Elements. More follow them, up to the end of the block."""
    value: Scalar | None = None
    """None where isPad is false."""

    def check(self, api: str, dtype: DType) -> None:
        check_range(api, "leftPadding", self.left, 0, BLOCK_BYTES // dtype.size)
        check_range(api, "rightPadding", self.right, 0, BLOCK_BYTES // dtype.size)
        if dtype.bits == 64 and self.value and self.value.pattern:
            raise DeviceError(
                Rule.COPY_RANGE,
                f"{api}: the paddingValue of a 64-bit type can only be 0",
                "pad with 0, and write any other value with Duplicate",
            )


def fill_with_value(door: Door, pads: Access, value: Scalar | None) -> None:
    """`value` is the one last set, if any. A copy of another width has no documented use of it."""
    dtype = pads.tensor.dtype
    if value and (value.pattern == 0 or value.dtype.size == dtype.size < 8):
        door.write(pads, value.pattern)
    elif pads.elements is None:
        forget_contents(pads.tensor.resized(pads.reach))
    else:
        count = pads.elements.size
        every_bit = np.full(count, dtype.all_ones, dtype.storage)
        door.write(pads, 0, Undefined(every_bit, np.zeros(count, np.uint32)))


def fill_with_first(
    door: Door, pads: Access, rows: int, bits: Bits, undefined: Undefined | None
) -> None:
    """Repeat the first element of each row. `bits` and `undefined` are those of all the rows."""
    per_row = (pads.reach if pads.elements is None else pads.elements.size) // rows

    def firsts(values: Bits) -> Bits:
        return values[:: values.size // rows].repeat(per_row)

    if undefined is not None:
        undefined = Undefined(firsts(undefined.bits), firsts(undefined.first_read))
    door.write(pads, firsts(bits), undefined)
