// The bounds-checked memory functions of securec.h.
#pragma once

#include <cerrno>
#include <cstring>

using errno_t = int;
#define EOK 0

inline errno_t memset_s(void* destination, size_t capacity, int value, size_t count)
{
    if (destination == nullptr || count > capacity) {
        return ERANGE;
    }
    std::memset(destination, value, count);
    return EOK;
}

inline errno_t memcpy_s(void* destination, size_t capacity, const void* source, size_t count)
{
    if (destination == nullptr || source == nullptr || count > capacity) {
        return ERANGE;
    }
    std::memcpy(destination, source, count);
    return EOK;
}
