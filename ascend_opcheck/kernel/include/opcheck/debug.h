// printf and assert, as a kernel has them. runtime/printing.cpp does the printing.
#pragma once

#include <cstdio>

#include "opcheck/message.h"
#include "opcheck/untyped.h"

namespace opcheck {

// ASCENDC_DUMP=0 turns a kernel's printing off; see kernel_operator.h.
extern bool kernelsPrint;
// The block that this process runs, or -1 in the host process.
extern int64_t block;

// A device's printf goes by each value's type, so %d prints 64 bits whole, and %f takes a half.
int PrintOnCore(const char* format, UntypedValues values);
[[noreturn]] void ReportAssertion(
    Place place, const char* function, const char* condition, const char* format, UntypedValues values);

template <typename... Values>
[[noreturn]] void FailAssertion(
    const char* file, int line, const char* function, const char* condition, const char* format = "", Values... values)
{
    ReportAssertion(Place(file, line), function, condition, format, {values...});
}

// The host's printf is the C library's, which knows no 16-bit float.
template <typename T>
auto ForHostPrintf(T value)
{
    if constexpr (IS_FLOAT16<T>) {
        return static_cast<double>(value);
    } else {
        return value;
    }
}

}  // namespace opcheck

#include <cassert>

// This is a better match than the C library's printf whenever there are values.
template <typename... Values>
int printf(const char* format, Values... values)
{
    if (opcheck::block >= 0) {
        return opcheck::PrintOnCore(format, {values...});
    }
    int (*print)(const char*, ...) = ::printf;
    return print(format, opcheck::ForHostPrintf(values)...);
}

namespace AscendC {

using ::printf;

template <typename... Values>
void PRINTF(const char* format, Values... values)
{
    printf(format, values...);
}

[[noreturn]] inline void Trap(opcheck::Place place = opcheck::Place(), const char* function = __builtin_FUNCTION())
{
    opcheck::ReportAssertion(place, function, "Trap()", "", {});
}

}  // namespace AscendC

// These exist only in the vendor's CPU build. A device's compiler drops them, arguments and all.
#define ASCENDC_ASSERT(condition, ...)
#define ASSERT(condition)
#define KERNEL_LOG(level, ...)
