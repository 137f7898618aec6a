"""Sorting and merging, which work on records of eight bytes: a score, then a uint32 index.

A record's two words keep their own undefined bits, so padding with a defined score is harmless.
An undefined score could land anywhere, and so leaves the whole of its sort undefined.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascend_opcheck.device.memory.access import Access, Pipe, Undefined
from ascend_opcheck.device.memory.bounds import check_placement
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule, Unsupported
from ascend_opcheck.device.vector.instruction import Instruction, Overlap
from ascend_opcheck.device.vector.instructions.float32 import to_float32
from ascend_opcheck.device.vector.instructions.type_lists import FLOATS
from ascend_opcheck.device.vector.moves import moving, run_move
from ascend_opcheck.device.vector.overlap import share_bytes
from ascend_opcheck.device.vector.ports import IndexedPort, Port
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import UINT32, Array, DType

RECORD_BYTES = 8
RECORDS_PER_REPEAT = 32
_LONGEST_QUEUE = 4095
_QUEUE_COUNTS = {0b11: 2, 0b111: 3, 0b1111: 4}

_HIGH_LEVEL_TYPES = on(row(FLOATS), Arch.V3510, Arch.V2201)
_BASIC_TYPES = _HIGH_LEVEL_TYPES | {Arch.V3002: row(FLOATS)}
_INSTRUCTIONS = {
    "Sort32": moving("Sort32", _BASIC_TYPES, Overlap.NEVER),
    "MrgSort": moving("MrgSort", _BASIC_TYPES, Overlap.NEVER),
    "Sort": moving("Sort", _HIGH_LEVEL_TYPES, Overlap.NEVER),
    "Concat": moving("Concat", _HIGH_LEVEL_TYPES, Overlap.ANY),
    "Extract": moving("Extract", _HIGH_LEVEL_TYPES, Overlap.IN_ORDER),
}

# An array of records has the axes sort, record, word and these three planes.
_VALUE, _UNDEFINED, _FIRST_READ = range(3)


def check_sortable(unit: VectorUnit, api: str, scores: Tensor) -> Instruction:
    if unit.product.arch is Arch.V2002 and api != "Sort32":
        raise NotModelled(f"{api} on the region proposals of {unit.product}")
    unit.check_types(_INSTRUCTIONS[api], scores.dtype, [scores], None)
    return _INSTRUCTIONS[api]


def sort(
    unit: VectorUnit,
    api: str,
    dst: Tensor,
    scores: Tensor,
    indices: Tensor,
    repeats: int,
    *,
    as_one: bool = False,
) -> None:
    """Sort each repeat on its own or, with `as_one`, all together. The largest score is first."""
    instruction = check_sortable(unit, api, scores)
    count = unit.masks.every_lane(instruction, repeats, RECORDS_PER_REPEAT).count
    reads = [Access(scores, count), Access(indices, count)]
    for read in reads:
        check_placement(api, read.tensor)
    write = _declare(unit, api, reads, dst, count)
    if count:
        records = np.stack([_read_words(unit, api, read) for read in reads], axis=1)
        records = records.reshape(1 if as_one else repeats, -1, 2, 3)
        _write(unit, write, _descending(records, _scores(api, records, scores.dtype)), scores.dtype)


def merge(
    unit: VectorUnit,
    dst: Tensor,
    queues: Sequence[Tensor],
    lengths: Sequence[int],
    *,
    valid_bits: int,
    repeats: int,
    stops_early: bool,
) -> None:
    """MrgSort. With `stops_early` it ends once a queue is empty, and records how far each got."""
    api = "MrgSort"
    unit.masks.every_lane(check_sortable(unit, api, dst), repeats, 1)
    if valid_bits not in _QUEUE_COUNTS:
        raise Unsupported(
            Rule.UNSUPPORTED_MODE, f"{api} has no validBit {valid_bits}", "use 3, 7 or 15"
        )
    queues, lengths = queues[: _QUEUE_COUNTS[valid_bits]], lengths[: _QUEUE_COUNTS[valid_bits]]
    _check_queues(queues, lengths, repeats, stops_early)
    total = sum(lengths)
    if repeats == 0 or total == 0:
        return

    reads, parts = [], []
    for queue, length in zip(queues, lengths, strict=True):
        words = (np.arange(repeats)[:, None] * 2 * total + np.arange(2 * length)).ravel()
        read = Access(queue.reinterpret(UINT32), int(words.max(initial=-1)) + 1, words)
        unit.check_access(api, read, RECORD_BYTES)
        reads.append(read)
        parts.append(_read_words(unit, api, read).reshape(repeats, length, 2, 3))
    # A merge sees only the head of each queue, so a record that is out of order is not moved up.
    # It follows the one before it, as if it had the lowest score so far.
    keys = np.hstack(
        [np.minimum.accumulate(_scores(api, part, dst.dtype), axis=1) for part in parts]
    )
    merged = _descending(np.hstack(parts), keys)
    if stops_early:
        unit.special.merged_counts = _counts_until_one_is_empty(
            unit, merged, keys, lengths, dst.dtype
        )
        merged = merged[:, : sum(unit.special.merged_counts)]
    else:
        unit.special.merged_counts = None
    _write(unit, _declare(unit, api, reads, dst, repeats * merged.shape[1]), merged, dst.dtype)


def merged_counts(unit: VectorUnit) -> tuple[int, ...]:
    """GetMrgSortResult."""
    if unit.special.merged_counts is None:
        raise DeviceError(
            Rule.UNINITIALIZED_READ,
            "GetMrgSortResult: the last MrgSort did not count its records",
            "call it after an MrgSort with ifExhaustedSuspension",
        )
    return unit.special.merged_counts


def extract(unit: VectorUnit, dst: Tensor, records: Tensor, repeats: int, *, byte: int) -> None:
    """Copy the field that starts at this byte of each record."""
    instruction, size = _INSTRUCTIONS["Extract"], dst.dtype.size
    lanes = unit.masks.every_lane(instruction, repeats, RECORDS_PER_REPEAT)
    fields = (lanes.numbers * RECORD_BYTES + byte) // size
    source = IndexedPort(records.reinterpret(dst.dtype), elements=fields)
    run_move(unit, instruction, lanes, Port(dst), source)


def _check_queues(
    queues: Sequence[Tensor], lengths: Sequence[int], repeats: int, stops_early: bool
) -> None:
    if max(lengths) > _LONGEST_QUEUE:
        raise DeviceError(
            Rule.REPEAT_RANGE,
            f"MrgSort: a queue of {max(lengths)} records is over {_LONGEST_QUEUE}",
            "merge shorter queues",
        )
    if stops_early and 0 in lengths:
        raise NotModelled("MrgSort that stops at a queue of no records", "take it out of validBit")
    starts = [queue.address - queues[0].address for queue in queues]
    follow_on = starts == [number * lengths[0] * RECORD_BYTES for number in range(4)]
    if repeats > 1 and (stops_early or not follow_on or len(set(lengths)) > 1):
        raise NotModelled(
            "MrgSort with several repeats of such queues",
            "the vendor defines repeats only for four adjacent queues of one length, merged whole",
        )


def _declare(unit: VectorUnit, api: str, reads: list[Access], dst: Tensor, records: int) -> Access:
    check_placement(api, dst)
    write = Access(dst.reinterpret(UINT32), 2 * records, is_write=True)
    unit.door.declare(api, Pipe.V, [*reads, write], f"{records} records")
    for read in reads:
        if share_bytes(write.tensor.resized(write.reach), read.tensor.resized(read.reach)):
            raise DeviceError(
                Rule.OVERLAP,
                f"{api}: {dst.name} overlaps {read.tensor.name}, which this API never allows",
            )
    return write


def _read_words(unit: VectorUnit, api: str, access: Access) -> Array:
    """For each element, its three planes."""
    bits, undefined = unit.door.read(api, access)
    words = np.zeros((bits.size, 3), np.uint32)
    words[:, _VALUE] = bits
    if undefined is not None:
        words[:, _UNDEFINED], words[:, _FIRST_READ] = undefined
    return words


def _has_undefined_score(records: Array, dtype: DType) -> Array:
    flags: Array = records[:, :, 0, _UNDEFINED] & dtype.all_ones != 0
    return flags


def _scores(api: str, records: Array, dtype: DType) -> Array:
    scores = to_float32(records[:, :, 0, _VALUE].astype(dtype.storage), dtype)
    scores[_has_undefined_score(records, dtype)] = 0
    if np.isnan(scores).any():
        raise NotModelled(f"where {api} puts NaN", "keep NaN out of the scores, with `specials`")
    return scores


def _descending(records: Array, keys: Array) -> Array:
    """Equal keys keep their order."""
    ordered: Array = records[np.arange(len(records))[:, None], np.argsort(-keys, kind="stable")]
    return ordered


def _counts_until_one_is_empty(
    unit: VectorUnit, merged: Array, keys: Array, lengths: Sequence[int], dtype: DType
) -> tuple[int, ...]:
    spoiled = merged[_has_undefined_score(merged, dtype)][:, 0]
    if spoiled.size:
        undefined = Undefined(spoiled[:, _UNDEFINED], spoiled[:, _FIRST_READ])
        raise unit.door.undefined_error(undefined, "MrgSort stops by them")
    order = np.argsort(-keys[0], kind="stable")
    first_to_end = np.isin(order, np.cumsum(lengths) - 1).argmax()
    queue_of_record = np.repeat(np.arange(len(lengths)), lengths)
    return tuple(np.bincount(queue_of_record[order[: first_to_end + 1]], minlength=4).tolist())


def _write(unit: VectorUnit, write: Access, records: Array, dtype: DType) -> None:
    is_undefined = _has_undefined_score(records, dtype)
    first_reads = (records[:, :, 0, _FIRST_READ] * is_undefined).max(axis=1)
    is_spoiled = is_undefined.any(axis=1)
    records[is_spoiled, :, :, _UNDEFINED] = UINT32.all_ones
    records[is_spoiled, :, :, _FIRST_READ] = first_reads[is_spoiled, None, None]
    bits, undefined, first_read = records.reshape(-1, 3).T
    unit.door.write(write, bits, Undefined(undefined, first_read) if undefined.any() else None)
