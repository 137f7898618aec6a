"""From a case to its launch, as the framework gets there: shapes, tiling, and the key's kernel."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ascend_opcheck.device.products import Product
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.kernel.limits import MOST_BLOCKS, MOST_GLOBAL_BYTES
from ascend_opcheck.kernel.project.call import CallOperand, GivenTensor, OperatorCall, lists_types
from ascend_opcheck.kernel.project.definition import Definition, definition_for
from ascend_opcheck.kernel.project.element_types import ELEMENT_TYPES
from ascend_opcheck.kernel.project.host_build import build_host_program
from ascend_opcheck.kernel.project.host_program import ProjectHostProgram, Shape, TilingResult
from ascend_opcheck.kernel.project.kernel_build import BuiltKernel, build_kernel, operand_macros
from ascend_opcheck.kernel.project.layout import host_sources, plain_name
from ascend_opcheck.kernel.project.needs import naming_what_is_needed
from ascend_opcheck.kernel.request import KernelSource, Tiling

_INVALID_KEY = (1 << 64) - 1


class Project:
    """One project on one product. Its host program is built at once, and its kernels on demand."""

    def __init__(self, source: KernelSource, product: Product) -> None:
        self.source, self.product = source, product
        self._kernels: dict[object, BuiltKernel] = {}
        place = Location(str(source.file / "op_host"))
        files = [*host_sources(source.file, product.arch), *source.host_files]
        with naming_what_is_needed():
            self.program = build_host_program(source, files)
        try:
            described = ProjectHostProgram(self.program, product).describe()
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
                "register one with SetTiling or IMPL_OP_OPTILING; if that is done in a file "
                "outside op_host/, name it under the kernel's `host_files`",
                place,
            )
        return operators[0]

    def definition(self) -> Definition:
        return definition_for(self._operator, self.product)

    def kernel(self, call: OperatorCall, key: int) -> BuiltKernel:
        variant = (operand_macros(call), key)
        if variant not in self._kernels:
            with naming_what_is_needed():
                built = build_kernel(self.source, self.product, call, key, self._structs)
            self._kernels[variant] = built
        return self._kernels[variant]


@dataclass(frozen=True)
class Plan:
    call: OperatorCall
    output_shapes: Sequence[Shape | None]
    """One for each of the call's `output_tensors`. None for an optional one that is left out."""
    result: TilingResult | None = None
    program: Path | None = None
    """Both are None if every output is empty, as the framework then launches nothing."""

    @property
    def inferred_shapes(self) -> dict[str, Shape]:
        """Those of the case's outputs that had no size of their own, by name."""
        outputs = zip(self.call.output_tensors, self.output_shapes, strict=True)
        return {
            tensor.name: shape
            for (_, tensor), shape in outputs
            if tensor and not tensor.is_sized and shape is not None and shape != tensor.shape
        }


class ProjectLaunch:
    """One case of a project. What it has found so far outlives an error, for the report."""

    def __init__(self, project: Project, timeout: float) -> None:
        self.project = project
        self.host_program = ProjectHostProgram(project.program, project.product, timeout)
        self.tiling: Tiling | None = None
        self.shape_error: DeviceError | None = None
        """It does not stop the kernel, whose own faults would else stay hidden behind it."""
        self.type_warning: DeviceError | None = None

    def plan(self, call: OperatorCall, *, has_reference: bool) -> Plan:
        inferred = self._inferred_shapes(call)
        shapes = [
            self._output_shape(operand, tensor, shape, has_reference)
            for (operand, tensor), shape in zip(call.output_tensors, inferred, strict=True)
        ]
        plan = Plan(call, shapes)
        if call.definition.has_infer_type:
            self.type_warning = self._check_inferred_types(call)
        sizes = [math.prod(shape) for shape in shapes if shape is not None]
        if sizes and not any(sizes) and not call.definition.launches_if_empty:
            return plan
        result = self.host_program.tiling(call, shapes)
        self.tiling = _summary(plan, result, inferred)
        _check(result)
        built = self.project.kernel(call, result.key)
        self.tiling = replace(self.tiling, template_arguments=built.template_arguments)
        return replace(plan, result=result, program=built.program)

    def _inferred_shapes(self, call: OperatorCall) -> Sequence[Shape | None]:
        """None for an output of which InferShape, or else the OpDef's `Follow`, tells nothing."""
        if not call.definition.has_infer_shape:
            shapes = {
                each.declared.name: each.tensors[0].shape
                for each in call.inputs
                if len(each.tensors) == 1
            }
            return [shapes.get(each.declared.shape_follows) for each, _ in call.output_tensors]
        try:
            inferred = self.host_program.infer_shapes(call)
        except DeviceError as broken:
            if any(not (each.tensors or each.declared.is_optional) for each in call.outputs):
                raise
            # On a guessed shape, a right kernel could be blamed for passing the output's end.
            if any(tensor and not tensor.is_sized for _, tensor in call.output_tensors):
                raise
            self.shape_error = broken
            return [None] * len(call.output_tensors)
        # A negative size is one that only the kernel can tell.
        return [shape if min(shape, default=0) >= 0 else None for shape in inferred]

    def _output_shape(
        self,
        operand: CallOperand,
        given: GivenTensor | None,
        inferred: Shape | None,
        has_reference: bool,
    ) -> Shape | None:
        name = operand.declared.name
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
        if not given.is_sized:
            return inferred
        # Without a reference, a flat output states only how many elements there are.
        if not has_reference and given.shape == (math.prod(inferred),):
            return inferred
        self.shape_error = self.shape_error or DeviceError(
            Rule.WRONG_OUTPUT_SHAPE,
            f"InferShape gives {name} the shape {list(inferred)}, but it should be "
            f"{list(given.shape)}",
        )
        return given.shape

    def _check_inferred_types(self, call: OperatorCall) -> DeviceError | None:
        """They may differ from the case's, as an attribute can choose among the OpDef's types."""
        try:
            inferred = self.host_program.infer_types(call)
        except DeviceError as broken:
            return DeviceError(Rule.WRONG_OUTPUT_TYPE, broken.message, place=broken.place)
        # A list has one type. An optional output that is left out has none to get wrong.
        types: dict[str, int | None] = {}
        for (operand, tensor), number in zip(call.output_tensors, inferred, strict=True):
            is_left_out = tensor is None and operand.declared.is_optional
            types.setdefault(operand.declared.name, None if is_left_out else number)
        if lists_types(call, list(types.values())):
            return None
        outputs = ", ".join(
            f"{name} the type {ELEMENT_TYPES.get(number, number)}"
            for name, number in types.items()
            if number is not None
        )
        inputs = ", ".join(str(each.type) for each in call.inputs if each.tensors)
        return DeviceError(
            Rule.WRONG_OUTPUT_TYPE,
            f"InferDataType gives {outputs}, which the OpDef does not list for inputs of {inputs}",
        )


def _check(result: TilingResult) -> None:
    if not 1 <= result.blocks <= MOST_BLOCKS:
        raise DeviceError(
            Rule.TILING_FAILED,
            f"the tiling function asks for {result.blocks} blocks",
            f"call SetBlockDim with 1 to {MOST_BLOCKS}",
        )
    if result.key == _INVALID_KEY:
        raise DeviceError(
            Rule.TILING_FAILED,
            "the tiling function sets an invalid tiling key",
            "pass values that ASCENDC_TPL_ARGS_DECL lists",
        )
    if result.workspace > MOST_GLOBAL_BYTES // 2:
        raise DeviceError(
            Rule.TILING_FAILED,
            f"the tiling function asks for {result.workspace:,} bytes of workspace",
            "check for a wrap-around",
        )


def _summary(plan: Plan, result: TilingResult, inferred: Sequence[Shape | None]) -> Tiling:
    fields = {
        name: values[0] if len(values) == 1 else f"[{', '.join(values)}]"
        for name, values in result.fields.items()
    }
    if not fields and result.data:
        words = np.frombuffer(result.data + bytes(-len(result.data) % 4), "<u4")
        fields = {"32-bit words": str(words.tolist())}
    attributes = {
        each.name: f"{each.value:.7g}" if isinstance(each.value, float) else str(each.value)
        for each in plan.call.attributes
    }
    shapes = {name: str(list(shape)) for name, shape in plan.inferred_shapes.items()}
    guessed = {
        tensor.name: str(list(tensor.shape))
        for (_, tensor), shape in zip(plan.call.output_tensors, inferred, strict=True)
        if tensor and not tensor.is_sized and shape is None
    }
    return Tiling(
        result.blocks,
        result.key,
        result.workspace,
        fields,
        attributes,
        inferred_shapes=shapes,
        guessed_shapes=guessed,
    )
