"""Sorting by score, and the calls that prepare and unpack its records."""

from __future__ import annotations

from ascend_opcheck.ascendc.declarations import Arguments, Declaration, Use, overloads
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector import sorting
from ascend_opcheck.device.vector.executor import scratch_part

_ELEMENTS_PER_PROPOSAL = 8


def _sort32(core: Core, args: Arguments) -> None:
    sorting.sort(core.unit, "Sort32", args.dst, args.src0, args.src1, args.repeatTime)


def _sort(core: Core, args: Arguments) -> None:
    repeats = args.repeatTime
    sorting.sort(
        core.unit, "Sort", args.dst, args.concat, args.index, repeats, as_one=args.isFullSort
    )
    if args.isFullSort:
        # The rounds of merging copy every record through tmp, each between two barriers.
        core.pipes.order(Pipe.V, Pipe.V)
        elements = repeats * sorting.RECORDS_PER_REPEAT * sorting.RECORD_BYTES // args.T.size
        core.vector.spoil("Sort", scratch_part("Sort", args.tmp, elements))
        core.pipes.order(Pipe.V, Pipe.V)


def _merge(core: Core, args: Arguments) -> None:
    sorting.merge(
        core.unit,
        args.dst,
        args.src,
        args.elementLengths,
        valid_bits=args.validBit,
        repeats=args.repeatTimes,
        stops_early=args.ifExhaustedSuspension,
    )


def _merge_result(core: Core, args: Arguments) -> None:
    for number, count in enumerate(sorting.merged_counts(core.unit), 1):
        setattr(args, f"mrgSortList{number}", count)


def _concat(core: Core, args: Arguments) -> None:
    """Only region proposals need preparing. Elsewhere the scores are sorted where they lie."""
    sorting.check_sortable(core.unit, "Concat", args.src)
    args.concat = args.src


def _extract(core: Core, args: Arguments) -> None:
    sorting.check_sortable(core.unit, "Extract", args.sorted)
    sorting.extract(core.unit, args.dstValue, args.sorted, args.repeatTime, byte=0)
    core.pipes.order(Pipe.V, Pipe.V)
    sorting.extract(core.unit, args.dstIndex, args.sorted, args.repeatTime, byte=4)
    if core.product.arch is Arch.V2201:
        # There it is two calls of GatherMask, with a mask argument of 0.
        core.masks.leave(0)
        core.masks.counter_mode = False


def _in_elements(core: Core, args: Arguments) -> int:
    """The pages say bytes, but the vendor's code counts elements of T."""
    records: int = args.get("elemCount", args.get("elemOffset"))
    if core.product.arch in (Arch.V2002, Arch.V1001):
        return records * _ELEMENTS_PER_PROPOSAL
    size: int = args.T.size
    return records * sorting.RECORD_BYTES // size


DECLARATIONS: list[Declaration] = [
    *overloads(
        "Sort32",
        _sort32,
        "<typename T>(LocalTensor<T> dst, LocalTensor<T> src0, LocalTensor<uint32_t> src1, "
        "int32_t repeatTime)",
    ),
    *overloads(
        "Sort",
        _sort,
        "<typename T, bool isFullSort>(LocalTensor<T> dst, LocalTensor<T> concat, "
        "LocalTensor<uint32_t> index, LocalTensor<T> tmp, int32_t repeatTime)",
    ),
    # The vendor's two forms take structs of tensors and arrays, which the header opens into these.
    *overloads(
        "MrgSort",
        _merge,
        "<typename T>(LocalTensor<T> dst, LocalTensor<T> src[], uint16_t elementLengths[], "
        "bool ifExhaustedSuspension, uint16_t validBit, int32_t repeatTimes)",
        use=Use.KERNELS,
        declared_by_hand=True,
    ),
    *overloads(
        "GetMrgSortResult",
        _merge_result,
        "(uint16_t& mrgSortList1, uint16_t& mrgSortList2, uint16_t& mrgSortList3, "
        "uint16_t& mrgSortList4)",
        use=Use.KERNELS,
    ),
    *overloads(
        "Concat",
        _concat,
        "<typename T>(LocalTensor<T>& concat, LocalTensor<T> src, LocalTensor<T> tmp, "
        "int32_t repeatTime)",
        declared_by_hand=True,
    ),
    *overloads(
        "Extract",
        _extract,
        "<typename T>(LocalTensor<T> dstValue, LocalTensor<uint32_t> dstIndex, "
        "LocalTensor<T> sorted, int32_t repeatTime)",
    ),
    *overloads("GetSortLen", _in_elements, "uint32_t <typename T>(uint32_t elemCount)"),
    *overloads("GetSortOffset", _in_elements, "uint32_t <typename T>(uint32_t elemOffset)"),
]
