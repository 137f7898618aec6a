import hashlib
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_opcheck import load_cases
from ascend_opcheck.cases.inputs.draws import words

RANDOM_FORMS = ["", "src0: random_bits", "src0: {uniform: [1, 100]}", "src0: {normal: [20, 3]}"]


@pytest.fixture
def inputs(tmp_path):
    def of_case(text):
        (tmp_path / "a.yaml").write_text(text)
        (case,) = load_cases(tmp_path / "a.yaml")
        return {name: t.values.read(0, t.length) for name, t in case.tensors.items() if t.values}

    return of_case


def test_the_stream_is_splitmix64():
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert words(1234567, 0, 3).tolist() == published


def test_version_1_inputs_never_change(tmp_path):
    """Every random form, type and edge count. A new digest needs a new format version."""
    cases = "".join(
        f"- {{name: c{n}, inputs: {{{form}}}}}\n" for n, form in enumerate(RANDOM_FORMS)
    )
    others = "- {op: Adds}\n- {op: ShiftLeft}\n- {op: Div}\n- {op: Select, dtype: half}\n"
    (tmp_path / "a.yaml").write_text(f"version: 1\nop: Add\ncases:\n{cases}{others}")
    digest = hashlib.sha256()
    for case in load_cases(tmp_path / "a.yaml"):
        digest.update(case.id.encode())
        for tensor in (tensor for tensor in case.tensors.values() if tensor.values):
            digest.update(tensor.values.read(0, tensor.length).tobytes())
    assert digest.hexdigest() == "2d8c742a16e40deb5851f00fb51bf51d53476a9ef065e18bd324e87c2a78cf30"


@given(
    st.sampled_from(
        [
            *RANDOM_FORMS,
            "src0: {cycle: [1, 2, 3]}",
            "src0: {start: 0.1, step: 0.1}",
            "src0: exhaustive",
        ]
    ),
    st.lists(st.integers(0, 9000), max_size=4),
)
def test_the_chunk_size_changes_nothing(tmp_path, form, cuts):
    (tmp_path / "a.yaml").write_text(f"{{op: Add, dtype: half, count: 9000, inputs: {{{form}}}}}")
    values = load_cases(tmp_path / "a.yaml")[0].tensors["src0"].values
    pieces = [values.read(*bounds) for bounds in itertools.pairwise(sorted({0, 9000, *cuts}))]
    assert (np.concatenate(pieces) == values.read(0, 9000)).all()


def test_an_element_depends_on_seed_name_and_index_but_not_on_count_or_operator(inputs):
    base = "dtype: float, specials: none"
    short, long = (
        inputs(f"{{op: Add, {base}, count: 50}}"),
        inputs(f"{{op: Mul, name: z, {base}, count: 500}}"),
    )
    assert (short["src0"] == long["src0"][:50]).all()
    assert (short["src0"] != short["src1"]).mean() > 0.8
    assert (
        short["src0"] != inputs(f"{{op: Add, {base}, count: 50, seed: 1}}")["src0"]
    ).mean() > 0.8


def test_specials_land_at_the_head_the_boundaries_and_the_tail(inputs):
    src = inputs(
        "{op: Abs, dtype: half, count: 300, specials: [inf], inputs: {src: {uniform: [1, 2]}}}"
    )["src"]
    assert np.flatnonzero(src == 0x7C00).tolist() == [0, 15, 16, 127, 128, 255, 256, 287, 288, 299]


def test_specials_cross_between_operands(inputs):
    both = inputs("{op: Add, dtype: float, count: 9, specials: [1, 2, 3]}")
    pairs = set(zip(both["src0"].view(np.float32), both["src1"].view(np.float32), strict=True))
    assert pairs == set(itertools.product([1, 2, 3], repeat=2))


def test_the_default_mix_is_finite_and_has_ties_and_wide_magnitudes(inputs):
    values = inputs("{op: Abs, dtype: float, count: 5000, specials: none}")["src"].view(np.float32)
    magnitudes = np.abs(values)
    assert np.isfinite(values).all()
    assert 0.05 < np.mean(magnitudes % 1 == 0.5) < 0.3
    assert magnitudes.max() > 1e35
    assert ((magnitudes > 0) & (magnitudes < 1e-38)).any()
    assert 0.45 < np.signbit(values).mean() < 0.55


def test_uniform_and_normal_have_their_shapes(inputs):
    case = "{{op: Abs, dtype: {}, count: 100000, specials: none, inputs: {{src: {}}}}}".format
    assert set(inputs(case("int8", "{uniform: [-2, 2]}"))["src"].view(np.int8)) == {-2, -1, 0, 1, 2}
    flat = inputs(case("float", "{uniform: [-3, 5]}"))["src"].view(np.float32)
    np.testing.assert_allclose(np.quantile(flat, [0, 0.25, 0.5, 1]), [-3, -1, 1, 5], atol=0.05)
    bell = inputs(case("float", "{normal: [10, 2]}"))["src"].view(np.float32)
    np.testing.assert_allclose(
        np.quantile(bell, [0.02275, 0.15866, 0.5, 0.99865]), [6, 8, 10, 16], atol=0.15
    )


def test_a_ramp_carries_no_error_along(inputs):
    src = inputs("{op: Abs, dtype: float, count: 1001, inputs: {src: {start: -50, step: 0.1}}}")[
        "src"
    ]
    assert src.view(np.float32)[[0, 500, 503, 1000]].tolist() == [-50, 0, np.float32("0.3"), 50]


def test_two_exhaustive_operands_give_every_pair(inputs):
    both = inputs("{op: Add, dtype: int8, inputs: {src0: exhaustive, src1: exhaustive}}")
    assert (
        np.unique(both["src0"].astype(int) * 256 + both["src1"]).size == both["src0"].size == 65536
    )


def test_a_file_is_found_beside_the_case_file_and_sets_the_count(inputs, tmp_path):
    np.save(tmp_path / "x.npy", np.float16([1, 2, 3]))
    assert inputs("{op: Abs, dtype: half, inputs: {src: {file: x.npy}}}")["src"].tolist() == [
        0x3C00,
        0x4000,
        0x4200,
    ]


def test_random_integer_divisors_are_never_zero(inputs):
    assert inputs("{op: Div, dtype: int16, count: 5000}")["src1"].all()
