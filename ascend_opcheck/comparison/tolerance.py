"""How far a result may be from its golden."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Any

from ascend_opcheck.comparison.standards import STANDARDS, Standard
from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.numerics.dtypes import DType


@dataclass(frozen=True, kw_only=True)
class Tolerance:
    """Exact unless one of `ulp`, `rtol`/`atol` and `standard` is given."""

    ulp: float | None = None
    rtol: float | None = None
    atol: float | None = None
    standard: str | None = None
    signed_zero: bool | None = None
    """Whether +0 and -0 differ. By default they do only in an exact comparison."""
    nan_payload: bool = False
    max_mismatch_ratio: float | None = None

    def __post_init__(self) -> None:
        for name in ("ulp", "rtol", "atol", "max_mismatch_ratio"):
            value = getattr(self, name)
            if value is not None and not (math.isfinite(value) and value >= 0):
                raise OpcheckError(f"{name} is {value}", "use a finite number, 0 or more")
        if (self.max_mismatch_ratio or 0) > 1:
            raise OpcheckError(
                f"max_mismatch_ratio is {self.max_mismatch_ratio}", "use a share from 0 to 1"
            )
        if self.standard is not None and self.standard not in STANDARDS:
            raise OpcheckError(
                f"unknown standard {quote(self.standard)}", suggest(self.standard, STANDARDS)
            )
        if (self.ulp is not None) + self.is_relative + (self.standard is not None) > 1:
            raise OpcheckError("two tolerances at once", "give one of ulp, rtol/atol and standard")

    @property
    def is_relative(self) -> bool:
        return self.rtol is not None or self.atol is not None

    @property
    def is_exact(self) -> bool:
        return self.ulp is None and not self.is_relative and self.standard is None

    @property
    def tells_zeros_apart(self) -> bool:
        return self.is_exact if self.signed_zero is None else self.signed_zero

    def standard_for(self, dtype: DType) -> Standard | None:
        """The standards cover floats; under any of them, integers must be equal."""
        if self.standard is None or not dtype.is_float:
            return None
        standard = STANDARDS[self.standard]
        if dtype not in standard.limits:
            raise OpcheckError(
                f"the standard {self.standard} sets no limits for {dtype}", "use --ulp or --rtol"
            )
        return standard

    def bad_share(self, dtype: DType) -> Fraction:
        if self.max_mismatch_ratio is not None:
            return Fraction(str(self.max_mismatch_ratio))
        standard = self.standard_for(dtype)
        return standard.bad_share if standard else Fraction(0)

    def as_dict(self) -> dict[str, Any]:
        """The keys that differ from an exact comparison's."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {
            field.name: int(value) if isinstance(value, float) and value.is_integer() else value
            for field, value in values
            if value is not field.default
        }

    def __str__(self) -> str:
        words = ["exact"] if self.is_exact else []
        if self.ulp is not None:
            words.append(f"{self.ulp:g} ULP")
        if self.is_relative:
            words.append(f"rtol {self.rtol or 0:g}, atol {self.atol or 0:g}")
        if self.standard:
            words.append(f"standard {self.standard}")
        if self.tells_zeros_apart != self.is_exact:
            words.append("signed zeros" if self.signed_zero else "either zero")
        if self.nan_payload:
            words.append("NaN payloads")
        if self.max_mismatch_ratio:
            words.append(f"mismatch ratio {self.max_mismatch_ratio:g}")
        return ", ".join(words)


EXACT = Tolerance()
EITHER_ZERO = Tolerance(signed_zero=False)
BIT_FOR_BIT = Tolerance(nan_payload=True)
