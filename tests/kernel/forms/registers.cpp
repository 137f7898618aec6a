// Vector functions, of which `form` chooses one. Each reads a tile of x and writes a tile of y.
#include "kernel_operator.h"

using namespace AscendC;
using namespace AscendC::Reg;

constexpr uint32_t LANES = 64;
constexpr uint16_t PASSES = 8;
constexpr uint32_t LENGTH = LANES * PASSES;
constexpr auto UPDATE = PostLiteral::POST_MODE_UPDATE;
constexpr CastTrait ROUND_DOWN = {RegLayout::ZERO, SatMode::NO_SAT, MaskMergeMode::ZEROING, RoundMode::CAST_FLOOR};
constexpr CastTrait EXACT = {RegLayout::ZERO, SatMode::UNKNOWN, MaskMergeMode::ZEROING, RoundMode::UNKNOWN};

using Floats = __ubuf__ float*;

__simd_vf__ inline void ScaleByElement3(Floats y, Floats x, uint32_t count)
{
    RegTensor<float> one;
    Duplicate(one, 1.0f);
    for (uint16_t i = 0; i < PASSES; ++i) {
        RegTensor<float> value, scale, sum;
        MaskReg mask = UpdateMask<float>(count);
        LoadAlign<float, UPDATE>(value, x, LANES);
        LoadAlign<float, LoadDist::DIST_BRC_B32>(scale, x - (i + 1) * LANES + 3);
        sum = one;
        MulAddDst(sum, value, scale, mask);
        StoreAlign<float, UPDATE>(y, sum, LANES, mask);
    }
}

__simd_vf__ inline void ThroughHalf(Floats y, Floats x)
{
    auto halves = reinterpret_cast<__ubuf__ half*>(y + LENGTH);
    RegTensor<float> wide;
    RegTensor<half> narrow;
    MaskReg all = CreateMask<float>();
    for (uint16_t i = 0; i < PASSES; ++i) {
        MicroAPI::DataCopy(wide, x, CreateAddrReg<float>(i, LANES));
        Adds(wide, wide, 2048.0f, all);
        Cast<half, float, ROUND_DOWN>(narrow, wide, all);
        MicroAPI::DataCopy<half, StoreDist::DIST_PACK_B32>(halves, narrow, CreateAddrReg<half>(i, LANES), all);
    }
    LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();
    for (uint16_t i = 0; i < PASSES; ++i) {
        LoadAlign<half, LoadDist::DIST_UNPACK_B16>(narrow, halves + i * LANES);
        Cast<float, half, EXACT>(wide, narrow, all);
        StoreAlign(y + i * LANES, wide, all);
    }
}

__simd_vf__ inline void RunningSum(Floats y, Floats x)
{
    RegTensor<float> sum, value;
    MaskReg all = CreateMask<float>();
    Duplicate(sum, 0.0f);
    for (uint16_t i = 0; i < PASSES; ++i) {
        LoadAlign(value, x + i * LANES);
        Add(sum, sum, value, all);
        StoreAlign(y + i * LANES, sum, all);
    }
}

// One register may load what it has just stored, without a barrier.
__simd_vf__ inline void EachPassFeedsTheNext(Floats y, Floats x)
{
    RegTensor<float> value;
    MaskReg all = CreateMask<float>();
    for (uint16_t i = 0; i < PASSES; ++i) {
        LoadAlign(value, x + i * LANES);
        StoreAlign(y + i * LANES, value, all);
    }
    for (uint16_t i = 1; i < PASSES; ++i) {
        LoadAlign(value, y + (i - 1) * LANES);
        Adds(value, value, 1.0f, all);
        StoreAlign(y + i * LANES, value, all);
    }
}

__simd_vf__ inline void SumsOfRowsOfFive(Floats y, Floats x)
{
    RegTensor<float> row, sum;
    UnalignRegForLoad loading;
    UnalignRegForStore storing;
    uint32_t five = 5;
    MaskReg mask = plt_b32(five, POST_UPDATE);
    LoadUnAlignPre(loading, x);
    for (uint16_t i = 0; i < 11; ++i) {
        LoadUnAlign(row, loading, x, 5);
        Reduce<Reg::ReduceType::SUM>(sum, row, mask);
        StoreUnAlign(y, sum, storing, 1);
    }
    StoreUnAlignPost(y, storing, 0);
}

__simd_vf__ inline void ReverseAndNegateSome(Floats y, Floats x)
{
    RegTensor<int32_t> index;
    RegTensor<float> value, negated;
    MaskReg all = CreateMask<float>(), large, small;
    Arange<int32_t, IndexOrder::DECREASE_ORDER>(index, 0);
    Gather(value, x, (RegTensor<uint32_t>&)index, all);
    CompareScalar<float, CMPMODE::GT>(large, value, 9.0f, all);
    MaskNot(small, large, all);
    Neg(negated, value, all);
    Move(value, negated, small);
    StoreAlign(y, value, all);
}

__simd_vf__ inline void SquaresInPairs(Floats y, Floats x, uint32_t count)
{
    RegTensor<float> value;
    RegTensor<int64_t, RegTraitNumTwo> wide, square;
    for (uint16_t i = 0; i < PASSES; ++i) {
        MaskReg mask = UpdateMask<int64_t, RegTraitNumTwo>(count);
        LoadAlign(value, x + i * LANES);
        Cast<int64_t, float, ROUND_DOWN>(wide, value, mask);
        Muls(square, wide, int64_t{1} << 40, mask);
        Mul(square, square, wide, mask);
        Cast<float, int64_t, ROUND_DOWN>(value, square, mask);
        StoreAlign(y + i * LANES, value, mask);
    }
}

__simd_vf__ inline void AddElement5(Floats y, Floats x)
{
    RegTensor<float> value;
    MaskReg all = CreateMask<float>();
    const float fifth = x[5];
    LoadAlign(value, x);
    Adds(value, value, fifth, all);
    StoreAlign(y, value, all);
}

__simd_vf__ inline void Forward(Floats y, Floats x, uint16_t passes)
{
    RegTensor<float> value;
    MaskReg all = CreateMask<float>();
    for (uint16_t i = 0; i < passes; ++i) {
        LoadAlign(value, x + i * LANES);
        StoreAlign(y + i * LANES, value, all);
    }
}

extern "C" __global__ __aicore__ void each_form(GM_ADDR x, GM_ADDR y, uint32_t form, uint32_t count)
{
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x);
    yGm.SetGlobalBuffer((__gm__ float*)y);
    LocalMemAllocator<Hardware::UB> allocator;
    LocalTensor<float> xTile = allocator.Alloc<float, 2 * LENGTH>();
    LocalTensor<float> yTile = allocator.Alloc<float, 2 * LENGTH>();
    Floats in = (Floats)xTile.GetPhyAddr(), out = (Floats)yTile.GetPhyAddr();
    DataCopy(xTile, xGm, LENGTH);
    if (form != 23) {
        SetFlag<HardEvent::MTE2_V>(0);
        WaitFlag<HardEvent::MTE2_V>(0);
    }
    switch (form) {
        case 0: asc_vf_call<ScaleByElement3>(out, in, count); break;
        case 1: asc_vf_call<ThroughHalf>(out, in); break;
        case 2: VF_CALL<RunningSum>(out, in); break;
        case 3: asc_vf_call<EachPassFeedsTheNext>(out, in); break;
        case 4: asc_vf_call<SumsOfRowsOfFive>(out, in); break;
        case 5: asc_vf_call<ReverseAndNegateSome>(out, in); break;
        case 6: asc_vf_call<SquaresInPairs>(out, in, count); break;
        case 7: asc_vf_call<AddElement5>(out, in); break;
        // The rest are mistakes.
        case 20: asc_vf_call<Forward>(out, in, 3 * PASSES); break;
        case 21: asc_vf_call<Forward>(out, in + 4 * LANES, PASSES); break;
        case 22:
            __VEC_SCOPE__
            {
                RegTensor<float> other;
                Forward(out, in, PASSES);
                LoadAlign(other, out + 3 * LANES);
            }
            break;
        case 23: asc_vf_call<Forward>(out, in, PASSES); break;
    }
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(yGm, yTile, DataCopyExtParams{1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0});
}
