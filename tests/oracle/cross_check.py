"""The ratios of the cross-check standard in fractions, from the vendor's formulas."""

from fractions import Fraction

SMALL = {"half": (11, 16), "bfloat16": (8, 16), "float": (14, 30)}
"""The negated exponents of the small bound and of the small error."""
LEVELS = {"L0": ("10", "2", "2"), "L1": ("5", "1.5", "1.5"), "L2": ("2", "1.2", "1.2")}


def measures(results, goldens, dtype):
    """MARE, MERE, the square of RMSE, and the number of errors among small values."""
    bound, error = (Fraction(1, 2**exponent) for exponent in SMALL[dtype])
    pairs = [
        (Fraction(float(a)), Fraction(float(g))) for a, g in zip(results, goldens, strict=True)
    ]
    ordinary = [(a, g) for a, g in pairs if abs(g) >= bound]
    relative = [abs(a - g) / (abs(g) + Fraction(1, 10**7)) for a, g in ordinary]
    count = max(len(ordinary), 1)
    return (
        max(relative, default=0),
        sum(relative) / count,
        sum((a - g) ** 2 for a, g in ordinary) / count,
        sum(abs(g) < bound and abs(a - g) > error for a, g in pairs),
    )


def ratios(actual, golden, benchmark, dtype):
    """In the order of `measures`, so the third is the square of the RMSE ratio."""
    bound = Fraction(1, 2 ** SMALL[dtype][0])
    floors = (bound, bound, bound**2, 1)
    sides = measures(actual, golden, dtype), measures(benchmark, golden, dtype)
    return [
        Fraction(ours) / max(theirs, floor)
        for ours, theirs, floor in zip(*sides, floors, strict=True)
    ]


def within_limits(found, level):
    mare, mere, rmse = map(Fraction, LEVELS[level])
    return [ratio <= limit for ratio, limit in zip(found, (mare, mere, rmse**2, 2), strict=True)]
