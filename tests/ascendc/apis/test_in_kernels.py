"""The reductions, moves and sorts from a compiled kernel, with the race check on."""

import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

X = [n * 37 % 256 for n in range(256)]
FIRST_HALF_ENDS_AT = min(X[:128])
SECOND_HALF_ENDS_AT = min(X[128:])
MERGED = [each for each in X if each >= max(FIRST_HALF_ENDS_AT, SECOND_HALF_ENDS_AT)]
FROM_FIRST_HALF = len(set(MERGED) & set(X[:128]))
RESULTS = {
    "reduce": [
        *(sum(X), sum(X), 255, 0),
        *(min(X[start : start + 64]) for start in range(0, 256, 64)),
        X[0] + X[1],
    ],
    "rearrange": [*X[:48:3], *X[3:64:4], *X[:8] * 4, *(X[n // 8] + 2 * X[n] for n in range(64))],
    "transpose": [each for column in range(16) for each in X[column::16]],
    "sort": [*range(255, 127, -1), FROM_FIRST_HALF, len(MERGED) - FROM_FIRST_HALF],
    "high_level": [
        *(sum(X[start : start + 8]) for start in range(0, 256, 8)),
        *(max(X[column::8]) for column in range(8)),
        *[0.125] * 8,
        *[1] * 16,
    ],
    "operators": [each * each - each if each else -1 for each in X],
    "intrinsics": [
        *(sum(X[start : start + 64]) for start in range(0, 256, 64)),
        *[0] * 4,
        *[sum(X[:100])] * 2,
    ],
}


@pytest.fixture
def run(opcheck, case_file, tmp_path):
    shutil.copy(Path(__file__).with_name("vector_calls.cpp"), tmp_path)

    def run_entry(entry, expected, more=()):
        arguments = ", ".join(["x", "y", *map(str, more)])
        text = f"""
            product: atlas-a2
            dtype: float
            count: 256
            tensors: {{x: {{length: 256}}, y: {{length: 256}}}}
            inputs: {{x: {X}}}
            outputs: [y]
            expect: {{y: {expected + [0] * (256 - len(expected))}}}
            kernel:
              file: vector_calls.cpp
              entry: {entry}
              args: [{arguments}]
              auto_sync: false
        """
        return opcheck("run", case_file(text), "--strict")

    return run_entry


@pytest.mark.parametrize("entry", RESULTS)
def test_a_kernel_passes(run, entry):
    outcome = run(entry, RESULTS[entry], [16] if entry == "transpose" else [])
    assert outcome.code == 0, outcome.out + outcome.err


def test_a_single_instruction_does_not_wait_as_reduce_sum_does(run):
    outcome = run("read_too_early", [sum(X[:64])])
    assert outcome.code == 1
    assert "[race] core 0: GetValue on S" in outcome.out


def test_each_address_of_trans_data_is_held_to_its_own_buffer(run):
    outcome = run("transpose", [], [24])
    assert outcome.code == 1
    assert "[out-of-bounds] core 0: TransDataTo5HD" in outcome.out
