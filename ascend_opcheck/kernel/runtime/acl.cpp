// The ACL calls of a sample's main(). Device memory is the model's; kernel/acl.py is the other end.
#include "acl/acl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

namespace opcheck {
namespace {

// A large copy goes in pieces, so that neither side holds it twice.
constexpr size_t PIECE_BYTES = 1 << 22;

const char* latestError = nullptr;

// These calls have the runtime's own signatures, with no room for a Place, so the stack tells the line.
Reply Request(const char* name, Args arguments, const void* attached = nullptr, size_t attachedSize = 0)
{
    fflush(stdout);  // The model ends the program if the call breaks a rule.
    Message message(name, Place("", 0));
    message.Describe("arguments");
    Encode(message, CurrentStack().frames);
    for (const Arg& each : arguments) {
        each.AddTo(message);
    }
    message.Attach(attached, attachedSize);
    return message.Ask();
}

// As on a device, the program gets an error code and goes on. Most ignore the code, so the model warns.
aclError Refuse(const char* why)
{
    latestError = why;
    Request(".acl refused", {}, why, strlen(why));
    return ACL_ERROR_INVALID_PARAM;
}

template <typename T>
aclError Give(T* result, T value)
{
    if (result == nullptr) {
        return Refuse("the pointer for its result is null");
    }
    *result = value;
    return ACL_SUCCESS;
}

// A stream, context or event. It is never looked into.
aclError GiveHandle(void** handle) { return Give(handle, reinterpret_cast<void*>(NewHandle())); }

// They have ended already, but on a device they would not have.
aclError WaitForKernels()
{
    Send(".acl wait", Place("", 0), {}, {});
    return ACL_SUCCESS;
}

size_t PieceAt(size_t done, size_t count) { return count - done < PIECE_BYTES ? count - done : PIECE_BYTES; }

void CopyToDevice(char* device, const char* host, size_t count)
{
    Request(".acl will write", {device, count});
    for (size_t done = 0; done < count; done += PIECE_BYTES) {
        Request(".acl write", {device + done}, host + done, PieceAt(done, count));
    }
}

void CopyToHost(char* host, const char* device, size_t count, bool isOnStream)
{
    Request(".acl will read", {device, count, isOnStream});
    for (size_t done = 0; done < count; done += PIECE_BYTES) {
        Message message(".acl read", Place("", 0));
        message.Describe("arguments");
        Encode(message, device + done);
        Encode(message, PieceAt(done, count));
        message.Ask(host + done, PieceAt(done, count));
    }
}

// The addresses decide the direction, whatever the call's `kind` says.
aclError Copy(void* dst, size_t destMax, const void* src, size_t count, bool isOnStream)
{
    if (count == 0) {
        return ACL_SUCCESS;
    }
    if (dst == nullptr || src == nullptr) {
        return Refuse("a pointer is null, so nothing is copied");
    }
    if (count > destMax) {
        return Refuse("count is more than destMax, so nothing is copied");
    }
    if (IsDeviceAddress(dst) && IsDeviceAddress(src)) {
        Request(".acl copy", {dst, src, count});
    } else if (IsDeviceAddress(dst)) {
        CopyToDevice(static_cast<char*>(dst), static_cast<const char*>(src), count);
    } else if (IsDeviceAddress(src)) {
        CopyToHost(static_cast<char*>(dst), static_cast<const char*>(src), count, isOnStream);
    } else {
        memmove(dst, src, count);
    }
    return ACL_SUCCESS;
}

}  // namespace
}  // namespace opcheck

using namespace opcheck;

aclError aclInit(const char*) { return ACL_SUCCESS; }
aclError aclFinalize() { return ACL_SUCCESS; }
const char* aclGetRecentErrMsg() { return latestError; }
float aclFloat16ToFloat(aclFloat16 value) { return half::FromBits(value); }
aclFloat16 aclFloatToFloat16(float value) { return static_cast<aclFloat16>(BitsOf(half(value))); }

aclError aclrtSetDevice(int32_t) { return ACL_SUCCESS; }
aclError aclrtResetDevice(int32_t) { return WaitForKernels(); }
aclError aclrtGetDevice(int32_t* deviceId) { return Give(deviceId, 0); }
aclError aclrtGetDeviceCount(uint32_t* count) { return Give(count, 1u); }
aclError aclrtGetRunMode(aclrtRunMode* runMode) { return Give(runMode, ACL_HOST); }
aclError aclrtSynchronizeDevice() { return WaitForKernels(); }

aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attr, int64_t* value)
{
    if (attr != ACL_DEV_ATTR_VECTOR_CORE_NUM) {
        return Refuse("the model knows only the attribute ACL_DEV_ATTR_VECTOR_CORE_NUM");
    }
    return Give(value, static_cast<int64_t>(Request(".acl vector cores", {}).word));
}

aclError aclrtCreateContext(aclrtContext* context, int32_t) { return GiveHandle(context); }
aclError aclrtSetCurrentContext(aclrtContext) { return ACL_SUCCESS; }
aclError aclrtDestroyContext(aclrtContext) { return ACL_SUCCESS; }

aclError aclrtCreateStream(aclrtStream* stream) { return GiveHandle(stream); }
aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t, uint32_t) { return GiveHandle(stream); }
aclError aclrtSynchronizeStream(aclrtStream) { return WaitForKernels(); }
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream, int32_t) { return WaitForKernels(); }
aclError aclrtDestroyStream(aclrtStream) { return WaitForKernels(); }
aclError aclrtDestroyStreamForce(aclrtStream) { return ACL_SUCCESS; }

aclError aclrtCreateEvent(aclrtEvent* event) { return GiveHandle(event); }
aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t) { return GiveHandle(event); }
aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return GiveHandle(event); }
aclError aclrtRecordEvent(aclrtEvent, aclrtStream) { return ACL_SUCCESS; }
aclError aclrtStreamWaitEvent(aclrtStream, aclrtEvent) { return ACL_SUCCESS; }
aclError aclrtSynchronizeEvent(aclrtEvent) { return WaitForKernels(); }
aclError aclrtDestroyEvent(aclrtEvent) { return ACL_SUCCESS; }

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy)
{
    if (size == 0) {
        return Refuse("it cannot allocate 0 bytes");
    }
    return Give(devPtr, reinterpret_cast<void*>(Request(".acl allocate", {size}).word));
}

aclError aclrtMallocAlign32(void** devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    return aclrtMalloc(devPtr, size, policy);
}

aclError aclrtFree(void* devPtr)
{
    if (devPtr != nullptr && Request(".acl free", {reinterpret_cast<uint64_t>(devPtr)}).word == 0) {
        return Refuse("the pointer is not one that aclrtMalloc gave, or it was freed before");
    }
    return ACL_SUCCESS;
}

aclError aclrtMallocHost(void** hostPtr, size_t size)
{
    if (size == 0) {
        return Refuse("it cannot allocate 0 bytes");
    }
    void* memory = calloc(size, 1);  // Zeros, so that every run is the same.
    return memory == nullptr ? Refuse("the host has not that much memory") : Give(hostPtr, memory);
}

aclError aclrtFreeHost(void* hostPtr)
{
    if (IsDeviceAddress(hostPtr)) {
        return Refuse("the pointer is to device memory, which aclrtFree frees");
    }
    free(hostPtr);
    return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind)
{
    return Copy(dst, destMax, src, count, false);
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind, aclrtStream)
{
    return Copy(dst, destMax, src, count, true);
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count)
{
    if (count == 0) {
        return ACL_SUCCESS;
    }
    if (devPtr == nullptr) {
        return Refuse("the pointer is null, so nothing is set");
    }
    if (count > maxCount) {
        return Refuse("count is more than maxCount, so nothing is set");
    }
    if (IsDeviceAddress(devPtr)) {
        Request(".acl set", {devPtr, count, static_cast<uint8_t>(value)});
    } else {
        memset(devPtr, value, count);
    }
    return ACL_SUCCESS;
}

aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream)
{
    return aclrtMemset(devPtr, maxCount, value, count);
}
