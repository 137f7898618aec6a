"""Vector functions in a compiled kernel, whose loops run several passes as one step if they can."""

from pathlib import Path

import pytest

from ascend_opcheck.device.memory.door import Door

pytestmark = pytest.mark.slow

KERNEL = Path(__file__).parent / "forms" / "registers.cpp"
X = range(512)


@pytest.fixture
def run_form(run_kernel):
    def run(form, result, *flags):
        return run_kernel(
            KERNEL,
            ["x", "y", form, "count"],
            *flags,
            product="atlas-350",
            count=len(result),
            tensors={"x": {"length": len(X)}, "y": {"length": len(result)}},
            inputs={"x": {"start": 0}},
            outputs=["y"],
            expect={"y": list(result)},
        )

    return run


@pytest.fixture
def declared(monkeypatch):
    """The name of each call that reaches memory."""
    calls, declare = [], Door.declare

    def record(door, api, *arguments, **options):
        calls.append(api)
        declare(door, api, *arguments, **options)

    monkeypatch.setattr(Door, "declare", record)
    return calls


@pytest.mark.parametrize(
    ("form", "result", "stores"),
    [
        # A loop of independent passes stores three times: first pass, middle passes, last pass.
        (0, [3 * x + 1 for x in X], 3),
        (0, [3 * x + 1 for x in X[:500]], 3 + 1),
        (1, [2048 + x - x % 2 for x in X], 3 + 3),
        (2, [sum(X[x % 64 : x + 1 : 64]) for x in X], 8),
        (3, [x % 64 + x // 64 for x in X], 3 + 7),
        (4, [sum(X[start : start + 5]) for start in range(0, 55, 5)], 0),
        (5, [x if x > 9 else -float(x) for x in range(63, -1, -1)], 1),
        (6, [x * x << 40 for x in X[:500]], 8),
        # The vector unit's flag is enough for a scalar that a vector function reads.
        (7, [x + 5 for x in X[:64]], 1),
    ],
)
def test_each_form(run_form, declared, form, result, stores):
    case = run_form(form, result)
    assert (case["status"], case["warnings"]) == ("passed", [])
    assert declared.count("Reg::StoreAlign") == stores


@pytest.mark.parametrize(
    ("form", "code"),
    [(20, "out-of-bounds"), (21, "uninitialized-read"), (22, "race"), (23, "race")],
)
def test_a_mistake_reads_as_it_does_pass_by_pass(run_form, form, code):
    """A trace makes every pass run on its own."""
    error = run_form(form, X)["error"]
    assert error["code"] == code
    assert error == run_form(form, X, "--trace")["error"]
