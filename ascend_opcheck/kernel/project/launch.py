"""From a case to its launch, as the framework gets there: shapes, tiling, and the key's kernel."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ascend_opcheck.ascendc.numbers import rounded
from ascend_opcheck.device.memory.door import carry_contents, give_contents
from ascend_opcheck.device.memory.tensor import Allocation, Scalar
from ascend_opcheck.device.products import Arch, Product
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.kernel.host_process import HostProcess
from ascend_opcheck.kernel.limits import MOST_BLOCKS, MOST_GLOBAL_BYTES
from ascend_opcheck.kernel.project.call import Call, CallOperand
from ascend_opcheck.kernel.project.definition import Definition, definition_for
from ascend_opcheck.kernel.project.host_build import build_host_program
from ascend_opcheck.kernel.project.host_program import HostProgram, Shape, TilingResult
from ascend_opcheck.kernel.project.kernel_build import BuiltKernel, build_kernel, operand_macros
from ascend_opcheck.kernel.project.layout import host_sources, plain_name
from ascend_opcheck.kernel.project.needs import naming_what_is_needed
from ascend_opcheck.kernel.request import Argument, Kernel, KernelSource, TensorArgument, Tiling
from ascend_opcheck.numerics.dtypes import UINT8

_INVALID_KEY = (1 << 64) - 1
_WORKSPACE, _TILING_DATA = "the workspace", "the tiling data"


class Project:
    """One project on one product. Its host program is built at once, and its kernels on demand."""

    def __init__(self, source: KernelSource, product: Product) -> None:
        self.source, self.product = source, product
        self._kernels: dict[object, BuiltKernel] = {}
        place = Location(str(source.file / "op_host"))
        with naming_what_is_needed():
            self.program = build_host_program(source, host_sources(source.file, product.arch))
        try:
            described = HostProgram(self.program, product).describe()
        except DeviceError as broken:
            raise OpcheckError(broken.message, broken.fix, broken.place or place) from None
        self._structs = dict(described["structs"])
        self._operator = self._choose_operator(described["operators"], place)

    def _choose_operator(self, operators: Sequence[Mapping[str, Any]], place: Location) -> Any:
        names = ", ".join(each["name"] for each in operators)
        if not operators:
            raise OpcheckError("no file here has an OpDef", "register one with OP_ADD", place)
        if self.source.entry is not None:
            wanted = plain_name(self.source.entry)
            operators = [each for each in operators if plain_name(each["name"]) == wanted]
        if len(operators) != 1:
            raise OpcheckError(
                f"the project's operators are {names}", "name one of them under `entry`", place
            )
        if not operators[0]["has_tiling"]:
            raise OpcheckError(
                f"{operators[0]['name']} has no tiling function in this folder",
                "register one with SetTiling or IMPL_OP_OPTILING",
                place,
            )
        return operators[0]

    def definition(self) -> Definition:
        return definition_for(self._operator, self.product)

    def kernel(self, call: Call, key: int) -> BuiltKernel:
        variant = (operand_macros(call), key)
        if variant not in self._kernels:
            with naming_what_is_needed():
                built = build_kernel(self.source, self.product, call, key, self._structs)
            self._kernels[variant] = built
        return self._kernels[variant]


@dataclass(frozen=True)
class Plan:
    call: Call
    output_shapes: Sequence[Shape | None]
    """None for an optional output that the case leaves out."""
    result: TilingResult
    program: Path


class ProjectLaunch:
    """One case of a project. What it has found so far outlives an error, for the report."""

    def __init__(self, project: Project, timeout: float) -> None:
        self.project = project
        self.host_program = HostProgram(project.program, project.product, timeout)
        self.tiling: Tiling | None = None
        self.shape_error: DeviceError | None = None
        """It does not stop the kernel, whose own faults would else stay hidden behind it."""

    def plan(self, call: Call, *, shapes_are_known: bool) -> Plan | None:
        """None where every output is empty, as the framework then launches nothing."""
        inferred = self._inferred_shapes(call)
        shapes = [
            self._output_shape(operand, shape, shapes_are_known)
            for operand, shape in zip(call.outputs, inferred, strict=True)
        ]
        sizes = [math.prod(shape) for shape in shapes if shape is not None]
        if sizes and not any(sizes) and not call.definition.launches_if_empty:
            return None
        result = self.host_program.tiling(call, shapes)
        self.tiling = _summary(call, result)
        _check(result)
        built = self.project.kernel(call, result.key)
        self.tiling = replace(self.tiling, template_arguments=built.template_arguments)
        return Plan(call, shapes, result, built.program)

    def _inferred_shapes(self, call: Call) -> Sequence[Shape | None]:
        if not call.definition.has_infer_shape:
            shapes = {each.declared.name: each.given.shape for each in call.inputs if each.given}
            return [shapes.get(each.declared.shape_follows) for each in call.outputs]
        try:
            inferred = self.host_program.infer_shapes(call)
        except DeviceError as broken:
            if any(not (each.given or each.declared.is_optional) for each in call.outputs):
                raise
            self.shape_error = broken
            return [None] * len(call.outputs)
        # A negative size is one that only the kernel can tell.
        return [shape if min(shape, default=0) >= 0 else None for shape in inferred]

    def _output_shape(
        self, operand: CallOperand, inferred: Shape | None, is_known: bool
    ) -> Shape | None:
        name, given = operand.declared.name, operand.given
        if given is None:
            if operand.declared.is_optional:
                return None
            if inferred is None:
                raise OpcheckError(
                    f"neither the case nor InferShape gives the output {name} a shape",
                    "add it under `tensors`, and list the operands under `args`",
                )
            return inferred
        # One element is one element, whether its shape is [] or [1].
        if inferred is None or (inferred or (1,)) == (given.shape or (1,)):
            return given.shape
        if not is_known and given.shape == (math.prod(inferred),):
            return inferred
        self.shape_error = self.shape_error or DeviceError(
            Rule.WRONG_OUTPUT_SHAPE,
            f"InferShape gives {name} the shape {list(inferred)}, but it should be "
            f"{list(given.shape)}",
        )
        return given.shape

    def with_arguments(
        self,
        kernel: Kernel,
        plan: Plan,
        host: HostProcess,
        operands: dict[str, Allocation | Scalar],
    ) -> Kernel:
        """The launch, with what the framework adds to the case's own `operands`."""
        call, result, outputs = plan.call, plan.result, {}
        for operand, shape in zip(call.outputs, plan.output_shapes, strict=True):
            if shape is None:
                continue
            name = operand.given.name if operand.given else f"the output {operand.declared.name}"
            if operand.given is None:
                operands[name] = host.allocate(name, -(-math.prod(shape) * operand.type.bits // 8))
            if result.needs_atomic:
                _give_initial_value(operand, operands[name])
            outputs[operand.declared.name] = name
        names = [_input_name(operand, outputs, operands) for operand in call.inputs]
        names += [outputs.get(operand.declared.name) for operand in call.outputs]

        operands[_WORKSPACE] = host.allocate(_WORKSPACE, result.workspace)
        data = np.frombuffer(result.data + bytes(-len(result.data) % 8), np.uint8)
        operands[_TILING_DATA] = tiling_data = host.allocate(_TILING_DATA, data.size)
        give_contents(tiling_data.tensor(UINT8), data)
        values = [
            *(TensorArgument(name) if name else None for name in names),
            TensorArgument(_WORKSPACE, offset=_system_workspace_bytes(self.project.product)),
            TensorArgument(_TILING_DATA),
        ]
        arguments = tuple(Argument(value, kernel.location) for value in values)
        return replace(kernel, blocks=result.blocks, arguments=arguments)


def _system_workspace_bytes(product: Product) -> int:
    """The kernel's argument points past these. opcheck/tiling.h has the same sizes."""
    return (16 if product.arch in (Arch.V2201, Arch.V3002, Arch.V3510) else 2) << 20


def _input_name(
    operand: CallOperand, outputs: Mapping[str, str], operands: Mapping[str, Allocation | Scalar]
) -> str | None:
    """An input and an output of one name in the OpDef are one tensor, which changes in place."""
    if operand.given is None:
        return None
    name = outputs.get(operand.declared.name, operand.given.name)
    source, target = operands[operand.given.name], operands[name]
    if source is target or isinstance(source, Scalar) or isinstance(target, Scalar):
        return operand.given.name
    if source.end != target.end:
        raise OpcheckError(
            f"{source.name} changes in place, but its size is not that of {name}",
            "give them one shape and type",
        )
    carry_contents(target.tensor(UINT8), source.tensor(UINT8))
    return name


def _give_initial_value(operand: CallOperand, memory: Allocation | Scalar) -> None:
    dtype, value = operand.type.dtype, operand.initial_value
    if dtype and value is not None and isinstance(memory, Allocation):
        pattern = rounded(value, dtype).raw if dtype.is_float else int(value) & dtype.all_ones
        tensor = memory.tensor(dtype)
        give_contents(tensor, np.full(tensor.length, pattern, dtype.storage))


def _check(result: TilingResult) -> None:
    if not 1 <= result.blocks <= MOST_BLOCKS:
        message, fix = f"asks for {result.blocks} blocks", f"give SetBlockDim 1 to {MOST_BLOCKS}"
    elif result.key == _INVALID_KEY:
        message, fix = "sets an invalid tiling key", "pass values that ASCENDC_TPL_ARGS_DECL lists"
    elif result.workspace > MOST_GLOBAL_BYTES // 2:
        message, fix = (
            f"asks for {result.workspace:,} bytes of workspace",
            "check for a wrap-around",
        )
    else:
        return
    raise DeviceError(Rule.TILING_FAILED, f"the tiling function {message}", fix)


def _summary(call: Call, result: TilingResult) -> Tiling:
    fields = {
        name: values[0] if len(values) == 1 else f"[{', '.join(values)}]"
        for name, values in result.fields.items()
    }
    if not fields and result.data:
        words = np.frombuffer(result.data + bytes(-len(result.data) % 4), "<u4")
        fields = {"32-bit words": str(words.tolist())}
    attributes = {
        each.name: f"{each.value:.7g}" if isinstance(each.value, float) else str(each.value)
        for each in call.attributes
    }
    return Tiling(result.blocks, result.key, result.workspace, fields, attributes)
