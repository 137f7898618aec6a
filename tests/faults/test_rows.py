import numpy as np
import pytest

from ascend_opcheck import compare

CENTRED = """
op: Centred
count: 78
params: {n: 13}
inputs: {x: {uniform: [-4, 4]}}
specials: none
"""


@pytest.fixture
def expected():
    return np.random.default_rng(0).uniform(1, 2, (11, 21)).astype(np.float32)


def cause(actual, expected, **options):
    (finding, *_) = compare(actual, expected, **options).diagnosis
    return finding.fault, finding.evidence.split(": ", 1)[1]


def test_rows_written_at_their_padded_length(expected):
    padded = np.pad(expected, ((0, 0), (0, 3)))
    actual = padded.ravel()[: expected.size]
    assert cause(actual, expected) == ("row-pitch", "rows of 21 are written 24 elements apart")
    assert compare(actual, expected.ravel()).diagnosis == ()


def test_rows_written_too_close_together(expected):
    actual = np.zeros(expected.size, np.float32)
    for number, row in enumerate(expected):
        actual[16 * number : 16 * number + 21] = row
    assert cause(actual, expected) == ("row-pitch", "rows of 21 are written 16 elements apart")


def test_rows_read_at_their_padded_length(expected):
    actual = np.append(expected, np.full(33, np.float32(9))).reshape(11, 24)[:, :21]
    assert cause(actual, expected) == ("row-pitch", "rows of 21 are read 24 elements apart")


@pytest.mark.parametrize(("kept", "rest"), [(16, "partial 32-byte block"), (20, "element")])
def test_the_end_of_each_row_is_unwritten(expected, kept, rest):
    actual = expected * (np.arange(21) < kept)
    detail = f"the last {rest} of each row is never written, from column {kept}"
    assert cause(actual, expected) == ("row-tail", detail)


def test_damage_in_one_rows_end_is_no_fault_of_every_row(expected):
    actual = expected.copy()
    actual[4, 16:] = 0
    assert not {"row-tail", "row-pitch"} & {f.fault for f in compare(actual, expected).diagnosis}


def test_rows_left_over_by_the_cores(expected):
    actual = expected * (np.arange(11) < 8)[:, None]
    detail = "elements 168 to 230, left over when 4 cores get 2 rows each"
    assert cause(actual, expected, cores=4) == ("core-remainder", detail)
    assert cause(actual, expected)[0] == "core-remainder"
    assert "core-remainder" not in {f.fault for f in compare(actual, expected, cores=3).diagnosis}


def test_elements_left_over_by_the_cores():
    expected = np.random.default_rng(0).uniform(1, 2, 1013).astype(np.float32)
    detail = "elements 1000 to 1012, left over when 20 cores get 50 elements each"
    assert cause(expected * (np.arange(1013) < 1000), expected, cores=20) == (
        "core-remainder",
        detail,
    )


def centred(rows):
    return rows - rows.mean(axis=1, keepdims=True)


def test_a_plugins_rows_are_computed_again_at_the_wrong_pitch(findings_on_device):
    def kernel(golden, x):
        return centred(np.append(x, np.zeros(18)).reshape(6, 16)[:, :13])

    (finding,) = findings_on_device(CENTRED, kernel, inputs=["x"])
    assert finding["fault"] == "row-pitch"
    assert finding["evidence"].endswith("rows of 13 are read 16 elements apart")


def test_a_plugins_rows_are_computed_again_without_their_tails(findings_on_device):
    def kernel(golden, x):
        return np.pad(centred(x.reshape(6, 13)[:, :8]), ((0, 0), (0, 5)))

    (finding,) = findings_on_device(CENTRED, kernel, inputs=["x"])
    assert finding["fault"] == "row-tail"
    assert "the last partial 32-byte block of each row of x is left out" in finding["evidence"]


@pytest.mark.parametrize(
    ("operator", "kernel", "fault"),
    [
        ("ReduceSum", lambda x: x[:, :16].sum(axis=1), "row-tail"),
        ("ReduceMax", lambda x: np.resize(x, (11, 24))[:, :21].max(axis=1), "row-pitch"),
        ("ReduceMean", lambda x: x.sum(axis=1) / 24, "scale-factor"),
        ("Softmax", lambda x: np.exp(x) / (np.exp(x).sum(1, keepdims=True) + 3), "scale-factor"),
        ("CumSum", lambda x: x.cumsum(axis=1) * (np.arange(11) < 10)[:, None], "core-remainder"),
        ("Transpose", lambda x: np.resize(x, (11, 24))[:, :21].T, "row-pitch"),
    ],
)
def test_faulty_kernels_of_library_operators(causes_on_device, operator, kernel, fault):
    case = f"{{op: {operator}, dtype: float, shape: [11, 21], input_family: ordinary}}"
    causes = causes_on_device(case, lambda golden, x: kernel(x.reshape(11, 21)), inputs=["x"])
    assert causes[0] == fault


def test_a_reductions_results_are_written_a_block_apart(findings_on_device):
    def kernel(golden):
        return np.pad(golden[:, None], ((0, 0), (0, 7))).ravel()[: golden.size]

    case = "{op: ReduceSum, dtype: float, shape: [30, 21], input_family: ordinary}"
    (finding,) = findings_on_device(case, kernel)
    assert finding["fault"] == "row-pitch"
    assert "rows of 1 are written 8 elements apart" in finding["evidence"]
