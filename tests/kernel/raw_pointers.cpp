// The ways in which C++ reaches memory through a pointer. Each makes `y` a copy of `x`, 64 words.
// The compilers announce each of them differently to runtime/raw_access.cpp.
#include "kernel_operator.h"

using namespace AscendC;

#define WAY(name) if (way == __LINE__)

constexpr uint32_t WORDS = 64;

struct Pair {
    uint32_t first;
    uint32_t second;
};
struct Whole {
    uint32_t words[WORDS];
};
struct Fields {
    uint32_t low : 12;
    uint32_t high : 20;
};

template <typename T>
__aicore__ inline T Same(T value)
{
    return value;
}

// `past` is 1 to go one element too far, and otherwise 0.
template <typename T>
__aicore__ inline void Assign(GM_ADDR x, GM_ADDR y, uint32_t past)
{
    for (uint32_t i = 0; i < sizeof(Whole) / sizeof(T) + past; ++i) {
        ((__gm__ T*)y)[i] = ((const __gm__ T*)x)[i];  // the assignment
    }
}

template <typename T>
__aicore__ inline void PassThroughCall(GM_ADDR x, GM_ADDR y, uint32_t past)
{
    for (uint32_t i = 0; i < sizeof(Whole) / sizeof(T) + past; ++i) {
        ((__gm__ T*)y)[i] = Same(((__gm__ T*)x)[i]);  // the call
    }
}

extern "C" __global__ __aicore__ void copy(GM_ADDR x, GM_ADDR y, int way, uint32_t past)
{
    GlobalTensor<uint32_t> xGm;
    GlobalTensor<uint32_t> yGm;
    xGm.SetGlobalBuffer((__gm__ uint32_t*)x);
    yGm.SetGlobalBuffer((__gm__ uint32_t*)y);

    WAY(assign_word) Assign<uint32_t>(x, y, past);
    WAY(assign_half) Assign<half>(x, y, past);
    WAY(assign_small_struct) Assign<Pair>(x, y, past);
    WAY(assign_large_struct) Assign<Whole>(x, y, past);
    WAY(call_with_half) PassThroughCall<half>(x, y, past);
    WAY(call_with_small_struct) PassThroughCall<Pair>(x, y, past);
    WAY(call_with_large_struct) PassThroughCall<Whole>(x, y, past);

    // The rest change a copy in the buffer, which scalar code has not yet seen, and change it back.
    if (way < __LINE__) {
        return;
    }
    LocalTensor<uint32_t> local(TPosition::VECCALC, 0, WORDS);
    __ubuf__ uint32_t* words = (__ubuf__ uint32_t*)local.GetPhyAddr();
    DataCopy(local, xGm, WORDS);
    PipeBarrier<PIPE_ALL>();
    for (uint32_t i = 0; i < WORDS; ++i) {
        WAY(add_in_place) { words[i] += 5; local.SetValue(i, local.GetValue(i) - 5); }
        WAY(add_to_element) { local(i) += 5; local.SetValue(i, local.GetValue(i) - 5); }
        WAY(assign_half_to_itself) ((__ubuf__ half*)words)[i] = ((__ubuf__ half*)words)[i];
        WAY(set_bit_field) ((__ubuf__ Fields*)words)[i].low = xGm.GetValue(i) & 0xFFF;
    }
    PipeBarrier<PIPE_ALL>();
    DataCopy(yGm, local, WORDS);
}
