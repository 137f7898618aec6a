"""Running totals over chunks, which merge in order and end in a verdict."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ascend_opcheck.comparison.chunk import JudgedChunk
from ascend_opcheck.comparison.result import (
    HISTOGRAM_LABELS,
    HISTOGRAM_LIMITS,
    Comparison,
    Element,
    Value,
)
from ascend_opcheck.comparison.standards import Standard
from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.numerics.dtypes import BOOL, Array, Bits, DType
from ascend_opcheck.numerics.rounding import decode, decode_wide

_ELEMENTS_KEPT = 8
_NEVER_TOLERATED = {
    "unwritten": "never written",
    "non_finite": "involving NaN or infinity",
    "fatal": "beyond the standard's cap on a single error",
}


def _reach(element: Element) -> float:
    """Its distance, where one that cannot be measured is the largest."""
    return math.inf if element.distance is None else element.distance


def _worst_first(element: Element) -> tuple[float, int]:
    return -_reach(element), element.index


class _LargestError(NamedTuple):
    error: float
    element: Element
    is_mismatch: bool


@dataclass
class Tally:
    dtype: DType
    expected_dtype: DType
    tolerance: Tolerance
    sums: Counter[str] = field(default_factory=Counter)
    """Numbers of elements. "count" is all that were judged."""
    float_sums: dict[str, float] = field(default_factory=dict)
    peaks: dict[str, float] = field(default_factory=dict)
    leading: list[Element] = field(default_factory=list)
    """The first few mismatches."""
    worst: list[Element] = field(default_factory=list)
    """The few mismatches that are furthest off."""
    furthest: Element | None = None
    """The element that is most ULP off, whether or not the tolerance accepts it."""
    largest_error: _LargestError | None = None
    """Kept only for a standard that caps it. Of equal errors, the first."""
    lists_mismatches: bool = True
    """Listing them is slow, and of no use where only the verdict is wanted."""

    def add(
        self,
        actual: Bits,
        expected: Bits,
        start: int,
        judged: Array | None = None,
        unwritten: Array | None = None,
    ) -> None:
        """Take the next chunk. A judged element flagged `unwritten` fails whatever it holds."""
        indices: Array | None = None
        if unwritten is not None:
            missing = np.flatnonzero(unwritten if judged is None else unwritten & judged)
            self._add_unwritten(missing, expected, start)
            self.sums["unjudged"] -= missing.size
            judged = ~unwritten if judged is None else judged & ~unwritten
        if judged is not None:
            indices = np.flatnonzero(judged)
            self.sums["unjudged"] += actual.size - indices.size
            actual, expected = actual[indices], expected[indices]
        self.sums["count"] += actual.size
        self._count_non_finite_goldens(expected)
        if actual.size and not (self.dtype is self.expected_dtype and _same(actual, expected)):
            self._add_differing(actual, expected, start, indices)

    def _count_non_finite_goldens(self, expected: Bits) -> None:
        """Matching NaNs must not dilute a share or a mean. Other tolerances are spared the pass."""
        tolerance = self.tolerance
        has_share = tolerance.max_mismatch_ratio or tolerance.max_inexact_ratio
        if (has_share or tolerance.standard) and self.dtype.is_float:
            finite = np.isfinite(decode(expected, self.expected_dtype))
            self.sums["non_finite_goldens"] += expected.size - int(np.count_nonzero(finite))

    def _add_unwritten(self, positions: Array, expected: Bits, start: int) -> None:
        if positions.size:
            self.sums.update(
                count=positions.size, mismatches=positions.size, unwritten=positions.size
            )
            self._peak("last", start + int(positions[-1]))
            shown = [
                Element(start + at, None, Value(int(expected[at]), self.expected_dtype), None)
                for at in positions[:_ELEMENTS_KEPT].tolist()
            ]
            self._keep(shown, shown)

    def _add_differing(
        self, actual: Bits, expected: Bits, start: int, indices: Array | None
    ) -> None:
        chunk = JudgedChunk(actual, expected, self.dtype, self.expected_dtype, self.tolerance)
        self._add_statistics(chunk)

        def element(at: int) -> Element:
            return Element(
                start + (at if indices is None else int(indices[at])),
                Value(int(actual[at]), self.dtype),
                Value(int(expected[at]), self.expected_dtype),
                None if at in chunk.non_finite else chunk.distance[at].item(),
            )

        furthest_so_far = _reach(self.furthest) if self.furthest else 0
        if self.lists_mismatches and chunk.max_distance > furthest_so_far:
            self.furthest = element(int(chunk.distance.argmax()))
        standard = self.tolerance.standard_for(self.dtype)
        if standard and standard.cap_floors:
            at = int(chunk.error.argmax())
            is_mismatch = chunk.bad is not None and bool(chunk.bad[at])
            self._keep_if_largest(_LargestError(float(chunk.error[at]), element(at), is_mismatch))
        if chunk.bad is None or not chunk.bad.any():
            return
        self.sums["mismatches"] += int(np.count_nonzero(chunk.bad))
        if not self.lists_mismatches:
            return
        self._peak("last", element(actual.size - 1 - int(chunk.bad[::-1].argmax())).index)
        reach = math.inf if chunk.non_finite.size else chunk.max_distance
        # Listing mismatches is slow, and a later chunk rarely has any that a report would show.
        has_the_first = len(self.leading) == _ELEMENTS_KEPT and self.leading[-1].index < start
        if has_the_first and reach <= _reach(self.worst[-1]):
            return
        bad = np.flatnonzero(chunk.bad)
        furthest = bad[_largest(chunk.distance[bad])]
        candidates = {*chunk.non_finite[:_ELEMENTS_KEPT].tolist(), *furthest.tolist()}
        self._keep(
            [element(at) for at in bad[:_ELEMENTS_KEPT].tolist()],
            [element(at) for at in candidates],
        )

    def _add_statistics(self, chunk: JudgedChunk) -> None:
        self.sums.update(
            non_finite=chunk.non_finite.size,
            zero_sign=chunk.other_zero.size,
            fatal=chunk.fatal_count,
        )
        if self.tolerance.max_inexact_ratio is not None:
            # A wider golden is met exactly by the value that is nearest to it.
            exact_within = 0 if self.dtype is self.expected_dtype else 0.5
            self.sums["inexact"] += int(np.count_nonzero(chunk.distance > exact_within))
        beyond = 0
        for limit in HISTOGRAM_LIMITS:
            if chunk.max_distance > limit:
                beyond = int(np.count_nonzero(chunk.distance > limit))
                self.sums[f"beyond {limit}"] += beyond
        # If every distance is 0 or 1, their sum was just counted.
        only_ones = chunk.max_distance == 1 and chunk.distance.dtype.kind != "f"
        self._peak("ulp", chunk.max_distance)
        self._sum("ulp", beyond if only_ones else _total(chunk.distance))
        self._peak("error", chunk.max_error)
        self._sum("error", _total(chunk.error))
        if chunk.tolerance_used is not None:
            self._peak("tolerance used", chunk.tolerance_used)
        if chunk.relative_error is not None:
            self._peak("relative", chunk.relative_error.max().item())
            self._sum("relative", _total(chunk.relative_error))

    def _peak(self, name: str, value: float) -> None:
        self.peaks[name] = max(self.peaks.get(name, value), value)

    def _sum(self, name: str, value: float) -> None:
        self.float_sums[name] = self.float_sums.get(name, 0.0) + value

    def _keep(self, leading: list[Element], worst: list[Element]) -> None:
        self.leading = sorted(self.leading + leading, key=lambda e: e.index)[:_ELEMENTS_KEPT]
        self.worst = sorted(self.worst + worst, key=_worst_first)[:_ELEMENTS_KEPT]

    def _keep_if_largest(self, candidate: _LargestError) -> None:
        if candidate.error > (self.largest_error.error if self.largest_error else 0):
            self.largest_error = candidate

    def merge(self, later: Tally) -> None:
        self.sums.update(later.sums)
        for name, value in later.float_sums.items():
            self._sum(name, value)
        for name, value in later.peaks.items():
            self._peak(name, value)
        self._keep(later.leading, later.worst)
        self.furthest = min(
            filter(None, (self.furthest, later.furthest)), key=_worst_first, default=None
        )
        if later.largest_error:
            self._keep_if_largest(later.largest_error)

    def verdict(self, *, packed: bool = False, shape: tuple[int, ...] | None = None) -> Comparison:
        sums = self.sums
        measured = sums["count"] - sums["non_finite"] - sums["unwritten"]
        means = {name: total / max(measured, 1) for name, total in self.float_sums.items()}
        beyond = [measured, *(sums[f"beyond {limit}"] for limit in HISTOGRAM_LIMITS), 0]
        worst = self.worst
        if not worst and self.furthest:
            worst = [self.furthest]
        reasons = self._count_reasons("lane" if packed else "element")
        comparison = Comparison(
            passed=not reasons,
            dtype=self.dtype,
            tolerance=self.tolerance,
            count=sums["count"],
            mismatches=sums["mismatches"],
            first_mismatch=self.leading[0].index if self.leading else None,
            last_mismatch=int(self.peaks["last"]) if self.leading else None,
            reasons=tuple(reasons),
            max_ulp=self.peaks.get("ulp", 0),
            mean_ulp=means.get("ulp", 0.0),
            max_error=self.peaks.get("error", 0.0),
            mean_error=means.get("error", 0.0),
            tolerance_used=self._tolerance_used(),
            histogram=tuple(beyond[at] - beyond[at + 1] for at in range(len(HISTOGRAM_LABELS))),
            non_finite_mismatches=sums["non_finite"],
            zero_sign_differences=sums["zero_sign"],
            unjudged=sums["unjudged"],
            packed=packed,
            shape=shape,
            worst=tuple(worst),
            leading=tuple(self.leading),
            notes=self._notes(),
        )
        standard = self.tolerance.standard_for(self.dtype)
        if standard and standard.mean_limits:
            comparison = self._judge_mean(comparison, standard.mean_limits[self.dtype])
        if standard and self.largest_error:
            comparison = _judge_largest_error(comparison, standard, self.largest_error)
        return comparison

    def must_fail(self, final_count: int) -> bool:
        """Whether no later chunk can save it, once `final_count` elements are judged in all."""
        allowed = self.tolerance.allowed_mismatches(self.dtype, final_count, final_count)
        is_hopeless = any(self.sums[kind] for kind in _NEVER_TOLERATED)
        return is_hopeless or self.sums["mismatches"] > allowed

    def _tolerance_used(self) -> float | None:
        tolerance = self.tolerance
        if self.dtype is BOOL or self.sums["non_finite"] or self.sums["unwritten"]:
            return None  # No tolerance covers these, however wide.
        if tolerance.ulp:
            return self.peaks.get("ulp", 0) / tolerance.ulp
        if tolerance.rtol or tolerance.atol or tolerance.standard_for(self.dtype):
            return self.peaks.get("tolerance used", 0.0)
        return None

    @property
    def _finite_pairs(self) -> int:
        """A finite golden with a NaN or an infinity against it fails the tensor in any case."""
        return self.sums["count"] - self.sums["non_finite_goldens"]

    def _count_reasons(self, unit: str) -> list[str]:
        count, mismatches = self.sums["count"], self.sums["mismatches"]
        if count == 0:
            return ["nothing was compared"]
        reasons = []
        allowed = self.tolerance.allowed_mismatches(self.dtype, count, self._finite_pairs)
        if mismatches > allowed:
            allowance = f"; the tolerance allows {allowed}" if allowed else ""
            verb = "differs" if mismatches == 1 else "differ"
            reasons.append(f"{_some_of(mismatches, count, unit)} {verb}{allowance}")
        inexact, most = self.sums["inexact"], self.tolerance.allowed_inexact(self._finite_pairs)
        if most is not None and inexact > most:
            verb = "is" if inexact == 1 else "are"
            reasons.append(
                f"{_some_of(inexact, count, unit)} {verb} inexact; the tolerance allows {most}"
            )
        for kind, why in _NEVER_TOLERATED.items():
            if self.sums[kind]:
                reasons.append(f"{self.sums[kind]} {why}")
        return reasons

    def _notes(self) -> tuple[str, ...]:
        is_lenient = not self.tolerance.is_exact or self.tolerance.max_mismatch_ratio
        if self.dtype is BOOL and is_lenient and self.sums["mismatches"]:
            return ("no tolerance applies to truth values and mask lanes",)
        return ()

    def _judge_mean(self, comparison: Comparison, limit: float) -> Comparison:
        mean = self.float_sums.get("relative", 0.0) / max(self._finite_pairs, 1)
        metrics = {"mere": mean, "mare": self.peaks.get("relative", 0.0)}
        comparison = replace(comparison, metrics=metrics)
        if mean < limit:
            return comparison
        return _failed(comparison, f"the mean relative error {mean:.3g} is not below {limit:.3g}")


def _some_of(some: int, count: int, unit: str) -> str:
    return f"the only {unit}" if count == 1 else f"{some} of {count} {unit}s"


def _failed(comparison: Comparison, reason: str) -> Comparison:
    return replace(comparison, passed=False, reasons=(*comparison.reasons, reason))


def _judge_largest_error(
    comparison: Comparison, standard: Standard, largest: _LargestError
) -> Comparison:
    """The mixed standards cap one error only, which is known once every chunk has been seen."""
    element = largest.element
    pattern, golden_dtype = element.expected.pattern, element.expected.dtype
    golden = float(decode_wide(golden_dtype.array(pattern), golden_dtype)[0])
    cap = standard.error_cap(golden, comparison.dtype)
    if largest.error <= cap:
        return comparison
    if not largest.is_mismatch:
        # It is within rtol and atol, but a failure must show the element that caused it.
        leading = sorted([*comparison.leading, element], key=lambda each: each.index)
        worst = [element, *comparison.worst] if comparison.mismatches else [element]
        comparison = replace(
            comparison,
            mismatches=comparison.mismatches + 1,
            first_mismatch=leading[0].index,
            last_mismatch=max(comparison.last_mismatch or 0, element.index),
            leading=tuple(leading[:_ELEMENTS_KEPT]),
            worst=tuple(sorted(worst, key=_worst_first)[:_ELEMENTS_KEPT]),
        )
    return _failed(
        comparison,
        f"the largest error, {largest.error:.3g} at element "
        f"{comparison.position_text(element.index)}, is beyond the standard's cap of {cap:.3g}",
    )


def _same(a: Bits, b: Bits) -> bool:
    """Most chunks are equal bit for bit, which is quickest to see eight bytes at a time."""
    if a[0] != b[0] or a[-1] != b[-1]:
        return False
    if a.nbytes % 8 == 0 and a.flags.c_contiguous and b.flags.c_contiguous:
        a, b = a.view(np.uint64), b.view(np.uint64)
    return bool((a == b).all())


def _total(values: Array) -> float:
    """Floats are summed in their own type, which is quicker, unless that overflows."""
    with np.errstate(over="ignore"):
        total = float(values.sum()) if values.dtype.kind == "f" else math.inf
        return total if math.isfinite(total) else float(values.sum(dtype=np.float64))


def _largest(values: Array) -> Array:
    """Positions of the largest few values; among equals, the first."""
    if values.size <= _ELEMENTS_KEPT:
        return np.arange(values.size)
    bar = np.partition(values, -_ELEMENTS_KEPT)[-_ELEMENTS_KEPT]
    return np.concatenate(
        [np.flatnonzero(values > bar), np.flatnonzero(values == bar)[:_ELEMENTS_KEPT]]
    )
