"""`weak-case`: cases of one name and dtype that a wrong kernel would pass.

A sound case shows that it is sound from goldens that are at hand, so it costs next to nothing.
Only a doubtful one makes us look at the other cases of its group. The whole group counts, not only
the selected cases, so that a shard, a rerun and a single pytest item all come to one verdict.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ascend_opcheck.cases.case import Case, CaseGroup, CaseTensor
from ascend_opcheck.cases.expected import Expected, Golden, expected_values
from ascend_opcheck.cases.inputs import draws
from ascend_opcheck.cases.inputs.streams import Stream
from ascend_opcheck.comparison.tally import Tally
from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.device.rules import Notice, Rule
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import BOOL, Array, Bits, DType
from ascend_opcheck.subjects.subject import Subject

# An "ordinary" value is neither NaN, nor infinity, nor zero.
_FEW_ORDINARY = 0.1
_MANY_ORDINARY = 0.5
_TAME_RANGES = ((-1, 1), (0, 1), (1, 4))
"""Between them they suit sums, exponentials, logarithms and the inverse functions."""
_CHUNK = 1 << 16
_FIRST_LOOK = 1 << 10


@dataclass(frozen=True)
class Weakness:
    notice: Notice
    blames_tolerance: bool


def weak_case_warnings(expected: Expected, subject: Subject) -> list[Notice]:
    case = expected.case
    is_doubtful = Rule.WEAK_CASE.code in case.expect_warnings or any(
        _ordinary_share(expected, name) < _FEW_ORDINARY
        or _accepts_zeros(golden, subject.tolerance(expected, name))
        for name, golden in _computed_goldens(expected).items()
    )
    if not is_doubtful or case.group is None:
        return []
    return [weakness.notice for weakness in weaknesses(case.group)]


@lru_cache(maxsize=64)
def weaknesses(group: CaseGroup) -> tuple[Weakness, ...]:
    """At most one warning for each output."""
    cases = sorted(filter(_has_goldens, group.cases), key=lambda case: case.settings.count)
    if not cases or cases[0].operator is None:
        return ()
    found = []
    # A case whose reference fails says so when it is run itself, and it may not be selected.
    with suppress(OpcheckError):
        for output in cases[0].operator.outputs:
            if notice := _blame_inputs(cases, output.name):
                found.append(Weakness(notice, blames_tolerance=False))
            elif notice := _blame_tolerance(cases, output.name):
                found.append(Weakness(notice, blames_tolerance=True))
    return tuple(found)


def _has_goldens(case: Case) -> bool:
    return not (case.refusal or case.skip_reason or case.expect_error) and case.settings.count > 0


def _computed_goldens(expected: Expected) -> dict[str, Golden]:
    """Those that only the reference vouches for. What the user typed is meant."""
    if expected.case.operator is None:
        return {}
    return {
        name: golden
        for name, golden in expected.goldens.items()
        if expected.case.tensors[name].expect is None and not golden.packed
    }


def _blame_inputs(cases: list[Case], output: str) -> Notice | None:
    # Each case weighs the same: one lucky case of a single element does not redeem the rest.
    shares = 0.0
    for case in cases:
        shares += _ordinary_share(expected_values(case), output)
        if shares >= _FEW_ORDINARY * len(cases):
            return None
    # Zeros may be the right answer to any input, as in a mask or a one-hot row.
    largest = cases[-1]
    tame_range = _range_that_helps(largest, output)
    if tame_range is None:
        return None
    low, high = tame_range
    inputs = ", ".join(f"{name}: {{uniform: [{low}, {high}]}}" for name in _drawn_inputs(largest))
    return Notice(
        Rule.WEAK_CASE.code,
        f"the drawn inputs leave {output} nearly all NaN, infinity or zero in {_title(largest)}",
        f"write `specials: none` and `inputs: {{{inputs}}}`",
        largest.location,
    )


def _blame_tolerance(cases: list[Case], output: str) -> Notice | None:
    accepting = None
    for case in cases:
        expected = expected_values(case)
        golden = _computed_goldens(expected).get(output)
        if golden is None:
            return None
        if _accepts_zeros(golden, expected.tolerances[output]):
            accepting = expected
        elif _count_ordinary(golden):
            return None
    if accepting is None:
        return None
    return Notice(
        Rule.WEAK_CASE.code,
        f"the tolerance ({accepting.tolerances[output]}) would accept zeros for {output} in "
        f"{_title(accepting.case)}, whose goldens are not zero",
        "use a tolerance that scales with the values, such as `ulp` or `rtol` alone, or inputs "
        "that give larger results",
        accepting.case.location,
    )


def _title(case: Case) -> str:
    return f"the {case.settings.dtype} cases of {case.name}"


def _drawn_inputs(case: Case) -> list[str]:
    assert case.operator
    tensors = [case.tensors[operand.name] for operand in case.operator.inputs]
    return [tensor.name for tensor in tensors if tensor.is_drawn and tensor.dtype is not BOOL]


def _ordinary_share(expected: Expected, output: str) -> float:
    """Counts as 1 unless the golden is what a plugin made of drawn inputs."""
    case, golden = expected.case, _computed_goldens(expected).get(output)
    is_plugin = case.operator is not None and case.operator.defined_at is not None
    if golden is None or not golden.result_length or not is_plugin or not _drawn_inputs(case):
        return 1.0
    return _count_ordinary(golden) / golden.result_length


def _range_that_helps(case: Case, output: str) -> tuple[int, int] | None:
    for low, high in _TAME_RANGES:
        tensors = [case.tensors[name] for name in _drawn_inputs(case)]
        if any(not tensor.dtype.is_float and tensor.dtype.lowest > low for tensor in tensors):
            continue
        redrawn = {tensor.name: _redrawn(tensor, low, high) for tensor in tensors}
        try:
            expected = expected_values(replace(case, tensors={**case.tensors, **redrawn}))
        except OpcheckError:  # The plugin's function may refuse such values.
            continue
        if _ordinary_share(expected, output) >= _MANY_ORDINARY:
            return low, high
    return None


def _redrawn(tensor: CaseTensor, low: int, high: int) -> CaseTensor:
    dtype = tensor.dtype
    key = draws.stream_key(0, tensor.name, dtype, "uniform")
    if dtype.is_float:
        rule = draws.uniform_floats(key, dtype, low, high)
    else:
        rule = draws.uniform_integers(key, dtype, low, high)
    return replace(tensor, values=Stream(rule, dtype, tensor.length, tensor.shape))


def _accepts_zeros(golden: Golden, tolerance: Tolerance) -> bool:
    """Whether zeros would pass in place of the ordinary values, of which there must be some."""
    if tolerance.is_exact and not tolerance.max_mismatch_ratio:
        return False
    dtype = golden.source.dtype
    tally, ordinary = Tally(dtype, dtype, tolerance), 0
    for bits in _results(golden):
        is_ordinary = _is_ordinary(bits, dtype)
        ordinary += int(np.count_nonzero(is_ordinary))
        tally.add(np.where(is_ordinary, np.zeros_like(bits), bits), bits, 0)
        # This usually ends the search at the first look. It can miss a mismatch ratio that
        # only the whole tensor would meet, but never accuses a sound case.
        if not tally.verdict().passed:
            return False
    return ordinary > 0


def _count_ordinary(golden: Golden) -> int:
    dtype = golden.source.dtype
    return sum(int(np.count_nonzero(_is_ordinary(bits, dtype))) for bits in _results(golden))


def _is_ordinary(bits: Bits, dtype: DType) -> Array:
    if not dtype.is_float:
        return bits.astype(np.bool_)
    magnitude = bits & dtype.storage.type(dtype.magnitude_mask)
    is_ordinary: Array = (magnitude > 0) & (magnitude <= dtype.max_finite)
    return is_ordinary


def _results(golden: Golden) -> Iterator[Bits]:
    """The judged results in chunks, of which the first is short."""
    start, size = 0, _FIRST_LOOK
    length = min(golden.result_length, golden.source.count)
    while start < length:
        stop = min(start + size, length)
        bits, judged = golden.source.read(start, stop), golden.judged.flags(start, stop)
        yield bits if judged is None else bits[judged]
        start, size = stop, _CHUNK
