"""Operators by name: the built-in ones, and those that plugins register."""

from __future__ import annotations

import inspect
import re
import sys
import traceback
import types
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from ascend_opcheck.comparison.tolerance import EXACT, Tolerance
from ascend_opcheck.errors import Location, OpcheckError, file_error, quote, suggest
from ascend_opcheck.numerics.dtypes import DType, device_dtype_named
from ascend_opcheck.operators.definition import BuiltIn, Operand, Operator, Role
from ascend_opcheck.operators.instructions import (
    approximate,
    arithmetic,
    bitwise,
    conversion,
    selection,
)
from ascend_opcheck.operators.plugin import PluginOperator, plugin_error, printing_to_stderr

Function = TypeVar("Function", bound=Callable[..., Any])

ENTRY_POINT_GROUP = "ascend_opcheck.operators"
BUILT_INS: dict[str, BuiltIn] = {
    built_in.name.lower(): built_in
    for family in (selection, conversion, arithmetic, approximate, bitwise)
    for built_in in family.OPERATORS
}
_OLDER_NAMES = {"comparescalar": "compares"}
_plugins: dict[str, PluginOperator] = {}


def all_operators() -> list[Operator]:
    _load_entry_points()
    return [*BUILT_INS.values(), *_plugins.values()]


def operator_named(name: str) -> Operator:
    folded = re.sub(r"^(ascendc::)?(reg::|microapi::)?", "", name.lower())
    folded = _OLDER_NAMES.get(folded, folded)
    if folded in BUILT_INS:
        return BUILT_INS[folded]
    if folded not in _plugins:
        _load_entry_points()
    if folded in _plugins:
        return _plugins[folded]
    fix = suggest(
        name,
        [known.name for known in all_operators()],
        "`opcheck list` names the operators; --plugin FILE adds yours",
    )
    raise OpcheckError(f"unknown operator {quote(name)}", fix)


def operator(
    name: str,
    *,
    outputs: Sequence[str] = ("dst",),
    dtypes: Sequence[str] = ("half", "bfloat16", "float"),
    dst_dtypes: Sequence[str] = ("same",),
    operand_dtypes: Mapping[str, str] | None = None,
    shapes: Mapping[str, Sequence[int | str]] | None = None,
    tolerance: Tolerance | Mapping[str, Tolerance] = EXACT,
) -> Callable[[Function], Function]:
    """Register a NumPy function as an operator.

    Its positional parameters are the inputs, and its keyword-only ones the case's `params`.
    A size in `shapes` is a number, a parameter's name, or -1 for whatever the count leaves.
    `tolerance` is one for all dtypes, or one per dtype name.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[^\W\d]\w*", name):
        raise OpcheckError("an operator's name is one word", 'write @operator("MyOp")')

    def register(function: Function) -> Function:
        parameters = inspect.signature(function).parameters.values()
        inputs = [
            p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
        ]
        params = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
        results = _listed(outputs)
        _check_names(inputs, results, [*(operand_dtypes or {}), *(shapes or {})])
        _check_shapes(shapes or {}, params)
        pairs = _type_pairs(_listed(dtypes), _listed(dst_dtypes))
        plugin = PluginOperator(
            name,
            (inspect.getdoc(function) or "a plugin's operator").splitlines()[0],
            tuple(map(Operand, inputs)),
            tuple(Operand(result, Role.RESULT) for result in results),
            function,
            pairs,
            {key: device_dtype_named(dtype) for key, dtype in (operand_dtypes or {}).items()},
            shapes or {},
            params,
            _tolerances(tolerance, [source for source, _ in pairs]),
        )
        earlier = _plugins.get(name.lower())
        is_built_in = name.lower() in BUILT_INS or name.lower() in _OLDER_NAMES
        if is_built_in or (earlier and not _is_reload(earlier, plugin)):
            raise OpcheckError(f"there is already an operator named {name}", "choose another name")
        _plugins[name.lower()] = plugin
        return function

    return register


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _type_pairs(dtypes: list[str], dst_dtypes: list[str]) -> tuple[tuple[DType, DType], ...]:
    if not dtypes or not dst_dtypes:
        raise OpcheckError("the operator would take no dtype", 'write dtypes=["half", "float"]')
    return tuple(
        dict.fromkeys(
            (source, source if result == "same" else device_dtype_named(result))
            for source in map(device_dtype_named, dtypes)
            for result in dst_dtypes
        )
    )


def _tolerances(
    tolerance: Tolerance | Mapping[str, Tolerance], sources: list[DType]
) -> dict[DType, Tolerance]:
    if isinstance(tolerance, Tolerance):
        return dict.fromkeys(sources, tolerance)
    if not isinstance(tolerance, Mapping) or not all(
        isinstance(each, Tolerance) for each in tolerance.values()
    ):
        raise OpcheckError("the tolerance is not a Tolerance", "write tolerance=Tolerance(ulp=2)")
    named = {device_dtype_named(dtype): each for dtype, each in tolerance.items()}
    return dict.fromkeys(sources, EXACT) | named


def _is_reload(earlier: PluginOperator, later: PluginOperator) -> bool:
    """The same function again, rather than a second one that was given the same name."""
    same_function = earlier.function.__name__ == later.function.__name__
    return same_function and earlier.location.file == later.location.file


def _check_shapes(shapes: Mapping[str, Sequence[int | str]], params: Mapping[str, Any]) -> None:
    for name, shape in shapes.items():
        if list(shape).count(-1) > 1:
            raise OpcheckError(
                f"the shape of {name} has more than one -1", "name the other sizes as parameters"
            )
        for size in (size for size in shape if isinstance(size, str) and size not in params):
            raise OpcheckError(
                f"the size {quote(size)} is not a keyword-only parameter", suggest(size, params)
            )


def _check_names(inputs: list[str], outputs: list[str], mentioned: list[str]) -> None:
    operands = inputs + outputs
    if (
        not inputs
        or not outputs
        or len(set(operands)) < len(operands)
        or not all(map(str.isidentifier, outputs))
    ):
        raise OpcheckError(
            f"the inputs {inputs} and outputs {outputs} are not distinct names",
            "give the function a parameter per input, and each output a name of its own",
        )
    for name in set(mentioned) - set(operands):
        raise OpcheckError(f"{quote(name)} is not an operand", suggest(name, operands))


def load_plugin(path: Path) -> None:
    """Run a Python file that registers operators. Like a script, it can import its neighbours."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise file_error(error, path) from None
    file = str(path.resolve())
    module = types.ModuleType(f"opcheck_plugin_{path.stem}")
    module.__file__ = file
    sys.modules[module.__name__] = module
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    before = dict(_plugins)
    try:
        with printing_to_stderr():
            exec(compile(source, file, "exec", dont_inherit=True), module.__dict__)
    except (Exception, SystemExit) as error:
        raise plugin_error(error, file) from None
    if _plugins == before and not any(known.location.file == file for known in before.values()):
        raise OpcheckError(
            "it registers no operator",
            "decorate a function with @operator(...)",
            Location(str(path)),
        )


@cache
def _load_entry_points() -> None:
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            with printing_to_stderr():
                entry.load()
        except (Exception, SystemExit) as error:
            frames = [
                frame
                for frame in traceback.extract_tb(error.__traceback__)
                if frame.name == "<module>"
            ]
            file = (
                error.filename
                if isinstance(error, SyntaxError)
                else frames[0].filename
                if frames
                else None
            )
            raise plugin_error(error, file or entry.value) from None
