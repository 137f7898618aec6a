"""A core's copies: DataCopy, DataCopyPad, and the state that they obey."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascend_opcheck.device.chip import Chip
from ascend_opcheck.device.copies import limits, slices
from ascend_opcheck.device.copies.atomic import AtomicMode
from ascend_opcheck.device.copies.limits import check_range
from ascend_opcheck.device.copies.padding import Padding, fill_with_first, fill_with_value
from ascend_opcheck.device.copies.rows import Loop, Rows
from ascend_opcheck.device.memory.access import Access, Operation, Pipe
from ascend_opcheck.device.memory.bounds import check_bounds, check_placement
from ascend_opcheck.device.memory.door import Door
from ascend_opcheck.device.memory.tensor import Scalar, Space, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.device.vector.support import SupportTable, find_support
from ascend_opcheck.errors import counted
from ascend_opcheck.numerics.dtypes import UINT8
from ascend_opcheck.numerics.spans import round_up


class Extent(NamedTuple):
    """The vendor's blockCount, blockLen and strides. A gap runs from a row's end to the next."""

    rows: int
    length: int
    source_gap: int = 0
    destination_gap: int = 0


class LoopMode(NamedTuple):
    """The two loops that SetLoopModePara puts around each copy of one pipe, the inner first."""

    source: tuple[Loop, ...] = ()
    destination: tuple[Loop, ...] = ()


class Copies:
    def __init__(self, chip: Chip, door: Door) -> None:
        self._chip = chip
        self._product = chip.product
        self._journal = chip.journal
        self._door = door
        self.atomic = AtomicMode(chip, door)
        self._pad_value: Scalar | None = None
        self._loop_modes = dict.fromkeys((Pipe.MTE2, Pipe.MTE3, Pipe.V), LoopMode())

    def reset(self) -> None:
        """Switch atomic copies off, as TPipe and InitSocState do."""
        self.atomic.switch_off()

    def warn_if_atomic_left_on(self) -> None:
        if self.atomic.switch:
            message = f"{self.atomic.switch} is still in force when the kernel ends"
            self._journal.warn(Rule.ATOMIC_LEFT_ON, message, location=self.atomic.location)

    def set_pad_value(self, value: Scalar) -> None:
        find_support("SetPadValue", limits.PAD_VALUE, self._product, value.dtype, value.dtype, None)
        self._pad_value = value

    def set_loop_mode(self, api: str, pipe: Pipe, mode: LoopMode) -> None:
        limits.require_3510(api, self._product)
        in_global, in_buffer = mode if pipe is Pipe.MTE2 else reversed(mode)
        for times, pitch in in_global:
            check_range(api, "a loop's size", times, 0, limits.MOST_PASSES)
            check_range(api, "a stride in global memory", pitch, 0, limits.LONGEST_GLOBAL_STRIDE)
        for times, pitch in in_buffer:
            check_range(api, "a stride in the buffer", pitch, 0, limits.LONGEST_BUFFER_STRIDE)
            if times > 1 and pitch % BLOCK_BYTES:
                raise DeviceError(
                    Rule.MISALIGNED,
                    f"{api}: a loop steps through the buffer by {pitch} bytes",
                    f"use a multiple of {BLOCK_BYTES}",
                )
        self._loop_modes[pipe] = mode

    def copy_count(self, destination: Tensor, source: Tensor, count: int) -> None:
        """DataCopy of `count` elements."""
        per_block = BLOCK_BYTES // source.dtype.size
        blocks, dropped = divmod(count, per_block)
        if dropped:
            self._journal.warn(
                Rule.COPY_ROUNDED_DOWN,
                f"DataCopy moves {count - dropped} of the {count} elements of {source.name}: "
                f"a 32-byte block holds {per_block}, and the partial one is dropped",
            )
        self.copy_blocks(destination, source, Extent(1, blocks))

    def copy_blocks(self, destination: Tensor, source: Tensor, extent: Extent) -> None:
        """DataCopy with DataCopyParams, whose length and gaps count blocks."""
        api, pipe = "DataCopy", _pipe(destination, source)
        if pipe is Pipe.V:
            self._check_type("DataCopy within the buffer", limits.WITHIN_BUFFER, source)
        else:
            self._check_type(api, limits.WHOLE_BLOCKS, source)
        if self._is_empty(api, extent):
            return
        for tensor in (source, destination):
            _check_start(api, tensor)
        length = extent.length * BLOCK_BYTES
        read = _rows(extent.rows, length, extent.source_gap * BLOCK_BYTES)
        written = _rows(extent.rows, length, extent.destination_gap * BLOCK_BYTES)
        self._move(api, pipe, destination, source, *self._looped(api, pipe, written, read))

    def copy_slices(
        self,
        destination: Tensor,
        source: Tensor,
        destination_slices: Sequence[slices.Slice],
        source_slices: Sequence[slices.Slice],
    ) -> None:
        """DataCopy with SliceInfo, between global memory and the buffer."""
        api, pipe = slices.API, _pipe(destination, source)
        self._check_type(api, limits.SLICED, source)
        source, read = slices.select(source, source_slices)
        destination, written = slices.select(destination, destination_slices)
        slices.check_match(written, read)
        bursts = (read if pipe is Pipe.MTE2 else written).loops[0]
        check_range(api, "the number of bursts in a row", bursts.times, 1, limits.MOST_ROWS)
        if self._product.arch is Arch.V2002 and bursts.times > 1 and bursts.pitch % BLOCK_BYTES:
            # There the vendor's code does not put the bursts where its page says.
            raise NotModelled(f"{api} on {self._product} with a stride that is not whole blocks")
        self._move(api, pipe, destination, source, *self._looped(api, pipe, written, read))

    def copy_out_padded(
        self, destination: Tensor, source: Tensor, extent: Extent, *, is_compact: bool = False
    ) -> None:
        """DataCopyPad to global memory. The source's gap counts blocks, and the rest bytes."""
        api = "DataCopyPad"
        if not self._admits_padded(api, source, extent, is_compact):
            return
        rows, length = extent.rows, extent.length
        buffer_gap, global_gap = self._gaps(api, extent.source_gap, extent.destination_gap, 0)
        skipped = 0 if is_compact else -length % BLOCK_BYTES + buffer_gap
        read, written = _rows(rows, length, skipped), _rows(rows, length, global_gap)
        written, read = self._looped(api, Pipe.MTE3, written, read)
        self._move(api, Pipe.MTE3, destination, source, written, read)

    def copy_in_padded(
        self,
        destination: Tensor,
        source: Tensor,
        extent: Extent,
        padding: Padding,
        *,
        is_compact: bool = False,
    ) -> None:
        """DataCopyPad from global memory. The destination's gap counts blocks, the rest bytes."""
        api, dtype = "DataCopyPad", source.dtype
        if not self._admits_padded(api, destination, extent, is_compact):
            return
        rows, length = extent.rows, extent.length
        if length % dtype.size:
            raise DeviceError(
                Rule.COPY_RANGE,
                f"{api}: a blockLen of {counted(length, 'byte')} is not a whole number of "
                f"{dtype} elements",
                f"blockLen counts bytes: multiply the count by {dtype.size}",
            )
        buffer_gap, global_gap = self._gaps(api, extent.destination_gap, extent.source_gap, -length)
        read = _rows(rows, length, global_gap)
        if is_compact:
            rows, length, padding = 1, rows * length, Padding(value=padding.value)
        padding.check(api, dtype)
        self._pad_value = padding.value or self._pad_value
        padded = round_up(length + (padding.left + padding.right) * dtype.size, BLOCK_BYTES)
        written, read = self._looped(api, Pipe.MTE2, _rows(rows, padded, buffer_gap), read)
        if padded == length:
            self._move(api, Pipe.MTE2, destination, source, written, read)
        else:
            self._move_and_pad(api, destination, source, written, read, length, padding)

    def _check_type(self, api: str, support: SupportTable, tensor: Tensor) -> None:
        find_support(api, support, self._product, tensor.dtype, tensor.dtype, None)

    def _is_empty(self, api: str, extent: Extent) -> bool:
        if extent.rows and extent.length:
            check_range(api, "blockCount", extent.rows, 0, limits.MOST_ROWS)
            return False
        if self._product.arch not in limits.EMPTY_COPY_IS_DOCUMENTED:
            message, fix = f"{api} has nothing to copy", "guard the call with `if`"
            if self._chip.assume.rely_on("empty_call") == "error":
                raise DeviceError(Rule.COPY_RANGE, message, fix)
            self._journal.warn(Rule.NO_OP, message, fix)
        return True

    def _admits_padded(self, api: str, local: Tensor, extent: Extent, is_compact: bool) -> bool:
        """Check what both directions of DataCopyPad demand, and say whether any bytes move."""
        self._check_type(api, limits.PADDED, local)
        if is_compact:
            limits.require_3510("PaddingMode::Compact", self._product)
        if self._is_empty(api, extent):
            return False
        check_range(api, "blockLen", extent.length, 0, limits.LONGEST_PADDED_ROW)
        check_placement(api, local)
        return True

    def _gaps(self, api: str, blocks: int, global_gap: int, lowest: int) -> tuple[int, int]:
        """DataCopyPad's gaps in the buffer and in global memory, both in bytes."""
        if self._product.arch is not Arch.V3510:
            # There the fields are uint32_t, where Atlas 350 has int64_t.
            return blocks % 2**32 * BLOCK_BYTES, global_gap % 2**32
        check_range(api, "the stride in the buffer", blocks, 0, limits.LONGEST_BUFFER_GAP)
        highest = limits.LONGEST_GLOBAL_STRIDE
        check_range(api, "the stride in global memory", global_gap, lowest, highest)
        return blocks * BLOCK_BYTES, global_gap

    def _looped(self, api: str, pipe: Pipe, written: Rows, read: Rows) -> tuple[Rows, Rows]:
        mode = self._loop_modes[pipe]
        if not mode.source:
            return written, read
        if any(loop.times == 0 for loop in mode.source):
            raise NotModelled(f"{api} in a loop mode of size 0", "use a size of 1 for no loop")
        return (
            Rows(written.length, written.loops + mode.destination),
            Rows(read.length, read.loops + mode.source),
        )

    def _move(
        self, api: str, pipe: Pipe, destination: Tensor, source: Tensor, written: Rows, read: Rows
    ) -> None:
        is_atomic = pipe is Pipe.MTE3 and self.atomic.switch is not None
        dtype = self.atomic.dtype if is_atomic else source.dtype
        if not (written.divide_into(dtype.size) and read.divide_into(dtype.size)):
            if is_atomic:
                raise NotModelled(f"an atomic {api} whose rows split {dtype} elements")
            dtype = UINT8
        if dtype is not source.dtype:
            destination, source = destination.reinterpret(dtype), source.reinterpret(dtype)
        write = self._write_access(api, pipe, destination, written)
        reading = read.access(source)
        write.is_atomic = is_atomic
        write.copy_of = None if is_atomic else reading
        self._door.declare(api, pipe, (reading, write))
        if is_atomic:
            self.atomic.combine(api, reading, write)
            return
        if pipe is Pipe.V and _reads_its_own_result(reading, write):
            raise NotModelled(
                f"{api} into bytes of {source.name} that it has yet to read",
                "the vendor does not say what that gives: copy by way of another tensor",
            )
        self._door.write(write, *self._door.read(api, reading))

    def _move_and_pad(
        self,
        api: str,
        destination: Tensor,
        source: Tensor,
        written: Rows,
        read: Rows,
        length: int,
        padding: Padding,
    ) -> None:
        """Each written row has `length` bytes of data, and pads on one side or both."""
        door, dtype = self._door, source.dtype
        whole = self._write_access(api, Pipe.MTE2, destination, written)
        reading = read.access(source if read.divide_into(dtype.size) else source.reinterpret(UINT8))
        door.declare(api, Pipe.MTE2, (reading, whole))

        def part(first: int, size: int, tensor: Tensor = destination) -> Access:
            start = tensor.at(first // tensor.dtype.size) if first else tensor
            return Rows(size, written.loops).access(start, is_write=True)

        left = padding.left * dtype.size
        data = part(left, length, destination.reinterpret(reading.tensor.dtype))
        door.write(data, *door.read(api, reading))
        has_pads = bool(padding.left or padding.right)
        after = written.length - left - length
        if has_pads or (padding.value and self._product.arch is Arch.V3510):
            for first, size in ((0, left), (left + length, after)):
                if size:
                    fill_with_value(door, part(first, size), self._pad_value)
        elif padding.value:
            rows = written.size // written.length
            fill_with_first(door, part(length, after), rows, *door.read(api, part(0, dtype.size)))
        else:
            # The page promises the first element in one place, and arbitrary data in another.
            fill_with_value(door, part(length, after), None)

    def _write_access(self, api: str, pipe: Pipe, destination: Tensor, written: Rows) -> Access:
        """Rows that cannot fit are refused first, since a list of their elements could be huge."""
        if written.loops:
            span = Access(destination, written.span // destination.dtype.size, is_write=True)
            check_bounds(Operation(api, pipe, (span,), self._journal.location), self._journal)
            if self._loop_modes[pipe].source and written.overlap_each_other():
                raise DeviceError(
                    Rule.OVERLAP,
                    f"{api}: the passes of the loop mode overlap in {destination.name}",
                    "lengthen the loops' destination strides, or call ResetLoopModePara",
                )
        return written.access(destination, is_write=True)


def _pipe(destination: Tensor, source: Tensor) -> Pipe:
    if source.memory.space is Space.GLOBAL:
        return Pipe.MTE2
    return Pipe.MTE3 if destination.memory.space is Space.GLOBAL else Pipe.V


def _rows(count: int, length: int, gap: int) -> Rows:
    return Rows(length) if count == 1 else Rows(length, (Loop(count, length + gap),))


def _check_start(api: str, tensor: Tensor) -> None:
    if tensor.memory.space is not Space.GLOBAL:
        check_placement(api, tensor)
    elif tensor.address % tensor.dtype.size:
        raise DeviceError(
            Rule.MISALIGNED,
            f"{api}: {tensor.name} starts at byte {tensor.address}, inside a {tensor.dtype}",
            f"use an offset that is a multiple of {tensor.dtype.size} bytes, or DataCopyPad",
        )


def _reads_its_own_result(read: Access, write: Access) -> bool:
    """Whether a copy within the buffer, going from first to last, writes a byte and reads it."""
    if write.stop <= read.tensor.address or read.stop <= write.tensor.address:
        return False
    if read.elements is None and write.elements is None:
        return read.tensor.address < write.tensor.address
    unit = read.tensor.dtype.size
    _, read_at, written_at = np.intersect1d(
        read.addresses(unit), write.addresses(unit), return_indices=True
    )
    return bool((written_at < read_at).any())
