"""A project's built host program. Each question starts it anew, so a crash harms no other case."""

from __future__ import annotations

import json
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ascend_opcheck.device.products import Product
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.kernel.places import is_users_file, place_of_stack, shown_place
from ascend_opcheck.kernel.project.call import CallOperand, GivenTensor, OperatorCall
from ascend_opcheck.kernel.project.host_build import platform_numbers
from ascend_opcheck.processes import PipeTail, describe_exit, kill_group

LONGEST_SECONDS = 10.0
"""Real tiling takes microseconds, so a loop that never ends need not use up a case's time."""
_SECONDS_TO_STOP = 1.0
_OUTPUT_BYTES_KEPT, _OUTPUT_LINES_KEPT = 1 << 14, 50

_FIX_BY_SIGNAL: dict[int, str] = {
    signal.SIGFPE: "check the divisor there; a small shape can make it 0",
    signal.SIGSEGV: "check the pointers and indexes there; an absent optional input is null, and "
    "only an input with ValueDepend can be read",
    signal.SIGABRT: "see what it printed: an assertion failed, or an exception was not caught",
}
_FIX_AFTER_READING_A_FORMAT = (
    "it read an operand's format; if it needs another, give that under the kernel's `formats`, as "
    f"in {{x: NCHW}}. Otherwise, {Rule.TILING_FAILED.fix}"
)

Shape = tuple[int, ...]


@dataclass(frozen=True)
class TilingResult:
    blocks: int
    key: int
    workspace: int
    needs_atomic: bool
    data: bytes
    fields: Mapping[str, Sequence[str]]
    """Each field's values as text. Empty if the data was copied in as mere bytes."""


class ProjectHostProgram:
    def __init__(self, program: Path, product: Product, timeout: float = LONGEST_SECONDS) -> None:
        self.printed: list[str] = []
        """The end of what each run printed."""
        self._program = program
        self._product = product
        self._timeout = min(timeout, LONGEST_SECONDS)

    def describe(self) -> Mapping[str, Any]:
        described: Mapping[str, Any] = self._ask("describe", b"", "the OpDef's constructor")
        return described

    def infer_shapes(self, call: OperatorCall) -> list[Shape]:
        request = self._request(call, [()] * len(call.output_tensors))
        return [tuple(shape) for shape in self._ask("shapes", request, "InferShape")]

    def infer_types(self, call: OperatorCall) -> list[int]:
        request = self._request(call, [()] * len(call.output_tensors))
        return list(self._ask("types", request, "InferDataType"))

    def tiling(self, call: OperatorCall, output_shapes: Sequence[Shape | None]) -> TilingResult:
        result = self._ask("tiling", self._request(call, output_shapes), "the tiling function")
        return TilingResult(
            **{**result, "data": bytes(result["data"]), "fields": dict(result["fields"])}
        )

    def _request(self, call: OperatorCall, output_shapes: Sequence[Shape | None]) -> bytes:
        """In the order in which op_host/main.cpp reads it."""
        words: list[int | bytes] = [
            *platform_numbers(self._product),
            call.definition.name.encode(),
            len(call.inputs),
        ]
        for operand in call.inputs:
            words.append(len(operand.tensors))
            for tensor in operand.tensors:
                words += _tensor_words(operand, tensor, tensor.shape)
        words.append(len(output_shapes))
        for (operand, _), shape in zip(call.output_tensors, output_shapes, strict=True):
            if shape is None:
                words.append(0)
            else:
                words += [1, *_tensor_words(operand, None, shape)]
        words.append(len(call.attributes))
        for attribute in call.attributes:
            length = len(attribute.value) if isinstance(attribute.value, list) else -1
            words += [length, attribute.packed]
        return b" ".join(
            b"%d" % word if isinstance(word, int) else b"%d %b" % (len(word), word)
            for word in words
        )

    def _ask(self, command: str, request: bytes, function: str) -> Any:
        with tempfile.TemporaryFile() as stdin, tempfile.NamedTemporaryFile() as answer_file:
            stdin.write(request)
            stdin.seek(0)
            code = self._run([command, answer_file.name], stdin.fileno())
            answers = {}
            for line in answer_file:
                with suppress(ValueError):  # A crash may have cut it short.
                    name, value = json.loads(line.decode(errors="replace"))
                    answers[name] = value
        if code == 0 and "result" in answers:
            return answers["result"]
        raise self._failure(function, code, answers)

    def _run(self, arguments: Sequence[str], stdin: int) -> int | None:
        """Its exit code, or None if its time was up."""
        try:
            process = subprocess.Popen(
                [self._program, *arguments],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            raise OpcheckError(
                f"cannot start the built host program: {error.strerror}",
                "delete it, or set OPCHECK_CACHE to a folder where programs may run",
                Location(str(self._program)),
            ) from None
        assert process.stdout
        tail = PipeTail(process.stdout, _OUTPUT_BYTES_KEPT)
        try:
            return process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            process.terminate()  # It answers with where it was.
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_STOP)
            return None
        finally:
            kill_group(process)
            process.wait()
            if printed := tail.finish(_OUTPUT_LINES_KEPT):
                self.printed.append(printed)

    def _failure(self, function: str, code: int | None, answers: Mapping[str, Any]) -> Exception:
        stack = tuple(answers.get("stack", ()))
        place = place_of_stack(self._program, stack) if stack else None
        if "refused" in answers:
            return NotModelled(answers["refused"], location=place)
        if code is None:
            message = f"{function} was still running after {self._timeout:g} s"
            return DeviceError(Rule.TILING_FAILED, message, "check that its loops end", place=place)
        if code != 0:
            fix = _FIX_BY_SIGNAL.get(-code, "")
            message = f"{function} {describe_exit(code)}"
            return DeviceError(Rule.TILING_FAILED, message, fix, place=place)
        message = f"{function} returned a failure"
        if logged := answers.get("logged"):
            message += f": {logged['message'].strip()}"
            if is_users_file(logged["file"]):
                place = shown_place(logged["file"], logged["line"])
        fix = _FIX_AFTER_READING_A_FORMAT if "read_format" in answers else ""
        return DeviceError(Rule.TILING_FAILED, message, fix, place=place)


def _tensor_words(
    operand: CallOperand, tensor: GivenTensor | None, shape: Shape
) -> list[int | bytes]:
    words: list[int | bytes] = [operand.type.number, operand.host_format, len(shape), *shape]
    if tensor and operand.declared.is_read_by_host:
        return [*words, 1, tensor.contents()]
    return [*words, 0]
