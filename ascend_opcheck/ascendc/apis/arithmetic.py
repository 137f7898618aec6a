"""The basic element-wise calls on tensors: arithmetic, logic, Duplicate and Cast."""

from __future__ import annotations

from collections.abc import Sequence

from ascend_opcheck.ascendc.apis.common import (
    BINARY_STRIDES,
    SCALAR_SIDE,
    SET_MASK,
    UNARY_STRIDES,
    either_side,
    extent_of,
    mask_of,
    with_scalar_from_tensor,
)
from ascend_opcheck.ascendc.declarations import (
    Arguments,
    Constant,
    Declaration,
    Handler,
    Overload,
    StructType,
    Use,
    enum,
    overloads,
)
from ascend_opcheck.ascendc.values import Struct
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.memory.tensor import Tensor, TensorOrScalar
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector.instructions.approximate import ALGORITHMS_BY_API
from ascend_opcheck.device.vector.int4_cast import cast_from_int4, cast_to_int4
from ascend_opcheck.device.vector.masks import Extent, FirstN, Strided
from ascend_opcheck.device.vector.scaled_cast import int32_to_half
from ascend_opcheck.numerics.dtypes import HALF, INT32, DType

_UNARY = "LocalTensor<T> dst, LocalTensor<T> src"
_BINARY = "LocalTensor<T> dst, LocalTensor<T> src0, LocalTensor<T> src1"


def _compute(core: Core, args: Arguments, sources: Sequence[TensorOrScalar]) -> None:
    config = args.get("config")
    core.vector.call(
        args.api,
        args.dst,
        *sources,
        extent=extent_of(args, args.dst.dtype),
        algorithm=config.get("algo", "INTRINSIC") if config else "INTRINSIC",
        round_shift=args.get("roundEn", False),
    )


def _unary(core: Core, args: Arguments) -> None:
    _compute(core, args, [args.src])


def _binary(core: Core, args: Arguments) -> None:
    _compute(core, args, [args.src0, args.src1])


def _with_scalar(core: Core, args: Arguments) -> None:
    _compute(core, args, [args.src, args.scalarValue])


def _with_scalar_on_either_side(core: Core, args: Arguments) -> None:
    _compute(core, args, with_scalar_from_tensor(core, args))


def _shift_by_tensor(core: Core, args: Arguments) -> None:
    _compute(core, args, [args.src0, shift_amounts(args.src1, args.T)])


def shift_amounts(amounts: Tensor, dtype: DType) -> Tensor:
    """Amounts are signed even for unsigned values, but the device takes operands of one type."""
    is_signed_twin = amounts.dtype.kind == "signed" and amounts.dtype.bits == dtype.bits
    return amounts.reinterpret(dtype) if is_signed_twin and dtype.kind == "unsigned" else amounts


def _duplicate(core: Core, args: Arguments) -> None:
    extent: Extent
    if args.get("mask") is None:
        extent = FirstN(args.count)
    else:
        strides = (args.dstBlockStride, args.dstRepeatStride)
        extent = Strided(mask_of(args, args.T), args.repeatTime, strides, args.isSetMask)
    core.vector.call("Duplicate", args.dst, args.scalarValue, extent=extent)


def _duplicate_first_element(core: Core, args: Arguments) -> None:
    # Other products have no such overload, and the device refuses the tensor there.
    source = core.get_value(args.src, 0, Pipe.V) if core.product.arch is Arch.V3510 else args.src
    core.vector.call("Duplicate", args.dst, source, extent=FirstN(args.count))


def _convert(core: Core, args: Arguments) -> None:
    wider = max(args.dst.dtype, args.src.dtype, key=lambda dtype: dtype.size)
    is_scaled = args.src.dtype is INT32 and args.dst.dtype is HALF
    instruction = int32_to_half(core.unit) if is_scaled else args.api
    core.vector.call(
        instruction, args.dst, args.src, extent=extent_of(args, wider), mode=args.roundMode
    )


def _to_int4(core: Core, args: Arguments) -> None:
    cast_to_int4(core.unit, args.dst, args.src, extent_of(args, args.T), args.roundMode)


def _from_int4(core: Core, args: Arguments) -> None:
    cast_from_int4(core.unit, args.dst, args.src, extent_of(args, args.T), args.roundMode)


def _int4_cast(name: str, handler: Handler, operands: str) -> list[Overload]:
    """The header sends a Cast here, with the bytes of its tensor of int4b_t."""
    return overloads(
        f"int4b_t::{name}",
        handler,
        f"<typename T>({operands}, RoundMode roundMode, uint32_t count)",
        f"<bool isSetMask, typename T>({operands}, RoundMode roundMode, {UNARY_STRIDES})",
        use=Use.KERNELS,
        declared_by_hand=True,
    )


def _plain(names: str, operands: str, config: str = "") -> list[Overload]:
    is_binary = operands == _BINARY
    strides = BINARY_STRIDES if is_binary else UNARY_STRIDES
    return overloads(
        names,
        _binary if is_binary else _unary,
        f"<typename T{config}>({operands}, int32_t count)",
        f"<typename T, {SET_MASK}{config}>({operands}, {strides})",
    )


def _with_algorithm(api: str, operands: str) -> list[Declaration]:
    default = f"DEFAULT_{api.upper()}_CONFIG"
    return [
        enum(f"{api}Algo", ALGORITHMS_BY_API[api]),
        StructType(f"{api}Config", f"{api}Algo algo = INTRINSIC"),
        Constant(default, Struct(f"{api}Config", {})),
        *_plain(api, operands, f", {api}Config config = {default}"),
    ]


def _tensor_and_scalar(names: str, ending: str = "") -> list[Overload]:
    return overloads(
        names,
        _with_scalar,
        f"<typename T, {SET_MASK}>({_UNARY}, T scalarValue, int32_t count)",
        f"<typename T, {SET_MASK}>({_UNARY}, T scalarValue, {UNARY_STRIDES}{ending})",
        f"<typename T, typename U, {SET_MASK}>({_UNARY}, U scalarValue, int32_t count)",
        f"<typename T, typename U, {SET_MASK}>({_UNARY}, U scalarValue, {UNARY_STRIDES}{ending})",
    )


DECLARATIONS: list[Declaration] = [
    *_plain("Add Sub Mul Max Min And Or", _BINARY),
    *_plain("Abs Relu Not", _UNARY),
    *_with_algorithm("Div", _BINARY),
    *(
        declaration
        for api in ("Sqrt", "Rsqrt", "Reciprocal", "Exp", "Ln")
        for declaration in _with_algorithm(api, _UNARY)
    ),
    *_tensor_and_scalar("Adds Muls Maxs Mins ShiftLeft"),
    *_tensor_and_scalar("ShiftRight", ", bool roundEn = false"),
    *overloads(
        "Adds Subs Muls Divs Maxs Mins Ands Ors",
        _with_scalar_on_either_side,
        *(
            f"<typename T, {SET_MASK}, {SCALAR_SIDE}>(LocalTensor<T> dst, {sources}, {ending})"
            for sources in either_side("T")
            for ending in ("int32_t count", UNARY_STRIDES)
        ),
    ),
    *overloads(
        "ShiftLeft ShiftRight",
        _shift_by_tensor,
        "<typename T, typename U>(LocalTensor<T> dst, LocalTensor<T> src0, LocalTensor<U> src1, "
        "int32_t count)",
    ),
    *overloads(
        "Duplicate",
        _duplicate,
        "<typename T>(LocalTensor<T> dst, T scalarValue, int32_t count)",
        f"<typename T, {SET_MASK}>(LocalTensor<T> dst, T scalarValue, MASK, uint8_t repeatTime, "
        "uint16_t dstBlockStride, uint8_t dstRepeatStride)",
    ),
    *overloads("Duplicate", _duplicate_first_element, f"<typename T>({_UNARY}, int32_t count)"),
    *overloads(
        "Cast",
        _convert,
        "<typename T, typename U>(LocalTensor<T> dst, LocalTensor<U> src, RoundMode roundMode, "
        "uint32_t count)",
        f"<typename T, typename U, {SET_MASK}>(LocalTensor<T> dst, LocalTensor<U> src, "
        f"RoundMode roundMode, {UNARY_STRIDES})",
    ),
    *_int4_cast("CastTo", _to_int4, "LocalTensor<uint8_t> dst, LocalTensor<T> src"),
    *_int4_cast("CastFrom", _from_int4, "LocalTensor<T> dst, LocalTensor<uint8_t> src"),
    *overloads(
        "Truncate", _convert, f"<typename T, RoundMode roundMode>({_UNARY}, uint32_t count)"
    ),
]
