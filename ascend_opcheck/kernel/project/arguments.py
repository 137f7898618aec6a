"""What the framework passes to a project's kernel: the operands, the workspace and the tiling."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ascend_opcheck.ascendc.numbers import rounded
from ascend_opcheck.device.memory.door import carry_contents, give_contents
from ascend_opcheck.device.memory.tensor import Allocation, Scalar
from ascend_opcheck.device.products import Arch
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.kernel.host_process import HostProcess
from ascend_opcheck.kernel.project.call import CallOperand
from ascend_opcheck.kernel.project.host_program import Shape, TilingResult
from ascend_opcheck.kernel.project.launch import Plan
from ascend_opcheck.kernel.request import Argument, Kernel, TensorArgument
from ascend_opcheck.numerics.dtypes import UINT8

_WORD_BYTES = 8

ShapedTensor = tuple[str, Shape]
"""A tensor's name in `operands`, and its shape."""


class LaunchArguments:
    """Adds to `operands`, the case's own memory, whatever else the framework would allocate."""

    def __init__(self, host: HostProcess, operands: dict[str, Allocation | Scalar]) -> None:
        self._host = host
        self._operands = operands

    def given_to(self, kernel: Kernel, plan: Plan) -> Kernel:
        assert plan.result
        outputs = self._outputs(plan, plan.result.needs_atomic)
        values = []
        for operand in plan.call.inputs:
            tensors = [(tensor.name, tensor.shape) for tensor in operand.tensors]
            # An input and an output of one name in the OpDef are one tensor, changed in place.
            if tensors and outputs.get(operand.declared.name):
                tensors = self._moved_into(outputs[operand.declared.name], tensors)
            values.append(self._argument(operand, tensors))
        for operand in plan.call.outputs:
            values.append(self._argument(operand, outputs[operand.declared.name]))
        values += [self._workspace(plan.result), self._tiling_data(plan.result)]
        arguments = tuple(Argument(value, kernel.location) for value in values)
        return replace(kernel, blocks=plan.result.blocks, arguments=arguments)

    def _outputs(self, plan: Plan, needs_atomic: bool) -> dict[str, list[ShapedTensor]]:
        """The tensors of each output, by its name in the OpDef."""
        outputs: dict[str, list[ShapedTensor]] = {
            operand.declared.name: [] for operand in plan.call.outputs
        }
        for (operand, tensor), shape in zip(
            plan.call.output_tensors, plan.output_shapes, strict=True
        ):
            if shape is None:
                continue
            name = tensor.name if tensor else f"the output {operand.declared.name}"
            if tensor is None:
                size = math.ceil(math.prod(shape) * operand.type.bits / 8)
                self._operands[name] = self._host.allocate(name, size)
            if needs_atomic:
                _give_initial_value(operand, self._operands[name])
            outputs[operand.declared.name].append((name, shape))
        return outputs

    def _moved_into(
        self, outputs: Sequence[ShapedTensor], inputs: Sequence[ShapedTensor]
    ) -> list[ShapedTensor]:
        """Copy the inputs into the outputs, which then stand for both."""
        sources = [self._memory(name) for name, _ in inputs]
        targets = [self._memory(name) for name, _ in outputs]
        if [each.end for each in sources] != [each.end for each in targets]:
            raise OpcheckError(
                f"{sources[0].name} changes in place, but {targets[0].name} has another size",
                "give them one shape and type",
            )
        for source, target in zip(sources, targets, strict=True):
            if source is not target:
                carry_contents(target.tensor(UINT8), source.tensor(UINT8))
        return list(outputs)

    def _argument(
        self, operand: CallOperand, tensors: Sequence[ShapedTensor]
    ) -> TensorArgument | None:
        if not tensors:
            return None
        if operand.declared.is_list:
            names = ", ".join(name for name, _ in tensors)
            return self._holding(f"the list [{names}]", self._list_description(tensors))
        ((name, _),) = tensors
        return TensorArgument(name)

    def _list_description(self, tensors: Sequence[ShapedTensor]) -> bytes:
        """What ListTensorDesc reads. kernel_operator_list_tensor_intf.h gives the layout."""
        shape_words = []
        for index, (_, shape) in enumerate(tensors):
            sizes = shape or (1,)
            index_or_count = index or len(tensors)
            shape_words += [index_or_count << 32 | len(sizes), *sizes]
        pointers = [self._host.global_slots.address_of(self._memory(name)) for name, _ in tensors]
        pointers_offset = (1 + len(shape_words)) * _WORD_BYTES
        return np.array([pointers_offset, *shape_words, *pointers], "<u8").tobytes()

    def _memory(self, name: str) -> Allocation:
        operand = self._operands[name]
        if isinstance(operand, Allocation):
            return operand
        allocation = self._operands[name] = self._host.allocate(name, operand.dtype.size)
        give_contents(allocation.tensor(operand.dtype), operand.dtype.array(operand.pattern))
        return allocation

    def _workspace(self, result: TilingResult) -> TensorArgument:
        """The argument points past the system's part, whose size opcheck/tiling.h has too."""
        arch = self._host.chip.product.arch
        system_mebibytes = 16 if arch in (Arch.V2201, Arch.V3002, Arch.V3510) else 2
        # The name stands in the message of an access past the end, whose offsets it explains.
        name = f"the workspace (the first {system_mebibytes} MiB are the system's)"
        self._operands[name] = self._host.allocate(name, result.workspace)
        return TensorArgument(name, offset=system_mebibytes << 20)

    def _tiling_data(self, result: TilingResult) -> TensorArgument:
        name = "the tiling data" if result.data else "the tiling data (SetDataSize was not called)"
        padding = bytes(-len(result.data) % _WORD_BYTES)
        return self._holding(name, result.data + padding)

    def _holding(self, name: str, contents: bytes) -> TensorArgument:
        allocation = self._operands[name] = self._host.allocate(name, len(contents))
        give_contents(allocation.tensor(UINT8), np.frombuffer(contents, np.uint8))
        return TensorArgument(name)


def _give_initial_value(operand: CallOperand, memory: Allocation | Scalar) -> None:
    dtype, value = operand.type.dtype, operand.initial_value
    if dtype and value is not None and isinstance(memory, Allocation):
        pattern = rounded(value, dtype).raw if dtype.is_float else int(value) & dtype.all_ones
        tensor = memory.tensor(dtype)
        give_contents(tensor, np.full(tensor.length, pattern, dtype.storage))
