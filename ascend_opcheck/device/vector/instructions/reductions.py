"""The arithmetic of reductions. Each lane of a result gets one row of the source's lanes."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Overlap
from ascend_opcheck.device.vector.instructions.float32 import in_float32
from ascend_opcheck.device.vector.instructions.type_lists import FLOATS, MIDDLE_ARCHS
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.numerics.dtypes import HALF, Bits


def tree_sum(context: LaneContext, rows: Bits) -> Bits:
    """Add neighbours, then neighbouring sums, and so on. Every sum is rounded, and may saturate."""
    dtype = context.dtype
    while rows.shape[1] > 1:
        rows = in_float32(np.add, dtype, rows[:, 0::2].copy(), rows[:, 1::2].copy())
        if context.saturate:
            magnitude = rows & dtype.magnitude_mask
            rows -= magnitude == dtype.infinity
            rows[magnitude > dtype.infinity] = 0
    return rows[:, 0]


_FLOATS = on(row(FLOATS), Arch.V3510, *MIDDLE_ARCHS) | {Arch.V1001: row("f16")}

WHOLE_REDUCE_SUM = Instruction(
    "WholeReduceSum", tree_sum, _FLOATS, saturates=(HALF,), overlap=Overlap.ANY
)
