"""A spec to its cases."""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ascend_opcheck.cases.case import Case, CaseGroup, LeftOut
from ascend_opcheck.cases.expand.axes import (
    Combination,
    combinations,
    survivors,
    swept,
    typed_left_out,
)
from ascend_opcheck.cases.expand.kernel import with_computed_keys
from ascend_opcheck.cases.expand.plan import TensorPlan
from ascend_opcheck.cases.expand.size_axis import edge_sizes, refused_sizes, sized, written_sizes
from ascend_opcheck.cases.expand.sizes import count_multiple, longest_count
from ascend_opcheck.cases.expand.tensors import build_tensors, size_outputs
from ascend_opcheck.cases.file.keys import MAX_CASES, Axis
from ascend_opcheck.cases.file.spec import Spec
from ascend_opcheck.cases.layout import check_paths
from ascend_opcheck.cases.program_run import probe
from ascend_opcheck.device.products import DEFAULT_PRODUCT, Product
from ascend_opcheck.device.rules import Notice, Rule, Unsupported
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.numerics.modes import MODE_AXES
from ascend_opcheck.operators.definition import Operator, Settings, Shape


def expand(specs: Iterable[Spec], product: Product | None) -> tuple[list[Case], int]:
    """The cases of one file, and how many unsupported combinations were left out.

    Each stage costs far more per case than the one before it. So the whole file goes through a
    stage before the next begins, and too many cases are refused as soon as that is known.
    """
    without_sizes: list[tuple[Spec, list[Combination]]] = []
    total = 0
    for spec in specs:
        spec.check()
        bases = list(combinations(spec, product))
        _check_modes_pinned(spec, bases)
        without_sizes.append((spec, bases))
        per_base = max(len(written_sizes(spec).typed), 1) * len(spec.input_families)
        per_base *= math.prod(map(len, spec.sweep))
        total += sum(not base.refusal for base in bases) * per_base
        _check_case_limit(spec, total)

    chosen: list[tuple[Spec, list[Combination], list[Combination]]] = []
    total = 0
    for spec, bases in without_sizes:
        expect_error = spec.get("expect_error")
        may_leave_out = product is not None or sum(not base.refusal for base in bases) > 1
        candidates: list[Combination] = []
        for base in (each for unswept in bases for each in swept(spec, unswept)):
            candidates += _with_sizes(spec, base, may_leave_out and not expect_error)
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
    if not spec.program and not spec.kernel:
        return
    subject, receiver = (
        ("kernel", "`args` or `defines`") if spec.kernel else ("program", "the call")
    )
    for axis in MODE_AXES:
        modes = {base.settings.modes.get(axis) for base in bases if not base.refusal}
        if len(modes) > 1 and not spec.reads(axis):
            raise spec.error(
                axis,
                f"the {subject} does not read `{axis}`, so it cannot follow {len(modes)} modes",
                f"pin it, as in `{axis}: {min(map(str, modes))}`, or pass {axis} to {receiver}",
            )


def _with_sizes(spec: Spec, base: Combination, may_leave_out: bool) -> list[Combination]:
    """The combination at each of its counts or shapes, with each family of inputs."""
    plan = TensorPlan(spec, base.settings)
    if base.refusal:
        return refused_sizes(plan, base)
    candidates = sized(plan, base, partial(_outgrows_buffer, spec))
    runnable = next((combination for combination in candidates if not combination.refusal), None)
    # Only running a program tells whether the product has all its calls for this type.
    if spec.program and runnable and may_leave_out:
        error = probe(_case(spec, runnable))
        if isinstance(error, Unsupported) and error.rule is not Rule.COUNT_ALIGNMENT:
            return [
                replace(combination, refusal=error, refused_by_program=True)
                for combination in candidates
                if "count" in spec.values or "shape" in spec.values or combination is runnable
            ]
    return candidates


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
    if settings.shape is not None:
        edges, _ = edge_sizes(TensorPlan(spec, replace(settings, shape=None, shapes={})))
        for edge in reversed(edges):
            with suppress(OpcheckError, Unsupported):  # An edge may not suit the inputs.
                if edge.count <= limit and not _outgrows_buffer(spec, edge):
                    return edge.count
        return settings.count
    longest = min(limit, longest_count(plan) or limit)
    if not is_too_large(longest):
        return longest
    counts = range(settings.count, longest + 1, count_multiple(plan))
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
        _size_in_id(settings),
        *settings.swept,
        settings.input_family,
    ]
    return "-".join(str(part) for part in parts if part is not None)


def _size_in_id(settings: Settings) -> str:
    """`n400`, `4x100`, or for a shape by operand `src0_4x100-src1_100`."""

    def spelled(shape: Shape) -> str:
        return "x".join(map(str, shape)) or "scalar"

    if settings.shapes:
        return "-".join(f"{name}_{spelled(shape)}" for name, shape in settings.shapes.items())
    return f"n{settings.count}" if settings.shape is None else spelled(settings.shape)


def _case(
    spec: Spec,
    combination: Combination,
    left_out: tuple[LeftOut, ...] = (),
    group: CaseGroup | None = None,
) -> Case:
    settings, operator = combination.settings, spec.operator
    outputs = [*spec.operator_outputs, *(node.text for node in spec.get("outputs", []))]
    common = partial(
        Case,
        id=case_id(spec, settings),
        name=spec.name,
        file=spec.node.source.path,
        real_file=spec.node.source.real_path,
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
            given_params=spec.given_params,
            bindings=spec.bindings,
            tolerance=spec.get("tolerance").for_all if "tolerance" in spec.values else None,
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
    }.get(combination.refusal.rule, ["shape", "count", "params", "tensors"])
    node = next((spec.nodes[key] for key in keys if key in spec.nodes), spec.node)
    return combination.refusal.notice(node.location)


def _for_other_product(case: Case) -> Case:
    if case.expect_error:
        return replace(case, skip_reason="it expects an error of its own product")
    return replace(case, skip_reason=case.refusal.message, refusal=None) if case.refusal else case
