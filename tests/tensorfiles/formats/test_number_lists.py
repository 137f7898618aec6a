from decimal import Decimal, localcontext

import numpy as np
import pytest
from tensorfiles.tensor_samples import values, written

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import (
    BFLOAT16,
    BOOL,
    DOUBLE,
    E4M3FN,
    E5M2,
    FLOAT,
    HALF,
    INT8,
    INT32,
    INT64,
    UINT64,
)
from ascend_opcheck.numerics.rounding import decode_wide, encode
from ascend_opcheck.tensorfiles import DTypeNeeded, number_parser, open_tensor, stored_dtype


@pytest.fixture
def read(tmp_path):
    return lambda content, dtype=FLOAT: open_tensor(written(tmp_path, content), dtype=dtype)


@pytest.mark.parametrize(
    "content",
    [
        "0.5 -1.5 3 40",
        "0.5,-1.5\n3,40\n",
        '"0.5","-1.5"\n"3","40"\n',
        ".5;-1.5;+3.;4E1",
        "0.5,-1.5,\n3.0,40.0,\n",
        "[[ 0.5 -1.5]\n [ 3.  40. ]]\n",
        "[[0.5,-1.5],\n[3.0,40.0],\n[-,-]]\n",
        "{0.5, -1.5, 3, 40};\n",
        "# 输出, 1\r\n0.5\t-1.5 # two\r\n\r\n3 40\r\n",
        "# 输出结果\n0.5 -1.5 3 40\n".encode("gbk"),
        "0.5 -1.5 3 40".encode("utf-8-sig"),
        "0.5 -1.5 3 40".encode("utf-16"),
        "0.5 -1.5 3 40\n".encode("utf-16-le"),
    ],
)
def test_layouts(read, monkeypatch, content):
    monkeypatch.setattr(number_parser, "PIECE_BYTES", 5)
    source = read(content)
    assert values(source) == [0.5, -1.5, 3, 40]
    assert source.read_bounds(0, 4) is None


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_list_under_a_chinese_title_is_never_taken_for_raw(read, encoding):
    with pytest.raises(OpcheckError, match="is not a decimal number"):
        read(("算子的输出结果如下\n" * 9 + "0.5 1.5 2.5\n").encode(encoding), INT8)


def test_an_empty_list_and_a_repeated_one_are_text(read):
    assert values(read("[]\n", INT8)) == []
    assert values(read("{1, 2 }\n" * 9, INT8)) == [1, 2] * 9


def test_the_end_of_file_character_of_dos_is_not_a_value(read):
    assert values(read(b"1\r\n2\r\n\x1a", INT8)) == [1, 2]


def test_a_list_needs_a_dtype(tmp_path):
    path = written(tmp_path, "1 2 3\n")
    assert stored_dtype(path) is None
    with pytest.raises(DTypeNeeded):
        open_tensor(path)


@pytest.mark.parametrize(
    ("content", "dtype", "line", "cause"),
    [
        ("1\n2,5\n3,25\n", FLOAT, 2, "ambiguous"),
        ("1,5;2,25\n", FLOAT, 1, "ambiguous"),
        ("1,5 2,5\n", INT32, 1, "ambiguous"),
        ("12.5\n1,234.5\n", FLOAT, 2, "ambiguous"),
        ("1.234,5\n", FLOAT, 1, "ambiguous"),
        ("7\n1,234\n", INT32, 2, "ambiguous"),
        ("[1,024]\n", INT32, 1, "leading zero"),
        ("0: 1.5\n1: 2.5\n", FLOAT, 1, "label"),
        ("[0] 1.5\n[1] 2.5\n", FLOAT, 1, "index"),
        ("0 1.5\n1 2.5\n2 3.5\n", FLOAT, 1, "index"),
        ("1.5\n# note\ntest pass\n", FLOAT, 3, "'test' is not"),
        ("1.5\n2.5\n1_000\n", FLOAT, 3, "'1_000' is not"),
        ("1.5\n−2.5\n3.5\n4.5\n", FLOAT, 2, "is not"),
        ("[1. 2. ... 9.]\n", FLOAT, 1, "left out"),
        ("1.5, 2\n3, , 4\n", FLOAT, 2, "empty field"),
        ("[1.5, 2.5,\n3.5, 4", FLOAT, 2, "brackets"),
        ("[1.5,-,2.5]\n", FLOAT, 1, "'-' is not"),
        ("# nothing here\n", FLOAT, 1, "no numbers"),
        ("1\n70000\n", HALF, 2, "outside the range"),
        ("1\n1e999\n", DOUBLE, 2, "outside the range"),
        ("1\ninf\n", E4M3FN, 2, "outside the range"),
        ("1\n128\n", INT8, 2, "outside the range"),
        ("1\nnan\n", INT8, 2, "outside the range"),
        ("1\n1.00000000000000000001\n", INT8, 2, "not an integer"),
        ("1.234568e+07\n", INT32, 1, "only 7 significant"),
        ("3;5;", HALF, 1, "could be text or the bytes"),
        ("77777777", INT32, 1, "could be text or the bytes"),
        ("1.5\n1.#INF\n", FLOAT, 2, "is not"),
        ("1.5,2\n#DIV/0!,3\n", FLOAT, 2, "is not"),
    ],
)
def test_doubts_name_the_line_and_the_way_to_raw(read, content, dtype, line, cause):
    with pytest.raises(OpcheckError, match=cause) as caught:
        read(content, dtype)
    assert caught.value.location.line == line
    assert "--raw" in caught.value.fix


def test_integers_are_exact(read):
    assert values(read(f"{2**64 - 1} {2**53 + 1}\n", UINT64)) == [2**64 - 1, 2**53 + 1]
    assert values(read("-9.007199254740993000e+15\n", INT64)) == [-(2**53) - 1]
    assert values(read("1,5\n2,6\n", INT8)) == [1, 5, 2, 6]
    assert values(read("1,5,7\n2,6,8\n")) == [1, 5, 7, 2, 6, 8]
    assert values(read("[True, false, 1]\n", BOOL)) == [1, 0, 1]


@pytest.mark.parametrize("dtype", [HALF, BFLOAT16, FLOAT, E4M3FN], ids=str)
def test_text_is_rounded_once(read, dtype):
    with localcontext() as context:
        context.prec = 80
        tie, hair = 1 + Decimal(2) ** -(dtype.fraction_bits + 1), Decimal("1e-50")
        text = f"{tie - hair} {tie} {tie + hair} -{tie + hair}"
    above = dtype.one + 1
    assert read(text, dtype).read(0, 4).tolist() == [
        *[dtype.one] * 2,
        above,
        above | dtype.sign_bit,
    ]


@pytest.mark.parametrize("template", ["%f", "%.8f", "%e", "%g"])
@pytest.mark.parametrize("dtype", [HALF, BFLOAT16, FLOAT, DOUBLE, E5M2], ids=str)
def test_bounds_hold_exactly_the_values_that_print_the_same(read, dtype, template):
    random = np.random.default_rng(0)
    ordinary = random.normal(size=1500) * 10.0 ** random.integers(-8, 3, 1500)
    edges = [0, *np.arange(1, 256) / 128, *10.0 ** np.arange(-7, 5), 2.0**-24, 2.0**-133, 5e-324]
    bits = np.append(encode(np.append(ordinary, edges), dtype), dtype.array(dtype.max_finite))
    bits = np.append(bits, bits | dtype.array(dtype.sign_bit))

    def printed(patterns):
        return np.char.mod(template, decode_wide(patterns, dtype))

    texts = printed(bits)
    source = read("\n".join(texts), dtype)
    bounds = source.read_bounds(0, source.count)
    if bounds is None:  # Too many values of a narrow type are short for %g to show.
        assert (template, dtype.size <= 2) == ("%g", True)
        bounds = (source.read(0, source.count),) * 2
    low, high = bounds
    assert (printed(low) == texts).all()
    assert (printed(high) == texts).all()
    negative = np.signbit(decode_wide(bits, dtype))
    inner, outer = np.where(negative, high, low), np.where(negative, low, high)
    one = dtype.array(1)
    assert (printed(inner - one) != texts).all()
    assert (printed(outer + one) != texts).all()


def test_bounds_of_zeros_and_specials(read):
    source = read("0.000000 -0.000000 inf -nan 0.100000\n", HALF)
    low, high = source.read_bounds(0, 5)
    assert low.tolist() == [0, 0x8008, 0x7C00, 0xFE00, 0x2E66]
    assert high.tolist() == [8, 0x8000, 0x7C00, 0xFE00, 0x2E66]
    assert "6 decimals" in source.notes[0]


@pytest.mark.parametrize(
    "content",
    [
        "0.50 1.25\n",
        "0.5 1.5 3.14159\n",
        "0.000001 0.5\n",
        "1.50e+00 2.25e+00\n",
        "0.10000000149011612 0.30000001192092896 1.100000023841858 3.0\n",
        "1.000000000000000056e-01\n",
    ],
)
def test_no_bounds_without_an_evident_lossy_format(read, content):
    assert read(content).read_bounds(0, 1) is None
