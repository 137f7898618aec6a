"""The vendor's cross-check standard: an output may be only so much less accurate than a benchmark.

A first pass measures both against the golden, which gives the standard's ratios. Ratios alone would
pass a wrong output beside a wrong benchmark, so the benchmark must first prove close to the golden.
A second pass is an ordinary comparison, within bounds that follow from the benchmark's errors. It
fails the wild elements that the ratios overlook, and gives the report its mismatches and picture.
docs/comparing.md has the formulas, and says which of them are the vendor's.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ascend_opcheck.comparison.benchmark_totals import (
    CLOSE_SHARE,
    BenchmarkTotals,
    ChunkValues,
    excused,
    same_values,
    trusted_share,
)
from ascend_opcheck.comparison.pair import Pair, compare_pair, gather, is_wider_float
from ascend_opcheck.comparison.result import Comparison, Ratio
from ascend_opcheck.comparison.standards import CROSS_CHECKS, SMALL_VALUES, RatioLimits
from ascend_opcheck.comparison.tolerance import EXACT, Tolerance
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import Bits, DType
from ascend_opcheck.numerics.rounding import decode_wide, encode
from ascend_opcheck.numerics.sources import Source

_SMALL_ERRORS_LIMIT = 2
_WILD_FACTOR = 10
"""The loosest limit on the MARE ratio, which is that of level L0."""


def cross_check(
    pair: Pair,
    benchmark: Source,
    jobs: int = 1,
    advance: Callable[[int], None] = lambda elements: None,
) -> tuple[Comparison, Pair]:
    """The verdict, and the pair whose mismatches it lists, in which to look for a cause.

    `advance` is told of every element twice, once for each pass.
    """
    benchmark_pair = _benchmark_pair(pair, benchmark)
    if problem := pair.size_problem() or benchmark_pair.size_problem("the benchmark"):
        return _failure(pair, problem), pair
    if not pair.sides[0].dtype.is_float:
        return _compare_integers(pair, jobs, advance)

    def read(start: int, stop: int) -> tuple[ChunkValues, ChunkValues]:
        return _values(pair, start, stop), _values(benchmark_pair, start, stop)

    new_totals = partial(BenchmarkTotals, SMALL_VALUES[pair.actual.dtype])
    totals = gather(pair, read, new_totals, jobs, advance)
    if problem := _why_not_trusted(totals):
        advice = "check that the benchmark has the golden's inputs and layout, and the right type"
        return _failure(pair, f"the benchmark cannot be trusted: {problem}", advice), pair

    assert pair.tolerance.standard is not None
    limits = CROSS_CHECKS[pair.tolerance.standard]
    ratios = _ratios(totals, limits)
    exceeded = [ratio for ratio in ratios if not ratio.passed]
    bounds = _element_bounds(pair.tolerance, totals, limits, has_failed=bool(exceeded))
    bounded_pair = replace(pair, expected=_SettledGolden(pair, read), tolerance=bounds)
    verdict = compare_pair(bounded_pair, jobs, advance)

    reasons = (*(_reason(ratio, totals, verdict) for ratio in exceeded), *verdict.reasons)
    notes = [*verdict.notes, *_notes(pair, benchmark_pair.actual, totals, ratios)]
    if verdict.mismatches > verdict.non_finite_mismatches:
        notes.append(
            "an element is listed as differing if it is much further off than the benchmark's "
            f"are: beyond rtol {bounds.rtol:.3g} and atol {bounds.atol:.3g}"
        )
    comparison = replace(
        verdict,
        passed=not reasons,
        reasons=reasons,
        tolerance=pair.tolerance,
        tolerance_used=None,  # The ratios and their limits say that.
        standards_met=None,  # They were tried on the settled golden, which is not the user's.
        ratios=ratios,
        notes=tuple(notes),
    )
    return comparison, bounded_pair


def _compare_integers(
    pair: Pair, jobs: int, advance: Callable[[int], None]
) -> tuple[Comparison, Pair]:
    exact_pair = replace(pair, tolerance=EXACT)
    verdict = compare_pair(exact_pair, jobs, advance)
    notes = (*verdict.notes, "the benchmark was not used, as integers must equal the golden")
    return replace(verdict, tolerance=pair.tolerance, notes=notes), exact_pair


def _benchmark_pair(pair: Pair, benchmark: Source) -> Pair:
    """The benchmark against the golden, in the output's type.

    Left wider, it would lack the last rounding, and even a correctly rounded output would fail
    beside it. A narrower one would lend the output the larger errors of its own type.
    """
    dtype = pair.actual.dtype
    if is_wider_float(benchmark.dtype, dtype):
        benchmark = _Rounded(benchmark, dtype)
    if benchmark.dtype is not dtype:
        raise OpcheckError(
            f"the actual values are {dtype}, but the benchmark's are {benchmark.dtype}",
            f"compute and save the benchmark in {dtype}",
        )
    return replace(pair, actual=benchmark, tolerance=EXACT)


def _values(pair: Pair, start: int, stop: int) -> ChunkValues:
    return ChunkValues.decoded(pair.read(start, stop), pair.actual.dtype, pair.expected.dtype)


def _failure(pair: Pair, reason: str, *notes: str) -> Comparison:
    return Comparison(
        passed=False,
        dtype=pair.sides[0].dtype,
        tolerance=pair.tolerance,
        reasons=(reason,),
        packed=pair.packed,
        notes=notes,
    )


def _why_not_trusted(totals: BenchmarkTotals) -> str | None:
    share = trusted_share(totals.small)
    if totals.disagreements > totals.count // 100:
        return (
            f"it disagrees with the golden over NaN or infinity in {totals.disagreements:,} of "
            f"{totals.count:,} elements, which is more than 1%"
        )
    if totals.largest_error > max(share * totals.largest_golden, totals.small.error):
        return (
            f"it is off by up to {totals.largest_error:.3g}, where the largest golden is "
            f"{totals.largest_golden:.3g}"
        )
    if totals.far_off > totals.benchmark.ordinary // 2:
        return f"most of its elements are off by more than {share:.2%}"
    return None


def _ratios(totals: BenchmarkTotals, limits: RatioLimits) -> tuple[Ratio, ...]:
    """As in the vendor's test kit, the small bound is the least that a measure is divided by."""
    actual, benchmark, floor = totals.actual, totals.benchmark, totals.small.bound
    return (
        Ratio("mare", actual.mare, benchmark.mare, floor, limits.mare),
        Ratio("mere", actual.mere, benchmark.mere, floor, limits.mere),
        Ratio("rmse", actual.rmse, benchmark.rmse, floor, limits.rmse),
        Ratio("small_errors", actual.small_errors, benchmark.small_errors, 1, _SMALL_ERRORS_LIMIT),
    )


def _reason(ratio: Ratio, totals: BenchmarkTotals, verdict: Comparison) -> str:
    reason = f"the ratio of {ratio.label} is {ratio.value_text}, above {ratio.limit:g}"
    if ratio.name == "mare":
        reason += f" (at element {verdict.position_text(totals.actual.mare_index)})"
    return reason


def _element_bounds(
    tolerance: Tolerance, totals: BenchmarkTotals, limits: RatioLimits, *, has_failed: bool
) -> Tolerance:
    """A multiple of an rtol and an atol that the whole benchmark is within.

    If the ratios hold, these bounds can overturn the vendor's verdict, so they are wide and catch
    only wild elements. Otherwise they decide nothing, and narrow ones show a fault's whole pattern.
    """
    small = totals.small
    if has_failed:
        factor, rtol, atol = limits.mare, small.bound, totals.beyond_rounding
    else:
        # Cancellation near 0 leaves a right output an error that the benchmark may happen to lack.
        least = small.bound * min(totals.largest_golden, 1)
        factor, rtol, atol = _WILD_FACTOR, CLOSE_SHARE, max(totals.beyond_close, least)
    atol = max(atol, small.error)
    return replace(tolerance, standard=None, rtol=factor * rtol, atol=factor * atol)


def _notes(
    pair: Pair, benchmark: Source, totals: BenchmarkTotals, ratios: tuple[Ratio, ...]
) -> list[str]:
    notes = [f"the benchmark: {note}" for note in benchmark.notes]
    if totals.count and not totals.differing and totals.largest_error:
        notes.append(
            "the benchmark equals the output throughout; if it is a copy, the ratios show nothing"
        )
    if totals.disagreements:
        notes.append(
            "the benchmark disagrees with the golden over NaN or infinity in "
            f"{totals.disagreements:,} of the elements. The output agrees with the benchmark in "
            f"{totals.excused:,} of those, which the standard accepts"
        )
    floored = [ratio.label for ratio in ratios if ratio.is_floored and ratio.name != "small_errors"]
    if floored:
        notes.append(
            f"the benchmark's error is below the standard's floor of {totals.small.bound:.4g} in "
            f"{', '.join(floored)}, so the output's is divided by that floor instead"
        )
    if pair.expected.dtype is pair.actual.dtype:
        notes.append(f"the standard asks for a golden more precise than {pair.actual.dtype}")
    return notes


class _Rounded(Source):
    """Floats, rounded to a narrower type."""

    def __init__(self, wide: Source, dtype: DType) -> None:
        self._wide = wide
        self.dtype, self.count, self.shape = dtype, wide.count, wide.shape
        self.notes = (*wide.notes, f"its {wide.dtype} values were rounded to {dtype}")

    def read(self, start: int, stop: int) -> Bits:
        return encode(decode_wide(self._wide.read(start, stop), self._wide.dtype), self.dtype)


class _SettledGolden(Source):
    """The golden, but with the output's value wherever the rules for NaN and infinity accept it.

    An ordinary comparison with it then fails exactly the NaNs and infinities that those rules fail.
    """

    def __init__(
        self, pair: Pair, read: Callable[[int, int], tuple[ChunkValues, ChunkValues]]
    ) -> None:
        self._pair, self._read_values = pair, read
        golden = pair.expected
        self.dtype, self.count = golden.dtype, golden.count
        self.shape, self.notes = golden.shape, golden.notes

    def read(self, start: int, stop: int) -> Bits:
        if stop > self._pair.length:
            # The diagnosis may look past a count, where the other two files may have ended.
            end = max(start, self._pair.length)
            judged = [self.read(start, end)] if start < end else []
            return np.concatenate([*judged, self._pair.expected.read(end, stop)])
        bits = self._pair.read(start, stop)
        golden = bits[1]
        if ChunkValues.decoded(bits, self._pair.actual.dtype, self.dtype).finite.all():
            return golden
        actual, benchmark = self._read_values(start, stop)
        is_rounded_golden = np.isinf(actual.result) & same_values(*actual)
        accepted = is_rounded_golden | excused(actual, benchmark)
        return np.where(accepted, encode(actual.result, self.dtype), golden)
