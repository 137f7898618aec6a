// dst = max(src, 0), for as many halves as fit the buffer. It has no queues, so it must put the
// copies and the vector call in order itself. -D FORGET_BARRIER leaves one barrier out.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void relu(GM_ADDR src, GM_ADDR dst, uint32_t count)
{
    GlobalTensor<half> srcGm;
    GlobalTensor<half> dstGm;
    srcGm.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(src), count);
    dstGm.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(dst), count);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, count * sizeof(half));
    LocalTensor<half> values = buffer.Get<half>();

    DataCopy(values, srcGm, count);
    PipeBarrier<PIPE_ALL>();
    Relu(values, values, count);
#ifndef FORGET_BARRIER
    PipeBarrier<PIPE_ALL>();
#endif
    DataCopy(dstGm, values, count);
}
