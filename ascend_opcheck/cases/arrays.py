"""A case's inputs and goldens as NumPy arrays, for a test that calls its operator by itself."""

from __future__ import annotations

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.expected import Expected, expected_values
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.arrays import to_numpy
from ascend_opcheck.numerics.dtypes import Array


def input_arrays(case: Case) -> dict[str, Array]:
    expected = _expected(case)
    tensors = expected.case.tensors
    return {name: to_numpy(source, tensors[name].shape) for name, source in expected.inputs.items()}


def golden_arrays(case: Case) -> dict[str, Array]:
    expected = _expected(case)
    if expected.too_short:
        raise OpcheckError(expected.too_short.message, expected.too_short.fix, case.location)
    arrays = {}
    for name, tensor in expected.case.tensors.items():
        if name in expected.goldens:
            arrays[name] = to_numpy(expected.goldens[name].source, tensor.shape)
        elif tensor.expect is not None:
            is_whole = tensor.expect.count == tensor.length
            arrays[name] = to_numpy(
                tensor.expect, tensor.shape if is_whole else (tensor.expect.count,)
            )
    return arrays


def _expected(case: Case) -> Expected:
    if case.refusal:
        raise OpcheckError(case.refusal.message, case.refusal.fix, case.location)
    if case.skip_reason:
        raise OpcheckError(f"{case.id} is skipped: {case.skip_reason}", "", case.location)
    return expected_values(case)
