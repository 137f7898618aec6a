"""A device behind a Python function, such as a torch_npu operator."""

from __future__ import annotations

import importlib
import inspect
import math
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from ascend_opcheck.cases.case import Case, CaseTensor
from ascend_opcheck.cases.expected import Expected, Golden
from ascend_opcheck.device.rules import Notice, Rule
from ascend_opcheck.errors import OpcheckError, quote
from ascend_opcheck.numerics.arrays import array_source, is_array, to_numpy, to_torch
from ascend_opcheck.numerics.dtypes import find_dtype
from ascend_opcheck.numerics.sources import ArraySource, Source
from ascend_opcheck.numerics.spans import ceil_div
from ascend_opcheck.subjects.call_target import (
    describe_raise,
    find_function,
    output_to_stderr,
    users_frames,
)
from ascend_opcheck.subjects.subject import (
    DeviceSubject,
    Notices,
    Outcome,
    Output,
    Parts,
    WorkOptions,
)


class _WrongResult(Exception):
    """The function's fault: it fails one case, and the run goes on."""


class PythonFunction(DeviceSubject):
    def __init__(self, target: str | Callable[..., Any], torch_device: str | None) -> None:
        self.function = find_function(target) if isinstance(target, str) else target
        self._required = _required_parameters(self.function)
        self._torch_device = torch_device
        if torch_device is not None:
            _start_torch(torch_device)

    def skip_reason(self, case: Case) -> str | None:
        if reason := super().skip_reason(case):
            return reason
        for name in case.outputs or ():
            tensor = case.tensors[name]
            if tensor.values and math.prod(_counted_shape(case, tensor)) < tensor.length:
                return f"it tests that the end of {name} survives, and a function makes a new array"
        return None

    @contextmanager
    def run(self, expected: Expected, options: WorkOptions) -> Iterator[Parts]:
        inputs = _inputs(expected)
        arrays = {name: self._argument(source) for name, source in inputs.items()}
        notices, outputs = Notices(), {}
        try:
            # Specials overflow on purpose, and NumPy would warn of each.
            with output_to_stderr(), np.errstate(all="ignore"):
                returned = self.function(*arrays.values(), **self._keywords(expected.case))
                # A device works in the background, so its errors may come only with these copies.
                outputs = _outputs(expected, returned)
                changed = [name for name in inputs if _differs(arrays[name], inputs[name])]
        except _WrongResult as wrong:
            notices.failure = str(wrong)
        except (Exception, SystemExit) as error:
            notices.failure = f"the function {describe_raise(error)}"
            notices.stderr = "".join(
                traceback.format_list(users_frames(error)) + traceback.format_exception_only(error)
            )
        else:
            if changed:
                rule, message = Rule.INPUT_WRITTEN, f"the function changed {', '.join(changed)}"
                warning = Notice(rule.code, message, rule.fix, expected.case.location)
                notices.warnings[warning] = None
        yield Parts.whole(Outcome(outputs, notices))

    def _argument(self, source: Source) -> Any:
        if self._torch_device is None:
            return to_numpy(source)
        try:
            with output_to_stderr():
                return to_torch(source, self._torch_device)
        except (AttributeError, RuntimeError, TypeError) as error:
            raise OpcheckError(
                f"making a {source.dtype} tensor on {self._torch_device} {describe_raise(error)}",
                "leave out the types and sizes that this torch and device lack",
            ) from None

    def _keywords(self, case: Case) -> dict[str, Any]:
        """The parameters that the case gives, and whatever else the function cannot do without."""
        params = case.settings.params
        offered = {**case.settings.as_dict(), **params}
        wanted = [*case.given_params, *self._required[len(_input_names(case)) :]]
        return {name: offered[name] for name in wanted if name in offered}


def _required_parameters(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # Native functions need not tell.
        return []
    named = [
        each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    return [each.name for each in named if each.default is each.empty]


def _start_torch(device: str) -> None:
    # torch knows the device `npu` only once torch_npu has been imported.
    modules = ["torch", "torch_npu"] if device.partition(":")[0] == "npu" else ["torch"]
    try:
        with output_to_stderr():
            torch, *_ = map(importlib.import_module, modules)
            torch.zeros(1, device=device).cpu()
    except Exception as error:
        raise OpcheckError(
            f"--torch {quote(device)} {describe_raise(error)}",
            f"it needs {' and '.join(modules)}, and a device that works, such as npu:0 or cpu",
        ) from None


def _input_names(case: Case) -> list[str]:
    if case.operator:
        return [operand.name for operand in case.operator.inputs]
    outputs = case.outputs or ()
    return [name for name, each in case.tensors.items() if each.values and name not in outputs]


def _counted_shape(case: Case, tensor: CaseTensor) -> tuple[int, ...]:
    """A function is told no count, so it sees nothing of a tensor that lies past the count."""
    if tensor.computed_shape is not None:
        return tensor.computed_shape
    counted = ceil_div(case.settings.count, tensor.lanes_per_element)
    if case.operator and case.operator.is_elementwise and counted < tensor.length:
        return (counted,)
    return tensor.shape


def _inputs(expected: Expected) -> dict[str, ArraySource]:
    case, inputs = expected.case, {}
    for name in _input_names(case):
        tensor = case.tensors[name]
        shape = _counted_shape(case, tensor)
        bits = expected.inputs[name].read(0, math.prod(shape))
        inputs[name] = ArraySource(bits, tensor.dtype, shape)
    return inputs


def _differs(array: Any, given: ArraySource) -> bool:
    return not np.array_equal(array_source(array).bits, given.bits)


def _outputs(expected: Expected, returned: Any) -> dict[str, Output]:
    names = list(expected.goldens)
    wanted = f"where the case has {', '.join(names)}"
    if isinstance(returned, Mapping):
        if set(returned) != set(names):
            keys = quote(", ".join(map(str, returned)))
            raise _WrongResult(f"the function returned the keys {keys}, {wanted}")
        results = [returned[name] for name in names]
    else:
        results = list(returned) if isinstance(returned, tuple | list) else [returned]
    if len(results) != len(names):
        amount = "one value" if len(results) == 1 else f"{len(results):,} values"
        if len(results) < len(names):
            advice = "name those that it has under `outputs`"
        else:
            advice = "return one array for each output, and nothing else"
        raise _WrongResult(f"the function returned {amount}, {wanted}; {advice}")
    return {
        name: _output(expected.case, expected.case.tensors[name], expected.goldens[name], result)
        for name, result in zip(names, results, strict=True)
    }


def _output(case: Case, tensor: CaseTensor, golden: Golden, result: Any) -> Output:
    if not is_array(result):
        found = "None" if result is None else f"a {type(result).__name__}"
        raise _WrongResult(f"the function returned {found} for {tensor.name}, not an array")
    type_name = str(getattr(result.dtype, "name", result.dtype))
    if find_dtype(type_name) is not tensor.dtype:
        raise _WrongResult(
            f"the function returned {tensor.name} as {type_name}, where the case has {tensor.dtype}"
        )
    shape = _counted_shape(case, tensor)
    if tuple(result.shape) != shape:
        raise _WrongResult(
            f"the function returned {tensor.name} in the shape {list(result.shape)}, "
            f"where the case has {list(shape)}"
        )
    try:
        bits = array_source(result).bits
    except OpcheckError as error:
        raise _WrongResult(
            f"the function's {tensor.name} cannot be judged: {error.cause}"
        ) from None
    if bits.size < golden.source.count:
        # What lies past the count is not judged.
        bits = np.pad(bits, (0, golden.source.count - bits.size))
    return Output(ArraySource(bits, tensor.dtype, tensor.shape))
