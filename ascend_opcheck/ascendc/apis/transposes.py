"""Transpose and TransDataTo5HD."""

from __future__ import annotations

from collections.abc import Sequence

from ascend_opcheck.ascendc.declarations import (
    Arguments,
    Constant,
    Declaration,
    StructType,
    enum,
    overloads,
)
from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Access, Pipe
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.rules import DeviceError, Rule, Unsupported
from ascend_opcheck.device.vector import transposes
from ascend_opcheck.device.vector.transposes import SIDE, BlockList
from ascend_opcheck.numerics.dtypes import INT32, DType


def _transpose(core: Core, args: Arguments) -> None:
    params = args.get("transposeParams")
    kind = params.transposeType.removeprefix("TRANSPOSE_") if params else "ND2ND_B16"
    if kind == "ND2ND_B16":
        transposes.transpose_square(core.unit, args.dst, args.src)
    elif kind in ("NCHW2NHWC", "NHWC2NCHW"):
        transposes.move_channels(
            core.unit,
            args.dst,
            args.src,
            args.sharedTmpBuffer,
            (params.nSize, params.cSize, params.hSize * params.wSize),
            to_last=kind == "NCHW2NHWC",
        )
    elif kind != "TYPE_NONE":
        raise Unsupported(
            Rule.UNSUPPORTED_MODE,
            f"Transpose with TransposeParamsExt has no TRANSPOSE_{kind}",
            "use TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC or TRANSPOSE_NHWC2NCHW",
        )


def _trans_data(core: Core, args: Arguments) -> None:
    params = args.nchwconvParams
    dst = _starts(core, args.get("dstList", args.get("dst")), args.get("T"))
    src = _starts(core, args.get("srcList", args.get("src")), args.get("T"))
    transposes.transpose_blocks(
        core.unit,
        BlockList(dst, params.dstRepStride, params.dstHighHalf),
        BlockList(src, params.srcRepStride, params.srcHighHalf),
        params.repeatTimes,
    )


def _starts(core: Core, given: Tensor | Sequence[Tensor | int], dtype: DType) -> list[Tensor]:
    """The list holds tensors or addresses, or is itself a tensor of addresses."""
    if isinstance(given, Tensor):
        read = Access(given, SIDE)
        core.door.declare("TransDataTo5HD", Pipe.V, [read])
        given = core.door.read_defined("TransDataTo5HD", read).tolist()
    assert not isinstance(given, Tensor)
    if len(given) < SIDE:
        raise DeviceError(
            Rule.OUT_OF_BOUNDS,
            f"TransDataTo5HD reads {SIDE} entries of a list that has {len(given)}",
            "make both arrays NCHW_CONV_ADDR_LIST_SIZE long",
        )
    return [each if isinstance(each, Tensor) else _at(core, each, dtype) for each in given[:SIDE]]


def _at(core: Core, address: int, dtype: DType) -> Tensor:
    """A bare address is bounded only by the buffer. The device uses its low 32 bits."""
    address %= 1 << 32
    length = max(core.buffer.size - address, 0) // dtype.size
    return Tensor("the buffer", dtype, length, address, core.buffer)


_TENSORS = "LocalTensor<T> dst, LocalTensor<T> src"
_KINDS = (
    "TYPE_NONE NZ2ND_0213 NZ2NZ_0213 NZ2NZ_012_WITH_N NZ2ND_012_WITH_N NZ2ND_012_WITHOUT_N "
    "NZ2NZ_012_WITHOUT_N ND2ND_ONLY ND_UB_GM GRAD_ND_UB_GM ND2ND_B16 NCHW2NHWC NHWC2NCHW"
)

DECLARATIONS: list[Declaration] = [
    enum("TransposeType", [f"TRANSPOSE_{kind}" for kind in _KINDS.split()]),
    StructType(
        "TransposeParamsExt",
        "uint16_t nSize = 0, uint16_t cSize = 0, uint16_t hSize = 0, uint16_t wSize = 0, "
        "TransposeType transposeType = TRANSPOSE_ND2ND_B16",
        constructors=(5,),
    ),
    *overloads(
        "Transpose",
        _transpose,
        f"<typename T>({_TENSORS})",
        f"<typename T>({_TENSORS}, LocalTensor<uint8_t> sharedTmpBuffer, "
        "TransposeParamsExt transposeParams)",
    ),
    Constant("NCHW_CONV_ADDR_LIST_SIZE", Number(INT32, SIDE)),
    StructType(
        "TransDataTo5HDParams",
        "bool dstHighHalf = false, bool srcHighHalf = false, uint8_t repeatTimes = 1, "
        "uint16_t dstRepStride = 0, uint16_t srcRepStride = 0",
        constructors=(5,),
    ),
    *overloads(
        "TransDataTo5HD",
        _trans_data,
        *(
            f"<typename T>({lists}, TransDataTo5HDParams nchwconvParams)"
            for lists in (
                "LocalTensor<T> dstList[], LocalTensor<T> srcList[]",
                "uint64_t dstList[], uint64_t srcList[]",
                "LocalTensor<uint64_t> dst, LocalTensor<uint64_t> src",
            )
        ),
    ),
]
