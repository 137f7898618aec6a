// dst = src0 + src1 in two ways, each of which sets the mask by hand.
// `Add<T, false>` leaves the mask as it finds it, and takes MASK_PLACEHOLDER for its own.
#include "kernel_operator.h"
#include "tiles.h"

using namespace AscendC;

constexpr uint32_t REPEAT_BYTES = 256;

// In normal mode, the mask chooses lanes in each repeat. So the whole repeats take one call, and
// the lanes that are left take another.
template <typename T>
__aicore__ inline void AddInNormalMode(
    const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, uint32_t length)
{
    constexpr uint32_t lanes = REPEAT_BYTES / sizeof(T);
    static_assert(TILE_LENGTH / lanes <= 255, "one call makes at most 255 repeats");
    const BinaryRepeatParams contiguous{1, 1, 1, 8, 8, 8};
    const uint8_t wholeRepeats = static_cast<uint8_t>(length / lanes);
    const uint32_t tailStart = wholeRepeats * lanes;
    SetMaskNorm();
    if (wholeRepeats > 0) {
        SetVectorMask<T, MaskMode::NORMAL>(lanes);
        Add<T, false>(dst, src0, src1, MASK_PLACEHOLDER, wholeRepeats, contiguous);
    }
    if (tailStart < length) {
        SetVectorMask<T, MaskMode::NORMAL>(length - tailStart);
        Add<T, false>(dst[tailStart], src0[tailStart], src1[tailStart], MASK_PLACEHOLDER, 1, contiguous);
    }
    ResetMask();
}

// In counter mode, the mask is the number of elements, and the vector unit works out the repeats.
template <typename T>
__aicore__ inline void AddInCounterMode(
    const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, uint32_t length)
{
    const BinaryRepeatParams contiguous{1, 1, 1, 8, 8, 8};
    SetMaskCount();
    SetVectorMask<T, MaskMode::COUNTER>(length);
    Add<T, false>(dst, src0, src1, MASK_PLACEHOLDER, 1, contiguous);
    // The calls that follow expect normal mode and a full mask.
    SetMaskNorm();
    ResetMask();
}

template <typename T>
__global__ __aicore__ void add_with_mask(GM_ADDR src0, GM_ADDR src1, GM_ADDR dst, uint32_t count, bool useCounter)
{
    const GlobalTensor<T> src0Gm = InGlobalMemory<T>(src0, count);
    const GlobalTensor<T> src1Gm = InGlobalMemory<T>(src1, count);
    const GlobalTensor<T> dstGm = InGlobalMemory<T>(dst, count);
    TPipe pipe;
    InQueue src0Queue;
    InQueue src1Queue;
    OutQueue dstQueue;
    pipe.InitBuffer(src0Queue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));
    pipe.InitBuffer(src1Queue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));
    pipe.InitBuffer(dstQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));

    for (uint32_t start = FirstTileStart(); start < count; start += TileStep()) {
        const uint32_t length = TileLength(start, count);
        LocalTensor<T> left = CopyIn(src0Queue, src0Gm[start], length);
        LocalTensor<T> right = CopyIn(src1Queue, src1Gm[start], length);
        LocalTensor<T> sum = dstQueue.AllocTensor<T>();
        if (useCounter) {
            AddInCounterMode(sum, left, right, length);
        } else {
            AddInNormalMode(sum, left, right, length);
        }
        src0Queue.FreeTensor(left);
        src1Queue.FreeTensor(right);
        CopyOut(dstQueue, dstGm[start], sum, length);
    }
}
