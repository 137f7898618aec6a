"""Whole programs of the kinds that users paste."""

import math
import re
from pathlib import Path

import pytest
import yaml
from snippet.harness import Run, parse, refusal

from ascend_opcheck.device.rules import DeviceError
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, UINT8
from ascend_opcheck.numerics.modes import RoundMode

SHARED = Path(__file__).resolve().parents[3] / "shared"
RAMP = list(range(384))


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"the outside test data has no {name}")
    return (SHARED / name).read_text("utf-8")


def page_examples(page, start):
    examples = re.split(r"\nExamples?\n", shared(f"api-pages/{page}.txt"))[1]
    return [block for block in examples.strip().split("\n\n") if block.startswith(start)]


def example(name):
    cases = yaml.safe_load(shared("examples/programs.yaml"))["cases"]
    return next(case["program"] for case in cases if case["name"] == name)


def test_get_cmp_mask_page():
    (text,) = page_examples("GetCmpMask", "AscendC::")
    assert parse(text).declared_tensors == {
        "src0Local": FLOAT,
        "src1Local": FLOAT,
        "dstLocal": UINT8,
    }
    run = Run(
        text, src0Local=("float", RAMP), src1Local=("float", RAMP[1:]), dstLocal=("uint8", 128)
    )
    assert run["dstLocal"][:17] == [255] * 8 + [0] * 8 + [None]


def test_is_inf_page():
    texts = page_examples("IsInf", "AscendC::")
    assert len(texts) == 2
    for text in texts:
        run = Run(text, src=("half", [1, -math.inf] * 512), dst=("bool", 1024), bufferSize=32)
        assert run["dst"] == [0, 1] * 256 + [None] * 512
        assert not run.warnings


def test_where_page():
    (text,) = page_examples("Where", "AscendC::")
    tensors = {"src0": ("half", [1] * 512), "src1": ("half", [2] * 512), "dst": ("half", 512)}
    run = Run(text, condition=("bool", [0, 1] * 256), count=3, **tensors)
    assert run["dst"] == [2, 1] * 256


@pytest.mark.parametrize(
    "call",
    [
        "TruncVF(dst, src, count, 64, 2);",
        "asc_vf_call<TruncVF<T>>((__ubuf__ T*)dst.GetPhyAddr(), (__ubuf__ T*)src.GetPhyAddr(), "
        "count, GetVecLen() / sizeof(T), CeilDivision(count, 64));",
        "AscendC::VF_CALL<TruncVF<float>>(dst.GetPhyAddr(), src.GetPhyAddr(), count, 64, 2);",
    ],
)
def test_truncate_page(call):
    (text,) = page_examples("Truncate", "template")
    run = Run(f"{text}\n{call}", src=("float", [-0.5] * 128), dst=("float", 128), count=70, T=FLOAT)
    assert run["dst"] == [-1] * 70 + [None] * 58


@pytest.mark.parametrize("product", ["atlas-350", "atlas-a2"])
@pytest.mark.parametrize("count", [1, 128, 300])
@pytest.mark.parametrize("name", ["tail-by-hand", "counter-mode"])
def test_shared_sums(name, count, product):
    tensors = {"src0": ("half", RAMP), "src1": ("half", RAMP), "dst": ("half", 384)}
    run = Run(example(name), product, T=HALF, count=count, **tensors)
    assert run["dst"] == [2 * n for n in range(count)] + [None] * (384 - count)
    assert not run.warnings


def test_other_shared_examples():
    run = Run(example("odd-lanes"), x=("half", RAMP[1:129]), y=("half", [-1] * 128))
    assert run["y"][:4] == [-1, 4, -1, 16]
    run = Run(
        example("register-loop"), src=("half", [0.5] * 256), dst=("half", 256), count=200, T=HALF
    )
    assert run["dst"] == [1] * 200 + [None] * 56
    with pytest.raises(DeviceError, match="misaligned"):
        Run(
            example("off-by-four-elements"),
            src0=("half", RAMP),
            src1=("half", RAMP),
            dst=("half", 64),
        )


COMPUTE = """
#define LANES (256 / sizeof(float))
using namespace AscendC;
AscendC::LocalTensor<T> xLocal = inQueueX.DeQue<T>();  /* 输入 */
auto zLocal = this->outQueueZ.template AllocTensor<T>();
LocalTensor<float> wide = calcBuf.Get<float>();
Cast(wide, xLocal, RoundMode::CAST_NONE, this->tileLength);
PipeBarrier<PIPE_V>();
event_t ready = static_cast<event_t>(GetTPipePtr()->FetchEventID(HardEvent::V_S));
SetFlag<HardEvent::V_S>(ready);
WaitFlag<HardEvent::V_S>(ready);
#pragma unroll
for (uint32_t done = 0; done < tiling->total; done += LANES) {
    Muls(wide[done], wide[done], 0.5f, std::min<uint32_t>(LANES, tiling->total - done));
}
if constexpr (std::is_same<T, half>::value) {
    Cast(zLocal, wide, round_mode, tileLength);
}
outQueueZ.EnQue<T>(zLocal);
inQueueX.FreeTensor(xLocal);
"""


def test_a_pasted_compute_body():
    given = {"tileLength": 100, "tiling.total": 100, "round_mode": RoundMode.RINT, "T": HALF}
    run = Run(COMPUTE, xLocal=("half", RAMP), zLocal=("half", 128), count=100, **given)
    assert run["zLocal"] == [n / 2 for n in range(100)] + [None] * 28
    assert not run.warnings
    assert [step.location.line for step in run.device.journal.steps] == [7, 14, 14, 17]
    assert parse(COMPUTE).names >= set(given)


def test_names_leave_out_what_the_program_declares():
    text = """template <typename U> void F(U cmp_mode) { int a = cmp_mode + b; }
    { int round_mode = 1; F(round_mode); }
    uint32_t count = 4; Add<T>(dst, src0, src1, count + sel_mode + UINT8_MAX);"""
    assert parse(text).names == {"b", "T", "dst", "src0", "src1", "sel_mode"}
    assert parse("{ int round_mode; } x = round_mode;").names == {"x", "round_mode"}


def test_a_program_keeps_nothing_between_runs():
    program = parse(
        "count += 1; UnaryRepeatParams p; p.dstRepStride++; out(0) = count + p.dstRepStride;"
    )
    for _ in range(2):
        run = Run(out=("int32", 1), count=1)
        program.run(run.device, run.variables)
        assert run["out"] == [11]


def test_a_tensor_of_another_type_is_refused():
    error = refusal("\nLocalTensor<float> x = queue.DeQue<float>();", x=("half", 16))
    assert error.location.line == 2
    assert "half in the case" in error.cause


@pytest.mark.parametrize(
    "text", ["LocalTensor<half> y;\nAbs(x, y, 16);", "\nauto y = queue.DeQue<half>();"]
)
def test_a_tensor_that_nothing_supplies_is_refused(text):
    error = refusal(text, x=("half", 16))
    assert error.location.line == 2
    assert "`tensors`" in error.fix and "bind" in error.fix


@pytest.mark.parametrize("ending", ["", "q.FreeTensor(t);", "q.EnQue(t);"])
def test_scratch_in_a_loop_does_not_use_up_the_buffer(ending):
    text = f"""for (int i = 0; i < 50; i++) {{
        LocalTensor<half> t = q.AllocTensor<half>();
        Duplicate(t, i, count); out(0) = t.GetSize(); {ending} }}"""
    assert Run(text, out=("int32", 1), count=20_000)["out"] == [20_096]


def test_scratch_starts_unwritten_each_time():
    text = """for (int i = 0; i < 2; i++) { auto t = q.AllocTensor<half>();
        if (i == 0) Duplicate(t, 1, 16); else { Abs(t, t, 16); t.GetValue(0); } }"""
    with pytest.raises(DeviceError, match="uninitialized-read"):
        Run(text)


def test_live_scratch_tensors_keep_their_own_bytes():
    text = """TPipe pipe; TQue<QuePosition::VECIN, 3> q; pipe.InitBuffer(q, 3, 40);
    for (int i = 0; i < 3; i++) { auto t = q.AllocTensor<int32_t>(); t(0) = i + 5; q.EnQue(t); }
    for (int i = 0; i < 3; i++) { auto t = q.DeQue<int32_t>(); out(i) = t(0) * t.GetSize(); }"""
    assert Run(text, out=("int32", 3))["out"] == [80, 96, 112]


def test_an_overfull_queue_is_not_dequeued_out_of_order():
    text = """for (int i = 0; i < 4; i++) { auto t = q.AllocTensor<half>(); q.EnQue(t); }
    auto first = q.DeQue<half>();"""
    assert "more than its 2" in refusal(text).cause


def test_a_buffer_hands_out_the_same_bytes():
    text = """buf.Get<half>().SetValue(16, 1.0);
    out(0) = buf.Get<uint16_t>(32).GetValue(16); out(1) = buf.GetWithOffset<uint16_t>(1, 32)(0);
    LocalMemAllocator<Hardware::UB> heap;
    out(2) = heap.Alloc<float, 24>().GetSize() + heap.Alloc<TPosition::VECIN, half>(3).GetSize();"""
    assert Run(text, out=("int32", 3))["out"] == [0x3C00, 0x3C00, 27]


def test_tensors_at_chosen_addresses():
    text = "LocalTensor<half> t(TPosition::VECCALC, %d, 16); out(0) = (uint64_t)t[4].GetPhyAddr();"
    assert Run(text % 1024, out=("int32", 1))["out"] == [1032]
    assert "share bytes" in refusal(text % 0, out=("int32", 1)).cause
