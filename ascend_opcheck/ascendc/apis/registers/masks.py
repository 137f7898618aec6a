"""The Reg calls that give a MaskReg."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ascend_opcheck.ascendc.apis.registers.common import in_reg
from ascend_opcheck.ascendc.declarations import Arguments, Declaration, enum, overloads
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.device.vector.registers import masks, shuffles
from ascend_opcheck.device.vector.registers.masks import MASK_PATTERNS, MaskRegister
from ascend_opcheck.device.vector.registers.unit import check_pair_type
from ascend_opcheck.numerics.dtypes import UINT32, Array, DType


def _lane_type(args: Arguments) -> DType:
    """The 64 lanes of a pair of registers have the mask bits of 32-bit lanes."""
    dtype: DType = args.T
    if args.regTrait.REG_NUM == 1:
        return dtype
    check_pair_type(dtype)
    return UINT32


def _create(core: Core, args: Arguments) -> MaskRegister:
    return core.reg.create_mask(_lane_type(args), args.mode)


def _update(core: Core, args: Arguments) -> MaskRegister:
    mask, args.scalarValue = core.reg.update_mask(_lane_type(args), args.scalarValue)
    return mask


def _compare(core: Core, args: Arguments) -> None:
    args.dst = core.reg.compare(args.srcReg0, args.srcReg1, args.mode, args.mask)


def _compare_with_scalar(core: Core, args: Arguments) -> None:
    args.dst = core.reg.compare(args.srcReg, args.scalarValue, args.mode, args.mask)


def _from_bits(core: Core, args: Arguments) -> None:
    args.dst = shuffles.mask_from_bits(core.unit, args.srcReg, args.offset)


def _logic(operation: Callable[[Array, Array], Array], core: Core, args: Arguments) -> None:
    args.dst = masks.combine(
        lambda a, b, enabled: operation(a, b) & enabled, args.src0, args.src1, args.mask
    )


def _not(core: Core, args: Arguments) -> None:
    args.dst = masks.combine(lambda a, enabled: ~a & enabled, args.src, args.mask)


def _select(core: Core, args: Arguments) -> None:
    args.dst = masks.combine(np.where, args.mask, args.src0, args.src1)


def _move(core: Core, args: Arguments) -> None:
    mask = args.get("mask")
    args.dst = args.src if mask is None else masks.combine(np.logical_and, args.src, mask)


def _pack(core: Core, args: Arguments) -> None:
    args.dst = masks.pack(args.src, args.part == "HIGHEST")


def _unpack(core: Core, args: Arguments) -> None:
    args.dst = masks.unpack(args.src, args.part == "HIGHEST")


def _in_pairs(
    shuffle: Callable[..., tuple[MaskRegister, MaskRegister]], core: Core, args: Arguments
) -> None:
    if args.T.size > 4:
        message = f"{args.api} of masks does not take {args.T}"
        raise Unsupported(Rule.UNSUPPORTED_DTYPE, message, "use a type of 8, 16 or 32 bits")
    args.dst0, args.dst1 = shuffle(args.src0, args.src1, args.T)


_TRAIT = "RegTrait regTrait = RegTraitNumOne"
_UNARY = "(MaskReg& dst, MaskReg src, MaskReg mask)"
_BINARY = "(MaskReg& dst, MaskReg src0, MaskReg src1, MaskReg mask)"
_BY_HALVES = "<HighLowPart part = LOWEST>(MaskReg& dst, MaskReg src)"
_IN_PAIRS = "<typename T>(MaskReg& dst0, MaskReg& dst1, MaskReg src0, MaskReg src1)"

DECLARATIONS: list[Declaration] = [
    enum("Reg::MaskPattern", MASK_PATTERNS),
    *overloads(
        "Reg::CreateMask", _create, f"MaskReg <typename T, MaskPattern mode = ALL, {_TRAIT}>()"
    ),
    *overloads(
        "Reg::UpdateMask",
        _update,
        f"MaskReg <typename T, {_TRAIT}>(uint32_t& scalarValue)",
        declared_by_hand=True,
    ),
    *overloads(
        "Reg::MoveMask", lambda core, args: core.reg.move_mask(args.T), "MaskReg <typename T>()"
    ),
    *overloads(
        "Reg::Compare",
        _compare,
        "<typename T, CMPMODE mode = EQ>(MaskReg& dst, RegTensor<T> srcReg0, RegTensor<T> srcReg1, "
        "MaskReg mask)",
    ),
    *overloads(
        in_reg("Compares CompareScalar"),
        _compare_with_scalar,
        "<typename T, CMPMODE mode = EQ>(MaskReg& dst, RegTensor<T> srcReg, T scalarValue, "
        "MaskReg mask)",
    ),
    *overloads(
        "Reg::MaskGenWithRegTensor",
        _from_bits,
        "<typename T, int16_t offset>(MaskReg& dst, RegTensor<T> srcReg)",
    ),
    *overloads(in_reg("And MaskAnd"), partial(_logic, np.logical_and), _BINARY),
    *overloads(in_reg("Or MaskOr"), partial(_logic, np.logical_or), _BINARY),
    *overloads(in_reg("Xor MaskXor"), partial(_logic, np.logical_xor), _BINARY),
    *overloads(in_reg("Not MaskNot"), _not, _UNARY),
    *overloads(in_reg("Select MaskSel"), _select, _BINARY),
    *overloads(in_reg("Move MaskMov"), _move, _UNARY, "(MaskReg& dst, MaskReg src)"),
    *overloads(in_reg("Pack MaskPack"), _pack, _BY_HALVES),
    *overloads(in_reg("UnPack MaskUnPack"), _unpack, _BY_HALVES),
    *overloads(
        in_reg("Interleave MaskInterleave"), partial(_in_pairs, masks.interleave), _IN_PAIRS
    ),
    *overloads(
        in_reg("DeInterleave MaskDeInterleave"), partial(_in_pairs, masks.deinterleave), _IN_PAIRS
    ),
]
