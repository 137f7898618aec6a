// Loops in which one line makes its call many times. `variant` chooses what changes between passes.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t BLOCK = 8;

// Sends one block through the queue to y. Each of its elements is the number of the pass.
__aicore__ inline void FillBlock(TQue<TPosition::VECOUT, 1>& queue, GlobalTensor<float> y, uint32_t pass)
{
    LocalTensor<float> tile = queue.AllocTensor<float>();
    Duplicate(tile, static_cast<float>(pass), BLOCK);
    queue.EnQue(tile);
    tile = queue.DeQue<float>();
    DataCopy(y[pass * BLOCK], tile, BLOCK);
    queue.FreeTensor(tile);
}

// The pipe is reset in each pass, so the same addresses belong to new buffers each time.
__aicore__ inline void NewBuffers(GlobalTensor<float> y, uint32_t passes)
{
    TPipe pipe;
    TQue<TPosition::VECOUT, 1> queue;
    for (uint32_t pass = 0; pass < passes; ++pass) {
        pipe.InitBuffer(queue, 1, BLOCK * sizeof(float));
        FillBlock(queue, y, pass);
        pipe.Reset();
    }
}

struct Stage {
    __aicore__ inline void Init() { pool.InitBuffer(queue, 1, BLOCK * sizeof(float)); }

    TBufPool<TPosition::VECCALC> pool;
    TQue<TPosition::VECOUT, 1> queue;
};

// Two queues of one name take turns on the same bytes, so one address means each of them in turn.
__aicore__ inline void SharedBytes(GlobalTensor<float> y, uint32_t passes)
{
    TPipe pipe;
    Stage stages[2];
    pipe.InitBufPool(stages[0].pool, BLOCK * sizeof(float));
    pipe.InitBufPool(stages[1].pool, BLOCK * sizeof(float), stages[0].pool);
    stages[0].Init();
    stages[1].Init();
    for (uint32_t pass = 0; pass < passes; ++pass) {
        FillBlock(stages[pass % 2].queue, y, pass);
        PipeBarrier<PIPE_ALL>();
    }
    stages[0].pool.Reset();
    stages[1].pool.Reset();
}

// More tensors than there are slots for, all but the first made again at the same place.
__aicore__ inline void SameStaticTensor(GlobalTensor<float> y, uint32_t passes, uint32_t lastCount)
{
    for (uint32_t pass = 0; pass < passes; ++pass) {
        LocalTensor<float> tile(TPosition::VECCALC, 0, BLOCK);
        Duplicate(tile, static_cast<float>(pass), pass + 1 == passes ? lastCount : BLOCK);
        PipeBarrier<PIPE_ALL>();
        DataCopy(y[pass * BLOCK], tile, BLOCK);
        PipeBarrier<PIPE_ALL>();
    }
}

template <RoundMode mode>
__aicore__ inline void Round(GlobalTensor<float> y, float value)
{
    LocalTensor<float> tile(TPosition::VECCALC, 0, BLOCK);
    Duplicate(tile, value, BLOCK);
    Cast(tile, tile, mode, BLOCK);
    PipeBarrier<PIPE_ALL>();
    DataCopy(y, tile, BLOCK);
    PipeBarrier<PIPE_ALL>();
}

__global__ __aicore__ void repeated_calls(GM_ADDR output, uint32_t count, int variant)
{
    GlobalTensor<float> y;
    y.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(output));
    if (variant == 0) {
        NewBuffers(y, count / BLOCK);
    } else if (variant == 1) {
        SameStaticTensor(y, count / BLOCK, BLOCK);
    } else if (variant == 2) {
        SameStaticTensor(y, count / BLOCK, BLOCK + 1);
    } else if (variant == 4) {
        SharedBytes(y, count / BLOCK);
    } else {
        Round<RoundMode::CAST_FLOOR>(y, 0.5f);
        Round<RoundMode::CAST_CEIL>(y[BLOCK], 0.5f);
    }
}
