"""Running totals over chunks, which merge in order and end in a verdict."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ascend_opcheck.comparison.chunk import JudgedChunk
from ascend_opcheck.comparison.result import (
    HISTOGRAM_LABELS,
    HISTOGRAM_LIMITS,
    Comparison,
    Element,
    Value,
)
from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.numerics.dtypes import Array, Bits, DType

_ELEMENTS_KEPT = 8


def _severity(element: Element) -> tuple[float, int]:
    return -(math.inf if element.distance is None else element.distance), element.index


@dataclass
class Tally:
    dtype: DType
    expected_dtype: DType
    tolerance: Tolerance
    sums: Counter[str] = field(default_factory=Counter)
    float_sums: dict[str, float] = field(default_factory=dict)
    peaks: dict[str, float] = field(default_factory=dict)
    leading: list[Element] = field(default_factory=list)
    worst: list[Element] = field(default_factory=list)
    furthest: Element | None = None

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
        if actual.size and not (self.dtype is self.expected_dtype and _same(actual, expected)):
            self._add_differing(actual, expected, start, indices)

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

        if chunk.max_distance > (self.furthest.distance or 0 if self.furthest else 0):
            self.furthest = element(int(chunk.distance.argmax()))
        if chunk.bad is None or not chunk.bad.any():
            return
        self.sums["mismatches"] += int(np.count_nonzero(chunk.bad))
        self._peak("last", element(actual.size - 1 - int(chunk.bad[::-1].argmax())).index)
        reach = math.inf if chunk.non_finite.size else chunk.max_distance
        settled = len(self.leading) == _ELEMENTS_KEPT and self.leading[-1].index < start
        if settled and reach <= -_severity(self.worst[-1])[0]:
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
        beyond = 0
        for limit in HISTOGRAM_LIMITS:
            if chunk.max_distance > limit:
                beyond = int(np.count_nonzero(chunk.distance > limit))
                self.sums[f"beyond {limit}"] += beyond
        only_ones = chunk.max_distance == 1 and chunk.distance.dtype.kind != "f"
        self._peak("ulp", chunk.max_distance)
        self._sum("ulp", beyond if only_ones else _total(chunk.distance))
        self._peak("error", chunk.error.max().item())
        self._sum("error", _total(chunk.error))
        if chunk.relative_error is not None:
            self._peak("relative", chunk.relative_error.max().item())
            self._sum("relative", _total(chunk.relative_error))

    def _peak(self, name: str, value: float) -> None:
        self.peaks[name] = max(self.peaks.get(name, value), value)

    def _sum(self, name: str, value: float) -> None:
        self.float_sums[name] = self.float_sums.get(name, 0.0) + value

    def _keep(self, leading: list[Element], worst: list[Element]) -> None:
        self.leading = sorted(self.leading + leading, key=lambda e: e.index)[:_ELEMENTS_KEPT]
        self.worst = sorted(self.worst + worst, key=_severity)[:_ELEMENTS_KEPT]

    def merge(self, later: Tally) -> None:
        self.sums.update(later.sums)
        for name, value in later.float_sums.items():
            self._sum(name, value)
        for name, value in later.peaks.items():
            self._peak(name, value)
        self._keep(later.leading, later.worst)
        self.furthest = min(
            filter(None, (self.furthest, later.furthest)), key=_severity, default=None
        )

    def verdict(self, *, packed: bool = False) -> Comparison:
        sums, count = self.sums, self.sums["count"]
        measured = count - sums["non_finite"] - sums["unwritten"]
        means = {name: total / max(measured, 1) for name, total in self.float_sums.items()}
        beyond = [measured, *(sums[f"beyond {limit}"] for limit in HISTOGRAM_LIMITS), 0]
        standard = self.tolerance.standard_for(self.dtype)
        metrics = {}
        if standard and standard.mean_limits:
            metrics = {"mere": means.get("relative", 0.0), "mare": self.peaks.get("relative", 0.0)}
        reasons = self._reasons("lanes" if packed else "elements")
        if standard and metrics and not metrics["mere"] < standard.mean_limits[self.dtype]:
            limit = standard.mean_limits[self.dtype]
            reasons.append(
                f"the mean relative error {metrics['mere']:.3g} is not below {limit:.3g}"
            )
        return Comparison(
            passed=not reasons,
            dtype=self.dtype,
            tolerance=self.tolerance,
            count=count,
            mismatches=sums["mismatches"],
            first_mismatch=self.leading[0].index if self.leading else None,
            last_mismatch=int(self.peaks["last"]) if self.leading else None,
            reasons=tuple(reasons),
            max_ulp=self.peaks.get("ulp", 0),
            mean_ulp=means.get("ulp", 0.0),
            max_error=self.peaks.get("error", 0.0),
            mean_error=means.get("error", 0.0),
            histogram=tuple(beyond[at] - beyond[at + 1] for at in range(len(HISTOGRAM_LABELS))),
            non_finite_mismatches=sums["non_finite"],
            zero_sign_differences=sums["zero_sign"],
            unjudged=sums["unjudged"],
            packed=packed,
            metrics=metrics,
            worst=tuple(self.worst or filter(None, [self.furthest])),
            leading=tuple(self.leading),
        )

    def _reasons(self, unit: str) -> list[str]:
        count, mismatches = self.sums["count"], self.sums["mismatches"]
        if count == 0:
            return ["nothing was compared"]
        share = self.tolerance.bad_share(self.dtype)
        allowance = f"; {float(share):.4g} of them may" if share else ""
        reasons = [f"{mismatches} of {count} {unit} differ{allowance}"] * (
            mismatches > share * count
        )
        never_tolerated = {
            "unwritten": "never written",
            "non_finite": "with NaN or infinity against something else",
            "fatal": "beyond the standard's cap on a single error",
        }
        return reasons + [
            f"{self.sums[kind]} {why}" for kind, why in never_tolerated.items() if self.sums[kind]
        ]


def _same(a: Bits, b: Bits) -> bool:
    if a[0] != b[0] or a[-1] != b[-1]:
        return False
    if a.nbytes % 8 == 0 and a.flags.c_contiguous and b.flags.c_contiguous:
        a, b = a.view(np.uint64), b.view(np.uint64)
    return bool((a == b).all())


def _total(values: Array) -> float:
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
