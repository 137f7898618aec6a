"""Calls that fill a tensor or rearrange its elements."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.common import mask_of
from ascend_opcheck.ascendc.declarations import Arguments, Declaration, StructType, overloads
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.vector import moves
from ascend_opcheck.device.vector.filling import create_index
from ascend_opcheck.device.vector.lanes import Stride
from ascend_opcheck.device.vector.masks import Extent, FirstN, Strided


def _extent(args: Arguments, *stride_names: str) -> Extent:
    if args.get("mask") is None:
        return FirstN(args.count)
    strides = tuple(args.get(name) for name in stride_names)
    return Strided(mask_of(args, args.T), args.repeatTime, strides)


def _dst_stride(args: Arguments) -> Stride:
    return Stride(args.repeatParams.dstBlkStride, args.repeatParams.dstRepStride)


def _brcb(core: Core, args: Arguments) -> None:
    moves.broadcast_to_blocks(core.unit, args.dst, args.src, args.repeatTime, _dst_stride(args))


def _create_vec_index(core: Core, args: Arguments) -> None:
    extent = _extent(args, "dstBlkStride", "dstRepStride")
    create_index(core.unit, core.pipes, args.dst, args.firstValue, extent)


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
]
