"""The high-level calls that are not element-wise: Broadcast, Arange, Sum, Mean and Fill."""

from __future__ import annotations

from ascend_opcheck.ascendc.declarations import Arguments, Declaration, StructType, Use, overloads
from ascend_opcheck.device.copies.limits import require_3510
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.device.vector.high_level.broadcast import broadcast
from ascend_opcheck.device.vector.high_level.fill import fill
from ascend_opcheck.device.vector.high_level.sequences import arange, reduce_rows
from ascend_opcheck.numerics.dtypes import DType

_MOST_AXES = 9
_SCRATCH = "LocalTensor<uint8_t> sharedTmpBuffer"
_BROADCAST_TEMPLATES = "<typename T, int32_t dim, int32_t axis, bool isReuseSource = false>"
_BROADCAST = (
    "LocalTensor<T> dstLocal, LocalTensor<T> srcLocal, uint32_t dstShape[], uint32_t srcShape[]"
)
_TENSORS = "LocalTensor<T> dstTensor, LocalTensor<T> srcTensor"
_ROWS = "uint32_t outter = 1, uint32_t inner = 0, uint32_t n = 0"
_RESERVED = "bool isReuseSource = false, bool isBasicBlock = false"
_SUM_TEMPLATES = f"<typename T, int32_t reduceDim = -1, {_RESERVED}>"
_MEAN_TEMPLATES = f"<typename T, typename accType = T, {_RESERVED}, int32_t reduceDim = -1>"


def _broadcast(core: Core, args: Arguments) -> None:
    shapes = (args.dstShape[: args.dim], args.srcShape[: args.dim])
    if args.dim < 1 or any(len(shape) != args.dim for shape in shapes):
        raise DeviceError(
            Rule.UNSUPPORTED_SHAPE,
            f"{args.api}: dim is {args.dim}, but the shapes have {len(args.dstShape)} and "
            f"{len(args.srcShape)} sizes",
        )
    broadcast(core, args.dstLocal, args.srcLocal, *shapes, args.axis, args.get("sharedTmpBuffer"))


def _check_tiling(core: Core, args: Arguments) -> None:
    require_3510(args.api, core.product)
    if args.srcInnerPad:
        raise NotModelled(f"{args.api} with srcInnerPad", "the vendor supports only false")
    if not 1 <= args.rank <= _MOST_AXES or args.constRank not in (-1, args.rank):
        raise DeviceError(
            Rule.UNSUPPORTED_SHAPE,
            f"{args.api}: rank is {args.rank} and constRank is {args.constRank}",
            f"use a rank of 1 to {_MOST_AXES}, and the same constRank or none",
        )


def _broadcast_by_tiling(core: Core, args: Arguments) -> None:
    if args.rank == 0:
        raise DeviceError(
            Rule.UNINITIALIZED_READ,
            "Broadcast: the tiling was never filled in",
            "call GetBroadcastTilingInfo first",
        )
    broadcast(core, args.dst, args.src, args.dstShape[: args.rank], args.srcShape[: args.rank])


def _reduce(core: Core, args: Arguments, params: Arguments, mean_in: DType | None = None) -> None:
    shape, scratch = (params.outter, params.n), args.get("sharedTmpBuffer")
    reduce_rows(core, args.dstTensor, args.srcTensor, shape, params.inner, scratch, mean_in)


def _fill(core: Core, args: Arguments) -> None:
    fill(core, args.api, args.gmWorkspaceAddr, args.size, args.value)


DECLARATIONS: list[Declaration] = [
    *overloads(
        "Broadcast BroadCast",
        _broadcast,
        f"{_BROADCAST_TEMPLATES}({_BROADCAST})",
        f"{_BROADCAST_TEMPLATES}({_BROADCAST}, {_SCRATCH})",
    ),
    # The header keeps the shapes in the tiling, and passes on what the model needs.
    *overloads(
        "GetBroadcastTilingInfo",
        _check_tiling,
        "<int32_t constRank>(uint32_t rank, bool srcInnerPad)",
        use=Use.KERNELS,
        declared_by_hand=True,
    ),
    *overloads(
        "BroadcastTiling::Broadcast",
        _broadcast_by_tiling,
        "<typename T>(LocalTensor<T> dst, LocalTensor<T> src, uint32_t dstShape[], "
        "uint32_t srcShape[], uint32_t rank)",
        use=Use.KERNELS,
        declared_by_hand=True,
    ),
    *overloads(
        "Arange ArithProgression",
        lambda core, args: arange(core, args.dst, args.firstValue, args.diffValue, args.count),
        "<typename T>(LocalTensor<T> dst, T firstValue, T diffValue, int32_t count)",
    ),
    StructType("SumParams", _ROWS),
    *overloads(
        "Sum",
        lambda core, args: _reduce(core, args, args.sumParams),
        f"{_SUM_TEMPLATES}({_TENSORS}, SumParams sumParams)",
        f"{_SUM_TEMPLATES}({_TENSORS}, {_SCRATCH}, SumParams sumParams)",
    ),
    StructType("MeanParams", _ROWS),
    *overloads(
        "Mean",
        lambda core, args: _reduce(core, args, args.meanParams, args.get("accType", args.T)),
        f"{_MEAN_TEMPLATES}({_TENSORS}, MeanParams meanParams)",
        f"{_MEAN_TEMPLATES}({_TENSORS}, {_SCRATCH}, MeanParams meanParams)",
    ),
    *overloads(
        "Fill InitGlobalMemory",
        _fill,
        "<typename T>(GlobalTensor<T> gmWorkspaceAddr, uint64_t size, T value)",
        use=Use.KERNELS,
    ),
    *overloads(
        "InitOutput",
        _fill,
        "<typename T>(GlobalTensor<T> gmWorkspaceAddr, uint32_t size, T value = 0)",
        use=Use.KERNELS,
    ),
]
