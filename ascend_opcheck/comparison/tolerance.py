"""How far a result may be from its golden.

A key is one field of `Tolerance`. The options of `opcheck compare`, the keywords of `compare()`,
the keys of a case file and their JSON Schema all derive from `TOLERANCE_KEYS`.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from typing import Any, Literal

from ascend_opcheck.comparison.standards import CROSS_CHECKS, SMALL_VALUES, STANDARDS, Standard
from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.numerics.dtypes import BOOL, DType

ValueType = Literal["number", "share", "flag", "name"]
"""A share is a number from 0 to 1."""


@dataclass(frozen=True)
class ToleranceKey:
    value_type: ValueType
    help: str
    default: Any = None
    metavar: str | None = None
    choices: Collection[str] = ()
    is_criterion: bool = False
    """Whether it says how elements are judged. The other keys adjust any criterion."""
    wording: str | None = None
    """How a report states it, as a format string for its value."""

    def check(self, name: str, value: Any) -> None:
        if self.value_type == "name":
            if value not in self.choices:
                raise OpcheckError(
                    f"unknown {name} {quote(str(value))}", suggest(str(value), self.choices)
                )
        elif self.value_type == "flag":
            if value not in (True, False):
                raise OpcheckError(f"{name} is {value!r}", "use True or False")
        elif isinstance(value, str):
            raise OpcheckError(f"{name} is the text {quote(value)}", "use a number")
        elif not (math.isfinite(value) and value >= 0):
            raise OpcheckError(f"{name} is {value}", "use a finite number, 0 or more")
        elif self.value_type == "share" and value > 1:
            raise OpcheckError(f"{name} is {value}", "use a share from 0 to 1")


def _key(value_type: ValueType, help_text: str, **details: Any) -> Any:
    key = ToleranceKey(value_type, help_text, **details)
    return field(default=key.default, metadata={"key": key})


@dataclass(frozen=True, kw_only=True)
class Tolerance:
    """Exact unless one of `ulp`, `rtol`/`atol` and `standard` is given."""

    ulp: float | None = _key(
        "number",
        "At most N representable steps apart.",
        metavar="N",
        is_criterion=True,
        wording="{:g} ULP",
    )
    rtol: float | None = _key(
        "number", "Within A + R * |expected|.", metavar="R", is_criterion=True
    )
    atol: float | None = _key("number", "See --rtol.", metavar="A", is_criterion=True)
    standard: str | None = _key(
        "name",
        f"One of {', '.join([*STANDARDS, *CROSS_CHECKS])}.",
        metavar="NAME",
        choices=(*STANDARDS, *CROSS_CHECKS),
        is_criterion=True,
        wording="standard {}",
    )
    signed_zero: bool | None = _key("flag", "Tell +0 from -0. [default: only if exact]")
    nan_payload: bool = _key(
        "flag", "NaNs must have the same bits.", default=False, wording="NaN payloads"
    )
    max_mismatch_ratio: float | None = _key(
        "share",
        "Let this share of finite elements differ.",
        metavar="SHARE",
        wording="mismatch ratio {:g}",
    )
    max_inexact_ratio: float | None = _key(
        "share",
        "Let only this share of finite elements differ at all, even within the tolerance.",
        metavar="SHARE",
        wording="inexact ratio {:g}",
    )

    def __post_init__(self) -> None:
        for name, value in self.as_dict().items():
            if value is not None:
                TOLERANCE_KEYS[name].check(name, value)
        criteria = [self.ulp is not None, self.is_relative, self.standard is not None]
        if criteria.count(True) > 1:
            raise OpcheckError(
                "two tolerances are given at once",
                "give one of ulp, rtol/atol and standard",
            )
        if self.needs_benchmark and self.max_mismatch_ratio is not None:
            raise OpcheckError(
                f"the standard {self.standard} limits ratios of errors, not a share of mismatches",
                "leave out the mismatch ratio",
            )

    @property
    def needs_benchmark(self) -> bool:
        return self.standard in CROSS_CHECKS

    def refuse_if_needs_benchmark(self) -> None:
        """For a case, which has an output and a golden but no third result."""
        if self.needs_benchmark:
            raise OpcheckError(
                f"the standard {self.standard} needs a benchmark, which a case does not have",
                "use another standard here, such as mixed-2026-07, and judge a dump with "
                f"`opcheck compare --standard {self.standard} --benchmark FILE`",
            )

    def check_covers(self, dtype: DType) -> None:
        if self.standard is None or not dtype.is_float:
            return
        covered = SMALL_VALUES if self.needs_benchmark else STANDARDS[self.standard].limits
        if dtype not in covered:
            raise OpcheckError(
                f"the standard {self.standard} sets no limits for {dtype}", "use --ulp or --rtol"
            )

    @property
    def is_relative(self) -> bool:
        return self.rtol is not None or self.atol is not None

    @property
    def is_exact(self) -> bool:
        return self.ulp is None and not self.is_relative and self.standard is None

    @property
    def tells_zeros_apart(self) -> bool:
        return self.is_exact if self.signed_zero is None else self.signed_zero

    @property
    def accepts_overflow(self) -> bool:
        """Whether infinity matches a wider golden that rounds to it, as correct rounding must."""
        if self.standard is not None:
            return self.needs_benchmark or STANDARDS[self.standard].accepts_overflow
        return self.ulp is not None and self.ulp >= 0.5

    def standard_for(self, dtype: DType) -> Standard | None:
        """The standards cover floats; under any of them, integers must be equal."""
        if self.standard is None or not dtype.is_float:
            return None
        self.refuse_if_needs_benchmark()
        self.check_covers(dtype)
        return STANDARDS[self.standard]

    def allowed_mismatches(self, dtype: DType, pairs: int, finite_pairs: int) -> int:
        """How many elements may fail without failing the tensor."""
        if dtype is BOOL:
            # A kernel that answers "false" throughout would be right for most inputs.
            return 0
        if self.max_mismatch_ratio is not None:
            return _share_of(finite_pairs, self.max_mismatch_ratio)
        standard = self.standard_for(dtype)
        return standard.allowed_mismatches(pairs, finite_pairs) if standard else 0

    def allowed_inexact(self, finite_pairs: int) -> int | None:
        """How many elements may differ at all. None for any number."""
        if self.max_inexact_ratio is None:
            return None
        return _share_of(finite_pairs, self.max_inexact_ratio)

    def overridden_by(self, given: Mapping[str, Any]) -> Tolerance:
        """Naming a criterion replaces this tolerance; the other keys only adjust it."""
        criteria = [name for name in given if TOLERANCE_KEYS[name].is_criterion]
        if "exact" in criteria and len(criteria) > 1:
            raise OpcheckError(
                "two tolerances are given at once",
                "give one of exact, ulp, rtol/atol and standard",
            )
        values = {name: value for name, value in given.items() if name != "exact"}
        return Tolerance(**values) if criteria else replace(self, **values)

    def as_dict(self) -> dict[str, Any]:
        """The keys that differ from an exact comparison's."""
        given = {}
        for each in fields(self):
            value = getattr(self, each.name)
            if value is not each.default:
                is_whole = isinstance(value, float) and value.is_integer()
                given[each.name] = int(value) if is_whole else value
        return given

    def __str__(self) -> str:
        words = []
        if self.is_exact:
            words.append("exact")
        if self.is_relative:
            words.append(f"rtol {self.rtol or 0:g}, atol {self.atol or 0:g}")
        for name, value in self.as_dict().items():
            key = TOLERANCE_KEYS[name]
            if name == "signed_zero" and self.tells_zeros_apart != self.is_exact:
                words.append("signed zeros" if value else "either zero")
            elif key.wording and (value or key.is_criterion or name == "max_inexact_ratio"):
                words.append(key.wording.format(value))
        return ", ".join(words)


def _share_of(count: int, share: float) -> int:
    # Through its text, so that 0.29 of 100 is 29 and not 28.999.
    return math.floor(Fraction(str(share)) * count)


TOLERANCE_KEYS: dict[str, ToleranceKey] = {
    # Users can ask for it by name, but it is no field: it is the absence of the other criteria.
    "exact": ToleranceKey(
        "flag",
        "Equal values. [default, unless a manifest gives a tolerance]",
        default=False,
        is_criterion=True,
    ),
    **{each.name: each.metadata["key"] for each in fields(Tolerance)},
}


def given_keys(options: Mapping[str, Any]) -> dict[str, Any]:
    """The tolerance keys among some options, without those that were left at their defaults."""
    given = {}
    for name, key in TOLERANCE_KEYS.items():
        value = options.get(name)
        if value is not None and value != key.default:
            given[name] = value
    return given


EXACT = Tolerance()
EITHER_ZERO = Tolerance(signed_zero=False)
BIT_FOR_BIT = Tolerance(nan_payload=True)
