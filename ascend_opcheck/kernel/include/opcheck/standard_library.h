// The parts of C++'s library that a kernel has without including anything, and AscendC::Std.
#pragma once

#include <type_traits>
#include <utility>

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

// <cmath> would slow every build. The empty `Rest` makes these the worse match
// wherever the host's code does include it.
template <typename T, std::enable_if_t<opcheck::IS_SCALAR<T>, int> = 0, typename... Rest>
constexpr T abs(T value, Rest...)
{
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        return value < 0 ? static_cast<T>(-value) : value;
    } else {
        return static_cast<T>(__builtin_fabs(static_cast<double>(value)));
    }
}

template <typename T, std::enable_if_t<opcheck::IS_SCALAR<T>, int> = 0, typename... Rest>
constexpr auto fabs(T value, Rest...)
{
    return static_cast<std::conditional_t<std::is_integral_v<T>, double, T>>(__builtin_fabs(static_cast<double>(value)));
}

template <typename T, std::enable_if_t<opcheck::IS_SCALAR<T>, int> = 0, typename... Rest>
auto sqrt(T value, Rest...)
{
    return static_cast<std::conditional_t<std::is_integral_v<T>, double, T>>(__builtin_sqrt(static_cast<double>(value)));
}

namespace AscendC::Std {

using ::abs;
using ::max;
using ::min;

// The root of an integer is truncated. A long double holds every int64_t.
template <typename T>
T sqrt(T src)
{
    return static_cast<T>(__builtin_sqrtl(static_cast<long double>(src)));
}

// Unlike C++'s own, this counts half, though not bfloat16_t.
template <typename T>
inline constexpr bool is_floating_point_v = std::is_floating_point_v<T> || std::is_same_v<std::remove_cv_t<T>, half>;
template <typename T>
using is_floating_point = std::bool_constant<is_floating_point_v<T>>;

#define OPCHECK_TRAIT(name, suffix) \
    using std::name;                \
    using std::name##suffix
OPCHECK_TRAIT(add_const, _t);
OPCHECK_TRAIT(add_cv, _t);
OPCHECK_TRAIT(add_lvalue_reference, _t);
OPCHECK_TRAIT(add_pointer, _t);
OPCHECK_TRAIT(add_rvalue_reference, _t);
OPCHECK_TRAIT(add_volatile, _t);
OPCHECK_TRAIT(conditional, _t);
OPCHECK_TRAIT(decay, _t);
OPCHECK_TRAIT(enable_if, _t);
OPCHECK_TRAIT(remove_const, _t);
OPCHECK_TRAIT(remove_cv, _t);
OPCHECK_TRAIT(remove_pointer, _t);
OPCHECK_TRAIT(remove_reference, _t);
OPCHECK_TRAIT(remove_volatile, _t);
OPCHECK_TRAIT(is_array, _v);
OPCHECK_TRAIT(is_base_of, _v);
OPCHECK_TRAIT(is_const, _v);
OPCHECK_TRAIT(is_convertible, _v);
OPCHECK_TRAIT(is_integral, _v);
OPCHECK_TRAIT(is_pointer, _v);
OPCHECK_TRAIT(is_reference, _v);
OPCHECK_TRAIT(is_same, _v);
OPCHECK_TRAIT(is_void, _v);
#undef OPCHECK_TRAIT

using std::bool_constant;
using std::declval;
using std::false_type;
using std::forward;
using std::index_sequence;
using std::integer_sequence;
using std::integral_constant;
using std::make_index_sequence;
using std::make_integer_sequence;
using std::move;
using std::true_type;

}  // namespace AscendC::Std
