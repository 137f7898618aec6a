"""Faults of values: the wrong mode, operand or assumption."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ascend_opcheck.device.assumptions import ASSUMPTIONS
from ascend_opcheck.faults.fault import Effect, Variant, fault
from ascend_opcheck.faults.sample import OutputSample
from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.numerics.modes import CmpMode, RoundMode
from ascend_opcheck.numerics.rounding import decode, encode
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
    if computation is None:
        return
    own = computation.settings.mode
    if isinstance(computation.operator, Rounding):
        own, computation = (
            computation.operator.mode,
            replace(computation, operator=computation.operator.with_any_mode),
        )
    if isinstance(own, RoundMode):
        for mode in (
            mode for mode in (*_ROUND_MODES, *[RoundMode.ODD] * sample.observed) if mode is not own
        ):
            yield Variant(
                f"the results are those of round mode {mode}, not {own}",
                partial(sample.recompute, computation=computation, modes={"round_mode": mode}),
            )


@fault(
    "wrong-cmp-mode",
    "pass the intended CMPMODE",
    "add pairs that are equal, less and greater: `specials: all` with the default inputs",
)
def wrong_cmp_mode(sample: OutputSample) -> Iterator[Variant]:
    """The results are those of another compare mode."""
    own = sample.computation.settings.mode if sample.computation else None
    if isinstance(own, CmpMode):
        for mode in (mode for mode in CmpMode if mode is not own):
            yield Variant(
                f"the results are those of compare mode {mode}, not {own}",
                partial(sample.recompute, modes={"cmp_mode": mode}),
            )
    if sample.observed and sample.pair.packed:
        yield Variant(
            "every bit is inverted, as by the opposite mode", lambda: sample.expected ^ 1, 1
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
    "Select mode 0 reuses the first repeat's bits in every repeat; modes 1 and 2 read on",
    "add a count of at least {two_repeats}, with a selection that differs between repeats",
)
def select_mask_reused(sample: OutputSample) -> Iterator[Variant]:
    """The first repeat's selection is used for every repeat, or in mode 0 is not."""
    computation, selector = sample.computation, _selector(sample.computation)
    if not computation or not selector:
        return
    if not computation.operator.period(selector, computation.settings):
        for period in dict.fromkeys(
            (sample.repeats[0], *[64] * (sample.observed and sample.dtype.size == 8))
        ):
            yield Variant(
                "the first repeat's selection is used in every repeat",
                partial(_with_selection_reused, sample, selector.name, period),
            )
    elif (
        sample.observed
        and (bits := LaneSource(computation.inputs[selector.name])).count >= sample.length
    ):
        yield Variant(
            "each repeat reads bits of its own, as in mode 2, but mode 0 reuses the first repeat's",
            lambda: sample.recompute({selector.name: sample.gather(bits.read)[sample.inside]}),
        )


def _with_selection_reused(sample: OutputSample, name: str, period: int) -> Effect:
    return Effect(
        sample.recompute({name: sample.lanes[name][sample.index[sample.inside] % period]})
    )


@fault(
    "assumption",
    "the device may be right: set the assumption in the case file and write the goldens again",
    "add the values that the assumption is about: `specials: all` with the default inputs",
)
def assumption(sample: OutputSample) -> Iterator[Variant]:
    """The device behaves as the other reading of an unsettled point would have it."""
    if sample.computation is None:
        return
    settings = sample.computation.settings
    current = settings.assumptions()
    for name, known in ASSUMPTIONS.items():
        for value in known.choices if sample.observed or current.is_open(name) else ():
            if value != current[name]:
                line = f"assume: {{{name}: {value}}}"
                against = (
                    ""
                    if current.is_open(name)
                    else f", though the documents for {settings.product} say otherwise"
                )
                yield Variant(
                    f"the results are those of `{line}`{against}",
                    partial(sample.recompute, assume={**settings.assume, name: value}),
                    inferred=not current.is_open(name),
                    fix=f"if the device is right, add `{line}` to the case",
                )
