"""Calls that fill a tensor or rearrange its elements."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.common import SET_MASK, mask_of
from ascend_opcheck.ascendc.declarations import Arguments, Declaration, StructType, enum, overloads
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.vector import gathers, moves
from ascend_opcheck.device.vector.filling import create_index
from ascend_opcheck.device.vector.lanes import Stride
from ascend_opcheck.device.vector.masks import Extent, FirstN, Strided


def _extent(args: Arguments, block_stride: int, repeat_stride: int) -> Extent:
    if args.get("mask") is None:
        return FirstN(args.count)
    return Strided(mask_of(args, args.T), args.repeatTime, (block_stride, repeat_stride))


def _dst_stride(args: Arguments) -> Stride:
    return Stride(args.repeatParams.dstBlkStride, args.repeatParams.dstRepStride)


def _brcb(core: Core, args: Arguments) -> None:
    moves.broadcast_to_blocks(core.unit, args.dst, args.src, args.repeatTime, _dst_stride(args))


def _create_vec_index(core: Core, args: Arguments) -> None:
    extent = _extent(args, args.get("dstBlkStride"), args.get("dstRepStride"))
    create_index(core.unit, core.pipes, args.dst, args.firstValue, extent)


def _copy(core: Core, args: Arguments) -> None:
    if args.get("mask") is None:
        moves.copy_first_n(core.unit, args.dst, args.src, args.count)
        return
    params = args.repeatParams
    moves.copy_strided(
        core.unit,
        args.dst,
        args.src,
        Strided(mask_of(args, args.T), args.repeatTime, set_mask=args.isSetMask),
        Stride(params.dstStride, params.dstRepeatSize),
        Stride(params.srcStride, params.srcRepeatSize),
    )


def _gather(core: Core, args: Arguments) -> None:
    extent = _extent(args, 1, args.get("dstRepStride"))
    gathers.gather(core.unit, args.dst, args.src, args.srcOffset, args.srcBaseAddr, extent)


def _scatter(core: Core, args: Arguments) -> None:
    extent = _extent(args, 1, args.get("srcRepStride"))
    gathers.scatter(core.unit, args.dst, args.src, args.dstOffset, args.dstBaseAddr, extent)


def _gatherb(core: Core, args: Arguments) -> None:
    gathers.gather_blocks(
        core.unit, args.dst, args.src, args.offset, args.repeatTime, _dst_stride(args)
    )


def _gather_mask(core: Core, args: Arguments) -> None:
    params = args.gatherMaskParams
    args.rsvdCnt = gathers.gather_by_mask(
        core.unit,
        args.dst,
        args.src0,
        args.src1Pattern,
        count=args.mask if args.reduceMode else None,
        repeats=params.repeatTimes,
        stride=Stride(params.src0BlockStride, params.src0RepeatStride),
        pattern_stride=params.src1RepeatStride,
    )
    # The argument goes into the mask register even where the call ignores it.
    core.masks.leave(args.mask)
    core.masks.counter_mode = False


_GATHER_MASK_ENDING = (
    "bool reduceMode, uint32_t mask, GatherMaskParams gatherMaskParams, uint64_t& rsvdCnt"
)
_TENSORS = "LocalTensor<T> dst, LocalTensor<T> src"
_RESERVED_FIELDS = (
    "uint32_t blockNumber = 8, uint8_t src0BlkStride = 1, uint8_t src1BlkStride = 1, "
    "uint8_t src0RepStride = 8, uint8_t src1RepStride = 8, bool repeatStrideMode = false, "
    "bool strideSizeMode = false"
)

DECLARATIONS: list[Declaration] = [
    StructType(
        "BrcbRepeatParams",
        f"uint16_t dstBlkStride = 1, uint16_t dstRepStride = 8, {_RESERVED_FIELDS}",
        constructors=(2,),
    ),
    *overloads(
        "Brcb",
        _brcb,
        f"<typename T>({_TENSORS}, uint8_t repeatTime, BrcbRepeatParams repeatParams)",
    ),
    *overloads(
        "CreateVecIndex",
        _create_vec_index,
        "<typename T>(LocalTensor<T> dst, T firstValue, uint32_t count)",
        "<typename T>(LocalTensor<T> dst, T firstValue, MASK, uint8_t repeatTime, "
        "uint16_t dstBlkStride, uint8_t dstRepStride)",
    ),
    StructType(
        "CopyRepeatParams",
        "uint16_t dstStride = 1, uint16_t srcStride = 1, uint16_t dstRepeatSize = 8, "
        "uint16_t srcRepeatSize = 8",
        constructors=(4,),
    ),
    *overloads(
        "Copy",
        _copy,
        f"<typename T, {SET_MASK}>({_TENSORS}, uint32_t count)",
        f"<typename T, {SET_MASK}>({_TENSORS}, MASK, uint8_t repeatTime, "
        "CopyRepeatParams repeatParams)",
    ),
    *overloads(
        "Gather",
        _gather,
        *(
            f"<typename T>({_TENSORS}, LocalTensor<uint32_t> srcOffset, uint32_t srcBaseAddr, "
            f"{ending})"
            for ending in ("uint32_t count", "MASK, uint8_t repeatTime, uint16_t dstRepStride")
        ),
    ),
    *overloads(
        "Scatter",
        _scatter,
        *(
            f"<typename T>({_TENSORS}, LocalTensor<uint32_t> dstOffset, uint32_t dstBaseAddr, "
            f"{ending})"
            for ending in ("uint32_t count", "MASK, uint8_t repeatTime, uint8_t srcRepStride")
        ),
    ),
    StructType(
        "GatherRepeatParams",
        f"uint8_t dstBlkStride = 1, uint16_t dstRepStride = 8, {_RESERVED_FIELDS}",
        constructors=(2,),
    ),
    *overloads(
        "Gatherb",
        _gatherb,
        f"<typename T>({_TENSORS}, LocalTensor<uint32_t> offset, uint8_t repeatTime, "
        "GatherRepeatParams repeatParams)",
    ),
    enum("GatherMaskMode", "VERSION_V1 VERSION_V2"),
    StructType(
        "GatherMaskParams",
        "uint8_t src0BlockStride = 1, uint16_t repeatTimes = 0, uint16_t src0RepeatStride = 8, "
        "uint8_t src1RepeatStride = 8",
        constructors=(4,),
    ),
    *overloads(
        "GatherMask",
        _gather_mask,
        "<typename T, typename U, GatherMaskMode mode = VERSION_V1>(LocalTensor<T> dst, "
        f"LocalTensor<T> src0, LocalTensor<U> src1Pattern, {_GATHER_MASK_ENDING})",
        "<typename T, GatherMaskMode mode = VERSION_V1>(LocalTensor<T> dst, LocalTensor<T> src0, "
        f"uint8_t src1Pattern, {_GATHER_MASK_ENDING})",
    ),
]
