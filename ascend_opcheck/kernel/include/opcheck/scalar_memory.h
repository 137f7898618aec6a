// Scalar accesses that go past the cache. Their result has the type that the pointer points at.
#pragma once

#include "opcheck/message.h"

namespace AscendC {

template <typename T>
T ReadGmByPassDCache(T* addr, opcheck::Place place = opcheck::Place())
{
    return opcheck::ResultOf<std::remove_cv_t<T>>(opcheck::Ask("ReadGmByPassDCache", place, {}, {addr}));
}

template <typename T>
void WriteGmByPassDCache(T* addr, T value, opcheck::Place place = opcheck::Place())
{
    opcheck::Send("WriteGmByPassDCache", place, {}, {addr, value});
}

#define OPCHECK_SCALAR_ATOMIC(name)                                                   \
    template <typename T>                                                             \
    T name(T* address, T value, opcheck::Place place = opcheck::Place())              \
    {                                                                                 \
        return opcheck::ResultOf<T>(opcheck::Ask(#name, place, {}, {address, value})); \
    }
OPCHECK_SCALAR_ATOMIC(AtomicAdd)
OPCHECK_SCALAR_ATOMIC(AtomicMax)
OPCHECK_SCALAR_ATOMIC(AtomicMin)
OPCHECK_SCALAR_ATOMIC(AtomicExch)
#undef OPCHECK_SCALAR_ATOMIC

template <typename T>
T AtomicCas(T* address, T value1, T value2, opcheck::Place place = opcheck::Place())
{
    return opcheck::ResultOf<T>(opcheck::Ask("AtomicCas", place, {}, {address, value1, value2}));
}

}  // namespace AscendC
