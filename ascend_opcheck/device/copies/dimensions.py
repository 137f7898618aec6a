"""Atlas 350's DataCopy of up to five dimensions, which can pad, transpose, broadcast and slice."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascend_opcheck.device.copies.limits import check_range, require_3510
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Access, Pipe
from ascend_opcheck.device.memory.bounds import check_placement
from ascend_opcheck.device.memory.tensor import Scalar, Tensor
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.numerics.dtypes import Array

_API = "DataCopy"


class Dimension(NamedTuple):
    """All in elements. The padding takes the destination's stride, like the data between it."""

    source_stride: int
    destination_stride: int
    size: int
    left: int
    right: int

    @property
    def padded_size(self) -> int:
        return self.left + self.size + self.right


def copy_dimensions(
    core: Core,
    destination: Tensor,
    source: Tensor,
    dimensions: Sequence[Dimension],
    pad_value: Scalar | None,
) -> None:
    """Without a `pad_value`, the padding repeats the nearest element."""
    require_3510("DataCopy with NdDmaParams", core.product)
    check_placement(_API, destination, destination.dtype.size)
    for each in dimensions:
        check_range(_API, "loopSrcStride", each.source_stride, 0, (1 << 40) - 1)
        check_range(_API, "loopDstStride", each.destination_stride, 0, (1 << 20) - 1)
        check_range(_API, "loopSize", each.size, 0, (1 << 20) - 1)
    if not all(each.size for each in dimensions):
        message = f"{_API} has nothing to copy: a loopSize is 0"
        core.journal.warn(Rule.NO_OP, message, "guard the call with `if`")
        return
    is_padded = any(each.left or each.right for each in dimensions)
    if is_padded and source.dtype.size == 8 and (pad_value is None or pad_value.pattern):
        raise DeviceError(
            Rule.UNSUPPORTED_MODE,
            f"{_API} pads {source.dtype} only with a constantValue of 0",
            "pad with 0, and leave isNearestValueMode off",
        )
    count = math.prod(each.padded_size for each in dimensions)
    if count * destination.dtype.size > destination.memory.size:
        raise DeviceError(
            Rule.OUT_OF_BOUNDS, f"{_API} writes {count} elements, more than the buffer holds"
        )
    sources, targets, is_data = _indices(dimensions)
    if np.unique(targets).size != count:
        raise DeviceError(
            Rule.OVERLAP,
            f"{_API} writes some elements of {destination.name} more than once",
            "make each loopDstStride at least the padded extent of the dimensions inside it",
        )
    read = Access(source, int(sources.max()) + 1, sources)
    write = Access(destination, int(targets.max()) + 1, targets, is_write=True)
    core.door.declare(_API, Pipe.MTE2, (read, write))
    core.door.write(write, *core.door.read(_API, read))
    if is_padded and pad_value is not None:
        padding = Access(destination, write.reach, targets[~is_data], is_write=True)
        core.door.write(padding, pad_value.pattern)


def _indices(dimensions: Sequence[Dimension]) -> tuple[Array, Array, Array]:
    """For each element that is written: its nearest source, its place, and whether it is no pad."""
    sources = targets = np.zeros(1, np.int64)
    is_data = np.ones(1, bool)
    for each in dimensions:
        padded = np.arange(each.padded_size)
        nearest = np.clip(padded - each.left, 0, each.size - 1)
        sources = np.add.outer(nearest * each.source_stride, sources).ravel()
        targets = np.add.outer(padded * each.destination_stride, targets).ravel()
        is_data = np.logical_and.outer(nearest == padded - each.left, is_data).ravel()
    return sources, targets, is_data
