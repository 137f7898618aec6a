"""Operators by name: the shipped ones, and those that plugins register."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from ascend_opcheck.errors import Location, OpcheckError, quote, suggest
from ascend_opcheck.operators.definition import Operator
from ascend_opcheck.operators.instructions import (
    approximate,
    arithmetic,
    bitwise,
    conversion,
    reductions,
    selection,
)
from ascend_opcheck.operators.plugins.loading import load_entry_points, run_file

BUILT_INS: dict[str, Operator] = {
    built_in.name.lower(): built_in
    for family in (selection, conversion, arithmetic, approximate, bitwise, reductions)
    for built_in in family.OPERATORS
}
_OLDER_NAMES = {"comparescalar": "compares"}
# What frameworks call some of the operators here.
_FRAMEWORK_NAMES = {
    "log": "Ln",
    "maximum": "Max",
    "minimum": "Min",
    "realdiv": "Div",
    "bitwiseand": "And",
    "bitwiseor": "Or",
    "bitwisexor": "Xor",
    "invert": "Not",
}


@dataclass(frozen=True)
class _Plugin:
    operator: Operator
    file: str
    function_name: str


_plugins: dict[str, _Plugin] = {}


def shipped_operators() -> dict[str, Operator]:
    """The built-ins and the library, by their names in lower case."""
    # Imported here, so that a case of a built-in operator does not wait for it.
    from ascend_opcheck.operators.library import OPERATORS

    return BUILT_INS | {operator.name.lower(): operator for operator in OPERATORS}


def _operators_by_name() -> dict[str, Operator]:
    """A plugin takes the place of a shipped operator, so a new release never takes its name."""
    load_entry_points()
    return shipped_operators() | {name: plugin.operator for name, plugin in _plugins.items()}


def _require_installed_plugins() -> None:
    if errors := load_entry_points():
        raise errors[0]


def all_operators() -> list[Operator]:
    _require_installed_plugins()
    return list(_operators_by_name().values())


def operator_named(name: str) -> Operator:
    load_entry_points()
    folded = re.sub(r"^(ascendc::)?(reg::|microapi::)?", "", name.lower())
    if folded not in _plugins:
        folded = _OLDER_NAMES.get(folded, folded)
    if folded in _plugins:
        return _plugins[folded].operator
    if folded in BUILT_INS:
        return BUILT_INS[folded]
    # A broken package does not stop the instructions, but it may have meant to define any other.
    _require_installed_plugins()
    known = _operators_by_name()
    if folded in known:
        return known[folded]
    fix = suggest(
        name,
        [operator.name for operator in known.values()],
        "`opcheck list` names the operators; --plugin FILE adds yours",
    )
    raise OpcheckError(f"unknown operator {quote(name)}", fix)


def operator_for(name: str) -> Operator | None:
    """Gelu for GeluCustom, gelu_v2 or gelu_kernel."""
    plain = re.sub(r"[^a-z0-9]", "", name.lower())
    stem = re.sub(r"(custom|kernel|v\d+)+$", "", plain)
    for candidate in (name, plain, stem, _FRAMEWORK_NAMES.get(stem, stem)):
        try:
            return operator_named(candidate)
        except OpcheckError:
            continue
    return None


def register_plugin(operator: Operator, file: str, function_name: str) -> None:
    """The same function may be registered again, as happens when its file is loaded twice."""
    earlier = _plugins.get(operator.name.lower())
    if earlier and (earlier.file, earlier.function_name) != (file, function_name):
        raise OpcheckError(
            f"there is already an operator named {operator.name}", "choose another name"
        )
    _plugins[operator.name.lower()] = _Plugin(operator, file, function_name)


def load_plugin(path: Path) -> None:
    """Run a Python file that registers operators."""
    before = dict(_plugins)
    try:
        file = run_file(path).__file__
    except BaseException:
        # Half a file's operators must not go on standing in for the shipped ones.
        _plugins.clear()
        _plugins.update(before)
        raise
    if _plugins == before and not any(plugin.file == file for plugin in before.values()):
        raise OpcheckError(
            "it registers no operator",
            "decorate a function with @operator(...)",
            Location(str(path)),
        )
