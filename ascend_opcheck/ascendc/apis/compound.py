"""The element-wise calls of several steps, and the scale of Cast."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.common import BINARY_STRIDES, SET_MASK, UNARY_STRIDES, extent_of
from ascend_opcheck.ascendc.declarations import Arguments, Declaration, overloads
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.device.vector.scaled_cast import set_scale


def _binary(core: Core, args: Arguments) -> None:
    extent = extent_of(args, args.dst.dtype)
    core.vector.call(args.api, args.dst, args.src0, args.src1, extent=extent)


def _with_scalar(core: Core, args: Arguments) -> None:
    extent = extent_of(args, args.dst.dtype)
    core.vector.call(args.api, args.dst, args.src, args.scalarValue, extent=extent)


def _set_deq_scale(core: Core, args: Arguments) -> None:
    if args.get("offset") is not None:
        raise NotModelled("SetDeqScale with an offset")
    set_scale(core.unit, args.scale)


_BINARY = "LocalTensor<T> dst, LocalTensor<T> src0, LocalTensor<T> src1"
_WIDENING = "LocalTensor<T> dst, LocalTensor<U> src0, LocalTensor<U> src1"
_AXPY = "LocalTensor<T> dst, LocalTensor<U> src, U scalarValue"
_LEAKY = "LocalTensor<T> dst, LocalTensor<T> src, T scalarValue"

DECLARATIONS: list[Declaration] = [
    *overloads(
        "Axpy",
        _with_scalar,
        f"<typename T, typename U>({_AXPY}, int32_t count)",
        f"<typename T, typename U, {SET_MASK}>({_AXPY}, {UNARY_STRIDES})",
    ),
    *overloads(
        "MulAddDst",
        _binary,
        f"<typename T, typename U>({_WIDENING}, int32_t count)",
        f"<typename T, typename U, {SET_MASK}>({_WIDENING}, {BINARY_STRIDES})",
    ),
    *overloads(
        "FusedMulAdd FusedMulAddRelu MulAddRelu AddRelu SubRelu",
        _binary,
        f"<typename T>({_BINARY}, int32_t count)",
        f"<typename T, {SET_MASK}>({_BINARY}, {BINARY_STRIDES})",
    ),
    *overloads(
        "LeakyRelu",
        _with_scalar,
        f"<typename T, {SET_MASK}>({_LEAKY}, int32_t count)",
        f"<typename T, {SET_MASK}>({_LEAKY}, {UNARY_STRIDES})",
    ),
    *overloads(
        "SetDeqScale",
        _set_deq_scale,
        "(half scale)",
        "(float scale, int16_t offset, bool signMode)",
    ),
]
