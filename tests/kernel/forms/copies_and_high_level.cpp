// One kernel that makes each form of copy and of high-level call, chosen by a number.
// x holds 0, 1, 2 and so on. Each form leaves its result in `out`, which then goes to y.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t LENGTH = 64;

struct Tensors {
    GlobalTensor<float> x;
    LocalTensor<float> in;
    LocalTensor<float> out;
    LocalTensor<uint8_t> scratch;
};

__aicore__ inline void BroadcastRows(const Tensors& t, const uint32_t* dstShape, const uint32_t* srcShape)
{
    BroadCast<float, 2, 1>(t.out, t.in, dstShape, srcShape, t.scratch);
}

__aicore__ inline void Compute(uint32_t form, Tensors& t)
{
    switch (form) {
        case 0: {
            DataCopyParams params;
            params.blockCount = 2;
            params.blockLen = 1;
            params.srcGap = 1;
            DataCopy(t.out, t.x, params);
            break;
        }
        case 1:
            DataCopy(t.out, t.in[8], {2, 1, 2, 0});
            break;
        case 2:
            DataCopyPad(t.out, t.x, {2, 5 * sizeof(float), 4, 0, 0}, {true, 1, 2, -1.5f});
            break;
        case 3:
            SetPadValue(7.0f);
            DataCopyPad(t.out, t.x[3], DataCopyParams(1, 24, 0, 0), DataCopyPadParams(false, 0, 2, 0));
            break;
        case 4: {
            const uint32_t dstShape[2] = {2, 3};
            uint32_t srcShape[] = {2, 1};
            BroadcastRows(t, dstShape, srcShape);
            break;
        }
        case 5: {
            uint32_t dstShape[] = {4};
            uint32_t srcShape[] = {1};
            Broadcast<float, 1, 0>(t.out, t.in[8], dstShape, srcShape);
            break;
        }
        case 6:
            Arange<float>(t.out, 4, 0.5f, 8);
            Power(t.out, t.out, 2.0f, t.scratch, 8);
            ClampMax(t.out, t.out, 40.0f, 8);
            break;
        case 7:
            Sum(t.out, t.in, SumParams{2, 8, 3});
            Mean<float, float>(t.out[8], t.in, t.scratch, {2, 8, 3});
            break;
        case 8:
            Tanh(t.out, t.in[32], 8);
            Gelu<float, true>(t.out[8], t.in[32], t.scratch, 8);
            break;
#if __NPU_ARCH__ == 3510
        case 9: {
            DataCopyPadExtParams<float> pads;
            pads.isPad = true;
            pads.paddingValue = 9;
            SetLoopModePara({2, 1, 64, 32, 0, 0}, DataCopyMVType::OUT_TO_UB);
            DataCopyPad<float, PaddingMode::Compact>(t.out, t.x, DataCopyExtParams{2, 12, -8, 0, 0}, pads);
            ResetLoopModePara(DataCopyMVType::OUT_TO_UB);
            break;
        }
        case 10: {
            uint32_t dstShape[] = {2, 2, 2};
            uint32_t srcShape[] = {2, 1, 2};
            BroadcastTiling tiling;
            GetBroadcastTilingInfo<float>(3, dstShape, srcShape, false, tiling);
            Broadcast<float>(t.out, t.in, dstShape, srcShape, &tiling);
            break;
        }
        case 11: {
            static constexpr CosConfig ANY_ANGLE = {CosAlgo::RADIAN_REDUCTION};
            Cos<float, false, ANY_ANGLE>(t.out, t.in, 1);
            break;
        }
#endif
    }
}

extern "C" __global__ __aicore__ void each_form(GM_ADDR x, GM_ADDR y, uint32_t form, uint32_t count)
{
    Tensors t;
    t.x.SetGlobalBuffer((__gm__ float*)x);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float*)y);
    TPipe pipe;
    InitGlobalMemory(yGm, count, 100.0f);
    PipeBarrier<PIPE_ALL>();
    TBuf<TPosition::VECCALC> inBuf, outBuf, scratchBuf;
    pipe.InitBuffer(inBuf, LENGTH * sizeof(float));
    pipe.InitBuffer(outBuf, LENGTH * sizeof(float));
    pipe.InitBuffer(scratchBuf, 1024);
    t.in = inBuf.Get<float>();
    t.out = outBuf.Get<float>();
    t.scratch = scratchBuf.Get<uint8_t>();
    DataCopy(t.in, t.x, LENGTH);
    Duplicate(t.out, 0.0f, LENGTH);
    PipeBarrier<PIPE_ALL>();
    Compute(form, t);
    PipeBarrier<PIPE_ALL>();
    SetAtomicAdd<float>();
    DataCopyPad(yGm, t.out, DataCopyExtParams{1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0});
    SetAtomicNone();
}
