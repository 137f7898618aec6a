"""The reductions and their result registers, under the old names and the new."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.common import SET_MASK, mask_of
from ascend_opcheck.ascendc.declarations import Arguments, Declaration, enum, overloads
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Scalar
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.device.vector.lanes import Stride
from ascend_opcheck.device.vector.masks import Extent, FirstN, Strided
from ascend_opcheck.device.vector.reductions import (
    ONLY_VALUE,
    ORDERS,
    Group,
    Reduction,
    last_extreme,
    reduce_groups,
)
from ascend_opcheck.device.vector.total_reductions import last_sum, reduce_all


def _kind(args: Arguments) -> str:
    """The new names take it as a template argument, and the old ones end in it."""
    kind: str = args.get("reduceType") or args.api[-3:].upper()
    return kind


def _reduce(core: Core, args: Arguments, group: Group) -> None:
    kind = _kind(args)
    order = ONLY_VALUE if kind == "SUM" else args.get("order", ONLY_VALUE)
    reduce_groups(
        core.unit,
        Reduction(args.api, kind, group, order),
        args.dst,
        args.src,
        Strided(mask_of(args, args.src.dtype), args.repeatTime, set_mask=args.isSetMask),
        Stride(args.srcBlkStride, args.srcRepStride),
        args.dstRepStride,
    )


def _by_repeat(core: Core, args: Arguments) -> None:
    _reduce(core, args, Group.REPEAT)


def _by_block(core: Core, args: Arguments) -> None:
    _reduce(core, args, Group.BLOCK)


def _by_pair(core: Core, args: Arguments) -> None:
    if _kind(args) != "SUM":
        raise Unsupported(
            Rule.UNSUPPORTED_MODE, f"{args.api} has no {_kind(args)}", "use ReduceType::SUM"
        )
    _reduce(core, args, Group.PAIR)


def _total(core: Core, args: Arguments) -> None:
    extent: Extent
    if args.get("mask") is None:
        extent = FirstN(args.count, args.get("isSetMask", True))
    else:
        extent = Strided(mask_of(args, args.T), args.repeatTime)
    reduce_all(
        core.unit,
        core.pipes,
        _kind(args),
        args.dst,
        args.src,
        args.sharedTmpBuffer,
        extent,
        repeat_stride=args.get("srcRepStride", 8),
        with_index=args.get("calIndex", False),
    )


def _get_sum(core: Core, args: Arguments) -> Scalar:
    return last_sum(core.unit, args.api, args.get("T"))


def _get_extreme(core: Core, args: Arguments) -> None:
    with_index = args.get("maxMinIndex") is not None
    value, index = last_extreme(core.unit, args.api, args.T, with_index=with_index)
    if isinstance(args.maxMinValue, int):
        args.maxMinValue, args.maxMinIndex = value.pattern, index.pattern
    else:
        args.maxMinValue, args.maxMinIndex = value, index


_OLD = f"<typename T, {SET_MASK}>(LocalTensor<T> dst, LocalTensor<T> src"
_OLD_WIDENING = f"<typename T, {SET_MASK}, typename U = T>(LocalTensor<U> dst, LocalTensor<T> src"
_NEW = (
    f"<ReduceType reduceType, typename T, typename U, {SET_MASK}>"
    "(LocalTensor<T> dst, LocalTensor<U> src"
)
_STRIDES = "int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride"
_MASK_FIRST = f"MASK, int32_t repeatTime, {_STRIDES}"
_REPEATS_FIRST = f"int32_t repeatTime, MASK, {_STRIDES}"
_ORDER = "ReduceOrder order = ORDER_VALUE_INDEX"
_WITH_WORK = "LocalTensor<T> dst, LocalTensor<T> src, LocalTensor<T> sharedTmpBuffer"
_STRIDED_TOTAL = f"{_WITH_WORK}, MASK, int32_t repeatTime, int32_t srcRepStride"

DECLARATIONS: list[Declaration] = [
    enum("ReduceType", "SUM MAX MIN"),
    enum("ReduceOrder", ORDERS),
    *overloads("ReduceRepeat", _by_repeat, f"{_NEW}, {_MASK_FIRST}, {_ORDER})"),
    *overloads("ReduceDataBlock", _by_block, f"{_NEW}, {_MASK_FIRST})"),
    *overloads("ReducePairElem", _by_pair, f"{_NEW}, {_MASK_FIRST})"),
    *overloads("WholeReduceSum", _by_repeat, f"{_OLD_WIDENING}, {_MASK_FIRST})"),
    *overloads("WholeReduceMax WholeReduceMin", _by_repeat, f"{_OLD}, {_MASK_FIRST}, {_ORDER})"),
    *overloads(
        "RepeatReduceSum",
        _by_repeat,
        f"{_OLD_WIDENING}, int32_t repeatTime, int32_t mask, int32_t dstBlkStride, "
        "int32_t srcBlkStride, int32_t dstRepStride, int32_t srcRepStride)",
    ),
    *overloads(
        "BlockReduceSum BlockReduceMax BlockReduceMin", _by_block, f"{_OLD}, {_REPEATS_FIRST})"
    ),
    *overloads("PairReduceSum", _by_pair, f"{_OLD}, {_REPEATS_FIRST})"),
    *overloads(
        "ReduceSum",
        _total,
        f"<typename T, {SET_MASK}>({_WITH_WORK}, int32_t count)",
        f"<typename T>({_STRIDED_TOTAL})",
    ),
    *overloads(
        "ReduceMax ReduceMin",
        _total,
        f"<typename T>({_WITH_WORK}, int32_t count, bool calIndex = false)",
        f"<typename T>({_STRIDED_TOTAL}, bool calIndex = false)",
    ),
    *overloads("GetAccVal GetReduceRepeatSumSpr", _get_sum, "T <typename T>()", "int64_t ()"),
    *overloads(
        "GetReduceMaxMinCount GetReduceRepeatMaxMinSpr",
        _get_extreme,
        "<typename T>(uint32_t& maxMinValue, uint32_t& maxMinIndex)",
        "<typename T>(uint32_t& maxMinValue)",
        "<typename T>(T& maxMinValue, T& maxMinIndex)",
        "<typename T>(T& maxMinValue)",
    ),
]
