// How much scratch space the high-level APIs ask for. The model itself takes any size but 0.
#pragma once

#include "opcheck/platform.h"
#include "opcheck/row_tilings.h"
#include "opcheck/sort_and_select_sizes.h"
#include "opcheck/tiling_data.h"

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
using TensorDataType = ge::DataType;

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
OPCHECK_SCRATCH(Axpy, 4, 0)
OPCHECK_SCRATCH(Ceil, 2, 1)
OPCHECK_SCRATCH(Cos, 8, reusesSource ? 2 : 3)
OPCHECK_SCRATCH(Cosh, 6, 2)
OPCHECK_SCRATCH(Erf, 8, 3)
OPCHECK_SCRATCH(Erfc, 16, 7)
OPCHECK_SCRATCH(Floor, 2, 0)
OPCHECK_SCRATCH(Fmod, 8, 1)
OPCHECK_SCRATCH(Frac, 4, 0)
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

// It works in float, whatever the source's type.
inline bool GetExpMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reusesSource, uint32_t& most,
                                uint32_t& least)
{
    opcheck::ScratchSizes(typeSize == 2 ? 4 : reusesSource ? 2 : 3, shape, sizeof(float), most, least);
    return true;
}

// As on Atlas A2: a block for each row, and a copy of the rows if they are not whole blocks.
inline void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape& source,
                                      const ge::Shape& result, uint32_t typeSize, bool, uint32_t& most, uint32_t& least)
{
    auto alignUp = [](int64_t size, int64_t multiple) { return static_cast<uint32_t>((size + multiple - 1) / multiple * multiple); };
    const bool isWidened = typeSize == 1;  // Bytes go through half.
    const uint32_t size = isWidened ? 2 : typeSize;
    const uint32_t wideCopies = isWidened ? (alignUp(source.GetShapeSize(), 16) + alignUp(result.GetShapeSize(), 16)) * size : 0;
    const int64_t rowBytes = result.GetDim(1) * size;
    const uint32_t paddedRow = rowBytes % 32 == 0 ? 0 : alignUp(rowBytes, 32);
    least = wideCopies + 32 / size * (32 + paddedRow);
    most = std::max(least, wideCopies + alignUp(result.GetDim(0), 8) * 32 + static_cast<uint32_t>(result.GetDim(0)) * paddedRow);
}

inline uint32_t GetGeluMinTmpSize(const ge::Shape&, uint32_t) { return 3 * 256; }

// It works in float, whatever the source's type.
inline void GetGeluMaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t& most, uint32_t& least)
{
    opcheck::ScratchSizes(3, shape, sizeof(float), most, least);
}

inline uint32_t GetGeluMaxTmpSize(const ge::Shape& shape, uint32_t typeSize)
{
    uint32_t most = 0, least = 0;
    GetGeluMaxMinTmpSize(shape, typeSize, most, least);
    return most;
}

inline void GetSiluTmpSize(const ge::Shape&, uint32_t, bool, uint32_t& most, uint32_t& least) { most = least = 0; }
inline void GetSwishTmpSize(const ge::Shape&, uint32_t, bool, uint32_t& most, uint32_t& least) { most = least = 0; }

// The shape {1} stands for a scalar.
inline void GetPowerMaxMinTmpSize(
    const ge::Shape& base, const ge::Shape& exponent, bool isInteger, uint32_t typeSize, bool, uint32_t& most,
    uint32_t& least)
{
    const std::vector<int64_t> scalar = {1};
    const bool hasScalar = base.GetDims() == scalar || exponent.GetDims() == scalar;
    const auto count = static_cast<uint32_t>((base.GetDims() == scalar ? exponent : base).GetShapeSize());
    const NpuArch arch = opcheck::Platform().opcheckArch;
    if (arch == NpuArch::DAV_3510) {
        most = least = isInteger ? 0 : 3 * 4 * count;
        return;
    }
    const bool isOlder = arch == NpuArch::DAV_2002;
    uint32_t times = isOlder ? 16 : 14;
    if (isInteger || typeSize == 4) {
        times = (isInteger ? 6 : 4) + (isOlder ? 1 : 0) + (hasScalar ? 1 : 0);
    }
    const uint32_t extra = isInteger ? 0 : 256;
    least = times * (isInteger || typeSize == 4 ? 256 : 128) + extra;
    most = times * std::max(count * typeSize, typeSize == 4 ? 256u : 128u) + extra;
}

inline void GetRintMaxMinTmpSize(
    const platform_ascendc::PlatformAscendC&, const ge::Shape&, uint32_t, bool, uint32_t& most, uint32_t& least)
{
    most = least = 0;
}

// A byte for each element.
inline void GetClampMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool, uint32_t& most, uint32_t& least)
{
    least = typeSize == 4 ? 64 : 128;
    most = std::max(least, static_cast<uint32_t>(shape.GetShapeSize()));
}

// An element for each repeat of a row, in whole blocks.
inline void GetSumMaxMinTmpSize(uint32_t n, uint32_t typeSize, bool, uint32_t& most, uint32_t& least)
{
    const uint32_t repeats = (n * typeSize + 255) / 256;
    most = least = (repeats * typeSize + 31) / 32 * 32;
}

}  // namespace AscendC
