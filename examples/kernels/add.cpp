// dst = src0 + src1, for any count. The cores share the tiles, and each core takes its tiles
// through three stages: copy in, compute, copy out. The queues put the stages in order.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE_LENGTH = 2048;
// With two buffers in a queue, one tile is copied while another is computed.
constexpr int32_t BUFFER_COUNT = 2;

template <typename T>
class KernelAdd {
public:
    __aicore__ inline void Init(GM_ADDR src0, GM_ADDR src1, GM_ADDR dst, uint32_t totalLength)
    {
        count = totalLength;
        src0Gm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(src0), count);
        src1Gm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(src1), count);
        dstGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(dst), count);
        pipe.InitBuffer(src0Queue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));
        pipe.InitBuffer(src1Queue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));
        pipe.InitBuffer(dstQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));
    }

    __aicore__ inline void Process()
    {
        // The tiles are dealt out in turn: of 8 cores, core 3 takes tiles 3, 11, 19 and so on.
        const uint32_t step = GetBlockNum() * TILE_LENGTH;
        for (uint32_t start = GetBlockIdx() * TILE_LENGTH; start < count; start += step) {
            const uint32_t length = count - start < TILE_LENGTH ? count - start : TILE_LENGTH;
            CopyIn(start, length);
            Compute(length);
            CopyOut(start, length);
        }
    }

private:
    __aicore__ inline void CopyIn(uint32_t start, uint32_t length)
    {
        // DataCopy moves whole 32-byte blocks. DataCopyPad also moves the last tile's odd bytes.
        const DataCopyExtParams oneRow{1, static_cast<uint32_t>(length * sizeof(T)), 0, 0, 0};
        const DataCopyPadExtParams<T> noPadding{false, 0, 0, 0};
        LocalTensor<T> src0 = src0Queue.AllocTensor<T>();
        LocalTensor<T> src1 = src1Queue.AllocTensor<T>();
        DataCopyPad(src0, src0Gm[start], oneRow, noPadding);
        DataCopyPad(src1, src1Gm[start], oneRow, noPadding);
        src0Queue.EnQue(src0);
        src1Queue.EnQue(src1);
    }

    __aicore__ inline void Compute(uint32_t length)
    {
        LocalTensor<T> src0 = src0Queue.DeQue<T>();
        LocalTensor<T> src1 = src1Queue.DeQue<T>();
        LocalTensor<T> dst = dstQueue.AllocTensor<T>();
        Add(dst, src0, src1, length);
        dstQueue.EnQue(dst);
        src0Queue.FreeTensor(src0);
        src1Queue.FreeTensor(src1);
    }

    __aicore__ inline void CopyOut(uint32_t start, uint32_t length)
    {
        const DataCopyExtParams oneRow{1, static_cast<uint32_t>(length * sizeof(T)), 0, 0, 0};
        LocalTensor<T> dst = dstQueue.DeQue<T>();
        DataCopyPad(dstGm[start], dst, oneRow);
        dstQueue.FreeTensor(dst);
    }

    TPipe pipe;
    TQue<TPosition::VECIN, 1> src0Queue;
    TQue<TPosition::VECIN, 1> src1Queue;
    TQue<TPosition::VECOUT, 1> dstQueue;
    GlobalTensor<T> src0Gm;
    GlobalTensor<T> src1Gm;
    GlobalTensor<T> dstGm;
    uint32_t count;
};

template <typename T>
__global__ __aicore__ void add_tiles(GM_ADDR src0, GM_ADDR src1, GM_ADDR dst, uint32_t count)
{
    KernelAdd<T> kernel;
    kernel.Init(src0, src1, dst, count);
    kernel.Process();
}
