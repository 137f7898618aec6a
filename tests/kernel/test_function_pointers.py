"""An API may be passed by its address, as kernels that share one loop among operators do."""

import pytest

pytestmark = pytest.mark.slow

KERNEL = """
#include "kernel_operator.h"
using namespace AscendC;

using Unary = void(const LocalTensor<half>&, const LocalTensor<half>&, const int32_t&);

template <Unary* apply>
__aicore__ void Run(GM_ADDR src, GM_ADDR dst, int32_t count)
{
    GlobalTensor<half> srcGm, dstGm;
    srcGm.SetGlobalBuffer((__gm__ half*)src);
    dstGm.SetGlobalBuffer((__gm__ half*)dst);
    LocalTensor<half> values(TPosition::VECCALC, 0, 128);
    DataCopy(values, srcGm, 128);
    PipeBarrier<PIPE_ALL>();
    apply(values, values, count);
    PipeBarrier<PIPE_ALL>();
    DataCopy(dstGm, values, 128);
}

__global__ __aicore__ void run(GM_ADDR src, GM_ADDR dst, int32_t count)
{
    if (count == 128) {
        Run<Abs>(src, dst, count);
    } else {
        Run<Abs<half>>(src, dst, count);
    }
}
"""


def test_an_api_runs_and_is_checked_through_a_pointer(opcheck, case_file, tmp_path):
    (tmp_path / "abs.cpp").write_text(KERNEL)
    cases = case_file(
        "{op: Abs, product: atlas-a2, dtype: half, count: 128, kernel: abs.cpp, cases: ["
        "{name: right, kernel: {args: [src, dst, 128]}},"
        "{name: long, kernel: {args: [src, dst, 256]}}]}"
    )
    right, long = opcheck("run", cases, "--format", "json").json["cases"]
    assert right["status"] == "passed"
    assert (long["code"], long["message"][:3]) == ("out-of-bounds", "Abs")
