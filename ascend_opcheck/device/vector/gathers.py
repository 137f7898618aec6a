"""Gather, Gatherb, Scatter and GatherMask, in which one operand says where elements go."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.memory.access import Access, Undefined
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, MAX_REPEATS, REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, Rule, Unsupported
from ascend_opcheck.device.vector.instruction import Instruction, Overlap
from ascend_opcheck.device.vector.lanes import Lanes, Stride
from ascend_opcheck.device.vector.masks import ALL_ONES, Extent, FirstN, Strided
from ascend_opcheck.device.vector.moves import WORDS, long_repeats, moving, run_move
from ascend_opcheck.device.vector.ports import IndexedPort, Port
from ascend_opcheck.device.vector.support import row
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import UINT8, Array, DType

_BY_ELEMENT = {
    Arch.V3510: row(f"{WORDS} bf16 i8* u8* i64 u64"),
    Arch.V3002: row(f"{WORDS} i8 u8"),
}
_GATHER = moving(
    "Gather",
    _BY_ELEMENT | {Arch.V2201: row(f"{WORDS} bf16"), Arch.V2002: row(WORDS)},
    Overlap.NEVER,
)
_SCATTER = moving("Scatter", _BY_ELEMENT | {Arch.V2002: row("u16 f16 u32 f32")}, Overlap.IN_ORDER)
_GATHER_BLOCKS = moving(
    "Gatherb",
    {
        Arch.V3510: row(f"{WORDS} bf16 i8 u8 i64 u64"),
        Arch.V2201: row("u16 u32"),
        Arch.V3002: row(f"{WORDS} bf16 i8 u8 i64"),
    },
    Overlap.NEVER,
)
_GATHER_MASK = moving(
    "GatherMask",
    {
        Arch.V3510: row(f"{WORDS} bf16 i8 u8"),
        Arch.V2201: row(f"{WORDS} bf16"),
        Arch.V3002: row(WORDS),
        Arch.V2002: row(WORDS),
    },
    Overlap.IN_ORDER,
)
# Each built-in pattern keeps the lanes that leave this remainder on division by this period.
_PATTERNS = {1: (2, 0), 2: (2, 1), 3: (4, 0), 4: (4, 1), 5: (4, 2), 6: (4, 3), 7: (1, 0)}


def gather(
    unit: VectorUnit, dst: Tensor, src: Tensor, offsets: Tensor, base: int, extent: Extent
) -> None:
    """Offsets and `base` count bytes. A strided call gives the destination's stride."""
    lanes, stride = _enable(unit, _GATHER, dst, src, extent)
    if isinstance(extent, FirstN) and unit.product.arch in (Arch.V2201, Arch.V2002):
        # There it is a call of whole repeats, whose number must fit a byte, and one for the tail.
        whole, tail = divmod(lanes.count, lanes.per_repeat)
        if whole > MAX_REPEATS:
            raise DeviceError(
                Rule.REPEAT_RANGE,
                f"Gather on {unit.product}: a count of {lanes.count} is over {MAX_REPEATS} repeats",
                "split the call",
            )
        unit.masks.leave((1 << (tail or lanes.per_repeat)) - 1)
    read, elements = _elements_at(unit, "Gather", offsets, lanes, base, src.dtype)
    run_move(unit, _GATHER, lanes, Port(dst, stride), IndexedPort(src, elements=elements), read)


def scatter(
    unit: VectorUnit, dst: Tensor, src: Tensor, offsets: Tensor, base: int, extent: Extent
) -> None:
    """As `gather`, with the offsets in the destination and the stride in the source."""
    lanes, stride = _enable(unit, _SCATTER, dst, src, extent)
    read, elements = _elements_at(unit, "Scatter", offsets, lanes, base, dst.dtype)
    run_move(unit, _SCATTER, lanes, IndexedPort(dst, elements=elements), Port(src, stride), read)
    # Of two lanes with one offset, either may win.
    contested = np.flatnonzero(np.bincount(elements) > 1)
    if contested.size:
        every_bit = np.full(contested.size, dst.dtype.all_ones, dst.dtype.storage)
        unknown = Undefined(every_bit, np.zeros(contested.size, np.uint32))
        unit.door.write(Access(dst, int(contested[-1]) + 1, contested, True), 0, unknown)


def gather_blocks(
    unit: VectorUnit, dst: Tensor, src: Tensor, offsets: Tensor, repeats: int, stride: Stride
) -> None:
    """Gatherb: each offset gives a whole block."""
    api, size = _GATHER_BLOCKS.name, src.dtype.size
    unit.check_types(_GATHER_BLOCKS, dst.dtype, [src], None)
    lanes = unit.masks.every_lane(_GATHER_BLOCKS, repeats, REPEAT_BYTES // size)
    read = Access(offsets, lanes.count * size // BLOCK_BYTES)
    starts = _aligned(api, _read_offsets(unit, api, read), BLOCK_BYTES) // size
    elements = (starts[:, None] + np.arange(BLOCK_BYTES // size)).ravel()
    dst_port = Port(dst, Stride(stride.block or 1, stride.repeat))
    run_move(unit, _GATHER_BLOCKS, lanes, dst_port, IndexedPort(src, elements=elements), read)
    unit.masks.leave(ALL_ONES)


def gather_by_mask(
    unit: VectorUnit,
    dst: Tensor,
    src: Tensor,
    pattern: Tensor | int,
    *,
    count: int | None,
    repeats: int,
    stride: Stride,
    pattern_stride: int,
) -> int:
    """GatherMask: pack the chosen lanes, and return their number. `count` is for counter mode."""
    api, dtype = _GATHER_MASK.name, src.dtype
    unit.check_types(_GATHER_MASK, dst.dtype, [src], None)
    per_repeat = REPEAT_BYTES // dtype.size
    if count is not None and unit.product.arch is Arch.V2002:
        offered = Lanes.first(count, per_repeat)
        offered.refuse_runaway(api)
    else:
        offered = long_repeats(api, dtype, per_repeat if count is None else count, repeats)
    repeat, lane = np.divmod(offered.numbers, offered.per_repeat)
    read = None
    if isinstance(pattern, int):
        period, remainder = _built_in_pattern(unit, pattern)
        is_chosen = lane % period == remainder
    else:
        bit_numbers = repeat * pattern_stride * BLOCK_BYTES * 8 + lane
        read, is_chosen = _pattern_bits(unit, pattern, dtype, bit_numbers)
    chosen = offered.numbers[is_chosen]
    lanes = Lanes(offered.per_repeat, offered.repeats, chosen.size, chosen)
    packed = IndexedPort(dst, elements=np.arange(chosen.size))
    run_move(unit, _GATHER_MASK, lanes, packed, Port(src, stride), read)
    return lanes.count


def _enable(
    unit: VectorUnit, instruction: Instruction, dst: Tensor, src: Tensor, extent: Extent
) -> tuple[Lanes, Stride | None]:
    unit.check_form(instruction, dst.dtype, [src], extent)
    # A repeat of bytes fills only four blocks.
    lanes = unit.masks.enable(instruction, extent, REPEAT_BYTES // max(src.dtype.size, 2))
    if isinstance(extent, Strided) and extent.strides:
        return lanes, Stride(*extent.strides)
    return lanes, None


def _elements_at(
    unit: VectorUnit, api: str, offsets: Tensor, lanes: Lanes, base: int, dtype: DType
) -> tuple[Access, Array]:
    """The read of each enabled lane's offset, and the element that it points at."""
    read = Port(offsets).access(lanes) if lanes.count else Access(offsets, 0)
    given = _read_offsets(unit, api, read)
    # These archs turn the offsets of narrow types into 16-bit indices.
    limit = dtype.size << 16
    has_limit = dtype.size <= 2 and unit.product.arch in (Arch.V3510, Arch.V3002)
    if has_limit and given.size and given.max() >= limit:
        raise DeviceError(
            Rule.OUT_OF_BOUNDS,
            f"{api} on {unit.product}: an offset of {given.max()} bytes, but {dtype} allows at "
            f"most {limit - 1}",
            "move the base address instead",
        )
    return read, _aligned(api, (given + base) % (1 << 32), dtype.size) // dtype.size


def _read_offsets(unit: VectorUnit, api: str, read: Access) -> Array:
    offsets, undefined = unit.read_ahead(api, read)
    if undefined is not None:
        raise unit.door.undefined_error(undefined, f"{api} uses them as offsets")
    return offsets.astype(np.int64)


def _aligned(api: str, offsets: Array, alignment: int) -> Array:
    misaligned = offsets[offsets % alignment != 0]
    if misaligned.size:
        raise DeviceError(
            Rule.MISALIGNED,
            f"{api}: the offset {misaligned[0]} is not a multiple of {alignment} bytes",
            f"offsets count bytes, not elements: multiply each index by {alignment}",
        )
    return offsets


def _built_in_pattern(unit: VectorUnit, number: int) -> tuple[int, int]:
    last = 6 if unit.product.arch is Arch.V2002 else 7
    if not 1 <= number <= last:
        raise Unsupported(
            Rule.UNSUPPORTED_MODE,
            f"GatherMask on {unit.product} has no pattern {number}",
            f"use 1 to {last}",
        )
    return _PATTERNS[number]


def _pattern_bits(
    unit: VectorUnit, pattern: Tensor, dtype: DType, bit_numbers: Array
) -> tuple[Access, Array]:
    if pattern.dtype.kind != "unsigned" or pattern.dtype.size != dtype.size:
        raise DeviceError(
            Rule.UNSUPPORTED_DTYPE,
            f"GatherMask cannot choose among {dtype} by a pattern of {pattern.dtype}",
            f"pass a tensor of uint{dtype.bits}",
        )
    byte, bit = np.divmod(bit_numbers, 8)
    read = Access(pattern.reinterpret(UINT8), int(byte.max(initial=-1)) + 1, byte)
    words, undefined = unit.read_ahead("GatherMask", read)
    if undefined is not None:
        # A byte's other bits may belong to padding lanes.
        matters = (undefined.bits >> bit) & 1 == 1
        if matters.any():
            used = Undefined(undefined.bits[matters], undefined.first_read[matters])
            raise unit.door.undefined_error(used, "GatherMask chooses by them")
    return read, (words >> bit) & 1 == 1
