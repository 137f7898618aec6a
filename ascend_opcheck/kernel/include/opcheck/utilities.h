// What kernels use in constant expressions and templates, and so cannot be asked of the model.
#pragma once

#include <type_traits>

#include "opcheck/message.h"

// The device compiler has these for every scalar type, outside any namespace.
template <typename A, typename B, typename = std::enable_if_t<opcheck::IS_SCALAR<A> && opcheck::IS_SCALAR<B>>>
constexpr std::common_type_t<A, B> min(const A& a, const B& b)
{
    using Common = std::common_type_t<A, B>;
    return static_cast<Common>(b) < static_cast<Common>(a) ? static_cast<Common>(b) : static_cast<Common>(a);
}

template <typename A, typename B, typename = std::enable_if_t<opcheck::IS_SCALAR<A> && opcheck::IS_SCALAR<B>>>
constexpr std::common_type_t<A, B> max(const A& a, const B& b)
{
    using Common = std::common_type_t<A, B>;
    return static_cast<Common>(a) < static_cast<Common>(b) ? static_cast<Common>(b) : static_cast<Common>(a);
}

namespace AscendC {

constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;

constexpr int32_t CeilDivision(int32_t num1, int32_t num2) { return num2 == 0 ? 0 : (num1 + num2 - 1) / num2; }
constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int16_t GetDataBlockSizeInBytes() { return 32; }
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

namespace Std {
using ::max;
using ::min;
using std::conditional;
using std::conditional_t;
using std::enable_if;
using std::enable_if_t;
using std::false_type;
using std::integral_constant;
using std::is_floating_point;
using std::is_floating_point_v;
using std::is_integral;
using std::is_integral_v;
using std::is_same;
using std::is_same_v;
using std::true_type;
}  // namespace Std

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
