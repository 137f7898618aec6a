"""A case's kernel: the main() that it is given, its arguments, and one run of it."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ascend_opcheck.ascendc.numbers import Number, rounded
from ascend_opcheck.ascendc.values import Pointer
from ascend_opcheck.device.memory.door import give_contents
from ascend_opcheck.device.memory.tensor import Allocation, Scalar
from ascend_opcheck.device.products import Product
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.errors import Location, OpcheckError, counted, quote, suggest
from ascend_opcheck.kernel.building.program import BuildOptions, build, preprocess, word_text
from ascend_opcheck.kernel.building.source_text import KernelFunction, find_entries
from ascend_opcheck.kernel.forms import Request
from ascend_opcheck.kernel.host_process import HostProcess
from ascend_opcheck.kernel.places import CASE_ARGUMENTS
from ascend_opcheck.kernel.request import (
    Argument,
    Kernel,
    KernelSource,
    StructValue,
    TensorArgument,
    Workspace,
)
from ascend_opcheck.kernel.wire import Reply
from ascend_opcheck.numerics.dtypes import UINT8, DType
from ascend_opcheck.processes import PipeTail, describe_exit

_OUTPUT_BYTES_KEPT, _OUTPUT_LINES_KEPT = 1 << 16, 200


class StructShape(NamedTuple):
    """What the compiler must know of an argument that is a struct."""

    position: int
    type_name: str
    given_fields: tuple[str, ...]


@dataclass(frozen=True)
class Build:
    """All that decides a case's program. The values of its arguments come at run time."""

    source: KernelSource
    product: Product
    structs: tuple[StructShape, ...]

    @classmethod
    def of(cls, kernel: Kernel, product: Product) -> Build:
        structs = [
            StructShape(position, value.type_name, tuple(name for name, _ in value.fields))
            for position, value in enumerate(each.value for each in kernel.arguments)
            if isinstance(value, StructValue)
        ]
        return cls(kernel.source, product, tuple(structs))

    def program(self, place: Location) -> Path:
        source = self.source
        # A file may bring a main() of its own, as the vendor's samples do.
        defines = (*source.defines, ("main", "opcheck_own_main"))
        text = preprocess(source.file, BuildOptions(self.product, defines, source.include))
        entry = choose_entry(source, find_entries(text), place)
        return build([text + self._main(entry)], place)

    def _main(self, entry: KernelFunction) -> str:
        lines = [f'\n# 1 "{CASE_ARGUMENTS}"']
        for position, type_name, fields in self.structs:
            assignments = " ".join(
                _fill_field(name, position, index) for index, name in enumerate(fields)
            )
            lines.append(
                f"template <> struct opcheck::StructArgument<{position}> {{ using Struct = "
                f"::{type_name}; static void Fill(Struct& value) {{ {assignments} }} }};"
            )
        arguments = ", ".join(map(word_text, self.source.template_arguments))
        callee = f"{entry.name}<{arguments}>" if entry.is_template else entry.name
        lines.append(f"int main() {{ auto kernel = &{callee}; opcheck::RunCase(kernel); }}\n")
        return "\n".join(lines)


def _fill_field(path: str, position: int, index: int) -> str:
    """C++ that sets a field such as `shape[2]`, and does not compile if the array is too short."""
    statements = []
    for subscript in re.finditer(r"\[(\d+)\]", path):
        array = path[: subscript.start()]
        statements.append(
            f"static_assert({subscript[1]} < sizeof(value.{array}) / sizeof(value.{array}[0]), "
            f'"{array} has no element {subscript[1]}");'
        )
    value = f"opcheck::CaseValue<decltype(value.{path})>({position}, {index})"
    return " ".join([*statements, f"value.{path} = {value};"])


def choose_entry(
    source: KernelSource, entries: Sequence[KernelFunction], place: Location
) -> KernelFunction:
    names = [entry.name for entry in entries]
    if not entries:
        raise OpcheckError(
            f"{source.file} has no __global__ function",
            "name the file that defines the kernel",
            place,
        )
    if source.entry is not None:
        entries = [each for each in entries if f"::{each.name}".endswith(f"::{source.entry}")]
        if not entries:
            raise OpcheckError(
                f"{source.file} has no kernel {quote(source.entry)}",
                suggest(source.entry, names),
                place,
            )
    if len(entries) > 1:
        raise OpcheckError(
            f"{source.file} has {len(entries)} kernels",
            f"name one under `entry`: {', '.join(each.name for each in entries)}",
            place,
        )
    (entry,) = entries
    if entry.uses_cube:
        raise NotModelled(f"{entry.name}, which uses the Cube unit,", location=entry.location)
    if source.template_arguments and not entry.is_template:
        raise OpcheckError(f"{entry.name} is not a template", f"write `entry: {entry.name}`", place)
    if entry.is_template and not source.template_arguments and source.entry is None:
        raise OpcheckError(
            f"{entry.name} is a template",
            f"give its arguments, as in `entry: {entry.name}<T>`",
            place,
        )
    return entry


class CaseRun:
    def __init__(
        self, kernel: Kernel, host: HostProcess, operands: Mapping[str, Allocation | Scalar]
    ) -> None:
        self.printed = ""
        """The end of what the kernel printed."""
        self._kernel = kernel
        self._host = host
        self._operands = operands

    def run(self, timeout: float) -> None:
        services = {
            ".parameters": self._check_parameter_count,
            ".argument": self._give_argument,
            ".struct": self._place_struct,
        }
        streams: dict[str, Any] = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        tail = None
        try:
            with self._host.started(timeout, bufsize=0, **streams) as (process, channel):
                assert process.stdout
                tail = PipeTail(process.stdout, _OUTPUT_BYTES_KEPT)
                self._host.serve(channel, services)
                if code := process.wait():
                    raise DeviceError(Rule.KERNEL_CRASHED, f"the program {describe_exit(code)}")
        finally:
            if tail:
                self.printed = tail.finish(_OUTPUT_LINES_KEPT)

    def _check_parameter_count(self, request: Request) -> Reply:
        wanted, given = request.integer(0), len(self._kernel.arguments)
        if wanted != given and self._kernel.source.file.is_dir():
            raise OpcheckError(
                f"the kernel has {counted(wanted, 'parameter')}, but its OpDef calls for {given}",
                "give it one for each input and output, then the workspace and the tiling data",
                self._kernel.location,
            )
        if wanted != given:
            raise OpcheckError(
                f"the number of arguments is {given}, but the kernel takes {wanted}",
                "list one for each parameter under `args`, as in [src0, src1, dst, count]",
                self._kernel.location,
            )
        return Reply(self._kernel.blocks)

    def _give_argument(self, request: Request) -> Reply:
        """The request's last value has the type of the parameter, or of the struct's field."""
        position, field, wanted = request.integer(0), request.integer(1), request.arguments[2]
        argument = self._kernel.arguments[position]
        value, what = argument.value, f"argument {position + 1}"
        if isinstance(value, StructValue):
            name, value = value.fields[field]
            what = f"the field {name}"
        if isinstance(wanted, DType):
            return Reply(self._scalar(argument, what, value, wanted))
        if not isinstance(wanted, Pointer):
            raise OpcheckError(
                f"the kernel takes a struct or class as {what}",
                "write {struct: TYPE, fields: {name: value}}, with a value for each scalar in it",
                argument.location,
            )
        if value is None:
            return Reply(0)
        offset = value.offset if isinstance(value, TensorArgument) else 0
        memory = self._memory(argument, what, value)
        return Reply(self._host.global_slots.address_of(memory, offset))

    def _scalar(self, argument: Argument, what: str, value: object, dtype: DType) -> int:
        if isinstance(value, TensorArgument) and isinstance(self._operands[value.name], Scalar):
            scalar = self._operands[value.name]
            assert isinstance(scalar, Scalar)
            if scalar.dtype is dtype:
                return scalar.pattern
            value = Number.of(scalar).value
        if not isinstance(value, int | float):
            raise OpcheckError(
                f"{what} is a pointer, but the kernel takes {dtype} there",
                "check the order of `args`",
                argument.location,
            )
        if dtype.is_float:
            pattern = rounded(value, dtype).raw
            if pattern & dtype.magnitude_mask < dtype.infinity or not np.isfinite(float(value)):
                return pattern
        elif float(value).is_integer() and dtype.lowest <= value <= dtype.highest:
            return int(value) & dtype.all_ones
        raise OpcheckError(
            f"{what} is {value}, which does not fit its type, {dtype}",
            "pass a value that fits, or widen the type",
            argument.location,
        )

    def _memory(self, argument: Argument, what: str, value: object) -> Allocation:
        if isinstance(value, Workspace):
            return self._host.allocate("the workspace", value.size)
        if not isinstance(value, TensorArgument):
            raise OpcheckError(
                f"{what} is the number {value}, but the kernel takes a pointer there",
                "check the order of `args`; write null for a pointer that is not used",
                argument.location,
            )
        operand = self._operands[value.name]
        if isinstance(operand, Allocation):
            return operand
        allocation = self._host.allocate(value.name, operand.dtype.size)
        give_contents(allocation.tensor(operand.dtype), operand.dtype.array(operand.pattern))
        return allocation

    def _place_struct(self, request: Request) -> Reply:
        value = self._kernel.arguments[request.integer(0)].value
        assert isinstance(value, StructValue)
        allocation = self._host.allocate(f"the {value.type_name}", len(request.attached))
        give_contents(allocation.tensor(UINT8), np.frombuffer(request.attached, np.uint8))
        return Reply(self._host.global_slots.address_of(allocation))
