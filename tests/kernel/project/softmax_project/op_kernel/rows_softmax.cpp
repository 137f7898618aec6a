#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void rows_softmax(GM_ADDR x, GM_ADDR y, GM_ADDR, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    const SoftMaxTiling& rows = data.softmax;
    GlobalTensor<float> input, output;
    input.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
    output.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
    TPipe pipe;
    TBuf<TPosition::VECCALC> values, scratch;
    pipe.InitBuffer(values, rows.srcSize * sizeof(float));
    pipe.InitBuffer(scratch, data.scratchBytes);
    const LocalTensor<float> local = values.Get<float>();
    DataCopy(local, input, rows.srcSize);
    PipeBarrier<PIPE_ALL>();
    const SoftMaxShapeInfo shape = {rows.srcM, rows.srcK, rows.srcM, rows.srcK};
    SoftMax<float>(local, local, scratch.Get<uint8_t>(), rows, shape);
    PipeBarrier<PIPE_ALL>();
    DataCopy(output, local, rows.srcSize);
}
