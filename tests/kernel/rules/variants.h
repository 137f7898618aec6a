// Each VARIANT is a faulty kernel when `faulty` is true, and its legal twin when it is not.
// test_rules.py reads the comments: options after VARIANT, `expect CODE` at the line of the report,
// and `other` at its second place.
#pragma once

#include "kernel_operator.h"

using namespace AscendC;

#define VARIANT(name) if (variant == __LINE__)

constexpr uint32_t N = 64;
constexpr uint32_t BYTES = N * sizeof(float);

template <HardEvent event>
__aicore__ inline void Order()
{
    SetFlag<event>(EVENT_ID3);
    WaitFlag<event>(EVENT_ID3);
}

template <typename T>
__aicore__ inline GlobalTensor<T> Global(GM_ADDR address)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return tensor;
}

template <typename T>
__aicore__ inline void Flush(const GlobalTensor<T>& line)
{
    DataCacheCleanAndInvalid<T, CacheLine::SINGLE_CACHE_LINE, DcciDst::CACHELINE_OUT>(line);
}
