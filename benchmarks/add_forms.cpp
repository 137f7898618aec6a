// dst = src0 + src1, on tensors or in registers. Nothing else differs between the two.
#include "kernel_operator.h"
#include "../examples/kernels/tiles.h"

using namespace AscendC;

__simd_vf__ inline void AddInRegisters(__ubuf__ float* dst, __ubuf__ float* src0, __ubuf__ float* src1, uint32_t length)
{
    constexpr uint32_t lanes = GetVecLen() / sizeof(float);
    const uint16_t passes = static_cast<uint16_t>((length + lanes - 1) / lanes);
    Reg::RegTensor<float> first, second, sum;
    for (uint16_t pass = 0; pass < passes; ++pass) {
        Reg::MaskReg mask = Reg::UpdateMask<float>(length);
        Reg::LoadAlign(first, src0 + pass * lanes);
        Reg::LoadAlign(second, src1 + pass * lanes);
        Reg::Add(sum, first, second, mask);
        Reg::StoreAlign(dst + pass * lanes, sum, mask);
    }
}

inline __ubuf__ float* AddressOf(const LocalTensor<float>& tile) { return (__ubuf__ float*)tile.GetPhyAddr(); }

extern "C" __global__ __aicore__ void add(GM_ADDR src0, GM_ADDR src1, GM_ADDR dst, uint32_t count, uint32_t inRegisters)
{
    TPipe pipe;
    InQueue firstQueue, secondQueue;
    OutQueue sumQueue;
    pipe.InitBuffer(firstQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(float));
    pipe.InitBuffer(secondQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(float));
    pipe.InitBuffer(sumQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(float));
    const uint32_t step = TileStep();
    for (uint32_t start = FirstTileStart(); start < count; start += step) {
        const uint32_t length = TileLength(start, count);
        LocalTensor<float> first = CopyIn(firstQueue, InGlobalMemory<float>(src0, count)[start], length);
        LocalTensor<float> second = CopyIn(secondQueue, InGlobalMemory<float>(src1, count)[start], length);
        LocalTensor<float> sum = sumQueue.AllocTensor<float>();
        if (inRegisters) {
            asc_vf_call<AddInRegisters>(AddressOf(sum), AddressOf(first), AddressOf(second), length);
        } else {
            Add(sum, first, second, length);
        }
        firstQueue.FreeTensor(first);
        secondQueue.FreeTensor(second);
        CopyOut(sumQueue, InGlobalMemory<float>(dst, count)[start], sum, length);
    }
}
