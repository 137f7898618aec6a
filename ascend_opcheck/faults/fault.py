"""What a fault states: a name, how it changes a result, and the usual fix."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from ascend_opcheck.faults.sample import OutputSample
from ascend_opcheck.numerics.dtypes import Array, Bits


@dataclass(frozen=True)
class Effect:
    """What one form of a fault would do to the output. Arrays follow `OutputSample.index`."""

    result: Bits | None = None
    """What the output would hold; the expected values if left out."""
    lost: Array | None = None
    """Elements that are never written, and keep whatever they held."""
    free: Array | None = None
    """Elements whose values cannot be predicted."""
    may_hold_garbage: bool = True
    """Whether the lost elements may hold anything at all. If not, they must hold the starting
    contents or one fill value, because their position alone would be too weak as evidence."""
    lost_in_buffer: bool = False
    """Whether the elements may be lost before the copy out. That copy then brings whatever the
    buffer held, so they need not keep the output's starting contents."""
    moves_results: bool = False
    """Whether it only rearranges the right results. If those have few distinct values, any other
    rearrangement would agree with it in many places."""


@dataclass(frozen=True)
class Variant:
    """One form of a fault. Its effect is computed only when it is needed."""

    detail: str
    effect: Callable[[], Effect | Bits]
    inferred: int = 0
    """How many parameters of this form were read off the failure, such as where a run starts.

    Each is sure to explain one mismatch, so that many mismatches do not count as evidence.
    """
    fix: str = ""
    """Replaces the fault's usual fix."""
    is_certain: bool = False
    """Whether any mismatch at its positions is this fault by definition, however few there are."""


Variants: TypeAlias = Callable[[OutputSample], Iterator[Variant]]


@dataclass(frozen=True)
class Fault:
    name: str
    summary: str
    fix: str
    remedy: str
    """What a case file needs in order to catch it; `{...}` takes counts that suit the case."""
    variants: Variants
    fix_on_model: str = ""
    """Replaces a fix that speaks of a device or its host program."""


def fault(
    name: str, fix: str, remedy: str, *, fix_on_model: str = ""
) -> Callable[[Variants], Fault]:
    """Define a fault by the function that yields its forms; the docstring is its summary."""

    def define(variants: Variants) -> Fault:
        summary = " ".join((variants.__doc__ or "").split())
        return Fault(name, summary, fix, remedy, variants, fix_on_model)

    return define


def effect_of(variant: Variant) -> Effect:
    effect = variant.effect()
    return effect if isinstance(effect, Effect) else Effect(effect)
