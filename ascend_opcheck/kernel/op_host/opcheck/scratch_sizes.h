// How much scratch space the high-level APIs ask for. The model itself takes any size but 0.
#pragma once

#include "opcheck/platform.h"

namespace opcheck {

// So many times the source's bytes at best, and so many repeats at least.
inline void ScratchSizes(uint32_t times, const ge::Shape& shape, uint32_t typeSize, uint32_t& most, uint32_t& least)
{
    least = times * 256;
    most = std::max(least, times * typeSize * static_cast<uint32_t>(shape.GetShapeSize()));
}

}  // namespace opcheck

namespace AscendC {

using TensorShape = ge::Shape;

#define OPCHECK_SCRATCH(Api, forHalf, forFloat)                                                            \
    inline void Get##Api##MaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize,                         \
                                        [[maybe_unused]] bool reusesSource, uint32_t& most, uint32_t& least) \
    {                                                                                                      \
        opcheck::ScratchSizes(typeSize == 4 ? (forFloat) : (forHalf), shape, typeSize, most, least);       \
    }                                                                                                      \
    inline void Get##Api##TmpBufferFactorSize(uint32_t typeSize, uint32_t& times, uint32_t& extraBytes)    \
    {                                                                                                      \
        [[maybe_unused]] const bool reusesSource = false;                                                  \
        times = typeSize == 4 ? (forFloat) : (forHalf);                                                    \
        extraBytes = 0;                                                                                    \
    }
OPCHECK_SCRATCH(Acos, 6, 2)
OPCHECK_SCRATCH(Acosh, 2, 1)
OPCHECK_SCRATCH(Asin, 6, 2)
OPCHECK_SCRATCH(Asinh, 3, 3)
OPCHECK_SCRATCH(Atan, 12, 5)
OPCHECK_SCRATCH(Atanh, 4, 1)
OPCHECK_SCRATCH(Ceil, 2, 1)
OPCHECK_SCRATCH(Cos, 8, reusesSource ? 2 : 3)
OPCHECK_SCRATCH(Cosh, 6, 2)
OPCHECK_SCRATCH(Erf, 8, 3)
OPCHECK_SCRATCH(Erfc, 16, 7)
OPCHECK_SCRATCH(Gelu, 3, 3)
OPCHECK_SCRATCH(Log, 0, 0)
OPCHECK_SCRATCH(Log10, 0, 0)
OPCHECK_SCRATCH(Log2, 2, 0)
OPCHECK_SCRATCH(Sigmoid, 1, 1)
OPCHECK_SCRATCH(Sign, 3, 3)
OPCHECK_SCRATCH(Sin, 8, reusesSource ? 2 : 3)
OPCHECK_SCRATCH(Sinh, 4, 1)
OPCHECK_SCRATCH(Tan, 10, 4)
OPCHECK_SCRATCH(Tanh, 4, 1)
OPCHECK_SCRATCH(Trunc, 2, 1)
OPCHECK_SCRATCH(Xor, 1, 1)
#undef OPCHECK_SCRATCH

}  // namespace AscendC
