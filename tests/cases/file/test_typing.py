"""Case files as people type them."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascend_opcheck import OpcheckError, load_cases
from ascend_opcheck.cases.file import nodes


def source_of(case):
    tensor = case.tensors["src"]
    return tensor.values.read(0, tensor.length).tolist()


@pytest.fixture
def load(tmp_path):
    def load_text(text, encoding="utf-8"):
        (tmp_path / "a.yaml").write_bytes(text.encode(encoding))
        return load_cases(tmp_path / "a.yaml")

    return load_text


def test_numbers_that_yaml_would_misread(load):
    (case,) = load(
        "op: Abs\ndtype: half\ninputs: {src: [1e-5, 1.0e4, -.5, nan, .nan, -inf, Inf, 0x1p-24, -0, "
        "'2']}"
    )
    assert source_of(case) == [
        0xA8,
        0x70E2,
        0xB800,
        0x7E00,
        0x7E00,
        0xFC00,
        0x7C00,
        1,
        0x8000,
        0x4000,
    ]


@pytest.mark.parametrize("name", ["no", "8.10", "null", "010", "尾块"])
def test_a_name_is_text(load, name):
    assert (
        load(f"op: Abs\ndtype: half\ncount: 1\nname: {name}")[0].id == f"{name}-atlas-350-half-n1"
    )


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("count: 010", "2:8", "octal"),
        ("count: [1,024]", "2:11", "thousands"),
        ("count: 1,024", "2:8", "ambiguous"),
        ("count: 16:32", "2:8", "ambiguous"),
        ("count: 8\ncount: 9", "3:1", "lines 2 and 3"),
        ("tolerence: exact", "2:1", "did you mean 'tolerance'"),
        ("tolerance: {ulps: 1}", "2:13", "did you mean 'ulp'"),
        ("tolerance: {ulp: 1, rtol: 1}", "2:12", "two tolerances"),
        ("inputs: {src: [1 2 3]}", "2:16", "commas"),
        ("cases: [{count:8}]", "2:10", "space after"),
        ("count:8", "2:1", "space after"),
        ("count: [1，2]", "2:10", "U+FF0C"),
        ("count：8", "2:6", "U+FF1A"),
        ("dtype: half\ncount：8\nseed: 1", "3:6", "U+FF1A"),
        ("cases:\n  - name: a\n      count：8", "3:11", "next line"),
        ("inputs:\n\u3000src: [1]", "3:1", "U+3000"),
        ("inputs:\n\u00a0\u00a0src: [1]", "3:1", "U+00A0"),
        ("inputs:\n\tsrc: [1]", "3:1", "tabs"),
        ("inputs: {scr: [1]}", "2:10", "did you mean 'src'"),
        ("inputs: {src: {unifrom: [0, 1]}}", "2:16", "did you mean 'uniform'"),
        ("inputs: {src: exhaustiv}", "2:15", "did you mean 'exhaustive'"),
        ("inputs: {src: {cycle: [1], step: 2}}", "2:28", "step"),
        ("inputs: {src: []}", "2:15", "empty"),
        ("inputs: {src: [1, 2]}\ncount: 3", "2:15", "has 2 values"),
        ("dtype: half\ninputs: {src: [1, 7e4]}", "3:19", "overflows half"),
        ("dtype: half\ninputs: {src: [0x7C00]}", "3:16", "bits"),
        ("dtype: int8\ninputs: {src: {start: 1}}\ncount: 128", "3:23", "leave the values"),
        ("dtype: half\ninputs: {src: {uniform: [2, 1]}}", "3:25", "not a range"),
        ("inputs: {src: {scalar: 1}}", "2:24", "cycle"),
        ("inputs: {src: {file: absent.bin}}", "2:22", "absent.bin"),
        ("dtype: int64\ninputs: {src: exhaustive}", "3:1", "limit"),
        ("count: 2\nexpect: {dst: [1, 2, 3]}", "3:15", "3 values are expected"),
        ("expect: {src: [1]}", "2:10", "unknown output"),
        ("expect:", "2:8", "found nothing"),
        ("expect_error: overlapp", "2:15", "did you mean 'overlap'"),
        ("count: 9\nlength: 8", "3:1", "below the count"),
        ("count: 0", "2:1", "nothing"),
        ("dtype: complex64", "2:8", "not modelled"),
        ("dtype: int4b_t", "2:8", "not modelled"),
        ("dtype: fp8_e4m3fn_t", "2:8", "not modelled"),
        ("product: Ascend999", "2:10", "unknown product"),
        ("round_mode: floor", "2:1", "does not apply"),
        ("mask: 3", "2:1", "does not apply"),
        ("assume: {ne_with_nam: true}", "2:10", "ne_with_nan"),
        ("assume: {ne_with_nan: maybe}", "2:10", "false, true"),
        ("version: 2", "2:10", "upgrade"),
        ("cases: []", "2:8", "empty"),
        ("cases: [{name: a}, {name: A}]", "2:20", "two cases have the id"),
        ("seed: !!python/object/apply:os.getpid []", "2:7", "data"),
        ("seed: *nowhere", "2:7", "anchor"),
        ("seed: &loop [*loop]", "2:14", "anchor"),
        ("---\nop: Abs", "3:1", "second"),
        ("seed: " + "[" * 100, "2:39", "nested"),
        ("name: \x07", "2:7", "control"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_mistake_is_named_with_its_place(load, text, place, words):
    with pytest.raises(OpcheckError) as caught:
        load(f"op: Abs\n{text}\n")
    assert f"a.yaml:{place}: " in str(caught.value)
    assert words in str(caught.value)
    assert caught.value.fix


def test_a_merge_can_be_overridden(load):
    cases = load("op: Abs\ncases:\n- &a {name: a, dtype: half, count: 3}\n- {count: 4, <<: *a}")
    assert [case.id for case in cases] == ["a-atlas-350-half-n3", "a-atlas-350-half-n4"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings_and_line_ends(load, encoding):
    (case,) = load("op: Abs # 绝对值\r\nname: 测试\r\ndtype: half\r\ncount: 2\r\n", encoding)
    assert case.id == "测试-atlas-350-half-n2"


def test_gbk_works_in_comments_and_is_named_in_values(load):
    assert load("op: Abs # 绝对值\ndtype: half\ncount: 2", "gbk")
    with pytest.raises(OpcheckError, match=r"(?s)a.yaml:2:7.*GBK.*UTF-8"):
        load("op: Abs\nname: 测试", "gbk")


def test_chinese_names_work_in_an_ascii_locale(case_file, tmp_path):
    case_file("{op: Abs, name: 测试, dtype: half, count: 2}")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "ascend_opcheck", "golden", "a.yaml"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | ascii_only, check=True)
    assert (tmp_path / "golden/a/测试-atlas-350-half-n2/output/golden.bin").stat().st_size == 4


def test_an_id_does_not_depend_on_how_accents_are_composed(load):
    assert load("{op: Abs, dtype: half, count: 1, name: e\u0301}")[0].id.startswith("\u00e9-")


def test_json_is_a_case_file(load):
    document = {"op": "Abs", "dtype": "half", "count": "2", "inputs": {"src": [1e-05, "-inf"]}}
    assert source_of(*load(json.dumps(document))) == [0xA8, 0xFC00]


def test_aliases_cannot_multiply_without_limit(load):
    levels = [f"- &n{level} [{', '.join([f'*n{level - 1}'] * 10)}]" for level in range(1, 12)]
    with pytest.raises(OpcheckError, match=f"{nodes.MAX_NODES:,} values"):
        load("op: Abs\nspecials:\n- &n0 1\n" + "\n".join(levels))


def test_size_limits(load):
    with pytest.raises(OpcheckError, match="16 MiB"):
        load("op: Abs\n#" + "x" * (16 << 20))
    with pytest.raises(OpcheckError, match="nest"):
        load("op: Abs\nseed: " + "[" * 100_000)
    with pytest.raises(OpcheckError, match="100,000 cases"):
        load(f"op: Cast\nproduct: all\ncount: {list(range(1, 2000))}")


RICH = """\
op: Where
name: x
product: [atlas-350, Ascend910B3]
dtype: [half, int8]
count: [3, 40]
length: 64
seed: 1
specials: [inf, max]
tolerance: {ulp: 1}
assume: {nan_payload: quiet}
tensors: {dst: {offset: 32, position: VECOUT, shape: [2, 32]}}
files: {src0: in/a.bin}
extra_files: {t.bin: {dtype: uint32, values: [count, 1]}}
cases:
  - inputs: {src0: {uniform: [-1, 1]}, src1: {scalar: 2}, condition: {cycle: [1, 0]}}
  - name: y
    inputs: {src0: {start: 1, step: 2}, src1: {normal: [0, 1]}}
    expect: {dst: {bits: [1]}}
"""
PIECES = [
    *"[]{}:,-&*!|>'\"#\n 0.é",
    "all",
    "edges",
    "-1",
    "1e99",
    "nan",
    "max",
    "99999999999",
    "<<: ",
    "exhaustive",
]


@pytest.mark.slow
@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.integers(0, len(RICH)), st.integers(0, 4), st.sampled_from(PIECES)),
        min_size=1,
        max_size=3,
    )
)
def test_a_damaged_file_loads_or_gives_a_placed_error(load, edits):
    text = RICH
    for at, removed, piece in edits:
        text = text[:at] + piece + text[at + removed :]
    try:
        assert load(text)
    except OpcheckError as error:
        assert error.location.line
        assert error.fix
