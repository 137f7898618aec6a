"""The `@operator` decorator, which builds an Operator from a user's function."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ascend_opcheck.comparison.tolerance import EXACT, Tolerance
from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.numerics.dtypes import DType, device_dtype_named
from ascend_opcheck.operators.definition import Operand, Operator, Role, Settings
from ascend_opcheck.operators.plugins.defaults import ByDType, input_family, tolerances_by_pair
from ascend_opcheck.operators.plugins.reference import PluginReference
from ascend_opcheck.operators.registry import register_plugin

Function = TypeVar("Function", bound=Callable[..., Any])
_ROW_SIZES = ("rows", "columns")


def operator(
    name: str,
    *,
    outputs: Sequence[str] = ("dst",),
    dtypes: Sequence[str] = ("half", "bfloat16", "float"),
    dst_dtypes: Sequence[str] = ("same",),
    operand_dtypes: Mapping[str, str] | None = None,
    shapes: Mapping[str, Sequence[int | str]] | None = None,
    inputs: Mapping[str, Mapping[str, Sequence[float]]] | None = None,
    tolerance: Tolerance | Mapping[str, ByDType] = EXACT,
) -> Callable[[Function], Function]:
    """Register a NumPy function as an operator.

    Its positional parameters are the inputs, and its keyword-only ones the case's `params`.
    A size in `shapes` is a number, a parameter's name, `rows`, `columns`, or -1 for whatever the
    count leaves. `inputs` gives default values, as in `{"x": {"uniform": [-2, 2]}}`. `tolerance`
    is one for everything, or a map by output or by dtype.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[^\W\d]\w*", name):
        raise OpcheckError("an operator's name is one word", 'write @operator("MyOp")')

    def register(function: Function) -> Function:
        parameters = inspect.signature(function).parameters.values()
        input_names = [
            each.name
            for each in parameters
            if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        ]
        params = {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}
        results = _listed(outputs)
        _check_names(input_names, results, [*(operand_dtypes or {}), *(shapes or {})])
        _check_shapes(shapes or {}, params)
        pairs = _type_pairs(_listed(dtypes), _listed(dst_dtypes))

        def operand(operand_name: str, role: Role) -> Operand:
            dtype = (operand_dtypes or {}).get(operand_name)
            shape = (shapes or {}).get(operand_name)
            return Operand(
                operand_name,
                role,
                None if dtype is None else device_dtype_named(dtype),
                None if shape is None else tuple(shape),
            )

        output_operands = tuple(operand(each, Role.RESULT) for each in results)
        tolerances = tolerances_by_pair(tolerance, pairs, output_operands)

        def tolerances_for(settings: Settings) -> dict[str, Tolerance]:
            return tolerances[settings.dtype, settings.dst_dtype]

        sizes = {size for shape in (shapes or {}).values() for size in shape}
        reference = PluginReference(function)
        plugin = Operator(
            name=name,
            summary=(inspect.getdoc(function) or "a plugin's operator").splitlines()[0],
            inputs=tuple(operand(each, Role.VALUE) for each in input_names),
            outputs=output_operands,
            reference=reference,
            type_pairs=pairs,
            tolerance=lambda settings, assume: tolerances_for(settings)[results[0]],
            tolerance_by_output=lambda computation: tolerances_for(computation.settings),
            works_on_rows=any(size in sizes and size not in params for size in _ROW_SIZES),
            input_families={"ordinary": input_family(inputs, input_names)} if inputs else {},
            params=params,
            defined_at=reference.location,
        )
        register_plugin(plugin, reference.location.file, function.__name__)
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


def _check_shapes(shapes: Mapping[str, Sequence[int | str]], params: Mapping[str, Any]) -> None:
    for name, shape in shapes.items():
        if list(shape).count(-1) > 1:
            raise OpcheckError(
                f"the shape of {name} has more than one -1", "name the other sizes as parameters"
            )
        for size in shape:
            if isinstance(size, str) and size not in (*params, *_ROW_SIZES):
                raise OpcheckError(
                    f"the size {quote(size)} is not a keyword-only parameter, `rows` or `columns`",
                    suggest(size, [*params, *_ROW_SIZES]),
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
    for name in mentioned:
        if name not in operands:
            raise OpcheckError(f"{quote(name)} is not an operand", suggest(name, operands))
