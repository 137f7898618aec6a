// Kernels that store 7 in y if they are called rightly.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "kernel_operator.h"

enum Behaviour { RIGHT, CRASH, DIVIDE_BY_ZERO, EXIT, LOOP, LOOP_OF_CALLS, FLOOD };

// Tells a test which processes must be gone afterwards.
static void WriteProcessIds()
{
    FILE* file = fopen("ids.part", "w");
    fprintf(file, "%d %d", getpid(), getppid());
    fclose(file);
    rename("ids.part", "ids");
}

extern "C" __global__ __aicore__ void behave(GM_ADDR y, uint8_t behaviour)
{
    int32_t* volatile nowhere = nullptr;
    volatile int32_t zero = 0;
    if (behaviour != RIGHT) {
        WriteProcessIds();
    }
    switch (behaviour) {
        case CRASH: *nowhere = 1; break;
        case DIVIDE_BY_ZERO: zero = 7 / zero; abort();  // aarch64 does not trap on this.
        case EXIT: exit(0);
        case LOOP: while (zero == 0) {} break;
        case LOOP_OF_CALLS: while (zero == 0) { AscendC::PipeBarrier<PIPE_ALL>(); } break;
        case FLOOD: while (zero == 0) { puts("flood \x1b[31m"); } break;
    }
    *(__gm__ int32_t*)y = 7;
}

struct Inner {
    int16_t offset;
};

struct Tiling {
    uint32_t length;
    uint8_t shape[3];
    Inner inner;
};

__global__ __aicore__ void by_value(GM_ADDR y, Tiling tiling)
{
    *(__gm__ int32_t*)y = tiling.length + tiling.shape[2] + tiling.inner.offset;
}

__global__ __aicore__ void by_pointer(GM_ADDR y, GM_ADDR address)
{
    const __gm__ Tiling* tiling = (__gm__ Tiling*)address;
    *(__gm__ int32_t*)y = tiling->length + tiling->shape[2] + tiling->inner.offset;
}

namespace ours {
template <typename T, int value>
__global__ __aicore__ void constant(GM_ADDR y)
{
    *(__gm__ T*)y = value;
}
}  // namespace ours
