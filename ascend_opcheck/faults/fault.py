"""What a fault states: a name, how it changes a result, and the usual fix."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from ascend_opcheck.faults.sample import OutputSample
from ascend_opcheck.numerics.dtypes import Array, Bits


@dataclass(frozen=True)
class Effect:
    result: Bits | None = None
    """What the output would hold; the expected values if left out."""
    lost: Array | None = None
    """Elements that are never written, and keep whatever they held."""
    free: Array | None = None
    """Elements whose values cannot be predicted."""
    may_hold_garbage: bool = True
    """Whether the place of the lost elements is evidence enough, whatever they hold."""


@dataclass(frozen=True)
class Variant:
    """One form of a fault. Its effect is computed only when it is needed."""

    detail: str
    effect: Callable[[], Effect | Bits]
    inferred: int = 0
    """How many mismatches were used up in choosing this form, and so are no evidence for it."""
    fix: str = ""


Variants: TypeAlias = Callable[[OutputSample], Iterator[Variant]]


@dataclass(frozen=True)
class Fault:
    name: str
    summary: str
    fix: str
    remedy: str
    """What a case file needs in order to catch it; `{...}` takes counts that suit the case."""
    variants: Variants


def fault(name: str, fix: str, remedy: str) -> Callable[[Variants], Fault]:
    """Define a fault by the function that yields its forms; the docstring is its summary."""
    return lambda variants: Fault(
        name, " ".join((variants.__doc__ or "").split()), fix, remedy, variants
    )


def effect_of(variant: Variant) -> Effect:
    effect = variant.effect()
    return effect if isinstance(effect, Effect) else Effect(effect)
