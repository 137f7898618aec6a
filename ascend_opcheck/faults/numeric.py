"""Faults of values at the edges of a format: zeros, subnormals, NaN, overflow and precision."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ascend_opcheck.faults.fault import Effect, Variant, fault
from ascend_opcheck.faults.sample import OutputSample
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

_RESULTS_PROBED = 64


def _on_results(sample: OutputSample, change: Change, results: Bits | None = None) -> Bits:
    """The results, by default the expected ones, after `change`. Padding stays as it is."""
    if results is None:
        results = sample.expected
    return sample.spread(change(results[sample.inside], sample.dtype))


def _on_inputs_and_results(sample: OutputSample, change: Change) -> Bits:
    changed = sample.with_inputs(change)
    return _on_results(sample, change, changed) if sample.dtype.is_float else changed


def _has_float_inputs(sample: OutputSample) -> bool:
    return sample.computation is not None and sample.computation.settings.dtype.is_float


def _is_zero(bits: Bits, dtype: DType) -> Array:
    zero: Array = (bits & dtype.magnitude_mask) == 0
    return zero


def _without_negative_zero(bits: Bits, dtype: DType) -> Bits:
    return np.where(bits == dtype.sign_bit, dtype.array(0), bits)


@fault(
    "zero-sign",
    "keep the sign of zero (0 - x and x + 0 lose it), or compare with --no-signed-zero if it does "
    "not matter",
    "add -0.0 to the inputs, and use a tolerance that tells the zeros apart",
    fix_on_model="keep the sign of zero (0 - x and x + 0 lose it), or give the case "
    "`tolerance: {signed_zero: false}` if it does not matter",
)
def zero_sign(sample: OutputSample) -> Iterator[Variant]:
    """Only the sign of zero results is wrong."""
    dtype = sample.dtype
    if dtype.is_float:
        yield Variant(
            "-0 comes back as +0",
            partial(_on_results, sample, _without_negative_zero),
        )
    if dtype.is_float and sample.observed:
        zeros = _is_zero(sample.expected, dtype) & _is_zero(sample.actual, dtype)
        yield Variant(
            "zeros have the other sign", lambda: np.where(zeros, sample.actual, sample.expected)
        )


def _flushed(bits: Bits, dtype: DType, keep_sign: bool, zeros_too: bool = False) -> Bits:
    """Subnormals become zero. With `zeros_too` and without `keep_sign`, -0 becomes +0 as well."""
    magnitude = bits & dtype.magnitude_mask
    tiny = magnitude < dtype.min_normal
    if not zeros_too:
        tiny &= magnitude != 0
    zero = bits & dtype.sign_bit if keep_sign else dtype.array(0)
    return np.where(tiny, zero, bits)


@fault(
    "flush-to-zero",
    "scale the values into the normal range; on Atlas 350, Div, Sqrt, Exp and the like also take a "
    "config with PRECISION_1ULP_FTZ_FALSE",
    "add min_subnormal and inputs whose results are subnormal: `specials: all`",
)
def flush_to_zero(sample: OutputSample) -> Iterator[Variant]:
    """Subnormal results or inputs become zero."""
    changes = [partial(_flushed, keep_sign=True)]
    if sample.observed:
        changes.append(partial(_flushed, keep_sign=False))
        changes.append(partial(_flushed, keep_sign=False, zeros_too=True))
    for change in changes:
        if sample.dtype.is_float:
            yield Variant("subnormal results are zero", partial(_on_results, sample, change))
        if _has_float_inputs(sample):
            yield Variant("subnormal inputs count as zero", partial(sample.with_inputs, change))
        if _has_float_inputs(sample) and sample.observed:
            yield Variant(
                "subnormal inputs and results are zero",
                partial(_on_inputs_and_results, sample, change),
            )


def _nan_as(pattern: str, bits: Bits, dtype: DType) -> Bits:
    stand_in = {"0": 0, "infinity": dtype.infinity}[pattern]
    return np.where(dtype.is_nan(bits), dtype.array(stand_in), bits)


@fault(
    "nan-handling",
    "every comparison with NaN is false but NE, whose result depends on the product; Max, Min and "
    "Relu keep NaN",
    "add nan to the inputs: `specials: all`",
)
def nan_handling(sample: OutputSample) -> Iterator[Variant]:
    """Only lanes with a NaN input or result are wrong."""
    dtype = sample.dtype
    for stand_in in ("0", "infinity"):
        if dtype.is_float:
            yield Variant(
                f"NaN results are {stand_in}",
                partial(_on_results, sample, partial(_nan_as, stand_in)),
            )
        if _has_float_inputs(sample):
            yield Variant(
                f"NaN inputs count as {stand_in}",
                partial(sample.with_inputs, partial(_nan_as, stand_in)),
            )
    if not sample.observed:
        return
    involved = dtype.is_nan(sample.expected) if dtype.is_float else np.zeros_like(sample.wrong)
    if sample.computation and _has_float_inputs(sample):
        source = sample.computation.settings.dtype
        flags = [source.is_nan(sample.lanes[each.name]) for each in sample.value_operands]
        involved |= sample.spread(np.logical_or.reduce(flags), involved)
        if len(flags) == 2:
            (first, a), (second, b) = (
                (each.name, sample.lanes[each.name]) for each in sample.value_operands
            )
            ignoring = {first: np.where(flags[0], b, a), second: np.where(flags[1], a, b)}
            yield Variant(
                "a NaN input gives way to the other input", lambda: sample.recompute(ignoring)
            )
    if dtype.kind == "bool":
        yield Variant(
            "lanes with a NaN input give the other answer", lambda: sample.expected ^ involved
        )
    yield Variant("all wrong lanes have a NaN input or result", lambda: Effect(free=involved))


def _saturated(bits: Bits, dtype: DType, nan_too: bool = True) -> Bits:
    # The pattern just below infinity's is the largest finite value of the same sign.
    held: Bits = bits - ((bits & dtype.magnitude_mask) == dtype.infinity)
    return _nan_as("0", held, dtype) if nan_too else held


def _saturated_with_nan_as(stand_in: int, bits: Bits, dtype: DType) -> Bits:
    return np.where(dtype.is_nan(bits), dtype.array(stand_in), _saturated(bits, dtype))


def _wrapped(values: Array, dtype: DType) -> Bits:
    """The low bits of integers, or of integral floats."""
    if values.dtype.kind == "f":
        values = np.fmod(np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0), 2.0**64)
        # Casting a negative float to an unsigned type is undefined, so negate it as an integer.
        values = np.where(values < 0, -(-values).astype(np.uint64), values.astype(np.uint64))
    return values.astype(dtype.storage)


@fault(
    "saturation",
    "set the switch that you mean (SetCtrlSpr<48, 48>(1) keeps infinity and NaN), and restore it "
    "afterwards",
    "add inf, nan, max and min to the inputs: `specials: all`",
)
def saturation(sample: OutputSample) -> Iterator[Variant]:
    """Results saturate where they should overflow, or the reverse."""
    dtype, computation = sample.dtype, sample.computation
    if dtype.is_float and (sample.observed or dtype.size == 2):
        yield Variant(
            "infinity comes back as the largest finite value, and NaN as 0",
            partial(_on_results, sample, _saturated),
        )
    instruction = computation.operator.instruction if computation else None
    if computation and instruction and computation.settings.dst_dtype in instruction.saturates:
        was_on = computation.settings.saturation
        yield Variant(
            f"the results are those with saturation {'off' if was_on else 'on'}",
            partial(sample.recompute, saturation=not was_on),
        )
    mode = computation.settings.mode if computation else None
    if computation and not dtype.is_float and isinstance(mode, RoundMode):

        def low_bits() -> Bits:
            values = decode(sample.lanes["src"], computation.settings.dtype)
            if values.dtype.kind != "f":
                return sample.spread(_wrapped(values, dtype))
            wrapped = _wrapped(round_to_integer(values, mode), dtype)
            return sample.spread(
                np.where(np.isfinite(values), wrapped, sample.expected[sample.inside])
            )

        yield Variant("values out of range wrap, and are not clamped", low_bits)
    if not sample.observed or dtype.kind == "bool":
        return
    if dtype.is_float:
        yield Variant(
            "infinity comes back as the largest finite value",
            partial(_on_results, sample, partial(_saturated, nan_too=False)),
        )
        for sign in (0, dtype.sign_bit):
            yield Variant(
                "infinity and NaN come back as the largest finite values",
                partial(
                    _on_results, sample, partial(_saturated_with_nan_as, dtype.max_finite | sign)
                ),
            )
        overflowed = _saturated(sample.actual, dtype) == sample.expected
        if (sample.wrong & overflowed & ~dtype.is_nan(sample.actual)).any():
            yield Variant(
                "infinity and NaN come back, though the golden saturates",
                lambda: np.where(overflowed, sample.actual, sample.expected),
            )
    else:
        limits = [dtype.highest, dtype.lowest & dtype.all_ones]
        yield Variant(
            "every wrong result is one that the golden clamps",
            lambda: Effect(free=np.isin(sample.expected, dtype.array(limits))),
            inferred=1,
        )
        if (
            computation is None
            and np.unique(sample.actual[sample.wrong]).size == 2
            and dtype.kind == "signed"
        ):
            clamped = np.isin(sample.actual, dtype.array(limits))
            yield Variant(
                "every wrong result is at one of the type's limits",
                lambda: np.where(clamped, sample.actual, sample.expected),
                inferred=2,
            )


def _through(narrow: DType, bits: Bits, dtype: DType, *, chop: bool = False) -> Bits:
    """Cast to `narrow` and back. With `chop`, floats are truncated and integers wrap."""
    values = decode_wide(bits, dtype)
    if narrow.is_float:
        narrowed = encode(values, narrow, RoundMode.TRUNC if chop else RoundMode.RINT)
    else:
        whole = np.trunc(values) if dtype.is_float else decode(bits, dtype)
        narrowed = _wrapped(whole, narrow) if chop else encode_integers(whole, narrow)
    values = decode_wide(narrowed, narrow)
    if dtype.is_float:
        return encode(values, dtype)
    if chop:
        return _wrapped(values, dtype)
    return encode_integers(np.trunc(values), dtype)


def _narrower(dtype: DType) -> list[DType]:
    """The types that cannot hold all of a type's values, the most faithful first."""
    if dtype.kind == "bool":
        return []
    floats = [
        each
        for each in (dtypes.DOUBLE, dtypes.FLOAT, dtypes.HALF, dtypes.BFLOAT16)
        if each is not dtype and each.bits <= dtype.bits
    ]
    if dtype.kind == "unsigned":
        family = (dtypes.UINT32, dtypes.UINT16, dtypes.UINT8)
    else:
        family = (dtypes.INT32, dtypes.INT16, dtypes.INT8)
    integers = [each for each in family if dtype.is_float or each.bits < dtype.bits]
    return floats + integers


@fault(
    "precision-lost",
    "keep intermediate values in the full type: a Cast there and back loses digits, range or both",
    "add large values and values that use every digit: the default inputs with `specials: all`",
)
def precision_lost(sample: OutputSample) -> Iterator[Variant]:
    """Values went through a narrower float or integer type."""
    for_results = [narrow for narrow in _narrower(sample.dtype) if _holds_actual(narrow, sample)]
    yield from _narrowings(sample, for_results, chop=False)
    if sample.observed:
        yield from _narrowings(sample, for_results, chop=True)
        if sample.dtype.is_float:
            yield from _rounded_through_an_integer(sample)


def _holds_actual(narrow: DType, sample: OutputSample) -> bool:
    """Whether the wrong results can have been through this type. A few of them tell, quickly."""
    if not sample.observed:
        return True
    wrong = sample.actual[sample.wrong]
    some = wrong[:: wrong.size // _RESULTS_PROBED + 1]
    unchanged = _through(narrow, some, sample.dtype) == some
    return bool(2 * np.count_nonzero(unchanged | ~sample.is_finite(some)) >= some.size)


def _narrowings(sample: OutputSample, for_results: list[DType], *, chop: bool) -> Iterator[Variant]:
    for narrow in for_results:
        change = partial(_through, narrow, chop=chop)
        yield Variant(f"the results went through {narrow}", partial(_on_results, sample, change))
    if sample.computation is None:
        return
    is_cast = sample.computation.operator.name == "Cast"
    for narrow in _narrower(sample.computation.settings.dtype):
        if is_cast and narrow is sample.dtype and not narrow.is_float:
            # Going through the result's own type is the Cast itself, so `wrong-round-mode` fits.
            continue
        change = partial(_through, narrow, chop=chop)
        if sample.observed or narrow.is_float:
            yield Variant(f"the inputs went through {narrow}", partial(sample.with_inputs, change))
        is_ruled_out = narrow in _narrower(sample.dtype) and narrow not in for_results
        if sample.observed and narrow.is_float and not is_ruled_out:
            yield Variant(
                f"the computation was done in {narrow}",
                partial(_on_inputs_and_results, sample, change),
            )


def _rounded_through_an_integer(sample: OutputSample) -> Iterator[Variant]:
    """Floats were rounded by a cast to an integer type and back.

    Results beyond that type's range may then be anything, and zeros may have either sign.
    """
    dtype = sample.dtype
    values = decode_wide(sample.expected, dtype)
    finite = values[np.isfinite(values)]
    if (finite != np.trunc(finite)).any():
        return
    result = np.where(values == 0, sample.actual & dtype.sign_bit, sample.expected)
    for narrow in (dtypes.INT32, dtypes.INT16, dtypes.INT8):
        beyond = ~(np.abs(values) < narrow.highest)  # Written so that NaN is beyond too.
        if not (beyond & np.isfinite(values) & sample.wrong).any():
            continue  # Every integer type lacks NaN and infinity, but so does much else.
        effect = partial(Effect, result, free=beyond)
        yield Variant(f"only results that {narrow} cannot hold are wrong", effect, inferred=1)
