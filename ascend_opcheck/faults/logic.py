"""Faults that compute with the wrong mode, operand or assumption."""

from __future__ import annotations

from collections import UserDict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ascend_opcheck.device.assumptions import ASSUMPTIONS
from ascend_opcheck.faults.fault import Effect, Variant, fault
from ascend_opcheck.faults.sample import OutputSample
from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.modes import CmpMode, RoundMode
from ascend_opcheck.numerics.rounding import decode, encode, encode_integers, round_to_integer
from ascend_opcheck.numerics.sources import LaneSource
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.operators.definition import Operand, Role
from ascend_opcheck.operators.instructions.conversion import Rounding

_ROUND_MODES = (RoundMode.RINT, RoundMode.ROUND, RoundMode.FLOOR, RoundMode.CEIL, RoundMode.TRUNC)


@fault(
    "wrong-round-mode",
    "pass the intended RoundMode: CAST_RINT sends ties to even, and CAST_ROUND away from zero",
    "add ties and values of both signs, such as 0.5, 2.5, -2.5 and -0.25: `specials: all` with the "
    "default inputs",
)
def wrong_round_mode(sample: OutputSample) -> Iterator[Variant]:
    """The results are those of another round mode."""
    computation = sample.computation
    if sample.precise is not None:
        for mode in (*_ROUND_MODES[1:], RoundMode.ODD):
            yield Variant(
                f"the results are those of round mode {mode}",
                partial(encode, sample.precise, sample.dtype, mode),
            )
    elif sample.observed and (unrounded := sample.before_rounding()) is not None:
        for mode in (RoundMode.TRUNC, RoundMode.FLOOR, RoundMode.CEIL, RoundMode.ROUND):
            yield Variant(
                f"the results are those of round mode {mode}, not {RoundMode.RINT}",
                partial(_rounded_by, mode, unrounded, sample),
            )
    if computation is None:
        return
    own = computation.settings.mode
    if isinstance(computation.operator, Rounding):
        # Floor, Ceil and their kind have their mode built in, so use their twin that takes one.
        own = computation.operator.mode
        computation = replace(computation, operator=computation.operator.with_any_mode)
    if not isinstance(own, RoundMode):
        return
    modes = list(_ROUND_MODES)
    if sample.observed:
        modes.append(RoundMode.ODD)
    for mode in modes:
        if mode is not own:
            yield Variant(
                f"the results are those of round mode {mode}, not {own}",
                partial(sample.recompute, computation=computation, modes={"round_mode": mode}),
            )


def _rounded_by(mode: RoundMode, unrounded: Array, sample: OutputSample) -> Bits:
    if sample.dtype.is_float:
        return sample.spread(encode(unrounded, sample.dtype, mode))
    return sample.spread(encode_integers(round_to_integer(unrounded, mode), sample.dtype))


@fault(
    "wrong-cmp-mode",
    "pass the intended CMPMODE",
    "add pairs that are equal, less and greater: `specials: all` with the default inputs",
)
def wrong_cmp_mode(sample: OutputSample) -> Iterator[Variant]:
    """The results are those of another compare mode."""
    own = sample.computation.settings.mode if sample.computation else None
    if isinstance(own, CmpMode):
        for mode in CmpMode:
            if mode is own:
                continue
            yield Variant(
                f"the results are those of compare mode {mode}, not {own}",
                partial(sample.recompute, modes={"cmp_mode": mode}),
            )
    if sample.observed and sample.pair.packed:
        yield Variant(
            "every bit is inverted, as by the opposite mode",
            lambda: sample.expected ^ 1,
            inferred=1,
        )


@fault(
    "operands-swapped",
    "pass the sources in the vendor's order; a true condition or a 1 bit selects src0",
    "add inputs in which the two sources differ",
)
def operands_swapped(sample: OutputSample) -> Iterator[Variant]:
    """The two sources have changed places."""
    if len(sample.value_operands) == 2:
        first, second = (operand.name for operand in sample.value_operands)
        yield Variant(
            f"{first} and {second} have changed places",
            lambda: sample.recompute({first: sample.lanes[second], second: sample.lanes[first]}),
        )
    elif (
        sample.observed and sample.computation is None and sample.dtype.kind in ("float", "signed")
    ):
        dtype = sample.dtype

        def negated() -> Bits:
            flipped = sample.expected ^ dtype.sign_bit if dtype.is_float else -sample.expected
            return np.where(sample.expected == 0, sample.expected, flipped)

        yield Variant("every result is negated, as when a difference is reversed", negated)


def _selector(computation: Computation | None) -> Operand | None:
    inputs = computation.operator.inputs if computation else ()
    return next((each for each in inputs if each.role in (Role.CONDITION, Role.PACKED)), None)


@fault(
    "arithmetic-select",
    "select with Select or Where: 0 times infinity is NaN, so c*a + (1-c)*b is no selection",
    "add infinity or NaN to the source that is not chosen: `specials: all`",
)
def arithmetic_select(sample: OutputSample) -> Iterator[Variant]:
    """A selection is computed as c*a + (1-c)*b, so the source that is not chosen leaks in."""
    selector, dtype = _selector(sample.computation), sample.dtype
    if selector and dtype.is_float:

        def blend() -> Bits:
            a, b = (decode(sample.lanes[each.name], dtype) for each in sample.value_operands)
            weight = (sample.lanes[selector.name] != 0).astype(a.dtype)
            return sample.spread(encode(weight * a + (1 - weight) * b, dtype))

        yield Variant("the results are those of c*a + (1-c)*b", blend)


@fault(
    "select-mask-reused",
    "Select mode 0 reuses the first repeat's bits in every repeat; modes 1 and 2 read new ones",
    "add a count of at least {two_repeats}, with a selection that differs between repeats",
)
def select_mask_reused(sample: OutputSample) -> Iterator[Variant]:
    """The first repeat's selection is used for every repeat, or in mode 0 is not."""
    computation, selector = sample.computation, _selector(sample.computation)
    if not computation or not selector:
        return
    if not computation.operator.period(selector, computation.settings):
        periods = [sample.repeats[0]]
        if sample.observed and sample.dtype.size == 8 and sample.repeats[0] != 64:
            periods.append(64)  # The bits of a 32-bit type's repeat may be reused instead.
        for period in periods:
            yield Variant(
                "the first repeat's selection is used in every repeat",
                partial(_with_selection_reused, sample, selector.name, period),
            )
        return
    bits = LaneSource(computation.inputs[selector.name])
    if sample.observed and bits.count >= sample.length:
        yield Variant(
            "each repeat reads bits of its own, as in mode 2, but mode 0 reuses the first repeat's",
            lambda: sample.recompute({selector.name: sample.gather(bits.read)[sample.inside]}),
        )


def _with_selection_reused(sample: OutputSample, name: str, period: int) -> Effect:
    return Effect(
        sample.recompute({name: sample.lanes[name][sample.index[sample.inside] % period]})
    )


class _ConsultedAssumptions(UserDict[str, str]):
    """A case's `assume`, which notes what a reference looks up. No other can change its result."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        super().__init__(chosen)
        self.names: set[str] = set()

    def get(self, name: str, default: Any = None) -> Any:
        self.names.add(name)
        return super().get(name, default)


@fault(
    "assumption",
    "the device may be right: set the assumption in the case file and write the goldens again",
    "add the values that the assumption is about: `specials: all` with the default inputs",
)
def assumption(sample: OutputSample) -> Iterator[Variant]:
    """The device behaves as the other reading of an unsettled point would have it."""
    if sample.computation is None or sample.context.on_model:
        return  # The model follows the case's assumptions. See `runner/other_assumptions.py`.
    settings = sample.computation.settings
    current = settings.assumptions()
    consulted = _ConsultedAssumptions(settings.assume)
    sample.recompute(assume=consulted)
    for name, known in ASSUMPTIONS.items():
        if sample.observed and name not in consulted.names:
            continue
        is_open = current.is_open(name)
        if not is_open and not sample.observed:
            continue  # An audit does not ask the cases to test what the documents settle.
        for value in known.choices:
            if value == current[name]:
                continue
            line = f"assume: {{{name}: {value}}}"
            detail = f"the results are those of `{line}`"
            if not is_open:
                detail += f", though the documents for {settings.product} say otherwise"
            yield Variant(
                detail,
                partial(sample.recompute, assume={**settings.assume, name: value}),
                inferred=0 if is_open else 1,
                fix=f"if the device is right, add `{line}` to the case",
            )
