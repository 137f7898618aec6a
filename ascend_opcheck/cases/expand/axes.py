"""A spec's axes multiplied out, less what the products do not support."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ascend_opcheck.cases.expand.plan import TensorPlan
from ascend_opcheck.cases.file.keys import Axis
from ascend_opcheck.cases.file.spec import Spec
from ascend_opcheck.device.products import DEFAULT_PRODUCT, PRODUCTS, Product
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.device.vector.control import check_has_choice, check_switch
from ascend_opcheck.device.vector.instructions.bitwise import runs_as_int16
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import DEVICE_DTYPES, DOUBLE, DType
from ascend_opcheck.numerics.modes import MODE_AXES, Mode, RoundMode
from ascend_opcheck.operators.definition import Role, Settings

_EVERY: Axis[Any] = Axis((), every=True)


@dataclass(frozen=True)
class Combination:
    """One combination, the typed values that it stands for, and why it cannot run, if so."""

    settings: Settings
    typed: frozenset[tuple[str, Any]]
    refusal: Unsupported | None = None
    refused_by_program: bool = False
    dropped_counts: tuple[int, ...] = ()


def combinations(spec: Spec, product: Product | None) -> Iterator[Combination]:
    """Every axis but the size, the sweep and the input family. `product` replaces the spec's."""
    products = Axis((product,)) if product else spec.get("product", Axis((DEFAULT_PRODUCT,)))
    axes: dict[str, tuple[Axis[Any], Sequence[Any]]] = {
        "product": (products, PRODUCTS),
        "dtype": (spec.get("dtype", _EVERY), _dtypes(spec)),
        **{
            axis: (spec.get(axis, _EVERY), _modes(spec, axis))
            for axis in sorted(MODE_AXES, key=lambda axis: not _is_own(spec, axis))
            if axis in spec.values or _is_own(spec, axis) or spec.reads(axis)
        },
        "sources": (spec.get("sources", _EVERY), _sources(spec)),
        "saturation": (spec.get("saturation", Axis((False,))), (False, True)),
    }
    choices = {name: _choices(axis, universe) for name, (axis, universe) in axes.items()}
    dst_axis = spec.get("dst_dtype", _EVERY)
    for each_product, dtype in itertools.product(choices.pop("product"), choices.pop("dtype")):
        for dst_dtype, *rest in itertools.product(
            _choices(dst_axis, _results(spec, dtype)), *choices.values()
        ):
            chosen = {"product": each_product, "dtype": dtype}
            chosen.update(zip(choices, rest, strict=True))
            typed = {
                (name, value) for name, value in chosen.items() if value in axes[name][0].typed
            }
            if dst_dtype in dst_axis.typed:
                typed.add(("dst_dtype", dst_dtype))
            modes = {axis: chosen.pop(axis) for axis in axes if axis in MODE_AXES}
            settings = Settings(
                **chosen,
                dst_dtype=dst_dtype or dtype,
                modes=modes,
                count=0,
                mask=spec.get("mask"),
                assume=spec.assume,
                params=spec.params,
                seed=spec.get("seed", 0),
            )
            yield Combination(settings, frozenset(typed), _refusal(spec, settings))


def swept(spec: Spec, base: Combination) -> Iterator[Combination]:
    """The combination with each choice of the swept values. A refused one stays as it is."""
    if base.refusal:
        yield base
        return
    for chosen in itertools.product(*spec.sweep):
        values = {each.name: each.value for each in chosen}
        params = {name: values.pop(name, value) for name, value in base.settings.params.items()}
        try:
            if spec.operator:
                spec.operator.check_params(params)
        except OpcheckError as error:
            key = "sweep" if params.keys() & spec.get("sweep", {}) else "params"
            raise spec.error(key, error.cause, error.fix) from None
        settings = replace(
            base.settings,
            params=params,
            seed=values.get("seed", base.settings.seed),
            swept=tuple(each.label for each in chosen),
        )
        yield Combination(settings, base.typed | {("sweep", each) for each in chosen})


def _choices(axis: Axis[Any], universe: Sequence[Any]) -> list[Any]:
    if axis.every:
        return list(dict.fromkeys([*axis.typed, *universe]))
    return list(dict.fromkeys(axis.typed))


def _sources(spec: Spec) -> Sequence[str | None]:
    if spec.operator and spec.operator.source_choices:
        return spec.operator.source_choices
    return [None]


def _is_own(spec: Spec, axis: str) -> bool:
    return spec.operator is not None and spec.operator.mode_axis == axis


def _modes(spec: Spec, axis: str) -> Sequence[Mode]:
    if spec.operator and _is_own(spec, axis):
        return spec.operator.modes
    return [mode for mode in MODE_AXES[axis] if mode is not RoundMode.HYBRID]


def _dtypes(spec: Spec) -> list[DType]:
    if spec.operator:
        return list(dict.fromkeys(source for source, _ in spec.operator.type_pairs))
    # A program whose tensors all have types of their own has no use for the axis. That shows in
    # two different dtypes giving its tensors the same types.
    typed = []
    for default in (DEVICE_DTYPES[0], DOUBLE):
        plan = TensorPlan(
            spec, Settings(product=DEFAULT_PRODUCT, dtype=default, dst_dtype=default, count=0)
        )
        typed.append([plan.dtype(name) for name in spec.tensor_names])
    if typed[0] == typed[1] and not spec.reads("T") and not spec.reads("U"):
        return typed[0][:1] or [DEVICE_DTYPES[0]]
    return [dtype for dtype in DEVICE_DTYPES if dtype is not DOUBLE]


def _results(spec: Spec, dtype: DType) -> list[DType]:
    pairs = spec.operator.type_pairs if spec.operator else ()
    return [result for source, result in pairs if source is dtype] or [dtype]


def _refusal(spec: Spec, settings: Settings) -> Unsupported | None:
    try:
        _check(spec, settings)
        _check_operands(TensorPlan(spec, settings))
    except Unsupported as refusal:
        return refusal.with_traceback(None)
    return None


def _check(spec: Spec, settings: Settings) -> None:
    if settings.saturation and not spec.operator:
        check_switch(settings.product)
    try:
        if spec.operator:
            spec.operator.check(settings)
    except Unsupported as refusal:
        if spec.kernel and _kernel_may_supply(spec, settings, refusal):
            return
        # A program may build, from other calls, an operator that its product lacks.
        may_build = refusal.rule is Rule.UNSUPPORTED_PRODUCT or _asks_for_int16_form(spec, settings)
        if not (spec.operator and spec.program and may_build):
            raise
        spec.operator.check(replace(settings, product=DEFAULT_PRODUCT))
    if settings.saturation and True not in spec.get("saturation").typed:
        # Where results always saturate, `all` would give the same case twice.
        check_has_choice(settings.product)


def _kernel_may_supply(spec: Spec, settings: Settings, refusal: Unsupported) -> bool:
    """A kernel may compute what its product's instruction lacks, if there is a reference for it.

    That holds for values that the user typed. `all` stays what the instruction has.
    """

    def is_typed(axis: str, value: object) -> bool:
        return value in spec.get(axis, _EVERY).typed

    products = spec.get("product", Axis(()))
    if settings.saturation or (products.every and settings.product not in products.typed):
        return False
    if refusal.rule is Rule.UNSUPPORTED_DTYPE:
        has_one_result = len(_results(spec, settings.dtype)) == 1
        names_result = has_one_result or is_typed("dst_dtype", settings.dst_dtype)
        if not (is_typed("dtype", settings.dtype) and names_result):
            return False
    if refusal.rule is Rule.UNSUPPORTED_MODE and not all(
        is_typed(axis, mode) for axis, mode in settings.modes.items()
    ):
        return False
    assert spec.operator
    return any(spec.operator.supports(replace(settings, product=each)) for each in PRODUCTS)


def _check_operands(plan: TensorPlan) -> None:
    """Raise `Unsupported` where the axes contradict what the case says of its operands."""
    operator = plan.spec.operator
    if operator is None or not operator.has_fixed_operands:
        return
    for name in plan.operands:
        values, typed = plan.spec.inputs.get(name), plan.spec.tensor_options(name).dtype
        if typed not in (None, plan.dtype(name)):
            raise Unsupported(
                Rule.UNSUPPORTED_DTYPE,
                f"{name} is {plan.dtype(name)} here, not {typed}",
                "set `dtype` and `dst_dtype` instead",
            )
        may_be_either = plan.role(name) is Role.VALUE and any(
            operator.is_scalar(plan.operands[name], other) for other in _alternatives(plan)
        )
        # Being given values, or being declared by the program, pins an operand's side.
        pinned = values is not None or plan.spec.declaration_of(name) is not None
        given_as_scalar = values is not None and values.form == "scalar"
        if pinned and may_be_either and given_as_scalar != plan.is_scalar(name):
            kind = "a scalar" if plan.is_scalar(name) else "a tensor"
            raise Unsupported(
                Rule.UNSUPPORTED_MODE,
                f"{name} is {kind} in this mode, but the case gives the other kind",
                "give a scalar as {scalar: V}, and only in the modes that take one",
            )


def _alternatives(plan: TensorPlan) -> list[Settings]:
    operator, settings = plan.spec.operator, plan.settings
    sources = operator.source_choices if operator else ()
    modes = [
        {**settings.modes, axis: other}
        for axis, mode in settings.modes.items()
        for other in type(mode)
    ]
    return [replace(settings, sources=each) for each in sources] + [
        replace(settings, modes=each) for each in modes
    ]


def _asks_for_int16_form(spec: Spec, settings: Settings) -> bool:
    """Whether the case names both a product and a type with which its operator runs as int16."""
    return (
        spec.operator is not None
        and runs_as_int16(spec.operator.name, settings.product.arch, settings.dtype)
        and settings.product in spec.get("product", _EVERY).typed
        and settings.dtype in spec.get("dtype", _EVERY).typed
    )


def survivors(candidates: list[Combination], expect_error: str | None) -> list[Combination]:
    """Return every supported combination.

    If a value that the user wrote is in none, keep one refused combination with it, so that the run
    reports why. If the case expects the very error that refuses a combination, keep that one in
    place of the supported ones with the same typed values.
    """
    # The refusal that comes latest in the order of the checks is nearest to what the user meant.
    order = list(Rule)
    refused = [(each, each.refusal.rule) for each in candidates if each.refusal]
    refused.sort(key=lambda entry: order.index(entry[1]), reverse=True)
    # Going backwards lets the first of several alike overwrite the others.
    expected = {
        (combination.typed, combination.settings.product): combination
        for combination, rule in refused[::-1]
        if rule.code == expect_error
    }
    answered = {typed for typed, _ in expected}
    kept = list(expected.values())
    kept += [each for each in candidates if not each.refusal and each.typed not in answered]
    covered = {value for combination in kept for value in combination.typed}
    for combination, _ in refused:
        if not combination.typed <= covered or not kept:
            kept.append(combination)
            covered |= combination.typed
    chosen = set(map(id, kept))
    return [combination for combination in candidates if id(combination) in chosen]


def typed_left_out(candidates: list[Combination], kept: list[Combination]) -> list[Combination]:
    """The refused combinations whose typed values occur together in none that is kept.

    `dtype: all` asks for whatever each product has, so it leaves nothing out in this sense. With
    `dtype: [half, float]` and two products, the user has named all four pairs.
    """
    covered: dict[Any, set[frozenset[tuple[str, Any]]]] = defaultdict(set)
    for combination in kept:
        covered[_typed_size(combination)].add(combination.typed)
    left_out = []
    for combination in candidates:
        same_size = covered[_typed_size(combination)]
        if combination.refusal and not any(combination.typed <= other for other in same_size):
            left_out.append(combination)
            same_size.add(combination.typed)
    return left_out


def _typed_size(combination: Combination) -> Any:
    """Its count or shape, if the user wrote that."""
    return next((value for axis, value in combination.typed if axis == "size"), None)
