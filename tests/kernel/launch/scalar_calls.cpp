// Prints the scalar calls' results. Most are the worked examples of the vendor's pages.
#include "kernel_operator.h"

using namespace AscendC;

static_assert(Std::is_floating_point_v<const half> && !Std::is_floating_point<bfloat16_t>::value);
static_assert(TOTAL_UB_SIZE == 248 * 1024 && GetUBSizeInBytes() == TOTAL_UB_SIZE);

// Its load runs on the vector unit, so nothing more is needed to order it after a vector call.
__simd_vf__ inline void PrintFirst(__ubuf__ float* values) { printf("in a vector function %f\n", values[0]); }

__global__ __vector__ void scalars(bool withBadMode)
{
    const uint64_t ones = ~uint64_t{0};
    printf("zeros %d %d %d\n", CountLeadingZero(0xFFFF), CountLeadingZero(0), ScalarCountLeadingZero(ones));
    printf("count %d %d\n", GetBitCount<1>(0xFFFF), ScalarGetCountOfValue<0>(0xFFFF));
    printf("first %d %d %d %d\n", GetSFFValue<0>(ones), GetSFFValue<1>(0), GetSFFValue<1>(0xFF00), GetSFFValue<0>(0xFF));
    for (int64_t value : {int64_t{0}, int64_t{-1}, INT64_MAX, INT64_MIN, int64_t{1}, int64_t{0xF0} << 48, int64_t{-2}}) {
        printf("sign %d\n", CountBitsCntSameAsSignBit(value));
    }
    for (float value : {1.5f, 2.5f, -2.5f}) {
        printf(
            "integers %d %d %d %d\n", Cast<float, int32_t, RoundMode::CAST_ROUND>(value),
            Cast<float, int32_t, RoundMode::CAST_CEIL>(value), Cast<float, int32_t, RoundMode::CAST_FLOOR>(value),
            ScalarCast<float, int32_t, RoundMode::CAST_RINT>(value));
    }
    printf("floats %f %f %f\n", Cast<float, half, RoundMode::CAST_ODD>(3.14159f), Cast(3.14159f), ToFloat(ToBfloat16(-1.01f)));
    printf("maths %f %f %f %d %d\n", sqrt(6.25f), abs(-0.5f), fabs(half(-2)), abs(-3), Std::sqrt(int64_t{8}));
    const int64_t start = GetSystemCycle();
    printf("cycles %d\n", GetSystemCycle() - start);
    AscendCUtils::SetOverflow(0);
    printf("keeps infinity %d\n", GetCtrlSpr<48, 48>());
    LocalTensor<float> tile(TPosition::VECCALC, 0, 8);
    Duplicate(tile, 7.0f, 8);
    asc_vf_call<PrintFirst>((__ubuf__ float*)tile.GetPhyAddr());
    if (withBadMode) {
        Cast<float, half, RoundMode::CAST_RINT>(1.0f);
    }
}

// The host's code may bring the real ones in.
#include <cmath>
#include <cstdlib>
using namespace std;

int main(int argc, char*[])
{
    scalars<<<1, nullptr, nullptr>>>(argc > 1);
    printf("host %.3f %.1f %ld %.1f\n", sqrt(2), abs(-1.5), abs(-4L), fabs(-7));
}
