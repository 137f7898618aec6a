"""Each call shape reaches the device with the right operands."""

import math

import pytest
from snippet.harness import Run

from ascend_opcheck.ascendc.apis.common import enumerator_of
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import DeviceError
from ascend_opcheck.device.vector.instruction import Trait
from ascend_opcheck.device.vector.instructions import INSTRUCTIONS
from ascend_opcheck.device.vector.registers.instructions import REGISTER_INSTRUCTIONS
from ascend_opcheck.errors import OpcheckError

_ = None


def run(text, product="atlas-350"):
    return Run(
        text,
        product,
        x=("half", list(range(256))),
        k=("half", [2] * 256),
        y=("half", 256),
        f=("float", 128),
        n=("int16", [7, -7] * 64),
        bits=("uint8", [0b0101] * 128),
        cond=("bool", [0, 1] * 64),
    )


REG = """Reg::RegTensor<half> a, b; auto all = Reg::CreateMask<half>(); Reg::MaskReg m;
auto p = (__ubuf__ half*)x.GetPhyAddr(); auto q = (__ubuf__ half*)y.GetPhyAddr();
Reg::LoadAlign(a, p); %s"""
STORED = REG + " Reg::StoreAlign(q, b, all);"
POST = "half, Reg::PostLiteral::POST_MODE_UPDATE"


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("Sub(y, x, k, 3);", "y", [-2, -1, 0, _]),
        ("Sub<half, true>(y, x, k, 2, 1, {});", "y", [-2, -1, _]),
        ("uint64_t m[4] = {6}; Sub(y, x, k, m, 1, {});", "y", [_, -1, 0, _]),
        ("Abs(y, x[16], 1, 2, UnaryRepeatParams(1, 1, 1, 2));", "y", [16] + [_] * 15 + [48]),
        (
            "SetVectorMask<half>(0, 5); Abs<half, false>(y, x, MASK_PLACEHOLDER, 1, {}); "
            "ResetMask();",
            "y",
            [0, _, 2, _],
        ),
        (
            "SetVectorMask<half>(1); Abs<half, false>(y, x, MASK_PLACEHOLDER, 1, {}); ResetMask();",
            "y",
            [0, _],
        ),
        ("Subs(y, x, 1, 2);", "y", [-1, 0, _]),
        ("Subs(y, 1, x, 2);", "y", [1, 0, _]),
        ("Subs(y, x, x[5], 2);", "y", [-5, -4, _]),
        (
            "constexpr BinaryConfig c{0}; Subs<BinaryDefaultType, true, c>(y, x[5], x, 2, 1, {});",
            "y",
            [5, 4, _],
        ),
        ("Muls<half, half, true>(y, x, 3, 2);", "y", [0, 3, _]),
        ("Duplicate(y, 4, 1, 2, 1, 1);", "y", [4] + [_] * 15 + [4]),
        ("Duplicate(y, x[9], 2);", "y", [9, 9, _]),
        ("Cast(f, x, RoundMode::CAST_NONE, 64, 2, {1, 1, 8, 4});", "f", list(range(128))),
        ("Cast(f, x, RoundMode::CAST_NONE, 64, 2, {});", "f", [*range(64), 128]),
        (
            "Muls(k, x, 0.5, 4); Truncate<half, RoundMode::CAST_CEIL>(y, k, 4);",
            "y",
            [0, 1, 1, 2, _],
        ),
        ("Muls(k, x, 0.5, 4); Ceil<half, false>(y, k, bits, 4);", "y", [0, 1, 1, 2, _]),
        ("x.SetSize(2); Trunc(y, x);", "y", [0, 1, _]),
        ("x.SetSize(2); Trunc(y, x, bits);", "y", [0, 1, _]),
        ("IsFinite<half, bool>(cond, x, 3);", "cond", [1, 1, 1, 1, 0]),
        ("Where(y, half(9), x, cond, 3);", "y", [0, 9, 2, _]),
        ("Where<half, LocalTensor<half>, half, bool>(y, x, 9, cond, 3);", "y", [9, 1, 9, _]),
        ("Compare<half, uint8_t>(bits, x, k, CMPMODE::LE, 128);", "bits", [7, 0]),
        ("CompareScalar(bits, x, 2, CMPMODE::GT, 4, 1, {1, 1, 8, 8});", "bits", [8, 0]),
        ("Compares(bits, 2, x, CMPMODE::GT, 128);", "bits", [3, 0]),
        ("Select(y, bits, x, k, SELMODE::VSEL_TENSOR_TENSOR_MODE, 2);", "y", [0, 2, _]),
        (
            "Select<half, uint8_t>(y, bits, x, 9, SELMODE::VSEL_TENSOR_SCALAR_MODE, 2, 1, {});",
            "y",
            [0, 9, _],
        ),
        ("Select(y, bits, k, x[7], SELMODE::VSEL_TENSOR_SCALAR_MODE, 2);", "y", [2, 7, _]),
        (
            "Compare(x, k, CMPMODE::LT, 128, {}); "
            "Select<half, SELMODE::VSEL_CMPMASK_SPR>(y, x, k, 1, {});",
            "y",
            [0, 1, 2, 2],
        ),
        ("SetCmpMask(x[8]); Select(y, bits, k, 1, {});", "y", [2, 8, 2, 8]),
        (
            "auto at = buf.Get<uint64_t>(); at.SetValue(0, (uint64_t)bits.GetPhyAddr()); "
            "at(1) = 0; SetCmpMask(at); "
            "Select<half, SELMODE::VSEL_TENSOR_TENSOR_MODE>(y, x, k, 1, {});",
            "y",
            [0, 2, 2, 2],
        ),
        (
            "auto by = buf.Get<int16_t>(); Duplicate(by, 1, 2); "
            "auto u = n.ReinterpretCast<uint16_t>(); ShiftRight<uint16_t, int16_t>(u, u, by, 2);",
            "n",
            [3, 32764],
        ),
        ("auto t = a.Get<int16_t>(128); Xor(t, n, n, 2); Adds(n, t, 1, 2);", "n", [1, 1, 7]),
        ("auto t = a.Get<int16_t>(128); Xor(t, n, n, bits); Adds(n, t, 1, 128);", "n", [1] * 128),
        ("k(0) = 0x1p-23; Divs(y, k, 2, 1);", "y", [0]),
        (
            "x(0) = 0x1p-23; DivConfig c = {DivAlgo::PRECISION_1ULP_FTZ_FALSE}; "
            "Div<half, c>(y, x, k, 1);",
            "y",
            [2**-24],
        ),
        ("Muls(y, k, 6e4, 1);", "y", [math.inf]),
        ("SetCtrlSpr<48, 48>(0); Muls(y, k, 6e4, 1);", "y", [65504]),
        (
            "ResetCtrlSpr<48, 48>(); y(0) = GetCtrlSpr<48, 48>() + 2 * GetCtrlSpr<60, 60>();",
            "y",
            [2],
        ),
        (STORED % "Reg::Muls(b, a, 3, all);", "y", [0, 3, 6]),
        (STORED % "Add(b, a, a, all);", "y", [0, 2, 4]),
        (
            STORED
            % "m = MicroAPI::CreateMask<half, MicroAPI::MaskPattern::M3>(); Reg::Adds(b, a, 1, m);",
            "y",
            [1, 0, 0, 4],
        ),
        (
            STORED % "b = a; m = Reg::CreateMask<half, Reg::MaskPattern::VL2>(); "
            "Reg::Add<half, Reg::MaskMergeMode::MERGING>(b, a, a, m);",
            "y",
            [0, 2, 2, 3],
        ),
        (
            STORED % "Reg::Duplicate(b, 9); Reg::Compares<half, CMPMODE::LT>(m, a, 2, all); "
            "Reg::Select(b, a, b, m);",
            "y",
            [0, 1, 9],
        ),
        (
            STORED
            % "Reg::Duplicate(b, 1, all); Reg::Compare(m, a, b, all); Reg::Duplicate(b, 5, m);",
            "y",
            [0, 5, 0],
        ),
        (
            REG % "SetVectorMask<half>(0, 2); m = Reg::MoveMask<half>(); ResetMask(); "
            "Reg::StoreAlign(q, a, m);",
            "y",
            [_, 1, _],
        ),
        (STORED % f"Reg::LoadAlign<{POST}>(a, p, 16); Reg::LoadAlign(b, p);", "y", [16, 17]),
        (
            REG % f"m = Reg::CreateMask<half, Reg::MaskPattern::VL1>(); "
            f"Reg::StoreAlign<{POST}>(q, a, 16, m); *q = 3;",
            "y",
            [0] + [_] * 15 + [3],
        ),
        (REG % "Reg::LoadAlign(m, bits); Reg::StoreAlign(q, a, m);", "y", [0, 1, _, _, 4]),
        (
            REG % "Reg::StoreAlign(bits, Reg::CreateMask<half, Reg::MaskPattern::VL3>());",
            "bits",
            [0b10101, 0],
        ),
    ],
)
def test_result(text, name, expected):
    done = run(text)
    assert done[name][: len(expected)] == expected
    assert not done.warnings


def test_calls_of_older_products():
    assert run("ShiftRight(n, n, 1, 2, 1, {}, true);", "atlas-a2")["n"][:2] == [4, -3]
    text = """SetSaturationFlag<SaturationMode::FLOAT>(true); Muls(y, k, 6e4, 1);
    y(1) = GetSaturationFlag<SaturationMode::FLOAT>() + GetVecLen();"""
    assert run(text, "atlas-a2")["y"][:2] == [65504, 1]
    text = """SetMaskCount(); SetVectorMask<half, MaskMode::COUNTER>(3);
    Adds<half, false>(y, x, 1, 1); SetMaskNorm(); ResetMask();"""
    assert run(text, "atlas-a2")["y"][:4] == [1, 2, 3, _]
    assert run(text)["y"][:4] == [1, _, _, _]


@pytest.mark.parametrize("name", INSTRUCTIONS)
def test_every_instruction_can_be_called(name):
    record = INSTRUCTIONS[name]
    (source, result), cell = next(
        (types, cell) for types, cell in record.support[Arch.V3510].items() if types[0].size == 2
    )
    operands = ["a" if kind == "T" else "1" for kind in next(iter(record.sources))]
    arguments = ["dst", *["sel"] * (Trait.PACKED_SELECTION in record), *operands]
    arguments += ["cond"] * (name == "Where")
    modes = [f"{mode.kind}::{mode.name}" for mode in map(enumerator_of, cell.modes[:1])]
    if name == "Truncate":
        text = f"Truncate<T, {modes[0]}>(dst, a, 128);"
    else:
        text = f"{name}({', '.join(arguments + modes)}, 128);"
    calls = [name]
    if name in REGISTER_INSTRUCTIONS:
        shape = next(iter(REGISTER_INSTRUCTIONS[name].sources))
        sources = ", ".join("r" if kind == "T" else "1" for kind in shape)
        text += f"""Reg::RegTensor<T> r; Reg::LoadAlign(r, a);
        Reg::{name}(r, {sources}, Reg::CreateMask<T>());"""
        calls += ["Reg::LoadAlign", f"Reg::{name}"]
    ones = [1] * 128
    tensors = {"a": (source.name, ones), "sel": ("uint8", ones), "cond": ("bool", ones)}
    done = Run(text, dst=(result.name, 128), T=source, **tensors)
    assert [step.call for step in done.device.journal.steps] == calls


@pytest.mark.parametrize(
    ("text", "warnings"),
    [
        ("uint8_t r = 256;\nAbs(y, x, 128, r, {});", [("integer-wrapped", 1), ("no-op", 2)]),
        ("Abs(y, x, 128,\n256, {});", [("integer-wrapped", 2), ("no-op", 1)]),
        ("\nAbs(y, x, 128, 1, {1, 1, 264, 8});", [("integer-wrapped", 2)]),
        ("\nSetMaskCount();", [("mask-not-restored", 2)]),
        ("\nFloor<half, true>(y, x, 8);", [("argument-ignored", 2)]),
        ("constexpr IsNanConfig c{true};\nIsNan<c>(y, x, 8);", [("argument-ignored", 2)]),
    ],
)
def test_warnings_have_their_place(text, warnings):
    assert run(text).warnings == warnings


@pytest.mark.parametrize(
    ("text", "code", "product"),
    [
        ("Abs(f[1], f, 8);", "misaligned", "atlas-350"),
        ("uint64_t m[1] = {6}; Abs(y, x, m, 1, {});", "mask-range", "atlas-a2"),
        ("Xor(n, n, n, 8);", "overlap", "atlas-a2"),
        ("Xor(a.Get<int16_t>(8), n, n, bits, 8); bits(0) + 1;", "uninitialized-read", "atlas-a2"),
        ("Xor(a.Get<int16_t>(128), n, n[16]);", "out-of-bounds", "atlas-a2"),
        ("x.GetValue(256);", "out-of-bounds", "atlas-350"),
        ("y.GetValue(0);", "uninitialized-read", "atlas-350"),
        ("Where(y, 1.0f, x, cond, 8);", "unsupported-dtype", "atlas-350"),
        ("Reg::RegTensor<half> a; Reg::LoadAlign(a, k - 16);", "out-of-bounds", "atlas-350"),
        ("Reg::RegTensor<half> a;", "unsupported-product", "atlas-a2"),
        ("Adds(y, x, k, 8);", "unsupported-dtype", "atlas-a2"),
    ],
)
def test_device_errors_have_their_place(text, code, product):
    done = run(None, product)
    with pytest.raises(DeviceError, match=code):
        done.run("Abs(k, k, 8);\n" + text)
    assert done.device.journal.location.line == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Add(y, x, 8);", "Add(dst, src0, src1, count)"),
        ("Add<float>(y, x, x, 8);", "the operand is half"),
        ("Add<half, false>(y, x, x, 8);", "template arguments"),
        ("Cast<half, float>(f, x, RoundMode::CAST_NONE, 8);", "half as its T"),
        ("IsInf<bool, half>(cond, x, 8);", "IsInfConfig"),
        ("Truncate(y, x, 8);", "RoundMode"),
        ("Cast(f, x, CMPMODE::LT, 8);", "needs RoundMode"),
        ("Abs(y, x, 8, 1, BinaryRepeatParams());", "needs UnaryRepeatParams"),
        ("int m[2] = {1, 0}; Abs(y, x, m, 1, {});", "uint64_t"),
        ("SetVectorMask(8);", "template arguments"),
        ("const uint32_t c = 1; Reg::UpdateMask<half>(c);", "not const"),
        (REG % "Reg::StoreAlign(q, a, m);", "before it has a value"),
        (REG % "Reg::LoadAlign(a, b, p);", "template arguments"),
    ],
)
def test_refused_shapes(text, words):
    with pytest.raises(OpcheckError) as caught:
        run(text)
    assert words in str(caught.value)


def test_a_mask_of_another_integer_type_holds_the_same_bits():
    result = run(
        "Compare(bits.ReinterpretCast<uint16_t>(), x, k, CMPMODE::LT, 128); "
        "Select(y, bits.ReinterpretCast<int8_t>(), x, k, SELMODE::VSEL_TENSOR_TENSOR_MODE, 4);"
    )
    assert result["y"][:4] == [0, 1, 2, 2]
