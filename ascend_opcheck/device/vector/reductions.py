"""Calls that reduce each repeat of a source to one element."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import REPEAT_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.instruction import Instruction
from ascend_opcheck.device.vector.lanes import Lanes, Stride
from ascend_opcheck.device.vector.masks import Strided
from ascend_opcheck.device.vector.ports import GroupedPort, IndexedPort
from ascend_opcheck.device.vector.unit import VectorUnit

DENSE = Stride(1, 8)


def reduce_repeats(
    unit: VectorUnit,
    instruction: Instruction,
    dst: Tensor,
    src: Tensor,
    extent: Strided,
    src_stride: Stride = DENSE,
    dst_stride: int = 1,
) -> None:
    """`dst_stride` counts results, where the source's strides count blocks."""
    unit.check_types(instruction, dst.dtype, [src], None)
    if not all(0 <= stride <= 65535 for stride in (dst_stride, *src_stride)):
        raise DeviceError(
            Rule.REPEAT_RANGE,
            f"{instruction.name}: the strides {(dst_stride, *src_stride)} are outside 0 to 65535",
            "use smaller strides, with more calls",
        )
    per_repeat = REPEAT_BYTES // src.dtype.size
    enabled = unit.masks.enable(instruction, extent, per_repeat)
    repeats = np.arange(enabled.repeats if enabled.count else 0)
    unit.run(
        instruction,
        unit.context(instruction, src.dtype, dst.dtype),
        Lanes.first(repeats.size, 1),
        IndexedPort(dst, alignment=dst.dtype.size, elements=repeats * dst_stride),
        [GroupedPort(src, src_stride, source_lanes=enabled, group=per_repeat, groups=repeats)],
    )
