"""The `kernel` key. No source file exists here, as loading and `golden` must not need one."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import yaml

from ascend_opcheck import OpcheckError, load_cases, run_case
from ascend_opcheck.kernel.request import KernelSource, StructValue, TensorArgument, Workspace
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, INT32, UINT8
from ascend_opcheck.runner.verdict import bare_result

ADD = "op: Add\nproduct: atlas-a2\ndtype: half\ncount: 1000\n"
EVERY_FORM = """
op: Cast
dtype: half
dst_dtype: float
round_mode: none
count: 1000
kernel:
  file: src/cast.cpp
  entry: ops::cast<T, U, uint8_t, -4, true>
  blocks: min(8, ceil_div(count, 256))
  args:
    - src
    - null
    - count / blocks
    - 0.25
    - {workspace: blocks * 32}
    - {struct: ops::Tiling, fields: {total: count, tile: {rows: 2}, sizes: [3, 4]}}
  defines: {IN: T, KIND: FLOAT, SCALE: 2.0, TILE: 0x100, INDEX: int}
  include: [inc]
  auto_sync: false
"""
NO_OP = """
dtype: int32
tensors: {x: {length: 5}, y: {length: 5}}
inputs: {x: [1, 2, 3, 4, 5]}
kernel: k.cpp
"""


@pytest.fixture
def load(case_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda text, name="a.yaml", **keywords: load_cases(case_file(text, name), **keywords)


def arguments(case):
    return [argument.value for argument in case.kernel.arguments]


def test_every_form(load):
    (case,) = load(EVERY_FORM, "cases/a.yaml")
    assert case.kernel.source == KernelSource(
        Path("cases/src/cast.cpp"),
        "ops::cast",
        (HALF, FLOAT, UINT8, -4, "true"),
        (("IN", HALF), ("INDEX", INT32), ("KIND", "FLOAT"), ("SCALE", 2.0), ("TILE", 256)),
        (Path("cases/inc"),),
    )
    assert isinstance(dict(case.kernel.source.defines)["SCALE"], float)
    fields = (("total", 1000), ("tile.rows", 2), ("sizes[0]", 3), ("sizes[1]", 4))
    assert arguments(case) == [
        TensorArgument("src"),
        None,
        250,
        0.25,
        Workspace(128),
        StructValue("ops::Tiling", fields),
    ]
    assert (case.kernel.blocks, case.kernel.auto_sync) == (4, False)
    assert case.kernel.arguments[2].location.line == 13


def test_the_schema_takes_every_form_and_refuses_a_typo(opcheck):
    validator = jsonschema.Draft202012Validator(opcheck("schema").json)
    assert validator.is_valid(yaml.safe_load(EVERY_FORM))
    assert validator.is_valid({"kernel": "a.cpp", "extra_files": {"t": [{"uint32": "count"}]}})
    assert not validator.is_valid({"kernel": {"block": 2}})


def test_arguments_default_to_the_inputs_and_then_the_outputs(load):
    (case,) = load(ADD + "kernel: k.cpp\ninputs: {dst: {cycle: [7]}}")
    assert arguments(case) == [
        TensorArgument("src0"),
        TensorArgument("src1"),
        TensorArgument("dst"),
    ]
    assert (case.kernel.blocks, case.kernel.auto_sync) == (1, True)
    assert arguments(*load(NO_OP)) == [TensorArgument("x"), TensorArgument("y")]
    assert arguments(*load(ADD + "kernel: {file: k.cpp, args: []}")) == []


def test_commas_inside_brackets_do_not_split_a_value(load):
    (case,) = load(
        ADD + "kernel: {file: k.cpp, entry: add<T, 8>, blocks: min(8, count), args: "
        "[max(1, min(2, 3)), {struct: S, fields: {a: min(4, count), b: max(5, count)}}, dst]}"
    )
    assert (case.kernel.source.template_arguments, case.kernel.blocks) == ((HALF, 8), 8)
    assert arguments(case) == [2, StructValue("S", (("a", 4), ("b", 1000))), TensorArgument("dst")]


def test_a_bracket_that_never_closes_takes_nothing_from_its_neighbours(load):
    (case,) = load("{name: a(b, op: Add, dtype: half, count: 8}")
    assert case.name == "a(b"


def test_a_case_merges_with_the_default_and_the_command_line_wins(load):
    text = ADD + (
        "kernel: {file: k.cpp, blocks: 2, defines: {A: 1, B: 2}}\ncases:\n"
        "- {name: own, kernel: {defines: {B: 3}}}\n"
        "- {name: short, kernel: other.cpp}\n"
        "- {name: without, kernel: none}\n"
    )
    own, short, without = load(text)
    assert own.kernel.source == KernelSource(Path("k.cpp"), defines=(("A", 1), ("B", 3)))
    assert short.kernel.source == KernelSource(Path("other.cpp"), defines=(("A", 1), ("B", 2)))
    assert (short.kernel.blocks, without.kernel) == (2, None)
    own, _, without = load(text, "sub/a.yaml", kernel="new.cpp", defines={"B": "T", "C": True})
    assert own.kernel.source == KernelSource(
        Path("new.cpp"), defines=(("A", 1), ("B", HALF), ("C", 1))
    )
    assert without.kernel.source.file == Path("new.cpp")


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        ("{blocks: 2}", "has no `file`"),
        ("{file: k.cpp, block: 2}", "did you mean 'blocks'"),
        ("{file: k.cpp, blocks: count / 2000}", "blocks would be 0.*count = 1000\n.*ceil_div"),
        ("{file: k.cpp, blocks: 65536}", "blocks would be 65536"),
        ("{file: k.cpp, blocks: 2.0}", "blocks would be 2.0"),
        ("{file: k.cpp, blocks: blocks}", "unknown name 'blocks'"),
        ("{file: k.cpp, entry: 'add(); int x'}", "not a function's name"),
        ("{file: k.cpp, entry: 'add<1 + 1>'}", "not a number, a type or an identifier"),
        ("{file: k.cpp, entry: add<1.5>}", "not an integer"),
        ("{file: k.cpp, defines: {-O2: 1}}", "cannot name a macro"),
        ("{file: k.cpp, defines: {A: 1 -O2}}", "not a number, a type or an identifier"),
        ("{file: k.cpp, defines: {A: 1e999}}", "overflows double"),
        ("{file: k.cpp, args: [scr0]}", "did you mean 'src0'"),
        ("{file: k.cpp, args: [src0 + 8]}", "operand src0 cannot be part"),
        ("{file: k.cpp, args: [{workspace: -1}]}", "size would be -1"),
        ("{file: k.cpp, args: [{fields: {a: 1}}]}", "neither a workspace nor a struct"),
        ("{file: k.cpp, args: [{struct: 'S; T'}]}", "not a struct's name"),
        ("{file: k.cpp, args: [{struct: S, fields: {'a = 1; b': 1}}]}", "cannot name a field"),
        ("{file: k.cpp, args: [{struct: S, fields: {a.b: 1, a: {b: 2}}}]}", "a.b is given twice"),
        ('"k\\0.cpp"', "control character"),
        ("k.cpp\nprogram: Add(dst, src0, src1, count);", "both a kernel and a `program`"),
    ],
)
def test_mistakes_are_refused_at_their_line(load, kernel, cause):
    with pytest.raises(OpcheckError, match=cause) as caught:
        load(f"{ADD}kernel: {kernel}")
    assert caught.value.location.line == 5


def test_a_kernel_follows_several_modes_only_if_it_is_told_the_mode(load):
    head = "op: Truncate\ndtype: float\ncount: 64\nround_mode: [floor, ceil]\n"
    with pytest.raises(OpcheckError, match="the kernel does not read `round_mode`"):
        load(head + "kernel: k.cpp")
    cases = load(head + "kernel: {file: k.cpp, defines: {M: round_mode}, args: [round_mode]}")
    assert [case.kernel.source.defines for case in cases] == [(("M", 2),), (("M", 3),)]
    assert [arguments(case) for case in cases] == [[2], [3]]


@pytest.mark.parametrize(
    "text",
    [
        "op: Add\nproduct: atlas-a2\ndtype: half\n",
        "op: Add\nproduct: all\ncount: 13\ninputs: {dst: {cycle: [7]}}\n",
        "op: Add\nproduct: all\ndtype: bfloat16\ncount: 13\n",
    ],
)
def test_the_key_changes_no_id_and_no_golden(opcheck, case_file, text):
    assert opcheck("golden", case_file(text), "--digests-only").code == 0
    checked = opcheck("golden", case_file(text + "kernel: k.cpp"), "--digests-only", "--check")
    assert checked.code == 0, checked.out


@pytest.mark.parametrize(
    ("head", "function"),
    [("op: Add\ndtype: bfloat16", np.add), ("op: IsInf\ndtype: float\ndst_dtype: bool", np.isinf)],
)
def test_a_kernel_may_have_what_the_instruction_lacks(opcheck, load, head, function):
    text = f"{head}\nproduct: atlas-a2\ncount: 100\n"
    assert load(text)[0].refusal
    (case,) = load(text + "kernel: k.cpp")
    assert opcheck("golden", "a.yaml").code == 0
    assert run_case(case, call=function).status == "passed"


def test_a_type_with_no_reference_is_still_refused(load):
    (case,) = load("op: Sqrt\ndtype: int8\ncount: 8\nkernel: k.cpp")
    assert case.refusal.code == "unsupported-dtype"


def test_without_op_the_goldens_are_the_expected_values(opcheck, load):
    (case,) = load(NO_OP + "expect: {y: [2, 4, 6]}\nexpect_warning: rounded-past-end")
    assert opcheck("golden", "a.yaml").code == 0
    golden = np.fromfile(f"golden/a/{case.id}/output/golden.bin", np.int32)
    assert golden.tolist() == [2, 4, 6, 0, 0]
    assert '"judged":[[0,3]]' in json.dumps(
        json.loads(Path("golden/a/manifest.json").read_text()), separators=(",", ":")
    )
    assert run_case(case, call=lambda x: 2 * x).status == "passed"
    assert run_case(case, call=lambda x: 3 * x).status == "failed"
    assert run_case(*load(NO_OP), call=lambda x: x).status == "unchecked"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-D", "BUG"], "no case has one"),
        (["--kernel", "k.cpp", "-D", "1A"], "cannot name a macro"),
        (["--kernel", "k.cpp", "-D", "A="], "not a number"),
        (["--timeout", "5"], "none would run"),
    ],
)
def test_flags_that_would_do_nothing_are_refused(opcheck, pytester, flags, cause):
    path = pytester.makefile(".yaml", a=ADD)
    refused = opcheck("run", path, *flags)
    assert refused.code == 2 and cause in refused.err
    names = {"-D": "--opcheck-define", "--kernel": "--opcheck-kernel"}
    names["--timeout"] = "--opcheck-timeout"
    result = pytester.runpytest("--opcheck", path, *(names.get(flag, flag) for flag in flags))
    assert result.ret == pytest.ExitCode.USAGE_ERROR and cause in result.stderr.str()


def test_the_rerun_line_repeats_the_flags(opcheck, case_file):
    flags = "--kernel k.cpp -D BUG -D TILE=8 --call numpy:subtract"
    assert flags in opcheck("run", case_file(ADD), *flags.split()).out


@pytest.mark.parametrize(("key", "flags"), [("kernel: k.cpp", []), ("", ["--kernel", "k.cpp"])])
def test_a_report_does_not_replace_the_kernel(opcheck, case_file, key, flags):
    Path("k.cpp").touch()
    refused = opcheck("run", case_file(ADD + key), *flags, "--html", "k.cpp")
    assert refused.code == 2 and "which is an input" in refused.err


def test_the_timeout_reaches_the_subject(load, monkeypatch):
    seen = []

    def record(case, options, **others):
        seen.append(options.timeout)
        return bare_result(case, "passed", "kernel")

    monkeypatch.setattr("ascend_opcheck.runner.run.run_on_model", record)
    monkeypatch.setattr("ascend_opcheck.subjects.kernel.Kernels.build_all", lambda *_: None)
    (case,) = load(ADD + "kernel: k.cpp")
    run_case(case)
    run_case(case, timeout=5)
    assert seen == [120, 5]
