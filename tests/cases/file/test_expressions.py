"""Expressions and typed fields, seen through the bytes of `extra_files`."""

import ctypes
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_opcheck import OpcheckError, load_cases
from ascend_opcheck.cases.file.expressions import Expression, Scope
from ascend_opcheck.cases.file.nodes import Node


@pytest.fixture
def file_bytes(case_file, tmp_path):
    def load(written, head="op: Add\ndtype: half\ncount: 100\nlength: 128"):
        (case, *_) = load_cases(tmp_path / case_file(f"{head}\nextra_files:\n  t.bin: {written}"))
        source = case.extra_files["t.bin"]
        return source.read(0, source.count).tobytes()

    return load


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 + 2 * 3", 7),
        ("(1 + 2) * 3", 9),
        ("10 - 3 - 2", 5),
        ("-7 / 2", -3),
        ("-7 % 2", -1),
        ("7 / 2.0", 3.5),
        ("0x10 + true", 17),
        ("count * sizeof(T) + sizeof(uint64_t)", 208),
        ("length - count", 28),
        ("min(8, ceil_div(count, 32))", 4),
        ("max(8, ceil_div(count, 32))", 8),
        ("align_up(count, 16) + align_up(32, 16)", 144),
        ("rows * 1000 + columns + blocks", 1101),
        ("COUNT", 100),
    ],
)
def test_values(file_bytes, text, value):
    """Written with no quotes, so that YAML splits them at their commas."""
    assert file_bytes(f"{{dtype: float, values: [{text}, 1]}}") == np.float32([value, 1]).tobytes()


@given(st.integers(-(2**63), 2**63), st.integers(-(2**63), 2**63).filter(bool))
def test_division_is_cs(dividend, divisor):
    def value(text):
        scope = Scope({"a": dividend, "b": divisor}, {})
        return Expression.parse(Node(text, None, 0, 0)).value(scope)

    exact = Fraction(dividend, divisor)
    assert value("a / b") == math.trunc(exact)
    assert value("a % b") == dividend - math.trunc(exact) * divisor
    assert value("ceil_div(a, b)") == math.ceil(exact)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cuont + 1", "unknown name 'cuont'.*\n.*did you mean 'count'"),
        ("1 / (count - 100)", "division by zero.* with count = 100"),
        ("2 ** 64", "cannot hold"),
        ("count // 2", "cannot hold"),
        ("count.real", "cannot hold"),
        ("1 + 2j", "cannot hold"),
        ("len(count)", "unknown function 'len'"),
        ("min(1)", "two arguments, not 1"),
        ("sizeof(3)", "one type"),
        ("sizeof(hlaf)", "did you mean 'half'"),
        ("5.0 % 2", "takes integers"),
        ("count + 010", "leading zero"),
        ("2.5f", "no suffix"),
        ("1 + 1#2", "not an expression"),
        ("min(1, 2", "do not pair up"),
        ("0xffffffffffffffff * 0xffffffffffffffff", "over 64 bits"),
        ("1e308 * 10", "overflows double"),
        ("1+" * 200 + "1", "over 300 characters"),
        ("count - 101", "outside the range of uint32"),
        ("count / 8.0", "not an integer"),
    ],
)
def test_errors_have_their_place(file_bytes, text, cause):
    with pytest.raises(OpcheckError, match=cause) as caught:
        file_bytes(f'{{dtype: uint32, values: ["{text}"]}}')
    assert (caught.value.location.line, caught.value.location.column) == (6, 35)


def test_fields_are_laid_out_as_in_c(file_bytes):
    class Tiling(ctypes.Structure):
        _fields_ = (
            ("flag", ctypes.c_uint8),
            ("total", ctypes.c_int64),
            ("sizes", ctypes.c_uint16 * 3),
            ("scale", ctypes.c_float),
            ("half_one", ctypes.c_uint16),
        )

    written = "[{uint8: 1}, {int64: -count}, {uint16: [1, min(2, 9), 3]}, {float: 1.0 / 3}, {T: 1}]"
    assert file_bytes(written) == bytes(Tiling(1, -100, (1, 2, 3), 1 / 3, 0x3C00))


def test_a_computed_tie_rounds_to_even(file_bytes):
    assert file_bytes("[{float: 1 + 1.0 / 16777216}]") == np.float32(1).tobytes()


def test_names_of_values_keep_their_meaning_in_an_array(file_bytes):
    head = "op: RmsNorm\ndtype: float\nshape: [2, 3, 8]\nparams: {eps: 0.5}"
    array = file_bytes("{dtype: float, values: [eps, (eps), -inf, rows, columns]}", head)
    assert array == np.float32([2**-23, 0.5, -np.inf, 6, 8]).tobytes()
    assert file_bytes("[{float: eps}]", head) == np.float32(0.5).tobytes()


def test_a_field_has_one_type(file_bytes):
    with pytest.raises(OpcheckError, match="one type with its value"):
        file_bytes("[{uint32: 1, float: 2}]")
