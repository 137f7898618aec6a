"""Faults of values at the edges of a format: zeros, subnormals, NaN, overflow and precision."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ascend_opcheck.faults.fault import Effect, Variant, fault
from ascend_opcheck.faults.scene import Scene
from ascend_opcheck.numerics import dtypes
from ascend_opcheck.numerics.dtypes import Array, Bits, DType
from ascend_opcheck.numerics.modes import RoundMode
from ascend_opcheck.numerics.rounding import (
    decode,
    decode_wide,
    encode,
    encode_integers,
    round_to_integer,
)

Change = Callable[[Bits, DType], Bits]


def _on_results(scene: Scene, change: Change, results: Bits | None = None) -> Bits:
    return scene.spread(
        change((scene.expected if results is None else results)[scene.inside], scene.dtype)
    )


def _on_both(scene: Scene, change: Change) -> Bits:
    changed = scene.with_inputs(change)
    return _on_results(scene, change, changed) if scene.dtype.is_float else changed


def _has_float_inputs(scene: Scene) -> bool:
    return scene.problem is not None and scene.problem.settings.dtype.is_float


def _is_zero(bits: Bits, dtype: DType) -> Array:
    zero: Array = (bits & dtype.magnitude_mask) == 0
    return zero


@fault(
    "zero-sign",
    "keep the sign of zero (0 - x and x + 0 lose it), or compare with --no-signed-zero if it does "
    "not matter",
    "add -0.0 to the inputs, and use a tolerance that tells the zeros apart",
)
def zero_sign(scene: Scene) -> Iterator[Variant]:
    """Only the sign of zero results is wrong."""
    dtype = scene.dtype
    if dtype.is_float:
        yield Variant(
            "-0 comes back as +0",
            lambda: _on_results(scene, lambda bits, _: bits * (bits != dtype.sign_bit)),
        )
    if dtype.is_float and scene.observed:
        zeros = _is_zero(scene.expected, dtype) & _is_zero(scene.actual, dtype)
        yield Variant(
            "zeros have the other sign", lambda: np.where(zeros, scene.actual, scene.expected)
        )


def _flushed(bits: Bits, dtype: DType, keep_sign: bool = True, zeros_too: bool = False) -> Bits:
    magnitude = bits & dtype.magnitude_mask
    tiny = (magnitude < dtype.min_normal) & ((magnitude != 0) | zeros_too)
    return np.where(tiny, bits & (dtype.sign_bit * keep_sign), bits)


@fault(
    "flush-to-zero",
    "on Atlas 350 pass a config with PRECISION_1ULP_FTZ_FALSE to Div, Sqrt, Exp and their kind",
    "add min_subnormal and inputs whose results are subnormal: `specials: all`",
)
def flush_to_zero(scene: Scene) -> Iterator[Variant]:
    """Subnormal results or inputs become zero."""
    for signs in ((True, False), (False, False), (False, True))[: 3 if scene.observed else 1]:
        change = partial(_flushed, keep_sign=signs[0], zeros_too=signs[1])
        if scene.dtype.is_float:
            yield Variant("subnormal results are zero", partial(_on_results, scene, change))
        if _has_float_inputs(scene):
            yield Variant("subnormal inputs count as zero", partial(scene.with_inputs, change))
        if _has_float_inputs(scene) and scene.observed:
            yield Variant("subnormal inputs and results are zero", partial(_on_both, scene, change))


def _nan_as(pattern: str, bits: Bits, dtype: DType) -> Bits:
    stand_in = {"0": 0, "infinity": dtype.infinity}[pattern]
    return np.where(dtype.is_nan(bits), dtype.array(stand_in), bits)


@fault(
    "nan-handling",
    "every comparison with NaN is false but NE, whose result depends on the product; Max, Min and "
    "Relu keep NaN",
    "add nan to the inputs: `specials: all`",
)
def nan_handling(scene: Scene) -> Iterator[Variant]:
    """Only lanes with a NaN input or result are wrong."""
    dtype = scene.dtype
    for stand_in in ("0", "infinity"):
        if dtype.is_float:
            yield Variant(
                f"NaN results are {stand_in}",
                partial(_on_results, scene, partial(_nan_as, stand_in)),
            )
        if _has_float_inputs(scene):
            yield Variant(
                f"NaN inputs count as {stand_in}",
                partial(scene.with_inputs, partial(_nan_as, stand_in)),
            )
    if not scene.observed:
        return
    involved = dtype.is_nan(scene.expected) if dtype.is_float else np.zeros_like(scene.wrong)
    if scene.problem and _has_float_inputs(scene):
        source = scene.problem.settings.dtype
        flags = [source.is_nan(scene.lanes[each.name]) for each in scene.value_operands]
        involved |= scene.spread(np.logical_or.reduce(flags), involved)
        if len(flags) == 2:
            (first, a), (second, b) = (
                (each.name, scene.lanes[each.name]) for each in scene.value_operands
            )
            ignoring = {first: np.where(flags[0], b, a), second: np.where(flags[1], a, b)}
            yield Variant(
                "a NaN input gives way to the other input", lambda: scene.recompute(ignoring)
            )
    if dtype.kind == "bool":
        yield Variant(
            "lanes with a NaN input give the other answer", lambda: scene.expected ^ involved
        )
    yield Variant("all are lanes with a NaN input or result", lambda: Effect(free=involved))


def _saturated(bits: Bits, dtype: DType, nan_too: bool = True) -> Bits:
    held: Bits = bits - ((bits & dtype.magnitude_mask) == dtype.infinity)
    return _nan_as("0", held, dtype) if nan_too else held


def _wrapped(values: Array, dtype: DType) -> Bits:
    """The low bits of integers, or of integral floats."""
    if values.dtype.kind == "f":
        values = np.fmod(np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0), 2.0**64)
        return np.where(values < 0, -(-values).astype(np.uint64), values.astype(np.uint64)).astype(
            dtype.storage
        )
    return values.astype(dtype.storage)


@fault(
    "saturation",
    "set the switch that you mean (SetCtrlSpr<48, 48>(1) keeps infinity and NaN), and restore it "
    "afterwards",
    "add inf, nan, max and min to the inputs: `specials: all`",
)
def saturation(scene: Scene) -> Iterator[Variant]:
    """Results saturate where they should overflow, or the reverse."""
    dtype, problem = scene.dtype, scene.problem
    if dtype.is_float and (scene.observed or dtype.size == 2):
        yield Variant(
            "infinity comes back as the largest finite value, and NaN as 0",
            partial(_on_results, scene, _saturated),
        )
    if problem and problem.settings.dst_dtype in problem.operator.instruction.saturates:
        was_on = problem.settings.saturation
        yield Variant(
            f"the results are those with saturation {'off' if was_on else 'on'}",
            partial(scene.recompute, saturation=not was_on),
        )
    if problem and not dtype.is_float and isinstance(mode := problem.settings.mode, RoundMode):

        def low_bits() -> Bits:
            values = decode(scene.lanes["src"], problem.settings.dtype)
            if values.dtype.kind != "f":
                return scene.spread(_wrapped(values, dtype))
            wrapped = _wrapped(round_to_integer(values, mode), dtype)
            return scene.spread(
                np.where(np.isfinite(values), wrapped, scene.expected[scene.inside])
            )

        yield Variant("values out of range wrap, and are not clamped", low_bits)
    if not scene.observed or dtype.kind == "bool":
        return
    if dtype.is_float:
        yield Variant(
            "infinity comes back as the largest finite value",
            partial(_on_results, scene, partial(_saturated, nan_too=False)),
        )
        overflowed = _saturated(scene.actual, dtype) == scene.expected
        if (scene.wrong & overflowed & ~dtype.is_nan(scene.actual)).any():
            yield Variant(
                "infinity and NaN come back, though the golden saturates",
                lambda: np.where(overflowed, scene.actual, scene.expected),
            )
    else:
        limits = [dtype.highest, dtype.lowest & dtype.all_ones]
        yield Variant(
            "all are results that the golden clamps",
            lambda: Effect(free=np.isin(scene.expected, dtype.array(limits))),
            1,
        )
        if (
            problem is None
            and np.unique(scene.actual[scene.wrong]).size == 2
            and dtype.kind == "signed"
        ):
            clamped = np.isin(scene.actual, dtype.array(limits))
            yield Variant(
                "all come back at the type's limits",
                lambda: np.where(clamped, scene.actual, scene.expected),
                2,
            )


def _through(narrow: DType, bits: Bits, dtype: DType, *, chop: bool = False) -> Bits:
    """There and back again; `chop` truncates a float and wraps an integer."""
    values = decode_wide(bits, dtype)
    if narrow.is_float:
        values = decode_wide(
            encode(values, narrow, RoundMode.TRUNC if chop else RoundMode.RINT), narrow
        )
    else:
        whole = np.trunc(values) if dtype.is_float else decode(bits, dtype)
        values = decode_wide(
            _wrapped(whole, narrow) if chop else encode_integers(whole, narrow), narrow
        )
    return (
        encode(values, dtype)
        if dtype.is_float
        else _wrapped(values, dtype)
        if chop
        else encode_integers(np.trunc(values), dtype)
    )


def _narrower(dtype: DType) -> list[DType]:
    """The types that cannot hold all of a type's values, the most faithful first."""
    floats = [
        each
        for each in (dtypes.DOUBLE, dtypes.FLOAT, dtypes.HALF, dtypes.BFLOAT16)
        if each is not dtype and each.bits <= dtype.bits
    ]
    family = dtypes.INTEGERS[1::2] if dtype.kind == "unsigned" else dtypes.INTEGERS[::2]
    integers = [each for each in reversed(family[:3]) if dtype.is_float or each.bits < dtype.bits]
    return floats + integers


@fault(
    "precision-lost",
    "keep intermediate values in the full type: a Cast there and back loses digits, range or both",
    "add large values and values that use every digit: the default inputs with `specials: all`",
)
def precision_lost(scene: Scene) -> Iterator[Variant]:
    """Values went through a narrower float or integer type."""
    dtype = scene.dtype
    for chop in (False, True) if scene.observed else (False,):
        for narrow in _narrower(dtype) if dtype.kind != "bool" else ():
            change = partial(_through, narrow, chop=chop)
            yield Variant(f"the results went through {narrow}", partial(_on_results, scene, change))
        for narrow in (
            _narrower(scene.problem.settings.dtype)
            if scene.problem and scene.problem.settings.dtype.kind != "bool"
            else ()
        ):
            change = partial(_through, narrow, chop=chop)
            if scene.observed or narrow.is_float:
                yield Variant(
                    f"the inputs went through {narrow}", partial(scene.with_inputs, change)
                )
            if scene.observed and narrow.is_float:
                yield Variant(
                    f"the computation was done in {narrow}", partial(_on_both, scene, change)
                )
    if scene.observed and dtype.is_float:
        values = decode_wide(scene.expected, dtype)
        for narrow in (
            (dtypes.INT32, dtypes.INT16, dtypes.INT8)
            if (values == np.trunc(values))[np.isfinite(values)].all()
            else ()
        ):
            beyond = ~(np.abs(values) < narrow.highest)
            effect = partial(
                Effect,
                np.where(values == 0, scene.actual & dtype.sign_bit, scene.expected),
                free=beyond,
            )
            yield Variant(f"all are results that {narrow} cannot hold", effect, 1)
