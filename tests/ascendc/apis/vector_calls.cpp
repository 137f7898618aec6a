// One kernel for each family of calls. Each reads 256 floats and writes 256, and has only the
// barriers that a device needs, so the cases run without automatic synchronisation.
#include "kernel_operator.h"
using namespace AscendC;

namespace {

constexpr uint32_t COUNT = 256;

class Buffers {
public:
    __aicore__ explicit Buffers(GM_ADDR input)
    {
        pipe_.InitBuffer(source_, COUNT * sizeof(float));
        pipe_.InitBuffer(result_, COUNT * sizeof(float));
        pipe_.InitBuffer(work_, 8 * COUNT * sizeof(float));
        x = source_.Get<float>();
        y = result_.Get<float>();
        work = work_.Get<float>();
        GlobalTensor<float> global;
        global.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(input));
        DataCopy(x, global, COUNT);
        Duplicate(y, 0.0f, COUNT);
        PipeBarrier<PIPE_ALL>();
    }

    __aicore__ void Store(GM_ADDR output)
    {
        GlobalTensor<float> global;
        global.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(output));
        PipeBarrier<PIPE_ALL>();
        DataCopy(global, y, COUNT);
    }

    LocalTensor<float> x;
    LocalTensor<float> y;
    LocalTensor<float> work;

private:
    TPipe pipe_;
    TBuf<TPosition::VECCALC> source_;
    TBuf<TPosition::VECCALC> result_;
    TBuf<TPosition::VECCALC> work_;
};

}  // namespace

extern "C" __global__ __aicore__ void reduce(GM_ADDR x, GM_ADDR y)
{
    Buffers b(x);
    ReduceSum(b.work, b.x, b.work, COUNT);
    b.y.SetValue(0, b.work.GetValue(0));
    b.y.SetValue(1, GetAccVal<float>());
    ReduceMax<float>(b.work[8], b.x, b.work[8], COUNT);
    b.y.SetValue(2, b.work.GetValue(8));
    ReduceRepeat<ReduceType::MIN>(b.y[4], b.x, 64, 4, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);
    float least = 0;
    float index = 0;
    GetReduceMaxMinCount<float>(least, index);
    b.y.SetValue(3, least);
    uint64_t firstTwo[2] = {3, 0};
    BlockReduceSum<float>(b.y[8], b.x, 1, firstTwo, 1, 1, 8);
    b.Store(y);
}

extern "C" __global__ __aicore__ void read_too_early(GM_ADDR x, GM_ADDR y)
{
    Buffers b(x);
    WholeReduceSum(b.work, b.x, 64, 1, 1, 1, 8);
    b.y.SetValue(0, b.work.GetValue(0));
    b.Store(y);
}

extern "C" __global__ __aicore__ void rearrange(GM_ADDR x, GM_ADDR y)
{
    Buffers b(x);
    LocalTensor<int32_t> offsets = b.work.ReinterpretCast<int32_t>();
    CreateVecIndex(offsets, 0, 16);
    Muls(offsets, offsets, 12, 16);
    PipeBarrier<PIPE_V>();
    Gather(b.y, b.x, offsets.ReinterpretCast<uint32_t>(), 0, 16);
    uint64_t kept = 0;
    GatherMask(b.y[16], b.x, 6, false, 0, {1, 1, 8, 0}, kept);
    Copy(b.y[16 + kept], b.x, 8, 4, {1, 1, 1, 0});
    Brcb(b.y[64], b.x, 1, {1, 8});
    PipeBarrier<PIPE_V>();
    Axpy(b.y[64], b.x, 2.0f, 64);
    b.Store(y);
}

extern "C" __global__ __aicore__ void transpose(GM_ADDR x, GM_ADDR y, uint32_t rowLength)
{
    Buffers b(x);
    uint64_t to[NCHW_CONV_ADDR_LIST_SIZE];
    uint64_t from[NCHW_CONV_ADDR_LIST_SIZE];
    LocalTensor<float> toTensors[NCHW_CONV_ADDR_LIST_SIZE];
    LocalTensor<float> fromTensors[NCHW_CONV_ADDR_LIST_SIZE];
    for (int32_t row = 0; row < NCHW_CONV_ADDR_LIST_SIZE; ++row) {
        to[row] = (uint64_t)b.y[8 * row].GetPhyAddr();
        from[row] = (uint64_t)b.x[rowLength * row].GetPhyAddr();
        toTensors[row] = b.y[128 + 8 * row];
        fromTensors[row] = b.x[8 + 16 * row];
    }
    TransDataTo5HD<float>(to, from, {false, false, 1, 0, 0});
    TransDataTo5HD(toTensors, fromTensors, TransDataTo5HDParams());
    b.Store(y);
}

extern "C" __global__ __aicore__ void sort(GM_ADDR x, GM_ADDR y)
{
    Buffers b(x);
    LocalTensor<uint32_t> indices = b.work[6 * COUNT].ReinterpretCast<uint32_t>();
    CreateVecIndex(indices.ReinterpretCast<int32_t>(), 0, COUNT);
    PipeBarrier<PIPE_V>();
    LocalTensor<float> scores;
    Concat(scores, b.x, b.work, COUNT / 16);
    LocalTensor<float> runs = b.work;
    LocalTensor<float> halves = b.work[GetSortLen<float>(COUNT)];
    Sort32(runs, scores, indices, COUNT / 32);
    PipeBarrier<PIPE_V>();

    uint16_t lengths[4] = {32, 32, 32, 32};
    MrgSort(halves, {runs, runs[64], runs[128], runs[192]}, MrgSort4Info(lengths, false, 0b1111, 2));
    PipeBarrier<PIPE_V>();
    MrgSortSrcList<float> two;
    two.src1 = halves;
    two.src2 = halves[GetSortOffset<float>(128)];
    uint16_t halfLengths[4] = {128, 128, 0, 0};
    uint32_t taken[4];
    MrgSort<float, true>(runs, two, halfLengths, taken, 0b11, 1);
    PipeBarrier<PIPE_V>();
    Extract(b.y, indices, runs, 4);
    b.y.SetValue(128, static_cast<float>(taken[0]));
    b.y.SetValue(129, static_cast<float>(taken[1]));
    b.Store(y);
}

extern "C" __global__ __aicore__ void high_level(GM_ADDR x, GM_ADDR y)
{
    Buffers b(x);
    const LocalTensor<uint8_t> scratch = b.work[COUNT].ReinterpretCast<uint8_t>();
    const uint32_t shape[] = {32, 8};
    ReduceSum<float, Pattern::Reduce::AR>(b.y, b.x, scratch, shape, true);
    ReduceMax<float, Pattern::Reduce::RA, false>(b.y[32], b.x, scratch, shape, true);
    Duplicate(b.work, 0.0f, 8);
    SoftMaxTiling tiling;
    SoftMax<float>(b.y[40], b.work, scratch, tiling, {1, 8, 1, 8});
    Exp<float, 10>(b.y[48], b.work, scratch, 8);
    Exp<float, 0>(b.y[56], b.work, scratch, 8);
    b.Store(y);
}

extern "C" __global__ __aicore__ void operators(GM_ADDR x, GM_ADDR y)
{
    Buffers b(x);
    b.work.SetSize(COUNT);
    b.work = b.x * b.x;
    PipeBarrier<PIPE_V>();
    b.y = b.work - b.x;
    LocalTensor<uint8_t> isLess = b.x.ReinterpretCast<uint8_t>();
    PipeBarrier<PIPE_V>();
    isLess = b.y < b.work;
    PipeBarrier<PIPE_V>();
    Select(b.y, isLess, b.y, -1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, COUNT);
    b.Store(y);
}

extern "C" __global__ __aicore__ void intrinsics(GM_ADDR x, GM_ADDR y)
{
    Buffers b(x);
    auto* source = reinterpret_cast<__ubuf__ float*>(b.x.GetPhyAddr());
    auto* result = reinterpret_cast<__ubuf__ float*>(b.y.GetPhyAddr());
    vcadd(result, source, 4, 1, 1, 8, false);
    SetMaskCount();
    SetVectorMask<float>(0, 100);
    vcadd(nullptr, source, 1, 1, 1, 8, true);
    SetMaskNorm();
    ResetMask();
    PipeBarrier<PIPE_ALL>();
    const int64_t accumulated = get_acc_val();
    float sum;
    __builtin_memcpy(&sum, &accumulated, sizeof(sum));
    DuplicateImpl(result + 8, sum, 2);
    PipeBarrier<PIPE_ALL>();
    DataCopyUB2GMImpl(reinterpret_cast<__gm__ float*>(y), result, DataCopyParams(1, COUNT / 8, 0, 0));
}
