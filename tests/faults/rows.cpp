// Doubles each row of x, on several cores. BUG chooses a fault that breaks no rule of the device.
#include "kernel_operator.h"

using namespace AscendC;

enum Bug { NONE, REMAINDER, TAIL, PITCH, ATOMIC };

extern "C" __global__ __aicore__ void double_rows(GM_ADDR x, GM_ADDR y, uint32_t rows, uint32_t columns)
{
    uint32_t cores = static_cast<uint32_t>(GetBlockNum());
    uint32_t share = BUG == REMAINDER ? rows / cores : (rows + cores - 1) / cores;
    uint32_t first = static_cast<uint32_t>(GetBlockIdx()) * share;
    uint32_t length = BUG == TAIL ? columns / 8 * 8 : columns;
    uint32_t sourcePitch = BUG == PITCH ? columns / 8 * 8 : columns;
    DataCopyExtParams oneRow{1, static_cast<uint32_t>(length * sizeof(float)), 0, 0, 0};

    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x);
    yGm.SetGlobalBuffer((__gm__ float*)y);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inQ;
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(inQ, 1, 1024);
    pipe.InitBuffer(outQ, 1, 1024);
    if (BUG == ATOMIC) {
        SetAtomicAdd<float>();
    }
    for (uint32_t row = first; row < first + share && row < rows; ++row) {
        LocalTensor<float> in = inQ.AllocTensor<float>();
        DataCopyPad(in, xGm[row * sourcePitch], oneRow, DataCopyPadExtParams<float>{false, 0, 0, 0});
        inQ.EnQue(in);
        in = inQ.DeQue<float>();
        LocalTensor<float> out = outQ.AllocTensor<float>();
        Muls(out, in, 2.0f, length);
        inQ.FreeTensor(in);
        outQ.EnQue(out);
        out = outQ.DeQue<float>();
        DataCopyPad(yGm[row * columns], out, oneRow);
        outQ.FreeTensor(out);
    }
    SetAtomicNone();
}
