"""A plugin's `tolerance=` and `inputs=`, as the defaults of its Operator."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TypeAlias

from ascend_opcheck.comparison.tolerance import EXACT, Tolerance
from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.numerics.dtypes import DType, device_dtype_named
from ascend_opcheck.operators.definition import Fill, InputFamily, Operand

ByDType: TypeAlias = Tolerance | Mapping[str, Tolerance]
TypePair: TypeAlias = tuple[DType, DType]


def tolerances_by_pair(
    given: Tolerance | Mapping[str, ByDType], pairs: Sequence[TypePair], outputs: Sequence[Operand]
) -> dict[TypePair, dict[str, Tolerance]]:
    """For each source and result type, the tolerance of each output."""
    names = [output.name for output in outputs]
    by_name: dict[str, object] = {}
    for_the_rest: object = given
    if isinstance(given, Mapping):
        by_name = {key: value for key, value in given.items() if key in names}
        for_the_rest = {key: value for key, value in given.items() if key not in names}
    sources = {source for source, _ in pairs}
    shared = _by_dtype(for_the_rest, sources, names)
    chosen: dict[TypePair, dict[str, Tolerance]] = {pair: {} for pair in pairs}
    for output in outputs:
        own = _by_dtype(by_name.get(output.name, {}), sources, [])
        for source, result in pairs:
            dtype = output.fixed_dtype or result
            # A type that a case may have names those cases. Any other can only mean an output.
            keys = [source] if dtype in sources else [dtype, source]
            found = [table[key] for table in (own, shared) for key in keys if key in table]
            chosen[source, result][output.name] = found[0] if found else EXACT
            chosen[source, result][output.name].refuse_if_needs_benchmark()
    return chosen


def _by_dtype(given: object, sources: set[DType], outputs: list[str]) -> dict[DType, Tolerance]:
    if isinstance(given, Tolerance):
        return dict.fromkeys(sources, given)
    if not isinstance(given, Mapping) or not all(
        isinstance(each, Tolerance) for each in given.values()
    ):
        raise OpcheckError("the tolerance is not a Tolerance", "write tolerance=Tolerance(ulp=2)")
    table = {}
    for key, tolerance in given.items():
        try:
            table[device_dtype_named(key)] = tolerance
        except OpcheckError as error:
            raise OpcheckError(error.cause, suggest(key, outputs, error.fix)) from None
    return table


def input_family(
    given: Mapping[str, Mapping[str, Sequence[float]]], names: list[str]
) -> InputFamily:
    if not isinstance(given, Mapping):
        raise OpcheckError("`inputs` is not a map", 'write inputs={"x": {"uniform": [-2, 2]}}')
    for name in given:
        if name not in names:
            raise OpcheckError(f"{quote(str(name))} is not an input", suggest(str(name), names))
    return {name: _fill(name, form) for name, form in given.items()}


def _fill(name: str, form: object) -> Fill:
    match form:
        case {"uniform": [low, high], **rest} if not rest and _finite(low, high) and low <= high:
            return lambda draw: (low / 2 + high / 2) + (high / 2 - low / 2) * draw.noise
        case {"normal": [mean, spread], **rest} if not rest and _finite(mean, spread):
            return lambda draw: mean + spread * draw.normal_noise()
    raise OpcheckError(
        f"the default values of {name} are {quote(repr(form))}",
        'write {"uniform": [LOW, HIGH]} or {"normal": [MEAN, SD]}, with finite numbers',
    )


def _finite(*values: object) -> bool:
    return all(isinstance(value, Real) and math.isfinite(value) for value in values)
