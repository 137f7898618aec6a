// dst is src0 where the condition holds, and src1 elsewhere. Atlas 350 only.
#include "kernel_operator.h"
#include "tiles.h"

using namespace AscendC;

template <typename T>
__global__ __aicore__ void where_tensors(GM_ADDR src0, GM_ADDR src1, GM_ADDR condition, GM_ADDR dst, uint32_t count)
{
    const GlobalTensor<T> src0Gm = InGlobalMemory<T>(src0, count);
    const GlobalTensor<T> src1Gm = InGlobalMemory<T>(src1, count);
    const GlobalTensor<bool> conditionGm = InGlobalMemory<bool>(condition, count);
    const GlobalTensor<T> dstGm = InGlobalMemory<T>(dst, count);
    TPipe pipe;
    InQueue src0Queue;
    InQueue src1Queue;
    InQueue conditionQueue;
    OutQueue dstQueue;
    pipe.InitBuffer(src0Queue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));
    pipe.InitBuffer(src1Queue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));
    pipe.InitBuffer(conditionQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(bool));
    pipe.InitBuffer(dstQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));

    for (uint32_t start = FirstTileStart(); start < count; start += TileStep()) {
        const uint32_t length = TileLength(start, count);
        LocalTensor<T> ifTrue = CopyIn(src0Queue, src0Gm[start], length);
        LocalTensor<T> ifFalse = CopyIn(src1Queue, src1Gm[start], length);
        LocalTensor<bool> holds = CopyIn(conditionQueue, conditionGm[start], length);
        LocalTensor<T> chosen = dstQueue.AllocTensor<T>();
        Where(chosen, ifTrue, ifFalse, holds, length);
        src0Queue.FreeTensor(ifTrue);
        src1Queue.FreeTensor(ifFalse);
        conditionQueue.FreeTensor(holds);
        CopyOut(dstQueue, dstGm[start], chosen, length);
    }
}

// Either source may be a scalar. Here the second is, and it comes by value.
template <typename T>
__global__ __aicore__ void where_scalar(GM_ADDR src0, T ifFalse, GM_ADDR condition, GM_ADDR dst, uint32_t count)
{
    const GlobalTensor<T> src0Gm = InGlobalMemory<T>(src0, count);
    const GlobalTensor<bool> conditionGm = InGlobalMemory<bool>(condition, count);
    const GlobalTensor<T> dstGm = InGlobalMemory<T>(dst, count);
    TPipe pipe;
    InQueue src0Queue;
    InQueue conditionQueue;
    OutQueue dstQueue;
    pipe.InitBuffer(src0Queue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));
    pipe.InitBuffer(conditionQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(bool));
    pipe.InitBuffer(dstQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));

    for (uint32_t start = FirstTileStart(); start < count; start += TileStep()) {
        const uint32_t length = TileLength(start, count);
        LocalTensor<T> ifTrue = CopyIn(src0Queue, src0Gm[start], length);
        LocalTensor<bool> holds = CopyIn(conditionQueue, conditionGm[start], length);
        LocalTensor<T> chosen = dstQueue.AllocTensor<T>();
        Where(chosen, ifTrue, ifFalse, holds, length);
        src0Queue.FreeTensor(ifTrue);
        conditionQueue.FreeTensor(holds);
        CopyOut(dstQueue, dstGm[start], chosen, length);
    }
}
