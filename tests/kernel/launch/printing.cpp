// Copies its input through the buffer, and prints on the way. As a sample, it makes its own input.
#include "kernel_operator.h"

// This must not take away the assert that has a message.
#include <cassert>

#include "acl/acl.h"

using namespace AscendC;

enum Variant { PRINTF_TYPES, DUMPS, ASSERTION, DUMP_PAST_END, DUMP_TOO_MUCH, DUMP_TYPES };
constexpr uint32_t PER_CORE = 64;

template <typename T>
__aicore__ void DumpBits(LocalTensor<float> tile, uint32_t desc)
{
    DumpTensor(tile.ReinterpretCast<T>(), desc, 8 / sizeof(T));
}

__global__ __vector__ void copy(__gm__ float* x, __gm__ float* y, int variant)
{
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer(x + GetBlockIdx() * PER_CORE);
    yGm.SetGlobalBuffer(y + GetBlockIdx() * PER_CORE);
    LocalTensor<float> tile(TPosition::VECCALC, 256, PER_CORE);
    if (variant == DUMPS) {
        DumpTensor(tile, 9, 8);  // Never written, which is no fault.
    }
    DataCopy(tile, xGm, PER_CORE);
    if (variant == PRINTF_TYPES) {
        printf("%d %u %x 100%% ", -(int64_t{1} << 40), uint64_t{1} << 63, 255);
        AscendC::printf("%f %.2f %s\n", half(0.5), bfloat16_t(-3), "text");
        PRINTF("alone\n");
    } else if (variant == DUMPS) {
        const uint32_t smaller[] = {2, 2, 2}, larger[] = {3, 4};
        DumpTensor(tile, 1, PER_CORE);
        DumpTensor(xGm, 2, 12, ShapeInfo(3, smaller));
        DumpTensor(tile, 3, 8, ShapeInfo(2, larger));
        DumpAccChkPoint(tile, 4, 8, 2);
        asc_dump(x, 5, 3);
    } else if (variant == DUMP_TYPES) {
        PipeBarrier<PIPE_ALL>();
        tile.ReinterpretCast<uint64_t>().SetValue(0, 0xFFFF'7C00'8000'3C00);
        DumpBits<half>(tile, 1);
        DumpBits<bfloat16_t>(tile, 2);
        DumpBits<int8_t>(tile, 3);
        DumpBits<uint64_t>(tile, 4);
    }
    assert(variant != ASSERTION, "variant %d, scale %f\n", variant, half(1.5));
    if (variant == DUMP_PAST_END || variant == DUMP_TOO_MUCH) {
        DumpTensor(xGm, 1, variant == DUMP_PAST_END ? 1000 : 8000);
    }
    if (variant != DUMPS) {  // A dump waits for every pipe.
        PipeBarrier<PIPE_ALL>();
    }
    DataCopy(yGm, tile, PER_CORE);
    PipeBarrier<PIPE_ALL>();
}

int main(int, char* argv[])
{
    float values[2 * PER_CORE];
    for (uint32_t index = 0; index < 2 * PER_CORE; ++index) {
        values[index] = 0.25f * static_cast<float>(index) - 1;
    }
    float* x = nullptr;
    float* y = nullptr;
    aclrtMalloc((void**)&x, sizeof(values), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&y, sizeof(values), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, sizeof(values), values, sizeof(values), ACL_MEMCPY_HOST_TO_DEVICE);
    printf("host %d\n", 1);
    copy<<<2, nullptr, nullptr>>>(x, y, argv[1][0] - '0');
    return aclrtSynchronizeStream(nullptr);
}
