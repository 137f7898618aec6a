// A number or a pointer, for a receiver that decides only later what type it needs.
#pragma once

#include <initializer_list>

#include "opcheck/message.h"

namespace opcheck {

struct Untyped {
    template <typename T>
    Untyped(T value)
    {
        if constexpr (std::is_floating_point_v<T> || IS_FLOAT16<T>) {
            real = static_cast<double>(value);
            word = BitsOf(value);
        } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
            word = reinterpret_cast<uint64_t>(value);
        } else {
            word = static_cast<uint64_t>(value);
            real = static_cast<double>(static_cast<int64_t>(word));
        }
    }

    // A struct is passed by its address.
    template <typename T>
    T As() const
    {
        if constexpr (std::is_floating_point_v<T> || IS_FLOAT16<T>) {
            return static_cast<T>(real);
        } else if constexpr (IS_SCALAR<T> || std::is_pointer_v<T>) {
            return FromBits<T>(word);
        } else {
            return *reinterpret_cast<const T*>(word);
        }
    }

    uint64_t word = 0;
    double real = 0;
};

using UntypedValues = std::initializer_list<Untyped>;

}  // namespace opcheck
