"""The methods of LocalTensor and GlobalTensor. Each takes its tensor as `self`."""

from __future__ import annotations

from ascend_opcheck.ascendc.declarations import (
    Arguments,
    Declaration,
    Handler,
    Overload,
    Use,
    enum,
    overloads,
)
from ascend_opcheck.ascendc.numbers import Number, converted
from ascend_opcheck.ascendc.values import Pointer
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Scalar


def method(
    name: str, handler: Handler, *prototypes: str, use: Use = Use.ANYWHERE
) -> list[Overload]:
    return overloads(name, handler, *prototypes, use=use, declared_by_hand=True)


def _get_value(core: Core, args: Arguments) -> Scalar:
    return core.get_value(args.self, args.index)


def _set_value(core: Core, args: Arguments) -> None:
    value = converted(Number.of(args.value), args.self.dtype)
    core.set_value(args.self, args.index, value.scalar)


def _set_size(core: Core, args: Arguments) -> None:
    args.self = args.self.resized(args.size)


DECLARATIONS: list[Declaration] = [
    enum(
        "TPosition",
        "GM A1 A2 B1 B2 C1 C2 CO1 CO2 VECIN VECOUT VECCALC SPM TSCM C2PIPE2GM MAX",
        aliases=(("LCM", "VECCALC"), ("SHM", "SPM")),
    ),
    enum("Hardware", "GM UB L1 L0A L0B L0C BIAS FIXBUF MAX"),
    enum(
        "CacheMode",
        "CACHE_MODE_DISABLE CACHE_MODE_NORMAL CACHE_MODE_LAST CACHE_MODE_PERSISTENT",
        is_scoped=False,
    ),
    enum("CacheRwMode", "READ WRITE RW"),
    *method(
        "LocalTensor::GetValue", _get_value, "T <typename T>(LocalTensor<T> self, uint32_t index)"
    ),
    *method(
        "LocalTensor::SetValue",
        _set_value,
        "<typename T>(LocalTensor<T> self, uint32_t index, T value)",
        "<typename S, typename T>(LocalTensor<T> self, uint32_t index, S value)",
    ),
    *method(
        "LocalTensor::GetSize",
        lambda core, args: args.self.length,
        "uint32_t <typename T>(LocalTensor<T> self)",
    ),
    *method("LocalTensor::SetSize", _set_size, "<typename T>(LocalTensor<T>& self, uint32_t size)"),
    *method(
        "LocalTensor::GetPhyAddr",
        lambda core, args: Pointer(args.self, args.offset),
        "uint64_t <typename T>(LocalTensor<T> self, uint32_t offset = 0)",
    ),
    *method(
        "LocalTensor::ReinterpretCast",
        lambda core, args: args.self.reinterpret(args.CAST_T),
        "LocalTensor<CAST_T> <typename CAST_T, typename T>(LocalTensor<T> self)",
    ),
    *method(
        "GlobalTensor::GetValue",
        _get_value,
        "T <typename T>(GlobalTensor<T> self, int64_t index)",
        use=Use.KERNELS,
    ),
    *method(
        "GlobalTensor::SetValue",
        _set_value,
        "<typename T>(GlobalTensor<T> self, int64_t index, T value)",
        use=Use.KERNELS,
    ),
]
