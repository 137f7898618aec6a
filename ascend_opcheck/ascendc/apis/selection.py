"""Compare and Select on tensors, and the CmpMask register that some of their forms use."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.common import (
    BINARY_STRIDES,
    SCALAR_SIDE,
    SET_MASK,
    UNARY_STRIDES,
    either_side,
    extent_of,
    mask_of,
    strides_of,
    with_scalar_from_tensor,
)
from ascend_opcheck.ascendc.declarations import Arguments, Declaration, overloads
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.rules import Rule
from ascend_opcheck.device.vector.masks import Strided
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import INT8, UINT8
from ascend_opcheck.numerics.modes import SelMode

_TYPES = "typename T, typename U"
_TWO_SOURCES = "LocalTensor<T> src0, LocalTensor<T> src1"
_SELECT = "LocalTensor<T> dst, LocalTensor<U> selMask"
_WITHOUT_MASK = "uint8_t repeatTime, BinaryRepeatParams repeatParams"


def _mask_bytes(core: Core, args: Arguments) -> Tensor:
    """The instruction writes bits whatever the type, and published kernels pass wider ones."""
    dst: Tensor = args.dst
    if dst.dtype.kind != "unsigned" or dst.dtype is UINT8:
        return dst
    core.journal.warn(
        Rule.UNSETTLED,
        f"{args.api} is given a mask of {dst.dtype}; only the vendor's debug build refuses that",
        "pass it as ReinterpretCast<uint8_t>()",
    )
    return dst.reinterpret(UINT8)


def _compare(core: Core, args: Arguments) -> None:
    extent = extent_of(args, args.T)
    core.vector.call(
        "Compare", _mask_bytes(core, args), args.src0, args.src1, extent=extent, mode=args.cmpMode
    )


def _compare_with_scalar(core: Core, args: Arguments) -> None:
    sources, extent = with_scalar_from_tensor(core, args), extent_of(args, args.T)
    core.vector.call(
        "Compares", _mask_bytes(core, args), *sources, extent=extent, mode=args.cmpMode
    )


def _compare_to_register(core: Core, args: Arguments) -> None:
    extent = Strided(mask_of(args, args.T), 1, strides_of(args.repeatParams), args.isSetMask)
    core.vector.compare_to_register(args.src0, args.src1, args.cmpMode, extent)


def _selection_bits(core: Core, args: Arguments) -> Tensor:
    """Compare may write its mask as int8, and published kernels pass that straight on."""
    mask: Tensor = args.selMask
    if mask.dtype is not INT8:
        return mask
    core.journal.warn(
        Rule.UNSETTLED,
        "Select is given a mask of int8; only the vendor's debug build refuses that",
        "pass it as ReinterpretCast<uint8_t>()",
    )
    return mask.reinterpret(UINT8)


def _select(core: Core, args: Arguments) -> None:
    sources = [args.src0, args.src1]
    if args.selMode is SelMode.VSEL_TENSOR_SCALAR_MODE:
        sources = with_scalar_from_tensor(core, args)
    extent = extent_of(args, args.T)
    bits = _selection_bits(core, args)
    core.vector.call("Select", args.dst, *sources, bits, extent=extent, mode=args.selMode)


def _select_tensors_by_cmp_mask(core: Core, args: Arguments) -> None:
    if args.selMode is SelMode.VSEL_TENSOR_SCALAR_MODE:
        raise OpcheckError(
            "Select takes mode 1 without naming it",
            "write Select(dst, selMask, src0, repeatTime, repeatParams)",
        )
    extent = Strided(None, args.repeatTime, strides_of(args.repeatParams))
    core.vector.select_by_cmp_mask(args.dst, args.src0, args.src1, args.selMode, extent)


def _select_scalar_in_cmp_mask(core: Core, args: Arguments) -> None:
    extent = Strided(None, args.repeatTime, strides_of(args.repeatParams))
    mode = SelMode.VSEL_TENSOR_SCALAR_MODE
    core.vector.select_by_cmp_mask(args.dst, args.selMask, args.src0, mode, extent)


DECLARATIONS: list[Declaration] = [
    *overloads(
        "Compare",
        _compare,
        f"<{_TYPES}>(LocalTensor<U> dst, {_TWO_SOURCES}, CMPMODE cmpMode, uint32_t count)",
        f"<{_TYPES}, {SET_MASK}>(LocalTensor<U> dst, {_TWO_SOURCES}, CMPMODE cmpMode, "
        f"{BINARY_STRIDES})",
    ),
    *overloads(
        "Compare",
        _compare_to_register,
        f"<typename T, {SET_MASK}>({_TWO_SOURCES}, CMPMODE cmpMode, MASK, "
        "BinaryRepeatParams repeatParams)",
    ),
    *overloads(
        "Compares CompareScalar",
        _compare_with_scalar,
        *(
            f"<{_TYPES}, {SET_MASK}, {SCALAR_SIDE}>(LocalTensor<U> dst, {sources}, "
            f"CMPMODE cmpMode, {ending})"
            for sources in either_side("T")
            for ending in ("uint32_t count", UNARY_STRIDES)
        ),
    ),
    *overloads(
        "Select",
        _select,
        *(
            f"<{_TYPES}, {SCALAR_SIDE}>({_SELECT}, {sources}, SELMODE selMode, uint32_t count)"
            for sources in either_side("T")
        ),
        *(
            f"<{_TYPES}, {SET_MASK}, {SCALAR_SIDE}>({_SELECT}, {sources}, SELMODE selMode, "
            f"{BINARY_STRIDES})"
            for sources in either_side("T")
        ),
    ),
    *overloads(
        "Select",
        _select_tensors_by_cmp_mask,
        f"<typename T, SELMODE selMode>(LocalTensor<T> dst, {_TWO_SOURCES}, {_WITHOUT_MASK})",
    ),
    *overloads(
        "Select",
        _select_scalar_in_cmp_mask,
        f"<{_TYPES}>({_SELECT}, LocalTensor<T> src0, {_WITHOUT_MASK})",
    ),
    *overloads(
        "GetCmpMask",
        lambda core, args: core.vector.get_cmp_mask(args.dst),
        "<typename T>(LocalTensor<T> dst)",
    ),
    *overloads(
        "SetCmpMask",
        lambda core, args: core.vector.set_cmp_mask(args.src),
        "<typename T>(LocalTensor<T> src)",
    ),
]
