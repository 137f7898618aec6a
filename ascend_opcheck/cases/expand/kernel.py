"""A spec's `kernel` and `extra_files`, worked out for one case."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ascend_opcheck.cases.case import Case, CaseTensor
from ascend_opcheck.cases.file.expressions import Expression, Scope
from ascend_opcheck.cases.file.kernel import (
    KernelSpec,
    ListArgument,
    NullArgument,
    StructArgument,
    WorkspaceArgument,
    WrittenArgument,
)
from ascend_opcheck.cases.file.spec import Spec
from ascend_opcheck.errors import quote, suggest
from ascend_opcheck.kernel.limits import MOST_BLOCKS, MOST_GLOBAL_BYTES
from ascend_opcheck.kernel.request import (
    Argument,
    Kernel,
    KernelSource,
    StructValue,
    TensorArgument,
    TensorList,
    Word,
    Workspace,
)
from ascend_opcheck.numerics.dtypes import DType


def with_computed_keys(spec: Spec, case: Case) -> Case:
    """Add what may hold expressions, now that the case's sizes are known."""
    if not spec.kernel and not spec.get("extra_files"):
        return case
    if case.refusal:
        # It has no tensors and will not run, but it is still a kernel's case.
        return replace(case, kernel=_unlaunched(spec.kernel, case)) if spec.kernel else case

    values, types, blocks = _variables(spec, case), _types(case), 1
    if spec.kernel and spec.kernel.blocks:
        blocks = spec.kernel.blocks.integer(Scope(values, types), "blocks", 1, MOST_BLOCKS)
    scope = Scope({"blocks": blocks, **values}, types)
    extra_files = {path: file.contents(scope) for path, file in spec.get("extra_files", {}).items()}
    case = replace(case, extra_files=extra_files)
    if not spec.kernel:
        return case

    outputs = case.outputs or _implied_outputs(spec)
    if spec.kernel.args is None:
        names = [*(name for name in _inputs(spec) if name not in outputs), *outputs]
        arguments = tuple(Argument(TensorArgument(name), spec.kernel.location) for name in names)
    else:
        arguments = tuple(_argument(each, case.tensors, scope) for each in spec.kernel.args)
    kernel = replace(_unlaunched(spec.kernel, case), blocks=blocks, arguments=arguments)
    # A word is text, unless it names a parameter or a size of the case.
    attributes = {
        name: values.get(value, value) if isinstance(value, str) else value
        for name, value in spec.kernel.attributes.items()
    }
    kernel = replace(
        kernel,
        attributes=attributes,
        formats=spec.kernel.formats,
        lists_arguments=spec.kernel.args is not None,
        unsized_outputs=tuple(name for name in outputs if not _is_sized(spec, case, name)),
    )
    return replace(case, kernel=kernel, outputs=outputs)


def _inputs(spec: Spec) -> Sequence[str]:
    if spec.operator:
        return [operand.name for operand in spec.operator.inputs]
    return list(spec.inputs)


def _is_sized(spec: Spec, case: Case, output: str) -> bool:
    """Whether the case says anything of this output's size, beyond its `count` or `shape`."""
    options = spec.tensor_options(output)
    return (
        spec.operator is not None
        or options.shape is not None
        or options.length is not None
        or output in case.settings.shapes
        or output in spec.inputs
        or output in spec.get("expect", {})
    )


def _implied_outputs(spec: Spec) -> tuple[str, ...]:
    """With neither `op` nor `outputs`: the tensors that have `expect`, or that start empty."""
    expect = spec.get("expect", {})
    return tuple(name for name in spec.tensor_names if name in expect or name not in spec.inputs)


def _types(case: Case) -> dict[str, DType]:
    return {"T": case.settings.dtype, "U": case.settings.dst_dtype}


def _modes(case: Case) -> dict[str, int]:
    """Each by its value in the vendor's enumeration."""
    return {axis: mode.value for axis, mode in case.settings.modes.items()}


def _variables(spec: Spec, case: Case) -> dict[str, object]:
    count = case.settings.count
    return {
        "length": spec.get("length", count),
        **_modes(case),
        **case.rows_and_columns,
        **case.settings.params,
        "count": count,
    }


def _unlaunched(written: KernelSpec, case: Case) -> Kernel:
    """The kernel with no blocks or arguments yet."""
    assert written.file is not None
    from_case: dict[str, Word] = {**_types(case), **_modes(case)}

    def filled(word: Word) -> Word:
        return from_case.get(word, word) if isinstance(word, str) else word

    source = KernelSource(
        written.file,
        written.entry.name,
        tuple(map(filled, written.entry.template_arguments)),
        tuple((name, filled(written.defines[name])) for name in sorted(written.defines)),
        written.include,
        written.host_files,
    )
    return Kernel(source, written.location, auto_sync=written.auto_sync)


def _argument(
    written: WrittenArgument, tensors: Mapping[str, CaseTensor], scope: Scope
) -> Argument:
    location = written.node.location
    match written:
        case NullArgument():
            return Argument(None, location)
        case ListArgument():
            for item in written.items:
                if item.text not in tensors:
                    raise item.error(
                        f"{quote(item.text)} is not a tensor of this case",
                        suggest(item.text, list(tensors)),
                    )
            return Argument(TensorList(tuple(item.text for item in written.items)), location)
        case WorkspaceArgument():
            size = written.size.integer(scope, "the workspace's size", 0, MOST_GLOBAL_BYTES)
            return Argument(Workspace(size), location)
        case StructArgument():
            fields = tuple((name, each.value(scope)) for name, each in written.fields.items())
            return Argument(StructValue(written.type_name, fields), location)
        case Expression(tree=ast.Name(id=name)) if name in tensors:
            return Argument(TensorArgument(name), location)
    _check_names(written, tensors, scope)
    return Argument(written.value(scope), location)


def _check_names(written: Expression, tensors: Mapping[str, CaseTensor], scope: Scope) -> None:
    """Better messages than an expression has, as an argument may also be an operand."""
    unknown = written.unknown_names(scope)
    if operands := sorted(unknown & tensors.keys()):
        raise written.node.error(
            f"the operand {operands[0]} cannot be part of an expression",
            "pass it alone, and an offset as an argument of its own",
        )
    if unknown and isinstance(written.tree, ast.Name):
        name = written.tree.id
        raise written.node.error(
            f"{quote(name)} is neither an operand nor a number of this case",
            suggest(name, [*tensors, *scope.values]),
        )
