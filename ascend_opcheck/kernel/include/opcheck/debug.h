// printf and assert, as a kernel has them.
#pragma once

#include <cassert>
#include <cstdio>

#include "opcheck/message.h"

namespace opcheck {

template <typename T>
auto Printable(T value)
{
    if constexpr (IS_FLOAT16<T>) {
        return static_cast<double>(value);
    } else {
        return value;
    }
}

[[noreturn]] void FailAssertion(Place place, const char* condition, const char* format = "", ...);

template <typename... Values>
[[noreturn]] void Fail(Place place, const char* condition, Values... formatAndValues)
{
    FailAssertion(place, condition, Printable(formatAndValues)...);
}

}  // namespace opcheck

namespace AscendC {

// On a core, the runtime starts each line with the block's tag.
template <typename... Values>
int printf(const char* format, Values... values)
{
    int (*print)(const char*, ...) = ::printf;
    return print(format, opcheck::Printable(values)...);
}

template <typename... Values>
void PRINTF(const char* format, Values... values)
{
    AscendC::printf(format, values...);
}

[[noreturn]] inline void Trap(opcheck::Place place = opcheck::Place()) { opcheck::Fail(place, "Trap()"); }

}  // namespace AscendC

// A kernel's assert may go on with a format and its values.
#undef assert
#define assert(condition, ...) \
    ((condition) ? void(0) : ::opcheck::Fail(::opcheck::Place(), #condition, ##__VA_ARGS__))
#define ascendc_assert(condition, ...) \
    ((condition) ? void(0) : ::opcheck::Fail(::opcheck::Place(), #condition, ##__VA_ARGS__))

// These exist only in the vendor's CPU build. A device's compiler drops them, arguments and all.
#define ASCENDC_ASSERT(condition, ...)
#define ASSERT(condition)
#define KERNEL_LOG(level, ...)
