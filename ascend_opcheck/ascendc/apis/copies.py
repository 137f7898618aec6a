"""DataCopy and DataCopyPad, with their switches: atomic mode, pad value and loop mode."""

from __future__ import annotations

from functools import partial

from ascend_opcheck.ascendc.declarations import (
    Arguments,
    Declaration,
    StructType,
    Use,
    enum,
    overloads,
)
from ascend_opcheck.device.copies import slices
from ascend_opcheck.device.copies.dimensions import Dimension, copy_dimensions
from ascend_opcheck.device.copies.limits import check_range, require_3510
from ascend_opcheck.device.copies.padding import Padding
from ascend_opcheck.device.copies.rows import Loop
from ascend_opcheck.device.copies.unit import Extent, LoopMode
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.memory.tensor import Scalar

_INWARDS = "LocalTensor<T> dst, GlobalTensor<T> src"
_OUTWARDS = "GlobalTensor<T> dst, LocalTensor<T> src"
_DIRECTIONS = (_INWARDS, _OUTWARDS, "LocalTensor<T> dst, LocalTensor<T> src")
_PAD_TEMPLATES = "<typename T, PaddingMode mode = Normal>"
_PADS = "bool isPad = false, uint8_t leftPadding = 0, uint8_t rightPadding = 0"
_PIPES = {"OUT_TO_UB": Pipe.MTE2, "UB_TO_OUT": Pipe.MTE3}

_in_kernels = partial(overloads, use=Use.KERNELS)


def _extent(params: Arguments) -> Extent:
    return Extent(params.blockCount, params.blockLen, params.srcStride, params.dstStride)


def _copy_in_padded(core: Core, args: Arguments) -> None:
    pads, dtype = args.padParams, args.dst.dtype
    value = pads.paddingValue
    if not isinstance(value, Scalar):
        # DataCopyPadParams holds the value's bits, in a uint64_t.
        value = Scalar(dtype, value & dtype.all_ones)
    padding = Padding(pads.leftPadding, pads.rightPadding, value if pads.isPad else None)
    core.copies.copy_in_padded(
        args.dst, args.src, _extent(args.dataCopyParams), padding, is_compact=args.mode == "Compact"
    )


def _copy_out_padded(core: Core, args: Arguments) -> None:
    core.copies.copy_out_padded(
        args.dst, args.src, _extent(args.dataCopyParams), is_compact=args.mode == "Compact"
    )


def _copy_dimensions(core: Core, args: Arguments) -> None:
    arrays = args.loopSrcStride, args.loopDstStride, args.loopSize, args.loopLpSize, args.loopRpSize
    pad_value = None if args.isNearestValueMode else args.constantValue
    copy_dimensions(core, args.dst, args.src, list(map(Dimension, *arrays)), pad_value)


def _copy_slices(core: Core, args: Arguments) -> None:
    check_range(slices.API, "dimValue", args.dimValue, 1, slices.MOST_DIMENSIONS)
    size = len(slices.Slice._fields)
    written, read = (
        [slices.Slice(*fields[axis * size : (axis + 1) * size]) for axis in range(args.dimValue)]
        for fields in (args.dstSliceInfo, args.srcSliceInfo)
    )
    core.copies.copy_slices(args.dst, args.src, written, read)


def _set_loop_mode(core: Core, args: Arguments) -> None:
    loops = args.loopParams
    inner, outer = loops.loop1Size, loops.loop2Size
    mode = LoopMode(
        source=(Loop(inner, loops.loop1SrcStride), Loop(outer, loops.loop2SrcStride)),
        destination=(Loop(inner, loops.loop1DstStride), Loop(outer, loops.loop2DstStride)),
    )
    core.copies.set_loop_mode(args.api, _PIPES[args.type], mode)


DECLARATIONS: list[Declaration] = [
    StructType(
        "DataCopyParams",
        "uint16_t blockCount = 1, uint16_t blockLen = 0, uint16_t srcStride = 0, "
        "uint16_t dstStride = 0",
        constructors=(4,),
        aliases=(("srcGap", "srcStride"), ("dstGap", "dstStride")),
    ),
    # The strides have the type that they have on Atlas 350. The model narrows them for the rest.
    StructType(
        "DataCopyExtParams",
        "uint16_t blockCount = 1, uint32_t blockLen = 0, int64_t srcStride = 0, "
        "int64_t dstStride = 0, uint32_t rsv = 0",
        constructors=(5,),
    ),
    StructType("DataCopyPadParams", f"{_PADS}, uint64_t paddingValue = 0", constructors=(4,)),
    StructType("DataCopyPadExtParams", f"{_PADS}, T paddingValue = 0", constructors=(4,)),
    StructType(
        "LoopModeParams",
        "uint32_t loop1Size = 0, uint32_t loop2Size = 0, uint64_t loop1SrcStride = 0, "
        "uint64_t loop1DstStride = 0, uint64_t loop2SrcStride = 0, uint64_t loop2DstStride = 0",
        constructors=(6,),
    ),
    enum("PaddingMode", "Normal Compact"),
    enum("DataCopyMVType", "UB_TO_OUT OUT_TO_UB"),
    *_in_kernels(
        "DataCopy",
        lambda core, args: core.copies.copy_count(args.dst, args.src, args.count),
        *(f"<typename T>({operands}, uint32_t count)" for operands in _DIRECTIONS),
    ),
    *_in_kernels(
        "DataCopy",
        lambda core, args: core.copies.copy_blocks(args.dst, args.src, _extent(args.repeatParams)),
        *(f"<typename T>({operands}, DataCopyParams repeatParams)" for operands in _DIRECTIONS),
    ),
    *_in_kernels(
        "DataCopyPad",
        _copy_in_padded,
        f"{_PAD_TEMPLATES}({_INWARDS}, DataCopyExtParams dataCopyParams, "
        "DataCopyPadExtParams<T> padParams)",
        f"{_PAD_TEMPLATES}({_INWARDS}, DataCopyParams dataCopyParams, DataCopyPadParams padParams)",
    ),
    *_in_kernels(
        "DataCopyPad",
        _copy_out_padded,
        f"{_PAD_TEMPLATES}({_OUTWARDS}, DataCopyExtParams dataCopyParams)",
        f"{_PAD_TEMPLATES}({_OUTWARDS}, DataCopyParams dataCopyParams)",
    ),
    # The header unpacks the parameters and the config.
    *_in_kernels(
        "NdDmaParams::DataCopy",
        _copy_dimensions,
        f"<typename T>({_INWARDS}, uint64_t loopSrcStride[], uint32_t loopDstStride[], "
        "uint32_t loopSize[], uint8_t loopLpSize[], uint8_t loopRpSize[], T constantValue, "
        "bool isNearestValueMode)",
        declared_by_hand=True,
    ),
    # The header lists the five fields of each SliceInfo in turn.
    *_in_kernels(
        "SliceInfo::DataCopy",
        _copy_slices,
        *(
            f"<typename T>({operands}, uint32_t dstSliceInfo[], uint32_t srcSliceInfo[], "
            "uint32_t dimValue)"
            for operands in (_INWARDS, _OUTWARDS)
        ),
        declared_by_hand=True,
    ),
    # The model has no cache for that copy, which therefore always reads what global memory holds.
    *_in_kernels("NdDmaDci", lambda core, args: require_3510(args.api, core.product), "()"),
    *_in_kernels(
        "SetPadValue",
        lambda core, args: core.copies.set_pad_value(args.paddingValue),
        "<typename T, TPosition pos = MAX>(T paddingValue)",
    ),
    *_in_kernels(
        "SetLoopModePara", _set_loop_mode, "(LoopModeParams loopParams, DataCopyMVType type)"
    ),
    *_in_kernels(
        "ResetLoopModePara",
        lambda core, args: core.copies.set_loop_mode(args.api, _PIPES[args.type], LoopMode()),
        "(DataCopyMVType type)",
    ),
    *_in_kernels(
        "SetAtomicAdd SetAtomicMax SetAtomicMin",
        lambda core, args: core.copies.atomic.switch_on(args.api, args.T),
        "<typename T>()",
    ),
    *_in_kernels(
        "SetAtomicType",
        lambda core, args: core.copies.atomic.set_type(args.api, args.T),
        "<typename T>()",
    ),
    *_in_kernels("DisableDmaAtomic SetAtomicNone", lambda core, args: core.copies.reset(), "()"),
]
