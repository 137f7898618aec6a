"""A spec to its cases."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from ascend_opcheck.cases.case import Case, CaseGroup, LeftOut
from ascend_opcheck.cases.expand.axes import Combination, combinations, survivors, typed_left_out
from ascend_opcheck.cases.expand.counts import edge_counts
from ascend_opcheck.cases.expand.kernel import with_computed_keys
from ascend_opcheck.cases.expand.plan import TensorPlan
from ascend_opcheck.cases.expand.tensors import build_tensors, size_outputs
from ascend_opcheck.cases.file.keys import MAX_CASES, MAX_COUNT, Axis
from ascend_opcheck.cases.file.spec import Spec
from ascend_opcheck.cases.layout import check_paths
from ascend_opcheck.cases.program_run import probe
from ascend_opcheck.device.products import DEFAULT_PRODUCT, Product
from ascend_opcheck.device.rules import Notice, Rule, Unsupported
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.numerics.modes import MODE_AXES
from ascend_opcheck.operators.definition import Operator, Settings


def expand(specs: Iterable[Spec], product: Product | None) -> tuple[list[Case], int]:
    """The cases of one file, and how many unsupported combinations were left out.

    Each stage costs far more per case than the one before it. So the whole file goes through a
    stage before the next begins, and too many cases are refused as soon as that is known.
    """
    without_counts: list[tuple[Spec, list[Combination]]] = []
    total = 0
    for spec in specs:
        spec.check()
        bases = list(combinations(spec, product))
        _check_modes_pinned(spec, bases)
        without_counts.append((spec, bases))
        listed_counts = spec.get("count", Axis(())).typed
        total += sum(not base.refusal for base in bases) * max(len(listed_counts), 1)
        _check_case_limit(spec, total)

    chosen: list[tuple[Spec, list[Combination], list[Combination]]] = []
    total = 0
    for spec, bases in without_counts:
        expect_error = spec.get("expect_error")
        may_leave_out = product is not None or sum(not base.refusal for base in bases) > 1
        candidates: list[Combination] = []
        for base in bases:
            candidates += _with_counts(spec, base, may_leave_out and not expect_error)
            # A refused combination stands here once, but is usually left out in the end.
            _check_case_limit(spec, total + len(candidates) - len(bases))
        kept = survivors(candidates, expect_error)
        chosen.append((spec, candidates, kept))
        total += len(kept)
        _check_case_limit(spec, total)

    cases = []
    groups: dict[tuple[str, Operator | None, DType], CaseGroup] = defaultdict(CaseGroup)
    for spec, candidates, kept in chosen:
        left_out = tuple(
            LeftOut(case_id(spec, each.settings), _refusal_notice(spec, each), product is not None)
            for each in typed_left_out(candidates, kept)
        )
        for combination in kept:
            group = groups[spec.name, spec.operator, combination.settings.dtype]
            case = _kept_case(spec, combination, product, left_out, group)
            group.cases.append(case)
            cases.append(case)
    return cases, sum(len(candidates) - len(kept) for _, candidates, kept in chosen)


def _kept_case(
    spec: Spec,
    combination: Combination,
    product: Product | None,
    left_out: tuple[LeftOut, ...],
    group: CaseGroup,
) -> Case:
    if product:
        return _for_other_product(_case(spec, combination, left_out, group))
    if combination.refused_by_program:
        # A program that is kept breaks the rule by itself, and then says where.
        combination = replace(combination, refusal=None)
    return _case(spec, combination, left_out, group)


def _check_case_limit(spec: Spec, total: int) -> None:
    if total > MAX_CASES:
        raise spec.node.error(
            f"the file has over {MAX_CASES:,} cases", "split it, or shorten its axes"
        )


def _check_modes_pinned(spec: Spec, bases: list[Combination]) -> None:
    if not spec.program:
        return
    for axis in MODE_AXES:
        modes = {base.settings.modes.get(axis) for base in bases if not base.refusal}
        if len(modes) > 1 and not spec.reads(axis):
            raise spec.error(
                axis,
                f"the program does not read `{axis}`, so it cannot follow {len(modes)} modes",
                f"pin it, as in `{axis}: {min(map(str, modes))}`, or pass {axis} to the call",
            )


def _with_counts(spec: Spec, base: Combination, may_leave_out: bool) -> Iterator[Combination]:
    plan = TensorPlan(spec, base.settings)
    axis: Axis[int] | None = spec.get("count")
    if base.refusal:
        if axis is None or not axis.typed:
            yield replace(base, settings=replace(base.settings, count=_count_of_refused(plan)))
            return
        for count in axis.typed:
            settings = replace(base.settings, count=count)
            yield Combination(settings, base.typed | {("count", count)}, base.refusal)
        return
    if axis is None:
        natural = plan.natural_count()
        if not natural and "mask" in spec.values:
            natural = base.settings.per_repeat
        axis = Axis((natural,)) if natural else Axis((), every=True)
    candidates = [
        _at_count(spec, base, count, typed="count" in spec.values) for count in axis.typed
    ]
    if axis.every:
        edges = [count for count in edge_counts(plan) if count not in axis.typed]
        fitting, dropped = _edges_that_fit(plan, base, edges)
        candidates += fitting
        if dropped:
            candidates = [replace(each, dropped_counts=dropped) for each in candidates]
        if not candidates:
            raise spec.error("length", "no count of `edges` suits these lengths", "give a count")
    runnable = next((combination for combination in candidates if not combination.refusal), None)
    # Only running a program tells whether the product has all its calls for this type.
    if spec.program and runnable and may_leave_out:
        error = probe(_case(spec, runnable))
        if isinstance(error, Unsupported) and error.rule is not Rule.COUNT_ALIGNMENT:
            candidates = [
                replace(combination, refusal=error, refused_by_program=True)
                for combination in candidates
                if "count" in spec.values or combination is runnable
            ]
    yield from candidates


def _count_of_refused(plan: TensorPlan) -> int:
    try:
        return min(plan.natural_count() or plan.settings.per_repeat, MAX_COUNT)
    except OpcheckError:  # Values need not suit a type that is refused anyway.
        return plan.settings.per_repeat


def _at_count(spec: Spec, base: Combination, count: int, *, typed: bool) -> Combination:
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
        if count == 0 and not spec.get("expect_warning"):
            raise spec.error("count", "a count of 0 would compare nothing", "use 1 or more")
    settings = replace(base.settings, count=count)
    combination = Combination(settings, base.typed | {("count", count)} if typed else base.typed)
    try:
        TensorPlan(spec, settings).check_count()
    except Unsupported as refusal:
        return replace(combination, refusal=refusal.with_traceback(None))
    return combination


def _edges_that_fit(
    plan: TensorPlan, base: Combination, edges: list[int]
) -> tuple[list[Combination], tuple[int, ...]]:
    """The legal edges that the tensors and the buffer can hold, and the counts that they cannot."""
    longest = plan.longest_count() or MAX_COUNT
    dropped = [count for count in edges if count > longest]
    short_enough = [
        _at_count(plan.spec, base, count, typed=False) for count in edges if count <= longest
    ]
    fitting = [combination for combination in short_enough if not combination.refusal]
    while len(fitting) > 1 and _outgrows_buffer(plan.spec, fitting[-1].settings):
        dropped.append(fitting.pop().settings.count)
    return fitting, tuple(sorted(dropped))


def _outgrows_buffer(spec: Spec, settings: Settings) -> bool:
    """Programs are not tiled. Only running one tells how much scratch space it takes."""
    if not spec.program:
        return False
    error = probe(_case(spec, Combination(settings, frozenset())))
    return error is not None and error.rule is Rule.BUFFER_TOO_SMALL


def _largest_count(spec: Spec, settings: Settings, limit: int) -> int:
    def is_too_large(count: int) -> bool:
        try:
            return _outgrows_buffer(spec, replace(settings, count=count))
        except OpcheckError:  # Listed inputs may be too few, which says nothing about the buffer.
            return False

    plan = TensorPlan(spec, settings)
    longest = min(limit, plan.longest_count() or limit)
    if not is_too_large(longest):
        return longest
    counts = range(settings.count, longest + 1, plan.count_multiple())
    return counts[bisect_left(counts, True, lo=1, key=is_too_large) - 1]


def case_id(spec: Spec, settings: Settings) -> str:
    pairs = spec.operator.type_pairs if spec.operator else ()
    # The result's type is in the id if it could have been another.
    some_source_has_two_results = len(dict(pairs)) < len(pairs)
    has_choice = some_source_has_two_results or (not pairs and "dst_dtype" in spec.values)
    usual = dict(pairs).get(settings.dtype, settings.dtype)
    parts = [
        # An id is a folder's name and a command's argument: no leading dot or dash, and no "..".
        re.sub(r"^[.-]|(?<=\.)\.|[^\w.+-]", "_", spec.name),
        settings.product,
        settings.dtype,
        settings.dst_dtype if has_choice or settings.dst_dtype is not usual else None,
        *settings.modes.values(),
        settings.sources,
        "sat" if settings.saturation else None,
        f"n{settings.count}",
    ]
    return "-".join(str(part) for part in parts if part is not None)


def _case(
    spec: Spec,
    combination: Combination,
    left_out: tuple[LeftOut, ...] = (),
    group: CaseGroup | None = None,
) -> Case:
    settings, operator = combination.settings, spec.operator
    outputs = [operand.name for operand in operator.outputs] if operator else []
    outputs += [node.text for node in spec.get("outputs", [])]
    common = partial(
        Case,
        id=case_id(spec, settings),
        name=spec.name,
        file=spec.node.source.path,
        location=spec.node.location,
        settings=settings,
        operator=operator,
        program=spec.program,
        expect_error=spec.get("expect_error"),
        expect_warnings=spec.get("expect_warning", ()),
        written_for=spec.get("product", Axis((DEFAULT_PRODUCT,))).typed,
        left_out=left_out,
        group=group,
    )
    if combination.refusal:
        return with_computed_keys(spec, common(refusal=_refusal_notice(spec, combination)))
    plan = TensorPlan(spec, settings)
    try:
        tensors = build_tensors(plan)
        case = common(
            tensors=tensors,
            size_outputs=(
                partial(size_outputs, plan, tensors) if plan.reference_sizes_outputs else None
            ),
            outputs=tuple(dict.fromkeys([*outputs, *spec.get("expect", {})])) if outputs else None,
            bindings=spec.bindings,
            tolerance=spec.get("tolerance"),
            files=spec.get("files", {}),
            warnings=spec.warnings,
            dropped_counts=combination.dropped_counts,
            largest_count=partial(_largest_count, spec, settings),
        )
        case = with_computed_keys(spec, case)
        if case.files or case.extra_files or spec.program or spec.kernel:
            check_paths(case)
    except OpcheckError as error:
        if "dtype" not in spec.values and settings.dtype.name in error.cause:
            error.fix += "; or pin `dtype`, which is `all` here"
        raise error.at(spec.nodes.get("files", spec.node).location) from None
    return case


def _refusal_notice(spec: Spec, combination: Combination) -> Notice:
    """The refusal, at the key that the user would change."""
    assert combination.refusal
    modes = [*MODE_AXES, "sources"]
    if combination.settings.saturation:
        modes.insert(0, "saturation")
    keys = {
        Rule.UNSUPPORTED_PRODUCT: ["product"],
        Rule.UNSUPPORTED_DTYPE: ["dtype", "dst_dtype"],
        Rule.UNSUPPORTED_MODE: modes,
    }.get(combination.refusal.rule, ["count"])
    node = next((spec.nodes[key] for key in keys if key in spec.nodes), spec.node)
    return combination.refusal.notice(node.location)


def _for_other_product(case: Case) -> Case:
    if case.expect_error:
        return replace(case, skip_reason="it expects an error of its own product")
    return replace(case, skip_reason=case.refusal.message, refusal=None) if case.refusal else case
