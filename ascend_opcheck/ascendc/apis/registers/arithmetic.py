"""The Reg calls that compute: element-wise arithmetic, conversions and reductions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ascend_opcheck.ascendc.apis.arithmetic import shift_amounts
from ascend_opcheck.ascendc.apis.registers.common import BINARY, CONVERTING, MERGE, UNARY, in_reg
from ascend_opcheck.ascendc.declarations import Arguments, Declaration, StructType, enum, overloads
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import TensorOrScalar
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.device.vector.instructions.approximate import ALGORITHMS_BY_API
from ascend_opcheck.device.vector.registers import conversion, reductions
from ascend_opcheck.device.vector.registers.unit import no_merging
from ascend_opcheck.numerics.modes import RoundMode

_PRESENT_NAMES = {
    "Copy": "Move",
    "Mula": "MulAddDst",
    "FusedMulDstAdd": "MulDstAdd",
    "FusedAbsSub": "AbsSub",
}


def _algorithm(args: Arguments) -> str:
    algorithm: str = args.mode.algo
    if not args.mode.get("precisionMode"):
        return algorithm
    if args.api == "Reg::Div" and algorithm == "INTRINSIC":
        return "DIFF_COMPENSATION"
    if args.api == "Reg::Div" and "1ULP" not in algorithm:
        return algorithm
    raise NotModelled(f"{args.api} with precisionMode", "choose the precision with `algo`")


def _compute(core: Core, args: Arguments, sources: Sequence[TensorOrScalar]) -> None:
    merge_mode, algorithm = args.get("mode", "ZEROING"), "INTRINSIC"
    if isinstance(merge_mode, Arguments):
        merge_mode, algorithm = merge_mode.mrgMode, _algorithm(args)
    name = args.api.removeprefix("Reg::")
    core.reg.call(
        _PRESENT_NAMES.get(name, name),
        args.dstReg,
        *sources,
        mask=args.get("mask") or core.reg.every_lane(args.dstReg),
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


def _move(core: Core, args: Arguments) -> None:
    if args.mode != "MERGING":
        raise DeviceError(
            Rule.UNSUPPORTED_MODE,
            f"{args.api} has no {args.mode} mode",
            "use MaskMergeMode::MERGING",
        )
    _unary(core, args)


def _duplicate_scalar(core: Core, args: Arguments) -> None:
    _compute(core, args, [args.scalarValue])


def _duplicate_lane(core: Core, args: Arguments) -> None:
    lane = 0 if args.pos == "LOWEST" else args.srcReg.length - 1
    core.reg.duplicate_lane(args.dstReg, args.srcReg, lane, args.mask, args.mode == "MERGING")


def _select(core: Core, args: Arguments) -> None:
    core.reg.select(args.dstReg, args.srcReg0, args.srcReg1, args.mask)


def _arange(core: Core, args: Arguments) -> None:
    core.reg.arange(args.dstReg, args.scalarValue, args.order == "DECREASE_ORDER")


def _require_zeroing(args: Arguments) -> None:
    if args.mode == "MERGING":
        raise no_merging(args.api)


def _cast(core: Core, args: Arguments) -> None:
    trait = args.trait
    if trait.mrgMode == "MERGING":
        # The page rules it out, yet the vendor's code accepts it.
        raise NotModelled("Reg::Cast with MERGING", "use ZEROING, and then Reg::Move")
    if trait.mrgMode == "UNKNOWN":
        raise DeviceError(
            Rule.UNSUPPORTED_MODE,
            "Reg::Cast does not take MaskMergeMode::UNKNOWN",
            "give it a CastTrait with MaskMergeMode::ZEROING",
        )
    mode = trait.roundMode if isinstance(trait.roundMode, RoundMode) else None
    conversion.cast(
        core.unit, args.dstReg, args.srcReg, args.mask, trait.layoutMode, trait.satMode, mode
    )


def _exp_sub(core: Core, args: Arguments) -> None:
    _require_zeroing(args)
    sources = (args.srcReg0, args.srcReg1)
    conversion.exp_sub(core.unit, args.dstReg, sources, args.mask, args.layout)


def _reduce(core: Core, args: Arguments, kind: str | None = None) -> None:
    _require_zeroing(args)
    reductions.reduce(core.unit, kind or args.type, args.dstReg, args.srcReg, args.mask)


def _reduce_blocks(core: Core, args: Arguments, kind: str | None = None) -> None:
    _require_zeroing(args)
    reductions.reduce_blocks(core.unit, kind or args.type, args.dstReg, args.srcReg, args.mask)


def _sum_pairs(core: Core, args: Arguments) -> None:
    _require_zeroing(args)
    reductions.sum_pairs(core.unit, args.dstReg, args.srcReg, args.mask)


def _with_specific_mode(api: str, fields: str, is_binary: bool = False) -> list[Declaration]:
    operands = BINARY if is_binary else f"{UNARY}, MaskReg mask"
    return [
        StructType(
            f"Reg::{api}SpecificMode",
            f"MaskMergeMode mrgMode = ZEROING, {fields}{api}Algo algo = INTRINSIC",
        ),
        *overloads(
            in_reg(api),
            _binary if is_binary else _unary,
            f"<typename T, {MERGE}>({operands})",
            f"<typename T, {api}SpecificMode* mode>({operands})",
        ),
    ]


_MASKED = f"<typename T, {MERGE}>({UNARY}, MaskReg mask)"
_KIND = "ReduceType type = SUM"
_WIDENING = f"typename T, typename U, {MERGE}>({CONVERTING}, MaskReg mask)"

DECLARATIONS: list[Declaration] = [
    enum("LogAlgo", ALGORITHMS_BY_API["Ln"]),
    enum("Reg::IndexOrder", "INCREASE_ORDER DECREASE_ORDER"),
    enum("Reg::PairReduce", "SUM"),
    enum("Reg::RegLayout", [*conversion.LAYOUTS, "UNKNOWN"]),
    enum("Reg::SatMode", "NO_SAT SAT UNKNOWN"),
    StructType(
        "Reg::CastTrait",
        "RegLayout layoutMode = UNKNOWN, SatMode satMode = UNKNOWN, "
        "MaskMergeMode mrgMode = UNKNOWN, RoundMode roundMode = UNKNOWN",
    ),
    *overloads(
        in_reg(
            "Add Sub Mul Max Min And Or Xor Prelu AbsSub FusedAbsSub MulAddDst Mula "
            "MulDstAdd FusedMulDstAdd"
        ),
        _binary,
        f"<typename T, {MERGE}>({BINARY})",
    ),
    *overloads(in_reg("Abs Neg Relu Not"), _unary, _MASKED),
    *_with_specific_mode("Div", "bool precisionMode = false, ", is_binary=True),
    *_with_specific_mode("Sqrt", "bool precisionMode = false, "),
    *_with_specific_mode("Exp", ""),
    *_with_specific_mode("Ln", ""),
    *_with_specific_mode("Log", ""),
    *overloads(
        in_reg("Adds Muls Maxs Mins ShiftLefts ShiftRights Axpy LeakyRelu"),
        _with_scalar,
        f"<typename T, typename U = T, {MERGE}>({UNARY}, T scalarValue, MaskReg mask)",
    ),
    *overloads(
        in_reg("ShiftLeft ShiftRight"),
        _shift,
        f"<typename T, typename U, {MERGE}>(RegTensor<T> dstReg, RegTensor<T> srcReg0, "
        "RegTensor<U> srcReg1, MaskReg mask)",
    ),
    *overloads(
        in_reg("Move Copy"),
        _move,
        f"<typename T, MaskMergeMode mode = MERGING>({UNARY}, MaskReg mask)",
    ),
    *overloads(in_reg("Move Copy"), _unary, f"<typename T>({UNARY})"),
    *overloads(
        "Reg::Duplicate",
        _duplicate_scalar,
        "<typename T, typename U = T>(RegTensor<T> dstReg, T scalarValue)",
        f"<typename T, {MERGE}, typename U = T>(RegTensor<T> dstReg, T scalarValue, MaskReg mask)",
    ),
    *overloads(
        "Reg::Duplicate",
        _duplicate_lane,
        f"<typename T, HighLowPart pos = LOWEST, {MERGE}>({UNARY}, MaskReg mask)",
    ),
    *overloads(
        "Reg::Arange",
        _arange,
        "<typename T, IndexOrder order = INCREASE_ORDER, typename U = T>(RegTensor<T> dstReg, "
        "T scalarValue)",
    ),
    *overloads("Reg::Select", _select, f"<typename T>({BINARY})"),
    *overloads(
        "Reg::Truncate",
        _unary,
        f"<typename T, RoundMode roundMode = CAST_NONE, {MERGE}>({UNARY}, MaskReg mask)",
    ),
    *overloads(
        "Reg::Cast",
        _cast,
        f"<typename T, typename U, CastTrait trait = {{}}>({CONVERTING}, MaskReg mask)",
    ),
    *overloads(
        in_reg("ExpSub FusedExpSub"),
        _exp_sub,
        f"<typename T, typename U, RegLayout layout = ZERO, {MERGE}>(RegTensor<T> dstReg, "
        "RegTensor<U> srcReg0, RegTensor<U> srcReg1, MaskReg mask)",
    ),
    *overloads("Reg::Reduce", _reduce, f"<{_KIND}, {_WIDENING}"),
    *overloads("Reg::ReduceSum", partial(_reduce, kind="SUM"), f"<{_WIDENING}"),
    *overloads("Reg::ReduceMax", partial(_reduce, kind="MAX"), _MASKED),
    *overloads("Reg::ReduceMin", partial(_reduce, kind="MIN"), _MASKED),
    *overloads(
        "Reg::ReduceDataBlock",
        _reduce_blocks,
        f"<{_KIND}, {_WIDENING}",
        f"<{_KIND}, typename T, {MERGE}>({UNARY}, MaskReg mask)",
    ),
    *overloads("Reg::ReduceSumWithDataBlock", partial(_reduce_blocks, kind="SUM"), _MASKED),
    *overloads("Reg::ReduceMaxWithDataBlock", partial(_reduce_blocks, kind="MAX"), _MASKED),
    *overloads("Reg::ReduceMinWithDataBlock", partial(_reduce_blocks, kind="MIN"), _MASKED),
    *overloads(
        "Reg::PairReduceElem",
        _sum_pairs,
        f"<PairReduce type = SUM, typename T, {MERGE}>({UNARY}, MaskReg mask)",
    ),
    *overloads("Reg::PairReduceSum", _sum_pairs, _MASKED),
]
