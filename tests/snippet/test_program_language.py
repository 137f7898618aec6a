"""C++'s meaning, and the refusal of what is not C++ or is not supported."""

import contextlib
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from snippet.harness import Run, refusal, result_of
from snippet.specimens import SPECIMENS, mutated, run_specimen

from ascend_opcheck.device.memory.tensor import Scalar
from ascend_opcheck.device.rules import DeviceError
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import HALF
from ascend_opcheck.numerics.modes import CmpMode
from ascend_opcheck.snippet.interpreter import machine


@pytest.mark.parametrize(
    ("before", "expression", "expected"),
    [
        ("", "1 + 2 * 3 << 1 | 1", 15),
        ("", "-7 / 2 * 10 + -7 % 2", -31),
        ("", "-1 < 1u", 0),
        ("", "-1 < 1L", 1),
        ("", "0xFFFFFFFF + 1", 0),
        ("", "4294967295 + 1", 2**32),
        ("", "010 + 0b11 + 1'000", 1011),
        ("", "true ? -1 : 1u", 2**32 - 1),
        ("uint64_t m[2];", "sizeof(m) + sizeof(m[0]) + sizeof(unsigned short)", 26),
        ("", "UINT64_MAX >> 60", 15),
        ("", "0 && 1 / 0", 0),
        ("", "(int)-2.9 + int(1.5f) + static_cast<int>(true)", 0),
        ("int a = 1, b = 2;", "(a < b) + (b > a >> 1)", 2),
        ("int Len = 1, n = 4;", "Len < n >> 1", 1),
        ("int a = 5; a <<= 2; a -= 3; a %= 10; int b = a++; b *= ++a;", "b", 63),
        ("int a = 1; { int a = 2; } int& r = a; r += 4;", "a", 5),
        (
            "int s = 0; for (int i = 0;; i++) { if (i == 2) continue; if (i > 4) break; s += i; }",
            "s",
            8,
        ),
        ("int n = 0; do n++; while (false); while (n < 0) n = 9;", "n", 1),
        ("int n = 0; if (1) if (0) n = 1; else n = 2;", "n", 2),
        ("typedef uint8_t B; using C = B;", "(C)(255) + sizeof(B)", 256),
        ("#define A B + 1\n#define B 2 // two\n", "A * 3", 5),
        ("int F(int n) { return n ? n * F(n - 1) : 1; }", "F(5)", 120),
        ("void F(int a, int& b, int c = 7) { a++; b = c; } int a = 0, b; F(a, b);", "a + b", 7),
        ("int F(void) { return 1; } int F(int a) { return a; }", "F() + F(10)", 11),
        (
            "template <class V, int K = 3> "
            "int F(const LocalTensor<V>& t) { return K * sizeof(V); }",
            "F(out)",
            24,
        ),
        ("void F(uint64_t m[2]) { m[1] = 6; } uint64_t m[2] = {1}; F(m);", "m[0] + m[1]", 7),
        ("UnaryRepeatParams a{1, 2, 3, 4}; auto b = a; b.srcRepStride = 9;", "a.srcRepStride", 4),
        ("", "IsSameType<half, float>::value + 2 * std::is_same_v<int, int32_t>", 2),
        ("", "CeilDivision(5, 0) + DivCeil(5, 2) + Ceil(9, 4) + AlignUp(33, 32)", 70),
        ("", "GetVecLen() + GetDataBlockSizeInBytes()", 288),
        ("uint32_t hi = 1, lo = 1; GetIsInfMaxMinTmpSize(0, 8, 2, false, hi, lo);", "hi + lo", 0),
        ("", "std::numeric_limits<int16_t>::min() + std::max(1, 2)", -32766),
        ("auto* p = (int64_t*)out.GetPhyAddr(); *p = 4; p[0] += 1;", "*(p + 1 - 1)", 5),
        ("out(0) = 0x0201; uint64_t a = out.GetPhyAddr();", "*(uint8_t*)(a + 1)", 2),
    ],
)
def test_meaning(before, expression, expected):
    assert result_of(expression, before) == expected


def test_the_case_supplies_variables():
    assert result_of("count - 2", count=1) == 2**32 - 1
    assert result_of("n - 2", n=1) == -1
    assert result_of("n + this->n", "int n = 5;", n=2**40) == 2**40 + 5
    assert result_of("cmp_mode == CMPMODE::LE ? (int)cmp_mode : 0", cmp_mode=CmpMode.LE) == 3
    run = Run("Duplicate(y, s, 1);", y=("half", 16), s=Scalar(HALF, 0x7C01))
    assert run.variables["y"].bits[0] == 0x7C01


def test_a_float_literal_is_rounded_to_its_own_type_first():
    assert result_of("1.00048828126", dtype="half") == 1 + 2**-10
    assert result_of("1.00048828126f", dtype="half") == 1
    assert result_of("1.00000005960464477539062501f", dtype="float") == 1 + 2**-23
    assert result_of("1 / -0.0f", dtype="float") == -np.inf


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        ("uint8_t r = 256;", True),
        ("uint8_t r = 0x100;", True),
        ("uint8_t r = 255; r++;", True),
        ("int r = static_cast<uint8_t>(300);", True),
        ("int n = 1; uint32_t r = n - 2;", True),
        ("int r = INT32_MAX + 1;", True),
        ("uint64_t a = -1, b = ~0, c = ~0 << 4; uint8_t d = ~0u; int16_t e = 0xAAAA;", False),
        ("uint32_t r = (uint32_t)0x1FFFFFFFF; bool b = 2; uint16_t w = UINT64_MAX;", False),
    ],
)
def test_wrapping_warns_unless_it_is_an_idiom(text, warns):
    assert Run("\n" + text).warnings == [("integer-wrapped", 2)] * warns


INTEGER_TYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def promote(number):
    return number.astype("int32") if number.itemsize < 4 else number


def combine(left, symbol, right):
    """The oracle: C's conversion ranks by hand, and NumPy's fixed-width arithmetic."""
    (left_text, a), (right_text, b) = left, right
    a, b = promote(a), promote(b)
    if symbol in ("<<", ">>"):
        right_text, b = f"({right_text} & 31)", (b & 31).astype(a.dtype)
    else:
        kind = next(k for k in ("uint64", "int64", "uint32", "int32") if k in (a.dtype, b.dtype))
        a, b = a.astype(kind), b.astype(kind)
    if symbol in ("/", "%"):
        right_text, b = f"(({right_text} & 62) + 1)", (b & 62) + 1
        value = np.fmod(a, b) if symbol == "%" else (a - np.fmod(a, b)) // b
    elif symbol == "?":
        return f"(0 ? {left_text} : {right_text})", b
    else:
        value = eval(f"a {symbol} b", {"a": a, "b": b})
    return f"({left_text} {symbol} {right_text})", value


LEAVES = st.builds(
    lambda name, n: (f"({name}_t){n % 2**64}ULL", np.array([n % 2**64], "uint64").astype(name)),
    st.sampled_from(INTEGER_TYPES),
    st.integers(-3, 3) | st.integers(0, 2**64),
)
SYMBOLS = st.sampled_from(
    ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", ">=", "==", "?"]
)
EXPRESSIONS = st.recursive(
    LEAVES,
    lambda inner: (
        st.builds(combine, inner, SYMBOLS, inner)
        | inner.map(lambda e: (f"(~{e[0]})", ~promote(e[1])))
        | inner.map(lambda e: (f"(-{e[0]})", -promote(e[1])))
    ),
    max_leaves=6,
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.builds(combine, EXPRESSIONS, SYMBOLS, EXPRESSIONS))
def test_integer_expressions_match_fixed_width_arithmetic(expression):
    text, value = expression
    assert result_of(text) == value.astype("int64")[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Abs(x, x, 16)@；", "full-width semicolon"),
        ("int a = @1\nint b;", "missing ';'"),
        ("Abs(x, x, 16@;", "')'"),
        ("@/* open", "never ends"),
        ("@#ifdef A", "#ifdef"),
        ("#define @F(a) a", "parameters"),
        ("@switch (1) {}", "switch"),
        ("if (0) { @AscendC::DataCopy(x, xGm[0], 16); }", "'DataCopy' is not supported"),
        ("@GlobalTensor<half> g;", "GlobalTensor"),
        ("@Addd(x, x, x, 16);", "did you mean 'Add"),
        ('@printf("%d", 1);', "printf"),
        ('@printf("%d", 1);', "remove it, or test the whole kernel file"),
        ("x.@GetValu(0);", "GetValue"),
        ("int total = 1; int b = @totl;", "did you mean 'total'"),
        ("auto m = @CAST_RINT;", "RoundMode::CAST_RINT"),
        ("auto m = @RoundMode::CAST_RNT;", "CAST_RINT"),
        ("LocalTensor<@complex64> c;", "not modelled"),
        ("@fp8_e5m2_t c;", "not modelled"),
        ("x.ReinterpretCast<@int4b_t>();", "not modelled"),
        ("int a; int b = @a + 1;", "before it has a value"),
        ("uint64_t m[2]; m[0] = 1; Abs(x, x, @m, 1, {});", "m[1]"),
        ("int a; int @a;", "already declared"),
        ("const int a = 1; @a = 2;", "cannot be changed"),
        ("int a = 1 @/ 0;", "division by zero"),
        ("uint64_t a = 1 @<< 40;", "1ULL"),
        ("auto a = @99999999999999999999;", "64 bits"),
        ("float a = @1e99f;", "overflows"),
        ("int @a = 1e30;", "undefined"),
        ("int m[2]; @m[2] = 1;", "outside an array"),
        ("int @m[1 << 30];", "length"),
        ("BinaryRepeatParams @p{1, 1, 8, 8};", "takes 6 values"),
        ("UnaryRepeatParams p; p.@dstBlockStride = 1;", "dstBlkStride"),
        ("int a = 0; a = @a[0];", "needs a tensor"),
        ("float a = @1.2.3;", "not a number that C accepts"),
        ("@Tiling* t = 0;", "the type 'Tiling'"),
        ("@break;", "outside any loop"),
        ("void F() { @F(); } F();", "calls deep"),
        ("void @Compute() { }", "calls nothing"),
        ("int @F() { } F();", "result of F"),
        ("template <typename V> void F(V a, V b) {} @F(1, 1u);", "cannot deduce V"),
        ("void F(uint32_t& n) {} F(@1u);", "reference"),
        ("void F(float* p) {} F(@x);", "needs float*"),
        ('@static_assert(sizeof(half) == 4, "wide only");', "wide only"),
    ],
)
def test_refusals_point_at_the_cause(text, words):
    error = refusal("\n" + text.replace("@", ""), x=("half", [0] * 128))
    assert words in str(error)
    assert (error.location.line, error.location.column) == (2, text.index("@") + 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no statements"),
        (";" * 100_001, "characters"),
        ("int a = " + "-(" * 2000 + "1" + ")" * 2000 + ";", "nest"),
        ("{" * 2000 + "}" * 2000, "nest"),
        ("".join(f"#define A{n} A{n + 1} A{n + 1}\n" for n in range(40)) + "A0", "tokens"),
        ("int F() { return " + "~" * 90 + "F(); } F();", "deep"),
        ("for (uint8_t i = 0; i < 300; i++) {}", "still running"),
        ("for (;;) Abs(x, x, 16);", "still running"),
    ],
    ids=range(8),
)
def test_limits(text, words, monkeypatch):
    monkeypatch.setattr(machine, "MAX_STEPS", 20_000)
    assert words in refusal(text, x=("half", [0] * 16)).cause


@pytest.mark.parametrize("text", SPECIMENS, ids=range(len(SPECIMENS)))
def test_specimens_are_valid_before_they_are_damaged(text):
    assert run_specimen(mutated(text, []))["y"][0] is not None


@pytest.mark.slow
@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(SPECIMENS),
    st.lists(st.tuples(*[st.integers(0, 999)] * 3), min_size=1, max_size=2),
)
def test_damaged_programs_fail_cleanly(text, edits):
    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(DeviceError):
        patch.setattr(machine, "MAX_STEPS", 5_000)
        try:
            run_specimen(mutated(text, edits))
        except OpcheckError as error:
            assert error.location.line and error.fix


def test_importing_the_package_does_not_import_lark():
    check = "import sys, ascend_opcheck.snippet; assert 'lark' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
