// dst is true, or 1.0, where src is +inf or -inf. Atlas 350 only.
#include "kernel_operator.h"
#include "tiles.h"

using namespace AscendC;

// T is half or float. U is T or bool.
template <typename T, typename U>
__global__ __aicore__ void is_inf(GM_ADDR src, GM_ADDR dst, uint32_t count)
{
    const GlobalTensor<T> srcGm = InGlobalMemory<T>(src, count);
    const GlobalTensor<U> dstGm = InGlobalMemory<U>(dst, count);
    TPipe pipe;
    InQueue srcQueue;
    OutQueue dstQueue;
    pipe.InitBuffer(srcQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));
    pipe.InitBuffer(dstQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(U));

    for (uint32_t start = FirstTileStart(); start < count; start += TileStep()) {
        const uint32_t length = TileLength(start, count);
        LocalTensor<T> values = CopyIn(srcQueue, srcGm[start], length);
        LocalTensor<U> isInfinite = dstQueue.AllocTensor<U>();
        IsInf(isInfinite, values, length);
        srcQueue.FreeTensor(values);
        CopyOut(dstQueue, dstGm[start], isInfinite, length);
    }
}
