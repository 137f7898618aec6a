// dst is src rounded to an integral value of the same type. Atlas 350 only.
// Truncate works on registers, so it is called from a vector function.
#include "kernel_operator.h"
#include "tiles.h"

using namespace AscendC;

template <typename T, RoundMode mode>
__simd_vf__ inline void TruncateTile(__ubuf__ T* dst, __ubuf__ T* src, uint32_t length)
{
    constexpr uint32_t lanes = GetVecLen() / sizeof(T);
    const uint16_t passes = static_cast<uint16_t>((length + lanes - 1) / lanes);
    Reg::RegTensor<T> values;
    Reg::RegTensor<T> rounded;
    uint32_t remaining = length;
    for (uint16_t pass = 0; pass < passes; ++pass) {
        // UpdateMask enables as many lanes as remain, and takes them off `remaining`.
        Reg::MaskReg mask = Reg::UpdateMask<T>(remaining);
        Reg::LoadAlign(values, src + pass * lanes);
        Reg::Truncate<T, mode, Reg::MaskMergeMode::ZEROING>(rounded, values, mask);
        Reg::StoreAlign(dst + pass * lanes, rounded, mask);
    }
}

// The mode is a template argument of the instruction, so each one is a function of its own.
template <typename T>
__aicore__ inline void TruncateInMode(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t length, RoundMode mode)
{
    __ubuf__ T* to = (__ubuf__ T*)dst.GetPhyAddr();
    __ubuf__ T* from = (__ubuf__ T*)src.GetPhyAddr();
    switch (mode) {
        case RoundMode::CAST_FLOOR:
            asc_vf_call<TruncateTile<T, RoundMode::CAST_FLOOR>>(to, from, length);
            break;
        case RoundMode::CAST_CEIL:
            asc_vf_call<TruncateTile<T, RoundMode::CAST_CEIL>>(to, from, length);
            break;
        case RoundMode::CAST_ROUND:
            asc_vf_call<TruncateTile<T, RoundMode::CAST_ROUND>>(to, from, length);
            break;
        case RoundMode::CAST_TRUNC:
            asc_vf_call<TruncateTile<T, RoundMode::CAST_TRUNC>>(to, from, length);
            break;
        default:  // CAST_NONE means CAST_RINT here.
            asc_vf_call<TruncateTile<T, RoundMode::CAST_RINT>>(to, from, length);
    }
}

template <typename T>
__global__ __aicore__ void truncate_tiles(GM_ADDR src, GM_ADDR dst, uint32_t count, int32_t mode)
{
    const GlobalTensor<T> srcGm = InGlobalMemory<T>(src, count);
    const GlobalTensor<T> dstGm = InGlobalMemory<T>(dst, count);
    TPipe pipe;
    InQueue srcQueue;
    OutQueue dstQueue;
    pipe.InitBuffer(srcQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));
    pipe.InitBuffer(dstQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));

    for (uint32_t start = FirstTileStart(); start < count; start += TileStep()) {
        const uint32_t length = TileLength(start, count);
        LocalTensor<T> values = CopyIn(srcQueue, srcGm[start], length);
        LocalTensor<T> rounded = dstQueue.AllocTensor<T>();
        TruncateInMode(rounded, values, length, static_cast<RoundMode>(mode));
        srcQueue.FreeTensor(values);
        CopyOut(dstQueue, dstGm[start], rounded, length);
    }
}
