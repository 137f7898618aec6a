// What kernels use in constant expressions and templates, and so cannot be asked of the model.
#pragma once

#include <type_traits>

#include "opcheck/generated_calls.h"
#include "opcheck/message.h"

namespace AscendC {

using PhiloxKey = uint32_t[2];
using PhiloxCounter = uint32_t[4];

constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;

constexpr int32_t CeilDivision(int32_t num1, int32_t num2) { return num2 == 0 ? 0 : (num1 + num2 - 1) / num2; }
constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int16_t GetDataBlockSizeInBytes() { return 32; }
constexpr uint32_t TOTAL_UB_SIZE = OPCHECK_BUFFER_BYTES;
#if __NPU_ARCH__ == 3510
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
inline uint32_t GetRuntimeUBSize() { return TOTAL_UB_SIZE; }
#endif
constexpr uint32_t GetVecLen() { return __NPU_ARCH__ == 3510 ? 256 : 0; }

template <typename A, typename B>
using IsSameType = std::is_same<A, B>;

template <typename T, typename... Choices>
constexpr bool SupportType()
{
    return (std::is_same_v<T, Choices> || ...);
}

template <bool condition, typename A, typename B>
using Conditional = std::conditional<condition, A, B>;

template <typename T>
constexpr float ToFloat(const T& bVal)
{
    return static_cast<float>(bVal);
}

constexpr opcheck::BFloat16 ToBfloat16(float fVal) { return fVal; }

// The scalar forms of Cast. Each is a better match than the generated ones, which take anything.
constexpr opcheck::BFloat16 Cast(float fVal) { return fVal; }
constexpr float Cast(opcheck::BFloat16 bVal) { return bVal; }

template <typename T, typename U, RoundMode roundMode>
U Cast(T valueIn, opcheck::Place place = opcheck::Place())
{
    return ScalarCast<T, U, roundMode>(valueIn, place);
}

template <typename From, typename To>
To GetScalarBitcodeValue(From value)
{
    return opcheck::FromBits<To>(opcheck::BitsOf(value));
}

struct AscendCUtils {
    static constexpr int32_t GetC0Count(int32_t typeSize) { return 32 / typeSize; }

    template <typename T>
    static void SetMaskCount(opcheck::Place place = opcheck::Place())
    {
        AscendC::SetMaskCount(place);
    }

    template <typename T>
    static void SetMask(int32_t lanes, opcheck::Place place = opcheck::Place())
    {
        SetVectorMask<T>(lanes, opcheck::Arg::Absent(), place);
    }

    // 1 keeps infinity and NaN, and 0 saturates.
    static void SetOverflow(uint64_t ctrlValue, opcheck::Place place = opcheck::Place())
    {
        SetCtrlSpr<48, 48>(ctrlValue == 1 ? 1 : 0, place);
    }
};

}  // namespace AscendC

namespace opcheck {
extern int64_t block;
extern uint64_t blockCount;
}  // namespace opcheck

// The device compiler's built-in variables.
inline const int64_t& block_idx = opcheck::block;
inline const uint64_t& block_num = opcheck::blockCount;

constexpr int32_t g_coreType = AscendC::AIV;

#define KERNEL_TASK_TYPE_DEFAULT(type) ::AscendC::SetKernelTaskType(type)
