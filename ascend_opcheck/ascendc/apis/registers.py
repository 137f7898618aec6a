"""The Reg API, which older kernels call MicroAPI."""

from __future__ import annotations

from collections.abc import Sequence

from ascend_opcheck.ascendc.apis.arithmetic import shift_amounts
from ascend_opcheck.ascendc.declarations import (
    Arguments,
    Constant,
    Declaration,
    StructType,
    Use,
    enum,
    overloads,
)
from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.ascendc.values import Pointer, Struct
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.memory.tensor import Tensor, TensorOrScalar
from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.device.vector.registers import MASK_PATTERNS, MaskRegister
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import INT32

_MERGE = "MaskMergeMode mode = ZEROING"
_UNARY = "RegTensor<T> dstReg, RegTensor<T> srcReg"
_BINARY = "RegTensor<T> dstReg, RegTensor<T> srcReg0, RegTensor<T> srcReg1, MaskReg mask"
_TRAIT = "RegTrait regTrait = RegTraitNumOne"
_STEPPING = "typename T, PostLiteral postMode"


def in_reg(names: str) -> str:
    return " ".join(f"Reg::{name}" for name in names.split())


def _compute(core: Core, args: Arguments, sources: Sequence[TensorOrScalar]) -> None:
    merge_mode, algorithm = args.get("mode", "ZEROING"), "INTRINSIC"
    if isinstance(merge_mode, Arguments):
        if merge_mode.get("precisionMode"):
            raise NotModelled(f"{args.api} with precisionMode", "choose the precision with `algo`")
        merge_mode, algorithm = merge_mode.mrgMode, merge_mode.algo
    core.reg.call(
        args.api.removeprefix("Reg::"),
        args.dstReg,
        *sources,
        mask=args.get("mask") or core.reg.create_mask(args.T),
        mode=args.get("roundMode"),
        merging=merge_mode == "MERGING",
        algorithm=algorithm,
    )


def _unary(core: Core, args: Arguments) -> None:
    _compute(core, args, [args.srcReg])


def _binary(core: Core, args: Arguments) -> None:
    _compute(core, args, [args.srcReg0, args.srcReg1])


def _with_scalar(core: Core, args: Arguments) -> None:
    _compute(core, args, [args.srcReg, args.scalarValue])


def _shift(core: Core, args: Arguments) -> None:
    _compute(core, args, [args.srcReg0, shift_amounts(args.srcReg1, args.T)])


def _duplicate_scalar(core: Core, args: Arguments) -> None:
    _compute(core, args, [args.scalarValue])


def _duplicate_lane(core: Core, args: Arguments) -> None:
    lane = 0 if args.pos == "LOWEST" else args.srcReg.length - 1
    _compute(core, args, [core.get_value(args.srcReg, lane, Pipe.V)])


def _compare(core: Core, args: Arguments) -> None:
    args.dst = core.reg.compare(args.srcReg0, args.srcReg1, args.mode, args.mask)


def _compare_with_scalar(core: Core, args: Arguments) -> None:
    args.dst = core.reg.compare(args.srcReg, args.scalarValue, args.mode, args.mask)


def _require_one_register(args: Arguments) -> None:
    if args.regTrait.REG_NUM != 1:
        raise NotModelled("RegTraitNumTwo", "use RegTraitNumOne, with twice the passes")


def _create_mask(core: Core, args: Arguments) -> MaskRegister:
    _require_one_register(args)
    return core.reg.create_mask(args.T, args.mode)


def _update_mask(core: Core, args: Arguments) -> MaskRegister:
    _require_one_register(args)
    mask, args.scalarValue = core.reg.update_mask(args.T, args.scalarValue)
    return mask


def addressed(args: Arguments, name: str, step_bytes: int | None = None) -> Tensor:
    """The elements at a pointer. The post-update forms then move that pointer on."""
    pointer: Pointer = getattr(args, name)
    if args.get("postMode") == "POST_MODE_NORMAL":
        raise NotModelled(f"{args.api} with POST_MODE_NORMAL", "add the offset to the address")
    if args.get("postMode"):
        size = pointer.base.dtype.size
        step, rest = divmod(
            args.postUpdateStride * size if step_bytes is None else step_bytes, size
        )
        if rest:
            raise OpcheckError(
                f"{args.api} would leave its pointer inside an element", "step by 32 bytes"
            )
        setattr(args, name, pointer.moved(step))
    return pointer.view()


def _require_normal(args: Arguments, *also: str) -> None:
    if args.dist not in ("DIST_NORM", *also):
        raise NotModelled(f"{args.api} of {args.T} with {args.dist}", "use DIST_NORM")


def _load(core: Core, args: Arguments) -> None:
    _require_normal(args)
    core.reg.load_align(args.dstReg, addressed(args, "srcAddr"))


def _store(core: Core, args: Arguments) -> None:
    _require_normal(args, f"DIST_NORM_B{min(args.T.bits, 32)}")
    core.reg.store_align(addressed(args, "dstAddr"), args.srcReg, args.mask)


def _load_mask(core: Core, args: Arguments) -> None:
    _require_normal(args)
    args.mask = core.reg.load_mask(addressed(args, "srcAddr", args.get("offset")))


def _store_mask(core: Core, args: Arguments) -> None:
    _require_normal(args)
    core.reg.store_mask(addressed(args, "dstAddr", args.get("offset")), args.mask)


def _on_masks(core: Core, args: Arguments) -> None:
    raise NotModelled(f"{args.api} on MaskRegs", "compute with Reg::Select on RegTensors")


def _memory_barrier(core: Core, args: Arguments) -> None:
    if args.src in ("VEC_STORE", "VEC_ALL") and args.dst in ("VEC_LOAD", "VEC_ALL"):
        core.pipes.order_stores_before_loads()


def _with_specific_mode(api: str, fields: str, is_binary: bool = False) -> list[Declaration]:
    operands = _BINARY if is_binary else f"{_UNARY}, MaskReg mask"
    return [
        StructType(
            f"Reg::{api}SpecificMode",
            f"MaskMergeMode mrgMode = ZEROING, {fields}{api}Algo algo = INTRINSIC",
        ),
        *overloads(
            in_reg(api),
            _binary if is_binary else _unary,
            f"<typename T, {_MERGE}>({operands})",
            f"<typename T, {api}SpecificMode* mode>({operands})",
        ),
    ]


def _distributions(names: str) -> list[str]:
    return [f"DIST_{name}" for name in names.split()]


DECLARATIONS: list[Declaration] = [
    enum("Reg::MaskPattern", MASK_PATTERNS),
    enum("Reg::MaskMergeMode", "UNKNOWN MERGING ZEROING"),
    enum("Reg::HighLowPart", "LOWEST HIGHEST"),
    enum("Reg::PostLiteral", "POST_MODE_NORMAL POST_MODE_UPDATE"),
    enum("Reg::MemType", "VEC_STORE VEC_LOAD SCALAR_STORE SCALAR_LOAD VEC_ALL SCALAR_ALL"),
    enum("Reg::MaskDist", _distributions("NORM US DS PACK")),
    enum(
        "Reg::LoadDist",
        _distributions(
            "NORM BRC_B8 BRC_B16 BRC_B32 US_B8 US_B16 DS_B8 DS_B16 BDINTLV DINTLV_B8 DINTLV_B16 "
            "UNPACK_B8 UNPACK_B16 BLK E2B_B16 E2B_B32 UNPACK_B32 DINTLV_B32 UNPACK4_B8"
        ),
    ),
    enum(
        "Reg::StoreDist",
        _distributions(
            "NORM_B8 NORM_B16 NORM_B32 FIRST_ELEMENT_B8 FIRST_ELEMENT_B16 FIRST_ELEMENT_B32 "
            "PACK_B16 PACK_B32 INTLV_B8 INTLV_B16 PACK_B64 INTLV_B32 PACK4_B32 NORM"
        ),
    ),
    StructType("Reg::RegTrait", "int32_t REG_NUM = 1"),
    Constant("Reg::RegTraitNumOne", Struct("RegTrait", {})),
    Constant("Reg::RegTraitNumTwo", Struct("RegTrait", {"REG_NUM": Number(INT32, 2)})),
    *overloads(
        in_reg("Add Sub Mul Max Min And Or Xor"), _binary, f"<typename T, {_MERGE}>({_BINARY})"
    ),
    *overloads(in_reg("Abs Relu Not"), _unary, f"<typename T, {_MERGE}>({_UNARY}, MaskReg mask)"),
    *_with_specific_mode("Div", "bool precisionMode = false, ", is_binary=True),
    *_with_specific_mode("Sqrt", "bool precisionMode = false, "),
    *_with_specific_mode("Exp", ""),
    *_with_specific_mode("Ln", ""),
    *overloads(
        in_reg("Adds Muls Maxs Mins ShiftLefts ShiftRights"),
        _with_scalar,
        f"<typename T, typename U = T, {_MERGE}>({_UNARY}, T scalarValue, MaskReg mask)",
    ),
    *overloads(
        in_reg("ShiftLeft ShiftRight"),
        _shift,
        f"<typename T, typename U, {_MERGE}>(RegTensor<T> dstReg, RegTensor<T> srcReg0, "
        "RegTensor<U> srcReg1, MaskReg mask)",
    ),
    *overloads(
        "Reg::Duplicate",
        _duplicate_scalar,
        "<typename T, typename U = T>(RegTensor<T> dstReg, T scalarValue)",
        f"<typename T, {_MERGE}, typename U = T>(RegTensor<T> dstReg, T scalarValue, MaskReg mask)",
    ),
    *overloads(
        "Reg::Duplicate",
        _duplicate_lane,
        f"<typename T, HighLowPart pos = LOWEST, {_MERGE}>({_UNARY}, MaskReg mask)",
    ),
    *overloads(
        "Reg::Truncate",
        _unary,
        f"<typename T, RoundMode roundMode = CAST_NONE, {_MERGE}>({_UNARY}, MaskReg mask)",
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
        "Reg::Select",
        lambda core, args: core.reg.select(args.dstReg, args.srcReg0, args.srcReg1, args.mask),
        f"<typename T>({_BINARY})",
    ),
    *overloads(
        in_reg("And Or Xor Select"),
        _on_masks,
        "(MaskReg& dst, MaskReg src0, MaskReg src1, MaskReg mask)",
    ),
    *overloads("Reg::Not", _on_masks, "(MaskReg& dst, MaskReg src, MaskReg mask)"),
    *overloads(
        "Reg::CreateMask", _create_mask, f"MaskReg <typename T, MaskPattern mode = ALL, {_TRAIT}>()"
    ),
    *overloads(
        "Reg::UpdateMask", _update_mask, f"MaskReg <typename T, {_TRAIT}>(uint32_t& scalarValue)"
    ),
    *overloads(
        "Reg::MoveMask", lambda core, args: core.reg.move_mask(args.T), "MaskReg <typename T>()"
    ),
    *overloads(
        in_reg("LoadAlign DataCopy"),
        _load,
        "<typename T, LoadDist dist = DIST_NORM, typename U>(RegTensor<U> dstReg, T* srcAddr)",
        f"<{_STEPPING}, LoadDist dist = DIST_NORM, typename U>(RegTensor<U> dstReg, T*& srcAddr, "
        "int32_t postUpdateStride)",
    ),
    *overloads(
        in_reg("LoadAlign DataCopy"),
        _load_mask,
        "<typename T, MaskDist dist = DIST_NORM>(MaskReg& mask, T* srcAddr)",
        f"<{_STEPPING}, MaskDist dist = DIST_NORM>(MaskReg& mask, T*& srcAddr, int32_t offset)",
    ),
    *overloads(
        in_reg("StoreAlign DataCopy"),
        _store,
        "<typename T, StoreDist dist = DIST_NORM, typename U>(T* dstAddr, RegTensor<U> srcReg, "
        "MaskReg mask)",
        f"<{_STEPPING}, StoreDist dist = DIST_NORM, typename U>(T*& dstAddr, RegTensor<U> srcReg, "
        "int32_t postUpdateStride, MaskReg mask)",
    ),
    *overloads(
        in_reg("StoreAlign DataCopy"),
        _store_mask,
        "<typename T, MaskDist dist = DIST_NORM>(T* dstAddr, MaskReg mask)",
        f"<{_STEPPING}, MaskDist dist = DIST_NORM>(T*& dstAddr, MaskReg mask, int32_t offset)",
    ),
    *overloads(
        "Reg::LocalMemBar", _memory_barrier, "<MemType src, MemType dst>()", use=Use.ORDERING
    ),
]
