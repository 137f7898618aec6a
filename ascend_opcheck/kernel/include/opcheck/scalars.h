// half and bfloat16_t. They are classes because no built-in 16-bit type suits both g++ and clang++.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace opcheck {

// Everything is constexpr, as kernels write `constexpr half ONE = 1.0`. C++17 cannot look at a
// double's bits in a constant expression, so the conversions scale by powers of two instead.
template <int FractionBits>
class Float16 {
public:
    Float16() = default;

    template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>>>
    constexpr Float16(T value) : bits_(Nearest(static_cast<double>(value)))
    {
    }

    template <int OtherBits>
    explicit constexpr Float16(Float16<OtherBits> other) : Float16(static_cast<float>(other))
    {
    }

    static constexpr Float16 FromBits(uint16_t bits)
    {
        Float16 result = 0;
        result.bits_ = bits;
        return result;
    }

    constexpr operator float() const
    {
        const int magnitude = bits_ & ~SIGN;
        if (magnitude > INFINITY_BITS) {
            return __builtin_nanf("");
        }
        const int binade = magnitude < LEADING_ONE ? 1 : magnitude >> FractionBits;
        const int steps = magnitude - (binade - 1) * LEADING_ONE;
        const double size = magnitude == INFINITY_BITS ? __builtin_inf() : steps * StepOf(binade);
        return static_cast<float>((bits_ & SIGN) != 0 ? -size : size);
    }

    constexpr Float16 operator-() const { return FromBits(static_cast<uint16_t>(bits_ ^ SIGN)); }

    template <typename T>
    constexpr Float16& operator+=(T other) { return *this = *this + other; }
    template <typename T>
    constexpr Float16& operator-=(T other) { return *this = *this - other; }
    template <typename T>
    constexpr Float16& operator*=(T other) { return *this = *this * other; }
    template <typename T>
    constexpr Float16& operator/=(T other) { return *this = *this / other; }

private:
    static constexpr int SIGN = 0x8000;
    static constexpr int LEADING_ONE = 1 << FractionBits;
    static constexpr int INFINITY_BITS = SIGN - LEADING_ONE;
    static constexpr int BIAS = (1 << (14 - FractionBits)) - 1;

    // The distance between neighbouring values with this biased exponent.
    static constexpr double StepOf(int binade)
    {
        const int exponent = binade - BIAS - FractionBits;
        double factor = exponent < 0 ? 0.5 : 2.0;
        double step = 1.0;
        for (int left = exponent < 0 ? -exponent : exponent; left > 0; left /= 2) {
            step *= left % 2 == 1 ? factor : 1.0;
            factor *= factor;
        }
        return step;
    }

    // Round to nearest, ties to even.
    static constexpr uint16_t Nearest(double value)
    {
        if (value != value) {
            return SIGN - 1;
        }
        const int sign = __builtin_copysign(1.0, value) < 0 ? SIGN : 0;
        const double size = sign != 0 ? -value : value;
        int binade = 1;
        double step = StepOf(binade);
        for (; size >= 2 * LEADING_ONE * step; step *= 2) {
            if (++binade > 2 * BIAS) {
                return static_cast<uint16_t>(sign | INFINITY_BITS);
            }
        }
        int steps = static_cast<int>(size / step);
        const double rest = size / step - steps;
        if (rest > 0.5 || (rest == 0.5 && steps % 2 == 1)) {
            ++steps;  // A carry runs into the exponent, and from the last binade into infinity.
        }
        return static_cast<uint16_t>(sign | ((binade - 1) * LEADING_ONE + steps));
    }

    uint16_t bits_;
};

template <typename T>
inline constexpr bool IS_FLOAT16 = false;
template <int FractionBits>
inline constexpr bool IS_FLOAT16<Float16<FractionBits>> = true;

// As for a built-in type: with itself or an integer the result is 16 bits, and with a wider float
// the conversion to float takes over.
template <typename A, typename B>
using Float16Result = std::enable_if_t<
    (IS_FLOAT16<A> && (std::is_same_v<A, B> || std::is_integral_v<B>)) ||
        (IS_FLOAT16<B> && std::is_integral_v<A>),
    std::conditional_t<IS_FLOAT16<A>, A, B>>;

#define OPCHECK_FLOAT16_OPERATOR(symbol)                                                     \
    template <typename A, typename B, typename Result = Float16Result<A, B>>                 \
    constexpr Result operator symbol(A a, B b)                                               \
    {                                                                                        \
        return Result(static_cast<double>(Result(a)) symbol static_cast<double>(Result(b))); \
    }
OPCHECK_FLOAT16_OPERATOR(+)
OPCHECK_FLOAT16_OPERATOR(-)
OPCHECK_FLOAT16_OPERATOR(*)
OPCHECK_FLOAT16_OPERATOR(/)
#undef OPCHECK_FLOAT16_OPERATOR

using BFloat16 = Float16<7>;

}  // namespace opcheck

using half = opcheck::Float16<10>;
// building/source_text.py removes this line if the kernel may, and does, declare the name itself.
// Our own headers therefore say opcheck::BFloat16.
using bfloat16_t = opcheck::BFloat16;
using float16_t = half;
using float32_t = float;

// A kernel may name these in branches that it does not take. Passing one to a call is not-modelled.
#define OPCHECK_UNMODELLED_TYPE(name, Storage)          \
    struct name {                                       \
        static constexpr const char* UNMODELLED = #name; \
        Storage bits;                                   \
    }
OPCHECK_UNMODELLED_TYPE(fp8_e4m3fn_t, uint8_t);
OPCHECK_UNMODELLED_TYPE(fp8_e5m2_t, uint8_t);
OPCHECK_UNMODELLED_TYPE(fp8_e8m0_t, uint8_t);
OPCHECK_UNMODELLED_TYPE(hifloat8_t, uint8_t);
OPCHECK_UNMODELLED_TYPE(fp4x2_e2m1_t, uint8_t);
OPCHECK_UNMODELLED_TYPE(fp4x2_e1m2_t, uint8_t);
namespace AscendC {
OPCHECK_UNMODELLED_TYPE(int4b_t, uint8_t);  // Only Cast takes it: see int4.h.
OPCHECK_UNMODELLED_TYPE(complex32, uint32_t);
OPCHECK_UNMODELLED_TYPE(complex64, uint64_t);
}  // namespace AscendC
#undef OPCHECK_UNMODELLED_TYPE
