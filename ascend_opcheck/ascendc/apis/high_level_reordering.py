"""Interleave and DeInterleave on tensors, UnPad, and the high-level Select and Sort."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.high_level import (
    REUSE_SOURCE,
    numbers_struct,
    scratch_between,
    with_and_without_scratch,
)
from ascend_opcheck.ascendc.declarations import (
    Arguments,
    Constant,
    Declaration,
    StructType,
    enum,
    overloads,
)
from ascend_opcheck.ascendc.values import Struct
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.rules import NotModelled, Rule
from ascend_opcheck.device.vector.high_level.reordering import interleave, radix_sort, unpad
from ascend_opcheck.device.vector.high_level.select_by_elements import select_by_elements


def _interleave(core: Core, args: Arguments) -> None:
    interleave(core, args.api, (args.dst0, args.dst1), (args.src0, args.src1), args.count)


def _deinterleave_one(core: Core, args: Arguments) -> None:
    interleave(core, args.api, (args.dst0, args.dst1), (args.src,), args.srcCount)


def _unpad(core: Core, args: Arguments) -> None:
    pads, shape = args.unPadParams, (args.tiling.srcHeight, args.tiling.srcWidth)
    if pads.leftPad:
        core.journal.warn(Rule.ARGUMENT_IGNORED, "UnPad ignores leftPad")
    unpad(core, args.dstTensor, args.srcTensor, shape, pads.rightPad, args.get("sharedTmpBuffer"))


def _select(core: Core, args: Arguments) -> None:
    info = args.info
    select_by_elements(
        core,
        args.dst,
        (args.src0, args.src1),
        args.mask,
        (info.firstAxis, info.srcLastAxis, info.maskLastAxis),
        args.sharedTmpBuffer,
        may_spoil_mask=args.isReuseMask,
    )


def _sort(core: Core, args: Arguments) -> None:
    if args.config.type != "RADIX_SORT":
        raise NotModelled("Sort with MERGE_SORT")
    radix_sort(
        core,
        (args.dstTensor, args.srcTensor),
        (args.get("dstIndexTensor"), args.get("srcIndexTensor")),
        args.calCount,
        args.get("sharedTmpBuffer"),
        descending=args.config.isDescend,
    )
    if args.isReuseSource:
        core.vector.spoil(args.api, args.srcTensor.resized(args.calCount))


_PAIR = "LocalTensor<T> dst0, LocalTensor<T> dst1"
_DST, _SRC = "LocalTensor<T> dstTensor", "LocalTensor<T> srcTensor"
_SORT_CONFIG = "SortConfig config = DEFAULT_SORT_CONFIG"

DECLARATIONS: list[Declaration] = [
    *overloads(
        "Interleave DeInterleave",
        _interleave,
        f"<typename T>({_PAIR}, LocalTensor<T> src0, LocalTensor<T> src1, int32_t count)",
    ),
    *overloads(
        "DeInterleave",
        _deinterleave_one,
        f"<typename T>({_PAIR}, LocalTensor<T> src, int32_t srcCount)",
    ),
    StructType("UnPadParams", "uint16_t leftPad = 0, uint16_t rightPad = 0", constructors=(2,)),
    numbers_struct(
        "tiling::UnPadTiling",
        "srcHeight srcWidth tmpBuffer1BlockNum tmpBuffer1RowNum tmpBuffer2Offset widthTiling "
        "widthFractal widthFractalTail",
    ),
    *overloads(
        "UnPad",
        _unpad,
        *scratch_between(
            "typename T", f"{_DST}, {_SRC}, UnPadParams unPadParams", "UnPadTiling tiling"
        ),
    ),
    numbers_struct("SelectWithBytesMaskShapeInfo", "firstAxis srcLastAxis maskLastAxis"),
    *overloads(
        "Select SelectWithBytesMask",
        _select,
        *(
            f"<typename T, typename U, bool isReuseMask = true>(LocalTensor<T> dst, {sources}, "
            "LocalTensor<U> mask, LocalTensor<uint8_t> sharedTmpBuffer, "
            "SelectWithBytesMaskShapeInfo info)"
            for sources in ("LocalTensor<T> src0, T src1", "T src0, LocalTensor<T> src1")
        ),
    ),
    enum("SortType", "RADIX_SORT MERGE_SORT"),
    # The last two fields are for the host's GetSortMaxMinTmpSize. Sort does not read them.
    StructType(
        "SortConfig",
        "SortType type = RADIX_SORT, bool isDescend = false, bool hasSrcIndex = false, "
        "bool hasDstIndex = false",
    ),
    Constant("DEFAULT_SORT_CONFIG", Struct("SortConfig", {})),
    *overloads(
        "Sort",
        _sort,
        *with_and_without_scratch(f"{REUSE_SOURCE}, {_SORT_CONFIG}", f"{_DST}, {_SRC}", "calCount"),
        *with_and_without_scratch(
            f"{REUSE_SOURCE}, {_SORT_CONFIG}",
            f"{_DST}, LocalTensor<uint32_t> dstIndexTensor, {_SRC}",
            "calCount",
        ),
        *with_and_without_scratch(
            f"typename T, typename U, bool isReuseSource = false, {_SORT_CONFIG}",
            f"{_DST}, LocalTensor<U> dstIndexTensor, {_SRC}, LocalTensor<U> srcIndexTensor",
            "calCount",
        ),
    ),
]
