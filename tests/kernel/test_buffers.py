"""Ways of setting up and clearing buffers that public kernels use, each beside a wrong twin."""

import pytest

pytestmark = pytest.mark.slow

KERNEL = """
#include "kernel_operator.h"
using namespace AscendC;

enum Variant { RIGHT, USES_SPARE, TWO_BUFFERS, LONGER_BUFFER, OTHER_LANES, FLOATS };
constexpr TQueConfig ONE_BUFFER = {false, false, false, 256, 1};

__global__ __aicore__ void zeros(GM_ADDR dst, int32_t variant)
{
    TPipe pipe;
    TQue<TPosition::VECOUT, 1, &ONE_BUFFER> queue;
    TBuf<TPosition::VECCALC> spare;
    pipe.InitBuffer(queue, variant == TWO_BUFFERS ? 2 : 1, variant == LONGER_BUFFER ? 512 : 256);
    LocalTensor<int32_t> unset = spare.Get<int32_t>();
    LocalTensor<int32_t> values = queue.AllocTensor<int32_t>();
    LocalTensor<float> floats = values.ReinterpretCast<float>();
    if (variant == USES_SPARE) {
        Duplicate(unset, 0, 8);
    } else if (variant == OTHER_LANES) {
        Sub(values, values, values[32], 32);
    } else if (variant == FLOATS) {
        Sub(floats, floats, floats, 32);
    } else {
        Sub(values, values, values, 16);
        LocalTensor<int16_t> shorts = values.ReinterpretCast<int16_t>();
        Xor(shorts[32], shorts[64], shorts[64], 32);
    }
    queue.EnQue(values);
    queue.DeQue();
    GlobalTensor<int32_t> dstGm;
    dstGm.SetGlobalBuffer((__gm__ int32_t*)dst);
    DataCopy(dstGm, values, 32);
    queue.FreeTensor(values);
}
"""


@pytest.mark.parametrize(
    ("variant", "code", "words"),
    [
        (0, None, ""),
        (1, "out-of-bounds", "never passed to InitBuffer"),
        (2, "queue-misuse", "bufferNumber of 1"),
        (3, "queue-misuse", "bufferLen of 256"),
        (4, "uninitialized-read", ""),
        (5, "uninitialized-read", ""),
    ],
    ids=["right", "uses-spare", "two-buffers", "longer-buffer", "other-lanes", "floats"],
)
def test_only_the_wrong_twins_fail(opcheck, case_file, tmp_path, variant, code, words):
    (tmp_path / "zeros.cpp").write_text(KERNEL)
    cases = case_file(
        "{product: atlas-a2, dtype: int32, count: 32, outputs: [dst], expect: {dst: {cycle: [0]}},"
        f"kernel: {{file: zeros.cpp, args: [dst, {variant}]}}}}"
    )
    (case,) = opcheck("run", cases, "--format", "json").json["cases"]
    assert (case["status"], case.get("code")) == ("failed" if code else "passed", code)
    assert words in (case.get("message") or "")
    if variant == 0:
        assert case["warnings"] == ["unsettled"]
