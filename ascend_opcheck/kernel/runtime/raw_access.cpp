// Raw __gm__ and __ubuf__ pointers.
//
// The kernel is compiled with -fsanitize=thread, but linked with these functions in place of that
// sanitizer's library, so each load and store calls one of them first. Device memory lives in the
// model. Before an access, its bytes are fetched to the address; after a store, they are sent back.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime.h"

extern "C" void* __real_memmove(void*, const void*, size_t);
extern "C" void* __real_memset(void*, int, size_t);

namespace opcheck {
namespace {

struct Access {
    uint64_t address;
    size_t size;
    bool isRaw;
    Stack stack;
};

Access pendingStore = {};
// If the pending store has been sent once already, the bytes that the model has for it.
void* bytesAlreadySent = nullptr;

// The latest results of `tensor(i)`. One statement can hold a few at once.
constexpr size_t NOTED_ELEMENTS = 4;
uint64_t notedElements[NOTED_ELEMENTS] = {};
size_t notedCount = 0;

Access NewAccess(const volatile void* where, size_t size)
{
    const uint64_t address = reinterpret_cast<uint64_t>(where);
    bool isRaw = true;
    for (uint64_t noted : notedElements) {
        isRaw = isRaw && noted != address;
    }
    return {address, size, isRaw, CurrentStack()};
}

void Describe(Message& message, const Access& access)
{
    message.Describe("arguments");
    Encode(message, reinterpret_cast<const uint8_t*>(access.address));
    Encode(message, access.size);
    Encode(message, access.isRaw);
    Encode(message, access.stack.frames);
}

void MapPages(const Access& access)
{
    static const uint64_t pageSize = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
    for (uint64_t page = access.address / pageSize * pageSize; page < access.address + access.size; page += pageSize) {
        void* wanted = reinterpret_cast<void*>(page);
        if (msync(wanted, pageSize, MS_ASYNC) != 0 && errno == ENOMEM) {
            mmap(wanted, pageSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        }
    }
}

void Fetch(const char* request, const Access& access)
{
    MapPages(access);
    Message message(request, Place("", 0));
    Describe(message, access);
    message.Ask(reinterpret_cast<void*>(access.address), access.size);
}

// Sending this copy keeps the memcpy that queues a message from counting as a load of device memory.
void* CopyOfBytes(const Access& access)
{
    return __real_memmove(malloc(access.size), reinterpret_cast<const void*>(access.address), access.size);
}

void Load(const volatile void* where, size_t size)
{
    const Access earlierStore = pendingStore;
    const bool wasSentBefore = bytesAlreadySent != nullptr;
    SendPendingStore();
    Fetch(".load", NewAccess(where, size));
    // For `*a = *b` on a class such as half, g++ announces the store, then the load, and only then
    // copies. So the store that was just sent may not have happened yet, and must be looked at again.
    if (earlierStore.size == size && !wasSentBefore) {
        pendingStore = earlierStore;
        bytesAlreadySent = CopyOfBytes(earlierStore);
    }
}

void Store(const volatile void* where, size_t size)
{
    SendPendingStore();
    const Access store = NewAccess(where, size);
    // Some of the bytes may be sent back unchanged: those around a bit-field, or all of them as above.
    Fetch(".peek", store);
    pendingStore = store;
}

void BeforeLoad(const volatile void* address, size_t size)
{
    if (IsDeviceAddress(address) && size > 0) {
        Load(address, size);
    }
}

void BeforeStore(const volatile void* address, size_t size)
{
    if (IsDeviceAddress(address) && size > 0) {
        Store(address, size);
    }
}

}  // namespace

void NoteTensorElement(uint64_t address) { notedElements[notedCount++ % NOTED_ELEMENTS] = address; }

void SendPendingStore()
{
    if (pendingStore.size == 0) {
        return;
    }
    const Access store = pendingStore;
    pendingStore.size = 0;
    void* bytes = CopyOfBytes(store);
    if (bytesAlreadySent == nullptr || memcmp(bytes, bytesAlreadySent, store.size) != 0) {
        Message message(".store", Place("", 0));
        Describe(message, store);
        message.Attach(bytes, store.size);
        message.Send();
    }
    free(bytes);
    free(bytesAlreadySent);
    bytesAlreadySent = nullptr;
}

}  // namespace opcheck

using opcheck::BeforeLoad;
using opcheck::BeforeStore;

extern "C" {

#define SIZED_HOOKS(size)                                                             \
    void __tsan_read##size(void* address) { BeforeLoad(address, size); }              \
    void __tsan_write##size(void* address) { BeforeStore(address, size); }            \
    void __tsan_unaligned_read##size(void* address) { BeforeLoad(address, size); }    \
    void __tsan_unaligned_write##size(void* address) { BeforeStore(address, size); }
SIZED_HOOKS(1)
SIZED_HOOKS(2)
SIZED_HOOKS(4)
SIZED_HOOKS(8)
SIZED_HOOKS(16)

void __tsan_read_range(void* address, size_t size) { BeforeLoad(address, size); }
void __tsan_write_range(void* address, size_t size) { BeforeStore(address, size); }

// The linker sends the program's calls of these three here. Newer clangs call the __tsan ones.
void* __wrap_memmove(void* destination, const void* source, size_t size)
{
    BeforeLoad(source, size);
    BeforeStore(destination, size);
    return __real_memmove(destination, source, size);
}

void* __wrap_memset(void* destination, int byte, size_t size)
{
    BeforeStore(destination, size);
    return __real_memset(destination, byte, size);
}

void* __wrap_memcpy(void* to, const void* from, size_t size) { return __wrap_memmove(to, from, size); }
void* __tsan_memcpy(void* to, const void* from, size_t size) { return __wrap_memmove(to, from, size); }
void* __tsan_memmove(void* to, const void* from, size_t size) { return __wrap_memmove(to, from, size); }
void* __tsan_memset(void* to, int byte, size_t size) { return __wrap_memset(to, byte, size); }

// The compiler calls the rest too, but they say nothing about device memory.
void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
void __tsan_vptr_read(void*) {}
void __tsan_vptr_update(void*, void*) {}
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}

// It also replaces each atomic operation, which host code has in shared_ptr and in local statics.
#define ATOMIC_UPDATE(bits, name, builtin)                                                  \
    uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* at, uint##bits##_t by, int) \
    {                                                                                       \
        return builtin(at, by, __ATOMIC_SEQ_CST);                                           \
    }
#define ATOMIC_COMPARE(bits, name)                                                                             \
    int __tsan_atomic##bits##_##name(uint##bits##_t* at, uint##bits##_t* old, uint##bits##_t value, int, int) \
    {                                                                                                          \
        return __atomic_compare_exchange_n(at, old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);         \
    }
#define ATOMIC_HOOKS(bits)                                                                                       \
    uint##bits##_t __tsan_atomic##bits##_load(uint##bits##_t* at, int)                                           \
    {                                                                                                            \
        return __atomic_load_n(at, __ATOMIC_SEQ_CST);                                                            \
    }                                                                                                            \
    uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                                                   \
        uint##bits##_t* at, uint##bits##_t old, uint##bits##_t value, int, int)                                  \
    {                                                                                                            \
        return __sync_val_compare_and_swap(at, old, value);                                                      \
    }                                                                                                            \
    ATOMIC_UPDATE(bits, store, __atomic_exchange_n)                                                              \
    ATOMIC_UPDATE(bits, exchange, __atomic_exchange_n)                                                           \
    ATOMIC_UPDATE(bits, fetch_add, __atomic_fetch_add)                                                           \
    ATOMIC_UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                                           \
    ATOMIC_UPDATE(bits, fetch_and, __atomic_fetch_and)                                                           \
    ATOMIC_UPDATE(bits, fetch_or, __atomic_fetch_or)                                                             \
    ATOMIC_UPDATE(bits, fetch_xor, __atomic_fetch_xor)                                                           \
    ATOMIC_COMPARE(bits, compare_exchange_strong)                                                                \
    ATOMIC_COMPARE(bits, compare_exchange_weak)
ATOMIC_HOOKS(8)
ATOMIC_HOOKS(16)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)

}  // extern "C"
