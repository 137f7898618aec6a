"""The `shape` axis, and the axes that follow it in an id: `sweep` and the input family."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import yaml

from ascend_opcheck import load_cases
from ascend_opcheck.device.products import PRODUCTS
from ascend_opcheck.errors import OpcheckError


@pytest.fixture
def load(case_file, tmp_path):
    return lambda text: load_cases(tmp_path / case_file(text))


def endings(cases):
    return [case.id.partition("-half-")[2] for case in cases]


def shapes(case):
    return {name: tensor.shape for name, tensor in case.tensors.items()}


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ("[4, 100]", ["4x100"]),
        ("[[64, 64], [32, 128], [64, 64]]", ["64x64", "32x128"]),
        ("7", ["7"]),
        ("[]", ["scalar"]),
        ("[[0, 3]]", ["0x3"]),
        ("{src1: [3], src0: [2, 1]}", ["src0_2x1-src1_3"]),
    ],
)
def test_the_id_ends_in_the_shape(load, written, wanted):
    assert endings(load(f"op: Add\ndtype: half\nshape: {written}")) == wanted


def test_a_shape_draws_the_same_inputs_as_its_count(load):
    shaped, flat = load("op: Add\ndtype: half\ncases: [{shape: [4, 100]}, {count: 400}]")
    assert shapes(shaped) == dict.fromkeys(["src0", "src1", "dst"], (4, 100))
    assert shaped.inputs()["src1"].tobytes() == flat.inputs()["src1"].tobytes()


def test_a_cases_shape_or_count_replaces_the_other_default(load):
    assert endings(load("op: Abs\ndtype: half\ncount: 5\ncases: [{shape: [2, 3]}]")) == ["2x3"]
    assert endings(load("op: Abs\ndtype: half\nshape: [2, 3]\ncases: [{count: 5}]")) == ["n5"]


def test_the_edges_are_pinned_and_the_last_outgrows_every_buffer(load):
    cases = load("op: Abs\ndtype: half\nshape: edges")
    assert " ".join(endings(cases)) == (
        "1x1 5x1 7x15 8x16 9x17 2x128 3x127 7x129 48x19 47x32 49x48 6x4099 151x1000"
    )
    assert 2 * cases[-1].settings.count > max(product.usable_bytes for product in PRODUCTS)


def test_each_half_of_a_swiglu_row_lies_at_an_edge(load):
    assert {"7x30", "8x32", "9x34"} <= set(endings(load("op: SwiGlu\ndtype: half")))


def test_an_operator_sizes_its_other_operands(load):
    (case,) = load("op: RmsNorm\ndtype: half\nshape: [2, 3, 8]\ninput_family: ordinary")
    assert shapes(case) == {"x": (2, 3, 8), "gamma": (8,), "y": (2, 3, 8), "rstd": (2, 3, 1)}


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        ("count: 6", (6,)),
        ("tensors: {x: {shape: [2, 3]}}", (2, 3)),
        ("tensors: {x: {shape: [0, 3]}}", (0, 3)),
        ("tensors: {x: {shape: [-1, 2]}}\ncount: 6", (3, 2)),
        ("inputs: {x: {file: x.npy}}", (2, 1, 3)),
        ("inputs: {x: [1, 2, 3, 4]}\nshape: [2, 2]", (2, 2)),
    ],
)
def test_other_ways_to_give_an_operator_on_rows_its_shape(load, tmp_path, keys, wanted):
    np.save(tmp_path / "x.npy", np.ones((2, 1, 3), np.float16))
    (case,) = load(f"op: Softmax\ndtype: half\ninput_family: ordinary\n{keys}")
    assert case.settings.shape == case.goldens()["y"].shape == wanted


@pytest.mark.parametrize(
    "pair", [((5, 1), (7,)), ((), (3, 2)), ((300, 1, 2), (500, 1)), ((1,), (0,))]
)
def test_broadcast_goldens_are_numpys_and_the_model_confirms_them(opcheck, case_file, pair):
    shape = json.dumps(dict(zip(["src0", "src1"], pair, strict=True)))
    run = opcheck("golden", case_file(f"op: Sub\ndtype: int32\nshape: {shape}"), "-o", "g")
    assert run.code == 0

    (folder,) = Path("g/a").glob("sub-*")
    a, b = (np.fromfile(folder / f"input/input_src{i}.bin", np.int32) for i in (0, 1))
    wanted = np.subtract(a.reshape(pair[0]), b.reshape(pair[1]))
    assert (folder / "output/golden.bin").read_bytes() == wanted.tobytes()


def test_exhaustive_inputs_that_broadcast_give_every_pair(load):
    (case,) = load("""
        op: Add
        dtype: int8
        shape: {src0: [256, 1], src1: [256]}
        inputs: {src0: exhaustive, src1: exhaustive}
    """)
    assert [np.unique(each).size for each in case.inputs().values()] == [256, 256]


@pytest.mark.parametrize(
    "keys",
    [
        "shape: edges",
        "shape: [[4, 100], edges, {x: [2, 3], gamma: [3]}]",
        "sweep: {eps: [0.5, 1]}\ninput_family: [large]",
        "tolerance: {y: {half: {ulp: 1, max_inexact_ratio: 0.5}}, float: exact}",
    ],
)
def test_the_schema_accepts_these_keys(opcheck, keys):
    jsonschema.validate(yaml.safe_load(f"op: RmsNorm\n{keys}"), opcheck("schema").json)


def test_a_failure_shows_the_broadcast_inputs_of_its_element(opcheck, case_file):
    path = case_file("""
        op: Add
        dtype: float
        shape: {src0: [2, 1], src1: [3]}
        inputs: {src0: [100, 200], src1: [1, 2, 3]}
    """)
    np.float32([101, 102, 103, 201, 0, 203]).tofile("wrong.bin")
    opcheck("golden", path, "-o", "g")
    (golden,) = Path("g").rglob("golden.bin")
    host = f"cp {Path('wrong.bin').absolute()} output/output.bin"

    ran = opcheck("run", path, "--exec", host, "--format=json").json["cases"][0]["outputs"]["dst"]
    compared = opcheck("compare", "wrong.bin", golden, "--format=json").json
    for report in (ran, compared):
        inputs = report["worst"]["inputs"]
        assert [float(inputs[name]["value"]) for name in ("src0", "src1")] == [200, 2]


def test_an_empty_shape_passes_only_on_an_empty_output(opcheck, case_file):
    path = case_file("op: Softmax\ndtype: half\nshape: [0, 4]\ninput_family: ordinary")
    assert opcheck("run", path, "--exec", "touch output/output.bin").code == 0
    assert opcheck("run", path, "--exec", "true").code == 1
    assert opcheck("run", path, "--exec", "truncate -s 2 output/output.bin").code == 1


def test_a_program_reads_rows_and_columns(opcheck, case_file):
    path = case_file("""
        dtype: int32
        shape: [2, 3, 4]
        expect: {dst: {cycle: [604]}}
        program: Duplicate(dst, (int32_t)(rows * 100 + columns), count);
    """)
    assert opcheck("run", path).code == 0


def test_edges_that_outgrow_a_programs_buffer_are_dropped_and_named(opcheck, case_file):
    path = case_file("op: Abs\ndtype: half\nshape: edges\nprogram: Abs(dst, src, count);")
    run = opcheck("run", path)
    assert run.code == 0 and "151" in run.out and "24594" in run.out.replace(",", "")


def test_a_host_program_is_told_the_shapes_and_tolerances(opcheck, case_file):
    path = case_file("""
        op: RmsNorm
        dtype: half
        shape: [2, 3, 8]
        input_family: large
        tolerance: {y: {ulp: 2}, rstd: {rtol: 0.5}}
    """)
    opcheck("run", path, "--keep", "kept", "--exec", "sh -c 'env > env.txt'")
    (folder,) = Path("kept/a").iterdir()
    lines = (folder / "env.txt").read_text().splitlines()
    assert {
        "OPCHECK_SHAPE=[2, 3, 8]",
        "OPCHECK_ROWS=6",
        "OPCHECK_COLUMNS=8",
        "OPCHECK_SHAPE_RSTD=[2, 3, 1]",
        "OPCHECK_INPUT_FAMILY=large",
        'OPCHECK_TOLERANCE_Y={"ulp": 2}',
        'OPCHECK_TOLERANCE_RSTD={"rtol": 0.5}',
    } <= set(lines)
    described = json.loads((folder / "case.json").read_text())
    assert (described["shape"], described["rows"], described["columns"]) == ([2, 3, 8], 6, 8)
    assert described["files"]["output/golden_rstd.bin"]["tolerance"] == {"rtol": 0.5}


def test_a_sweep_multiplies_the_cases_and_ends_the_id(load):
    cases = load("""
        op: RmsNorm
        dtype: half
        shape: [4, 100]
        input_family: ordinary
        sweep: {eps: [1e-5, 0.5], seed: [1, 2]}
    """)
    assert endings(cases) == [
        f"4x100-eps{eps}-seed{seed}" for eps in ("1e-5", "0.5") for seed in (1, 2)
    ]
    assert [case.settings.params["eps"] for case in cases] == [1e-5, 1e-5, 0.5, 0.5]
    first, other_seed, other_eps, _ = (case.inputs()["x"].tobytes() for case in cases)
    assert first == other_eps != other_seed


def test_a_swept_seed_draws_what_that_seed_does(load):
    swept, pinned = load(
        "op: Abs\ndtype: half\ncount: 99\nsweep: {seed: 7}\ncases: [{}, {seed: 7}]"
    )
    assert endings([swept, pinned]) == ["n99-seed7", "n99"]
    assert swept.inputs()["src"].tobytes() == pinned.inputs()["src"].tobytes()


def test_a_function_is_given_the_swept_value(opcheck, case_file):
    Path("mine.py").write_text("def f(x, min=None):\n    return x.clip(min, None)")
    path = case_file("op: Clamp\ndtype: float\ncount: 40\nsweep: {min: [-1, 0.5]}")
    assert opcheck("run", path, "--call", "mine.py:f").code == 0


def test_a_swept_value_that_suits_only_some_shapes_is_left_out_of_the_others(opcheck, case_file):
    path = case_file("""
        op: ReduceSum
        dtype: half
        input_family: ordinary
        shape: [[5], [2, 3]]
        sweep: {dim: [0, 1]}
    """)
    assert endings(load_cases(path)) == ["5-dim0", "2x3-dim0", "2x3-dim1"]
    assert "half-5-dim1" in opcheck("run", path).out


def test_every_family_runs_at_a_given_shape_and_at_three_edges(load):
    given = endings(load("op: DynamicQuant\ndtype: half\nshape: [4, 100]"))
    assert given == ["4x100", "4x100-large", "4x100-tiny"]
    edges = endings(load("op: DynamicQuant\ndtype: half"))
    assert [each for each in edges if "tiny" in each] == ["7x15-tiny", "7x129-tiny", "6x4099-tiny"]


def test_values_for_the_first_input_leave_one_family(load):
    (case,) = load("op: Softmax\ndtype: half\nshape: [4, 9]\ninputs: {x: {uniform: [0, 1]}}")
    assert case.id.endswith("-4x9")


def test_a_family_has_specials_only_if_the_case_names_them(load):
    text = "op: Softmax\ndtype: half\nshape: [4, 99]\ninput_family: ordinary\n"
    assert np.isfinite(load(text)[0].inputs()["x"]).all()
    assert np.isnan(load(text + "specials: [nan]")[0].inputs()["x"]).any()


def test_outputs_leaves_out_what_the_subject_lacks(opcheck, case_file):
    path = case_file("op: RmsNorm\ndtype: half\nshape: [2, 8]\noutputs: y\ninput_family: ordinary")
    assert list(load_cases(path)[0].tensors) == ["x", "gamma", "y"]
    assert opcheck("run", path, "--exec", "cp output/golden.bin output/output.bin").code == 0
    assert opcheck("run", path, "--exec", "cp input/input_x.bin output/output.bin").code == 1


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("op: Add\nshape: [4]\ncount: 4", "both `shape` and `count`"),
        ("op: Add\nshape: [4]\nlength: 8", "remove `length`"),
        ("op: Add\nshape: 4x100", "not a size"),
        ("op: Add\nshape: (4, 100)", "not a size"),
        ("op: Add\nshape: edge", "not a size"),
        ("op: Add\nshape: [4, -1]", "not an integer from 0"),
        ("op: Add\nshape: [[4], 5]", "a size, in a list of shapes"),
        ("op: Add\nshape: [1, 1, 1, 1, 1, 1, 1, 1, 1]", "9 axes"),
        ("op: Add\nshape: [0, 1000000, 1000000]", r"over 2\^36"),
        ("op: Add\nshape: {src0: [2], src1: [3]}", "do not broadcast"),
        ("op: Add\nshape: {src0: [1000000, 1], src1: [1000000]}", r"2\^36"),
        ("op: Add\nshape: {dst: [2]}", "unknown input 'dst'"),
        ("op: Add\nshape: {}", "names no operand"),
        ("op: RmsNorm\nshape: {gamma: [2]}", "has no shape for x"),
        ("op: RmsNorm\noutputs: [x]", "unknown output 'x'"),
        ("op: RmsNorm\nsweep: {esp: [1]}", "unknown parameter 'esp'"),
        ("op: RmsNorm\nsweep: {eps: [1, -1]}", "the eps of RmsNorm is"),
        ("op: RmsNorm\nsweep: {eps: [1]}\nparams: {eps: 2}", "also swept"),
        ("op: RmsNorm\ninput_family: huge", "unknown input family"),
        ("op: Add\ninput_family: large", "does not apply"),
        ("op: Clamp", "needs min or max"),
    ],
)
def test_mistakes_are_refused_with_their_place(load, keys, cause):
    with pytest.raises(OpcheckError, match=rf"a\.yaml:\d+:\d+: (?s:.*){cause}"):
        load(f"dtype: half\n{keys}")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("op: GetCmpMask\ncmp_mode: lt\nshape: [0]", "cannot be empty"),
        ("op: SwiGlu\nshape: [2, 3]", "rows of 3"),
        ("op: Softmax\nshape: [2, 3]\nparams: {dim: 2}", "no such axis"),
        ("op: Softmax\nparams: {dim: 2}", "no such axis"),
        ("op: RmsNorm\nshape: {x: [2, 3], gamma: [2]}", "gamma must have the shape [3]"),
        ("op: RmsNorm\nshape: [2, 3]\ninputs: {gamma: 1}", "is a scalar"),
        ("op: RmsNorm\nshape: [2, 3]\ninputs: {gamma: [1, 2]}", "is given 2 values"),
        ("op: RmsNorm\nshape: [2, 3]\ntensors: {x: {shape: [3, 2]}}", "has the shape [3, 2]"),
        ("op: Abs\nshape: [2, 3]\ninputs: {src: {file: x.npy}}", "has the shape [3, 2]"),
        ("op: Abs\nshape: [2, 3]\ntensors: {dst: {length: 16}}", "a length of 16"),
    ],
)
def test_a_shape_that_cannot_be_fails_its_one_case(opcheck, case_file, keys, cause):
    np.save("x.npy", np.ones((3, 2), np.float16))
    run = opcheck("run", case_file(f"dtype: half\n{keys}"), "--format=json")
    (case,) = run.json["cases"]
    assert run.code == 1 and case["error"]["code"] == "unsupported-shape"
    assert cause in case["message"]
