"""The last axes to be multiplied out: a case's count or shape, and its family of inputs."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ascend_opcheck.cases.expand.axes import Combination
from ascend_opcheck.cases.expand.counts import edge_counts, few_edge_counts
from ascend_opcheck.cases.expand.plan import TensorPlan
from ascend_opcheck.cases.expand.shapes import (
    check_shapes,
    edge_shapes,
    few_edge_shapes,
    with_count,
    with_shape,
    with_written_shape,
)
from ascend_opcheck.cases.expand.sizes import check_count, longest_count, natural_count
from ascend_opcheck.cases.file.keys import Axis
from ascend_opcheck.cases.file.shapes import MAX_COUNT, WrittenShape
from ascend_opcheck.cases.file.spec import Spec
from ascend_opcheck.device.rules import Unsupported
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.operators.definition import Settings


def written_sizes(spec: Spec) -> Axis[int | WrittenShape]:
    sizes: Axis[int | WrittenShape] = spec.get("shape") or spec.get("count") or Axis(())
    return sizes


def sized(
    plan: TensorPlan, base: Combination, outgrows_buffer: Callable[[Settings], bool]
) -> list[Combination]:
    """Every family runs at each size that the case gives, but only the first at every edge."""
    spec, axis = plan.spec, written_sizes(plan.spec)
    given = [_checked(spec, each) for each in _at_written_sizes(plan, base)]
    wants_edges = axis.every
    if not given and not wants_edges:
        if (implied := _default_count(plan)) is not None:
            given = [_checked(spec, Combination(with_count(plan, implied), base.typed))]
        else:
            wants_edges = True
    edges: list[Combination] = []
    few: list[Settings] = []
    dropped: tuple[int, ...] = ()
    if wants_edges:
        every, few = edge_sizes(plan)
        taken = [each.settings for each in given]
        others = [Combination(each, base.typed) for each in every if each not in taken]
        edges, dropped = _edges_that_fit(plan, others, outgrows_buffer, needs_one=not given)
    first, *later = spec.input_families
    chosen = [(each, first) for each in given + edges]
    for family in later:
        chosen += [(each, family) for each in given if not each.refusal]
        chosen += [(each, family) for each in edges if each.settings in few]
    return [
        replace(each, settings=replace(each.settings, input_family=family), dropped_counts=dropped)
        for each, family in chosen
    ]


def refused_sizes(plan: TensorPlan, base: Combination) -> list[Combination]:
    """A combination that cannot run needs a size only for its id."""
    if written := _at_written_sizes(plan, base):
        return written
    count = plan.settings.per_repeat
    with suppress(OpcheckError):  # Values need not suit a type that is refused anyway.
        count = min(natural_count(plan) or count, MAX_COUNT)
    return [replace(base, settings=replace(base.settings, count=count))]


def edge_sizes(plan: TensorPlan) -> tuple[list[Settings], list[Settings]]:
    """The settings at every edge, and at the few where every family of inputs runs."""
    written = plan.spec.values
    if "shape" in written or (plan.works_on_rows and "count" not in written):
        return (
            [with_shape(plan.settings, shape) for shape in edge_shapes(plan)],
            [with_shape(plan.settings, shape) for shape in few_edge_shapes(plan)],
        )
    return (
        [with_count(plan, count) for count in edge_counts(plan)],
        [with_count(plan, count) for count in few_edge_counts(plan)],
    )


def _at_written_sizes(plan: TensorPlan, base: Combination) -> list[Combination]:
    combinations = []
    for size in written_sizes(plan.spec).typed:
        if isinstance(size, WrittenShape):
            settings = with_written_shape(plan, size)
        else:
            settings = with_count(plan, size)
        combinations.append(Combination(settings, base.typed | {("size", size)}, base.refusal))
    return combinations


def _default_count(plan: TensorPlan) -> int | None:
    """The count of a case that gives none, or None if it is to run at the edges."""
    if plan.works_on_rows and plan.fixed_length(plan.inputs[0]) == 0:
        return 0
    count = natural_count(plan)
    if not count and "mask" in plan.spec.values:
        return plan.settings.per_repeat
    return count


def _checked(spec: Spec, combination: Combination) -> Combination:
    """The combination, with a refusal if the operator or the tensors cannot take its size."""
    settings, count = combination.settings, combination.settings.count
    if count > MAX_COUNT:
        raise spec.error(
            "inputs",
            f"every pattern would take {count:.3g} elements, over the limit of 2^36",
            "use a narrower dtype, or random_bits",
        )
    if not spec.get("expect_error"):
        if count > spec.get("length", count):
            raise spec.error(
                "length",
                f"the length {spec.get('length')} is below the count {count}",
                "raise it, or remove it",
            )
        if count == 0 and settings.shape is None and not spec.get("expect_warning"):
            raise spec.error("count", "a count of 0 would compare nothing", "use 1 or more")
    plan = TensorPlan(spec, settings)
    try:
        check_count(plan)
        check_shapes(plan)
    except Unsupported as refusal:
        return replace(combination, refusal=refusal.with_traceback(None))
    return combination


def _edges_that_fit(
    plan: TensorPlan,
    edges: list[Combination],
    outgrows_buffer: Callable[[Settings], bool],
    *,
    needs_one: bool,
) -> tuple[list[Combination], tuple[int, ...]]:
    """The legal edges that the tensors and the buffer can hold, and the counts that they cannot.

    With `needs_one`, the case has no other size, so at least one edge must stay.
    """
    spec, longest = plan.spec, longest_count(plan) or MAX_COUNT
    dropped = [each.settings.count for each in edges if each.settings.count > longest]
    short_enough = [_checked(spec, each) for each in edges if each.settings.count <= longest]
    fitting = [each for each in short_enough if not each.refusal]
    while len(fitting) > 1 and outgrows_buffer(fitting[-1].settings):
        dropped.append(fitting.pop().settings.count)
    if needs_one and not fitting:
        if not short_enough or short_enough[0].settings.shape is None:
            raise spec.error(
                "length", "none of the counts of `edges` fits these lengths", "give a count"
            )
        fitting = short_enough[:1]  # The run then says why no shape suits.
    return fitting, tuple(sorted(dropped))
