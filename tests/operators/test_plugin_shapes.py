"""A plugin with the `shape` axis and default inputs of its own."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from ascend_opcheck import load_cases

PLUGIN = """
import numpy as np
from ascend_opcheck import Tolerance, operator

@operator(
    "RowScale",
    dtypes=["float"],
    outputs=["y", "total"],
    shapes={"x": ("rows", "columns"), "gamma": ("columns",)},
    inputs={"x": {"normal": [10, 2]}, "gamma": {"uniform": [0.5, 1.5]}},
)
def row_scale(x, gamma):
    return x * gamma, x.sum(axis=1)

@operator("Patched", dtypes=["float"], shapes={"patch": ("k",)})
def patched(x, patch, *, k):
    return np.concatenate([patch, x[k:]])

@operator("Product", dtypes=["half", "float"])
def product(a, b):
    return a * np.exp(b)
"""


@pytest.fixture
def load(opcheck, case_file, tmp_path_factory):
    plugin = tmp_path_factory.getbasetemp() / "shaped_operators.py"
    plugin.write_text(PLUGIN)
    assert opcheck("list", "--plugin", plugin).code == 0
    return lambda text: load_cases(case_file(text))


def test_one_that_names_rows_and_columns_runs_at_the_edge_shapes(load):
    cases = load("op: RowScale")
    assert len(cases) == 13
    for case in cases:
        rows, columns = case.settings.shape
        assert case.inputs()["gamma"].shape == (columns,)
        assert case.goldens()["total"].shape == (rows,)


def test_leading_axes_arrive_as_rows(load):
    (case,) = load("op: RowScale\nshape: [2, 3, 4]")
    assert case.id.endswith("-2x3x4") and case.inputs()["x"].shape == (6, 4)


def test_its_default_inputs_have_the_stated_distributions_and_no_specials(load):
    x, gamma = load("op: RowScale\nshape: [10, 1000]")[0].inputs().values()
    assert x.mean() == pytest.approx(10, abs=0.1) and x.std() == pytest.approx(2, abs=0.1)
    assert 0.5 <= gamma.min() < 0.52 and 1.48 < gamma.max() <= 1.5


def test_its_default_inputs_never_drift(load):
    x, gamma = load("op: RowScale\nshape: [3, 50]")[0].inputs().values()
    assert hashlib.sha256(x.tobytes() + gamma.tobytes()).hexdigest()[:16] == "faa0b7e6443048bf"


def test_an_operand_may_be_empty(load):
    empty, _ = load("op: Patched\ncount: 8\nspecials: none\nsweep: {k: [0, 3]}")
    assert empty.inputs()["patch"].shape == (0,)
    assert np.array_equal(empty.goldens()["dst"], empty.inputs()["x"])


def test_a_result_may_be_empty_if_an_input_is(load):
    (case,) = load("op: RowScale\nshape: [3, 0]")
    assert case.goldens()["y"].shape == (3, 0) and case.goldens()["total"].tolist() == [0, 0, 0]


def test_its_inputs_keep_the_shapes_of_a_map(load):
    (case,) = load("op: Product\ndtype: float\nshape: {a: [4, 1], b: [3]}")
    assert case.goldens()["dst"].shape == (4, 3)


def test_its_starter_has_moderate_inputs(opcheck, load):
    for case in load(opcheck("new", "Product").out):
        assert np.isfinite(case.goldens()["dst"]).all()


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("inputs={'z': {'uniform': [0, 1]}}", "'z' is not an input"),
        ("inputs={'x': {'uniform': [1, 0]}}", "default values of x"),
        ("inputs={'x': [0, 1]}", "default values of x"),
        ("inputs=['x']", "not a map"),
        ("shapes={'x': ('colums',)}", "columns"),
        ("tolerance={'dts': Tolerance()}", "dst"),
        ("tolerance={'dst': 2}", "not a Tolerance"),
    ],
)
def test_mistakes_are_refused_at_the_decorator(opcheck, argument, cause):
    Path("bad.py").write_text(
        f"from ascend_opcheck import *\n@operator('Bad', {argument})\ndef bad(x): return x"
    )
    run = opcheck("list", "--plugin", "bad.py")
    assert run.code == 2 and "bad.py:2" in run.err and cause in run.err
