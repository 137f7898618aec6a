"""Kernels that write every element, but misread the data or compute something else."""

from __future__ import annotations

from collections.abc import Callable

import ml_dtypes
import numpy as np
from trials import (
    FLOATS,
    REPEAT_BYTES,
    Array,
    Bench,
    Dice,
    Recipe,
    Trial,
    bits_of,
    numpy_type,
    result_dtype,
)

_OTHER = {"half": "bfloat16", "bfloat16": "half"}
_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
_COMPARISONS = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "rint": np.rint,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "round": lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
}


def _two_of(dice: Dice, names: list[str]) -> tuple[str, str]:
    first = dice.pick(*names)
    return first, dice.pick(*(name for name in names if name != first))


def _packed(lanes: Array) -> Array:
    return np.packbits(lanes, bitorder="little")


def _mask_lanes(bench: Bench, order: str = "little") -> Array:
    lanes = np.unpackbits(bench.input("sel_mask", "uint8"), bitorder=order)  # type: ignore[call-overload]
    return np.asarray(lanes[: bench.case["count"]], bool)


def _flushed(values: Array) -> Array:
    wide = values.astype(np.float64)
    tiny = np.abs(wide) < float(ml_dtypes.finfo(values.dtype).smallest_normal)
    return np.where(tiny, np.copysign(0, wide), wide).astype(values.dtype)


def stored_as_other_type(dice: Dice) -> Trial:
    case = dice.any_case()
    while result_dtype(case) not in _OTHER:
        case = dice.any_case()

    def kernel(bench: Bench) -> Array:
        return bench.golden().astype(np.float32).astype(numpy_type(_OTHER[bench.dst_dtype]))

    return Trial("the result is stored in the other 16-bit type", case, kernel, dice.chance(0.6))


def built_for_other_type(dice: Dice) -> Trial:
    case = dice.case(dice.pick("Add", "Sub", "Mul"), tuple(_OTHER))
    other = _OTHER[case["dtype"]]
    return Trial(
        f"the kernel is instantiated for {other}",
        case,
        lambda bench: _ARITHMETIC[case["op"]](*(bench.input(n, other) for n in ("src0", "src1"))),
    )


def big_endian(dice: Dice) -> Trial:
    return Trial(
        "the result is written big-endian",
        dice.any_case(),
        lambda bench: bits_of(bench.golden()).byteswap(),
        dice.chance(0.6),
    )


def mask_packed_backwards(dice: Dice) -> Trial:
    return Trial(
        "the mask is packed from the top bit",
        dice.case("Compare", cmp_mode=dice.pick(*_COMPARISONS)),
        lambda bench: _packed(np.unpackbits(bench.golden())),
        dice.chance(0.5),
    )


def mask_read_backwards(dice: Dice) -> Trial:
    return Trial(
        "the selection mask is read from the top bit",
        dice.case("Select", sel_mode=2),
        lambda bench: np.where(_mask_lanes(bench, "big"), bench.input("src0"), bench.input("src1")),
    )


def other_integral_rounding(dice: Dice) -> Trial:
    meant, used = _two_of(dice, list(_ROUNDINGS))
    return Trial(
        f"{used} in place of {meant}",
        dice.case("Truncate", round_mode=meant),
        lambda bench: bench.narrow(_ROUNDINGS[used](bench.wide("src"))),
    )


def other_cast_rounding(dice: Dice) -> Trial:
    meant, used = _two_of(dice, list(_ROUNDINGS))
    inputs = {"src": {"uniform": [-300, 300]}}
    return Trial(
        f"{used} in place of {meant}",
        dice.case("Cast", dst_dtype="int32", round_mode=meant, inputs=inputs, specials="none"),
        lambda bench: bench.narrow(_ROUNDINGS[used](bench.wide("src"))),
    )


def bfloat16_by_shift(dice: Dice) -> Trial:
    return Trial(
        "bfloat16 is made by dropping the low 16 bits",
        dice.case("Cast", ("float",), dst_dtype="bfloat16", round_mode="rint"),
        lambda bench: (bits_of(bench.input("src")) >> 16).astype(np.uint16),
    )


def other_comparison(dice: Dice) -> Trial:
    meant, used = _two_of(dice, list(_COMPARISONS))
    return Trial(
        f"{used} in place of {meant}",
        dice.case("Compare", (*FLOATS, "int16", "int32"), cmp_mode=meant),
        lambda bench: _packed(_COMPARISONS[used](bench.wide("src0"), bench.wide("src1"))),
    )


def arithmetic_swapped(dice: Dice) -> Trial:
    case = dice.pick(dice.case("Sub", (*FLOATS, "int16", "int32")), dice.case("Div", ("half",)))
    if case["op"] == "Div":
        case["product"] = "atlas-a2"
    return Trial(
        "src1 is passed first",
        case,
        lambda bench: _ARITHMETIC[case["op"]](bench.input("src1"), bench.input("src0")),
    )


def branches_swapped(dice: Dice) -> Trial:
    return Trial(
        "src1 is taken where the mask has a 1",
        dice.case("Select", (*FLOATS, "int32"), sel_mode=2),
        lambda bench: np.where(_mask_lanes(bench), bench.input("src1"), bench.input("src0")),
    )


def floats_saturate(dice: Dice) -> Trial:
    case = dice.pick(
        dice.case(dice.pick("Add", "Sub", "Mul"), ("half",)),
        dice.case("Cast", ("float",), dst_dtype=dice.pick(*_OTHER), round_mode="rint"),
    )

    def kernel(bench: Bench) -> Array:
        right = bench.golden()
        largest = float(ml_dtypes.finfo(right.dtype).max)
        return bench.narrow(
            np.nan_to_num(right.astype(np.float64), posinf=largest, neginf=-largest)
        )

    return Trial("saturation is left on", case, kernel, dice.chance(0.4))


def integer_overflow_mode(dice: Dice) -> Trial:
    wanted = dice.chance(0.5)
    case = dice.case(dice.pick("Add", "Sub"), ("int8", "int16", "int32"), saturation=wanted)

    def kernel(bench: Bench) -> Array:
        exact = _ARITHMETIC[case["op"]](bench.wide("src0"), bench.wide("src1")).astype(np.int64)
        limits = np.iinfo(case["dtype"])
        return bench.narrow(exact if wanted else np.clip(exact, limits.min, limits.max))

    return Trial("integers wrap" if wanted else "integers saturate", case, kernel)


def results_flushed(dice: Dice) -> Trial:
    case = dice.pick(
        dice.case(dice.pick("Add", "Sub", "Mul")),
        dice.case("Cast", ("float",), dst_dtype="half", round_mode="rint"),
    )
    return Trial(
        "subnormal results are flushed", case, lambda b: _flushed(b.golden()), dice.chance(0.5)
    )


def inputs_flushed_too(dice: Dice) -> Trial:
    case = dice.case(dice.pick("Add", "Mul"))

    def kernel(bench: Bench) -> Array:
        sources = (_flushed(bench.input(name)) for name in ("src0", "src1"))
        return _flushed(_ARITHMETIC[case["op"]](*sources))

    return Trial("subnormal inputs and results are flushed", case, kernel)


def copied_by_adding_zero(dice: Dice) -> Trial:
    return Trial(
        "the result is moved by adding 0",
        dice.case(dice.pick("Mul", "Where", "Add")),
        lambda bench: bench.narrow(bench.golden().astype(np.float64) + 0.0),
        dice.chance(0.5),
    )


def abs_by_negating(dice: Dice) -> Trial:
    return Trial(
        "Abs is x < 0 ? -x : x",
        dice.case("Abs", ("half", "float")),
        lambda bench: np.where((src := bench.input("src")) < 0, -src, src),
        dice.chance(0.5),
    )


def extreme_drops_nan(dice: Dice) -> Trial:
    case, by_comparison = dice.case(dice.pick("Max", "Min")), dice.chance(0.5)

    def kernel(bench: Bench) -> Array:
        a, b = bench.wide("src0"), bench.wide("src1")
        dropped = b if by_comparison else np.fmax(a, b)
        return np.where(np.isnan(a) | np.isnan(b), bench.narrow(dropped), bench.golden())

    story = "a comparison with NaN picks src1" if by_comparison else "the number beats NaN"
    return Trial(story, case, kernel)


def nan_counts_as_infinite(dice: Dice) -> Trial:
    return Trial(
        "IsInf looks only at the exponent",
        dice.case("IsInf", ("half", "float"), dst_dtype="bool"),
        lambda bench: ~np.isfinite(bench.input("src")),
    )


def nan_becomes_zero(dice: Dice) -> Trial:
    def kernel(bench: Bench) -> Array:
        right = bench.golden().astype(np.float64)
        return bench.narrow(np.where(np.isnan(right), 0, right))

    case = dice.case("Truncate", round_mode=dice.pick(*_ROUNDINGS))
    return Trial("NaN comes out as 0", case, kernel, dice.chance(0.5))


def through_narrow_float(dice: Dice) -> Trial:
    case = dice.case(dice.pick("Add", "Sub", "Mul"), ("float",))
    if dice.chance(0.6):
        case["inputs"] = {name: {"uniform": [-50, 50]} for name in ("src0", "src1")}
    narrow, inputs_too = dice.pick(*_OTHER), dice.chance(0.5)

    def kernel(bench: Bench) -> Array:
        if not inputs_too:
            return bench.narrow(bench.golden().astype(numpy_type(narrow)))
        sources = (bench.input(name).astype(numpy_type(narrow)) for name in ("src0", "src1"))
        return bench.narrow(_ARITHMETIC[case["op"]](*sources))

    story = f"{'everything' if inputs_too else 'the result'} goes through {narrow}"
    return Trial(story, case, kernel, not inputs_too and dice.chance(0.5))


def integers_through_float(dice: Dice) -> Trial:
    inputs = {name: {"uniform": [-(10**9), 10**9]} for name in ("src0", "src1")}
    return Trial(
        "integers go through float",
        dice.case(dice.pick("Where", "Max"), ("int32", "int64"), inputs=inputs, specials="none"),
        lambda bench: bench.narrow(bench.golden().astype(np.float32)),
        dice.chance(0.5),
    )


def rounded_through_int32(dice: Dice) -> Trial:
    mode = dice.pick("floor", "trunc", "rint")

    def kernel(bench: Bench) -> Array:
        integral = np.nan_to_num(_ROUNDINGS[mode](bench.wide("src")))
        return bench.narrow(np.clip(integral, -(2**31), 2**31 - 1).astype(np.int32).astype(float))

    case = dice.case("Truncate", ("float", "bfloat16"), round_mode=mode)
    return Trial("rounding is a Cast to int32 and back", case, kernel)


def select_by_multiplying(dice: Dice) -> Trial:
    case = dice.pick(
        dice.case("Where", sources=dice.pick("tensor-tensor", "tensor-scalar", "scalar-tensor")),
        dice.case("Select", sel_mode=2),
    )

    def kernel(bench: Bench) -> Array:
        chosen = bench.input("condition", "bool") if case["op"] == "Where" else _mask_lanes(bench)
        return bench.narrow(chosen * bench.wide("src0") + (1 - chosen) * bench.wide("src1"))

    return Trial("c*a + (1-c)*b", case, kernel)


def first_mask_every_repeat(dice: Dice) -> Trial:
    def kernel(bench: Bench) -> Array:
        a, b = bench.input("src0"), bench.input("src1")
        return np.where(np.resize(_mask_lanes(bench)[: REPEAT_BYTES // a.itemsize], len(a)), a, b)

    case = dice.case("Select", (*FLOATS, "int16", "int32"), sel_mode=2, count=dice.count(300))
    return Trial("mode 0 in place of mode 2", case, kernel)


def ieee_not_equal(dice: Dice) -> Trial:
    product = dice.pick("atlas-inference", "atlas-training")
    return Trial(
        "NE against NaN gives 1",
        dice.case("Compare", ("half", "float"), cmp_mode="ne", product=product),
        lambda bench: _packed(bench.wide("src0") != bench.wide("src1")),
    )


def shift_as_in_c(dice: Dice) -> Trial:
    places = dice.between(1, 9)
    return Trial(
        "ShiftLeft shifts into the sign bit",
        dice.case("ShiftLeft", ("int16", "int32"), inputs={"scalar": {"scalar": places}}),
        lambda bench: bits_of(bench.input("src")) << places,
    )


def first_zero_wins(dice: Dice) -> Trial:
    def kernel(bench: Bench) -> Array:
        both_zero = (bench.wide("src0") == 0) & (bench.wide("src1") == 0)
        return np.where(both_zero, bench.input("src0"), bench.golden())

    return Trial("of two zeros the first is returned", dice.case(dice.pick("Max", "Min")), kernel)


def overflow_always_infinite(dice: Dice) -> Trial:
    def kernel(bench: Bench) -> Array:
        src = bench.wide("src")
        return np.where(np.abs(src) >= 65536, bench.narrow(src), bench.golden())

    mode = dice.pick("trunc", "floor", "ceil")
    case = dice.case("Cast", ("float",), dst_dtype="half", round_mode=mode)
    return Trial("a directed Cast overflows to infinity", case, kernel)


RECIPES: dict[str, list[Recipe]] = {
    "wrong-dtype": [stored_as_other_type, stored_as_other_type, built_for_other_type],
    "byte-order": [big_endian],
    "bit-order": [mask_packed_backwards, mask_packed_backwards, mask_read_backwards],
    "wrong-round-mode": [other_integral_rounding, other_cast_rounding, bfloat16_by_shift],
    "wrong-cmp-mode": [other_comparison],
    "operands-swapped": [arithmetic_swapped, arithmetic_swapped, branches_swapped],
    "saturation": [floats_saturate, integer_overflow_mode],
    "flush-to-zero": [results_flushed, results_flushed, inputs_flushed_too],
    "zero-sign": [copied_by_adding_zero, abs_by_negating],
    "nan-handling": [extreme_drops_nan, nan_counts_as_infinite, nan_becomes_zero],
    "precision-lost": [through_narrow_float, integers_through_float, rounded_through_int32],
    "arithmetic-select": [select_by_multiplying],
    "select-mask-reused": [first_mask_every_repeat],
    "assumption": [ieee_not_equal, shift_as_in_c, first_zero_wins, overflow_always_infinite],
}
