"""A source that cannot be built gives one error, at the user's line, and exit code 2."""

import sys
from pathlib import Path

import pytest

from ascend_opcheck.errors import Location
from ascend_opcheck.kernel.building.diagnostics import explain

pytestmark = pytest.mark.slow

STATEMENT = "*(__gm__ int32_t*)y = 7;"


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("int first = 1 +; int second = misspelt;", ["does not compile", "| int first = 1 +;"]),
        ("int a = 1；", ["does not compile", "full-width"]),
        (
            "TQue<TPosition::VECIN, 1> queue; queue.AllocTensor();",
            ["does not compile", "AllocTensor"],
        ),
        ("DTYPE_X x;", ["DTYPE_X", "`defines`"]),
        ("AscendC::Frobnicate(y);", ["[not-modelled]", "Frobnicate"]),
        ("Frobnicate<float>(y);", ["[not-modelled]", "Frobnicate"]),
        ("copy_gm_to_cbuf(y, y);", ["[not-modelled]", "copy_gm_to_cbuf"]),
        ("get_para_base();", ["[not-modelled]", "get_para_base"]),
        ("TPipe pipe; pipe.Frobnicate();", ["[not-modelled]", "TPipe::Frobnicate"]),
        ('#include "simt_api/frobnicate.h"', ["[not-modelled]", "simt_api/frobnicate.h"]),
        ('#include "my tiling.h"', ["cannot find the header my tiling.h", "`include`"]),
        ("#error choose a tile", ["does not compile", "choose a tile"]),
    ],
)
def test_the_first_error_is_shown_at_its_line(run_source, seven, statement, words):
    outcome = run_source(seven.replace(STATEMENT, statement))
    assert outcome.code == 2
    assert outcome.err.startswith("opcheck: k.cpp:5: ")
    assert [word for word in words if word not in outcome.err] == []
    assert len(outcome.err.splitlines()) <= 3


def test_an_error_in_a_header_is_placed_there(run_source, seven, tmp_path):
    (tmp_path / "mine.h").write_text("\nint broken = ;\n")
    assert "opcheck: mine.h:2: " in run_source(f'#include "mine.h"\n{seven}').err


def test_a_function_without_a_body_is_named(run_source, seven):
    outcome = run_source("void Helper();\n" + seven.replace(STATEMENT, "Helper();"))
    assert outcome.code == 2
    assert "Helper() is declared, but defined nowhere" in outcome.err


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8-sig", "\r\n"), ("gbk", "\r\n"), ("utf-8", "\r")],
)
def test_a_source_as_editors_save_it_keeps_its_lines(run_source, seven, encoding, line_end):
    source = seven.replace("= 7;", "= 7; ((__gm__ int32_t*)y)[99] = 7;  // 越界")
    outcome = run_source(source.replace("\n", line_end).encode(encoding))
    assert outcome.code == 1, outcome.err
    assert "k.cpp:5: [out-of-bounds]" in outcome.out
    assert "k.cpp:5 | *(__gm__ int32_t*)y = 7;" in outcome.out


def test_a_gbk_comment_that_would_hide_the_next_line_is_named(run_source, seven):
    source = seven.replace("{\n", "{  // 乗\n")
    assert "乗".encode("gbk").endswith(b"\\")
    outcome = run_source(source.encode("gbk"))
    assert outcome.code == 2
    assert outcome.err.startswith("opcheck: k.cpp:4: this comment ends in a backslash")


def test_utf_16_is_named(run_source, seven):
    outcome = run_source(seven.encode("utf-16"))
    assert outcome.code == 2
    assert "UTF-16" in outcome.err


def test_a_header_in_utf_16_is_named(run_source, seven, tmp_path):
    (tmp_path / "mine.h").write_text("int mine;\n", encoding="utf-16")
    outcome = run_source(f'#include "mine.h"\n{seven}')
    assert outcome.code == 2
    assert "mine.h" in outcome.err
    assert "UTF-8" in outcome.err


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("((__gm__ int32_t*)y)[99] = 7;", 1),
        ("TPipe pipe; TQue<TPosition::VECIN, 1> queue; queue.DeQue<half>();", 1),
        ("int broken = ;", 2),
    ],
    ids=["raw access", "call", "compile error"],
)
def test_an_awkward_path_stays_a_path(run_source, seven, statement, code):
    file = """-算子 "a" 'b' $(c)/加 法.asc"""
    outcome = run_source(seven.replace(STATEMENT, statement), file=file)
    assert outcome.code == code, outcome.err
    assert f"{file}:5: " in outcome.out + outcome.err
    assert f"| {statement}" in outcome.out + outcome.err


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_text(""), "has no __global__ function"),
        (lambda path: path.write_bytes(b" " * ((16 << 20) + 1)), "at most 16 MiB"),
    ],
    ids=["missing", "empty", "too large"],
)
def test_a_file_that_is_no_kernel_is_refused(opcheck, seven_case, make, words):
    make(Path("k.cpp"))
    outcome = opcheck("run", seven_case())
    assert outcome.code == 2
    assert words in outcome.err


def test_without_a_compiler_only_running_a_kernel_is_refused(
    opcheck, seven_case, variants, monkeypatch, repo, tmp_path
):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    outcome = opcheck("run", seven_case(variants))
    assert outcome.code == 2
    assert "needs a C++ compiler" in outcome.err
    assert "install g++ or clang++" in outcome.err
    assert opcheck("golden", repo / "examples/kernels/relu.yaml", "-o", "out").code == 0
    assert opcheck("run", repo / "cases/worked_examples.yaml").code == 0


@pytest.mark.parametrize(
    ("compiler", "words"),
    [("no-such-c++", "is not a program"), ("false", "does not compile C++17"), ("'g++", "CXX")],
)
def test_a_wrong_cxx_is_named(run_source, seven, monkeypatch, compiler, words):
    monkeypatch.setenv("CXX", compiler)
    outcome = run_source(seven)
    assert outcome.code == 2
    assert words in outcome.err


def test_a_c_compiler_in_cxx_is_named():
    messages = "/usr/bin/ld: 0.o:(.eh_frame+0x13): undefined reference to `__gxx_personality_v0'"
    assert "CXX names a C compiler" in str(explain(messages, Location("a.yaml")))


def test_another_system_is_told_that_kernels_need_linux(run_source, seven, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "only on Linux" in run_source(seven).err


@pytest.mark.parametrize("key", ["attributes", "formats"])
def test_a_key_for_projects_is_refused_for_a_single_file(run_source, seven, key):
    outcome = run_source(seven, **{key: {"y": "ND"}})
    assert outcome.code == 2
    assert f"only an operator project has `{key}`" in outcome.err


@pytest.mark.parametrize(
    ("declaration", "product", "builds"),
    [
        ("typedef uint16_t bfloat16_t;", "atlas-inference", True),
        ("using bfloat16_t = int16_t;", "atlas-training", True),
        ("struct bfloat16_t { uint16_t bits; };", "atlas-inference", True),
        ("typedef struct { uint16_t bits; } bfloat16_t;", "atlas-inference", True),
        ("using Other = bfloat16_t;", "atlas-inference", True),
        ("typedef uint16_t bfloat16_t;", "atlas-a2", False),
    ],
)
def test_a_kernel_may_declare_bfloat16_t_only_where_the_product_lacks_it(
    run_source, seven, declaration, product, builds
):
    source = seven.replace("using namespace AscendC;", declaration)
    outcome = run_source(source.replace("= 7;", "= 5 + sizeof(bfloat16_t);"), "--product", product)
    if builds:
        assert "1 passed" in outcome.out, outcome.err
    else:
        assert "k.cpp:2: does not compile" in outcome.err
