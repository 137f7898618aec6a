"""What a float printed in a fixed format stands for: every value that prints the same."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from ascend_opcheck.numerics.dtypes import Array, Bits, DType
from ascend_opcheck.numerics.modes import RoundMode
from ascend_opcheck.numerics.rounding import decode_wide, encode
from ascend_opcheck.numerics.sources import ArraySource

_LOWEST_POWER = -400
_EDGE_ERROR = 2.0**-51  # Bounds the rounding errors of an interval's edge, computed in float64.


@dataclass(frozen=True, slots=True)
class PrintFormat:
    """C's `%.Nf`, or else `%e` or `%g` with N significant digits."""

    digits: int
    fixed: bool

    def __str__(self) -> str:
        return f"{self.digits} {'decimals' if self.fixed else 'significant digits'}"

    def reach(self, magnitudes: Array) -> tuple[Array, Array]:
        """How far below and above each printed magnitude the true one may lie."""
        if self.fixed:
            half_unit = np.full(magnitudes.shape, float(f"5e-{self.digits + 1}"))
            return half_unit, half_unit
        powers = _powers_of_ten()
        decade = np.searchsorted(powers, magnitudes, side="right") - 1
        above = np.where(magnitudes == 0, 0.0, powers[decade - (self.digits - 1)] / 2)
        # Just below a power of ten, the last digit is worth a tenth as much.
        return np.where(magnitudes == powers[decade], above / 10, above), above

    def reprint(self, values: Array) -> Array:
        """The number that each value prints as."""
        template = f"%.{self.digits}f" if self.fixed else f"%.{self.digits - 1}e"
        distinct, inverse = np.unique(values, return_inverse=True)
        texts = map(template.__mod__, distinct.tolist())
        return np.fromiter(map(float, texts), np.float64, distinct.size)[inverse]


@cache
def _powers_of_ten() -> Array:
    return np.array([float(f"1e{power}") for power in range(_LOWEST_POWER, 309)])


@cache  # The records of a log, which may be very many, share one copy.
def _precision_notes(style: PrintFormat, type_name: str) -> tuple[str, ...]:
    return (
        f"the text shows {style}, so each number stands for every {type_name} value "
        "that prints the same",
    )


class PrintedSource(ArraySource):
    """Floats read from text. `printed` is NaN where a number means only its nearest value."""

    def __init__(self, bits: Bits, dtype: DType, printed: Array, style: PrintFormat) -> None:
        super().__init__(bits, dtype)
        self.printed = printed
        self.style = style
        self.notes = _precision_notes(style, dtype.name)

    def read_bounds(self, start: int, stop: int) -> tuple[Bits, Bits]:
        """The half printed as 0.000000, for one, may be any of the patterns 0 to 8."""
        nearest, printed = self.bits[start:stop], self.printed[start:stop]
        finite = np.isfinite(printed)
        magnitudes = np.where(finite, np.abs(printed), 0.0)
        with np.errstate(over="ignore", under="ignore"):
            below, above = self.style.reach(magnitudes)
            slack = magnitudes * _EDGE_ERROR + above * _EDGE_ERROR
            inner = self._last_inside(magnitudes, magnitudes - below, slack, outward=-1)
            outer = self._last_inside(magnitudes, magnitudes + above, slack, outward=1)
        # Text that no value of the type prints as means the nearest one.
        has_interval = finite & (inner <= outer)
        sign = nearest & self.dtype.array(self.dtype.sign_bit)
        inner, outer = (
            np.where(has_interval, end.astype(self.dtype.storage) | sign, nearest)
            for end in (inner, outer)
        )
        return np.where(sign, outer, inner), np.where(sign, inner, outer)

    def _last_inside(self, magnitudes: Array, edges: Array, slack: Array, outward: int) -> Array:
        """The bits of the magnitude that lies closest to each edge and still prints the same.

        `outward` is 1 for the upper edge and -1 for the lower. The search starts `slack` beyond
        the edge, since the edge itself was rounded, and steps inward.
        """
        dtype = self.dtype
        inward = RoundMode.FLOOR if outward > 0 else RoundMode.CEIL
        beyond = np.abs(np.maximum(edges + outward * slack, 0.0))
        patterns: Array = np.minimum(encode(beyond, dtype, inward).astype(np.int64), dtype.infinity)
        if outward > 0:
            patterns = np.minimum(patterns, dtype.max_finite)
        # Printing settles the few that lie too near the edge for float64 to tell, ties included.
        undecided = np.arange(patterns.size)
        while undecided.size:
            values = decode_wide(patterns[undecided].astype(dtype.storage), dtype)
            near = outward * (values - edges[undecided]) >= -slack[undecided]
            undecided, values = undecided[near], values[near]
            outside = outward * (self.style.reprint(values) - magnitudes[undecided]) > 0
            undecided = undecided[outside]
            patterns[undecided] -= outward
        return patterns
