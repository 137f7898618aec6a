"""Transpose."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector.instruction import Overlap
from ascend_opcheck.device.vector.instructions.type_lists import OLDER_ARCHS
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.moves import moving, run_move
from ascend_opcheck.device.vector.ports import IndexedPort, Port
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.device.vector.unit import VectorUnit

SIDE = 16
"""The rows of a square, and the blocks in each list of TransDataTo5HD."""

_TRANSPOSE = moving("Transpose", on(row("i16 u16 f16"), Arch.V3510, *OLDER_ARCHS), Overlap.IN_ORDER)


def transpose_square(unit: VectorUnit, dst: Tensor, src: Tensor) -> None:
    unit.check_types(_TRANSPOSE, dst.dtype, [src], None)
    count = SIDE * SIDE
    by_column = np.arange(count).reshape(SIDE, SIDE).T.ravel()
    source = IndexedPort(src, elements=by_column)
    run_move(unit, _TRANSPOSE, Lanes.first(count, count), Port(dst), source)
