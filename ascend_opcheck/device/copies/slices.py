"""Which bytes the DataCopy that takes SliceInfo selects, on each of its two sides."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ascend_opcheck.device.copies.limits import check_range
from ascend_opcheck.device.copies.rows import Loop, Rows
from ascend_opcheck.device.memory.bounds import check_placement
from ascend_opcheck.device.memory.tensor import Space, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule

API = "DataCopy with SliceInfo"
MOST_DIMENSIONS = 8
# The vendor's code lists the start of each row in an array of this length.
_MOST_ROWS = 1536


class Slice(NamedTuple):
    """One SliceInfo. All but `burst_blocks` count elements, or rows in an outer dimension."""

    first: int
    last: int
    gap: int
    burst_blocks: int
    size: int


def select(tensor: Tensor, slices: Sequence[Slice]) -> tuple[Tensor, Rows]:
    """The tensor from its first selected element, and the bursts from there on.

    The innermost dimension comes first. It is cut into bursts of whole blocks, and each of the
    others picks single rows.
    """
    _check_ranges(tensor, slices)
    innermost, element_bytes = slices[0], tensor.dtype.size
    burst = innermost.burst_blocks * BLOCK_BYTES // element_bytes
    bursts, remainder = divmod(_extent(innermost), burst + innermost.gap)
    if remainder:
        raise DeviceError(
            Rule.COPY_RANGE,
            f"{API}: elements {innermost.first} to {innermost.last} of {tensor.name} "
            "are not a whole "
            f"number of bursts of {burst} with gaps of {innermost.gap}",
            "make endIndex the last element of a burst",
        )
    loops = [Loop(bursts, (burst + innermost.gap) * element_bytes)]
    start, row_length, row_count = innermost.first, innermost.size, 1
    for outer in slices[1:]:
        step = 1 + outer.gap
        loops.append(Loop(_extent(outer) // step, step * row_length * element_bytes))
        row_count *= loops[-1].times
        start += outer.first * row_length
        row_length *= outer.size
    check_range(API, "the number of rows", row_count, 1, _MOST_ROWS)
    selected, rows = tensor.at(start), Rows(burst * element_bytes, tuple(loops))
    if tensor.memory.space is not Space.GLOBAL:
        _check_alignment(selected, rows)
    return selected, rows


def check_match(written: Rows, read: Rows) -> None:
    if written.length != read.length:
        raise DeviceError(
            Rule.COPY_RANGE, f"{API}: the two sides differ in burstLen", "give them one burstLen"
        )
    if written.size != read.size or written.loops[0].times != read.loops[0].times:
        raise NotModelled(
            f"{API} whose sides select different numbers of bursts or rows",
            "make the destination's slices select as many as the source's",
        )


def _extent(dimension: Slice) -> int:
    """The length of the range, with one more gap after it."""
    return dimension.last - dimension.first + 1 + dimension.gap


def _check_ranges(tensor: Tensor, slices: Sequence[Slice]) -> None:
    check_range(API, "burstLen", slices[0].burst_blocks, 1, 2**16 - 1)
    for outer in slices[1:]:
        check_range(API, "burstLen of an outer dimension", outer.burst_blocks, 1, 1)
    if len(slices) > 1 and not all(each.size for each in slices):
        raise NotModelled(f"{API} and the shape kept in its tensor", "give each a shapeValue")
    for each in slices:
        # One dimension needs no shapeValue.
        highest = each.size or each.last
        check_range(API, f"endIndex of {tensor.name}", each.last, each.first, highest)


def _check_alignment(selected: Tensor, rows: Rows) -> None:
    check_placement(API, selected)
    if not rows.divide_into(BLOCK_BYTES):
        raise DeviceError(
            Rule.MISALIGNED,
            f"{API}: some bursts in {selected.name} start inside a 32-byte block",
            f"in the buffer, make the stride and the rows multiples of {BLOCK_BYTES} bytes",
        )
