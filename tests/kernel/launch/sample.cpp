// Doubles 64 floats on two cores. Its first argument chooses a variant of the kernel or of the host.
#include <csignal>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

enum class Fault { NONE, NO_FLAG, DROPPED_TAIL, UNWRITTEN_SOURCE };
constexpr uint32_t PER_CORE = 32;
constexpr size_t BYTES = 2 * PER_CORE * sizeof(float);

__global__ __vector__ void twice(__gm__ float* x, __gm__ float* y, Fault fault)
{
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer(x + block_idx * PER_CORE);
    yGm.SetGlobalBuffer(y + block_idx * PER_CORE);
    LocalTensor<float> tile(TPosition::VECCALC, 0, PER_CORE);
    DataCopy(tile, xGm, fault == Fault::UNWRITTEN_SOURCE ? 24 : PER_CORE);
    if (fault != Fault::NO_FLAG) {
        SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
        WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    }
    Muls(tile, tile, 2.0f, PER_CORE);
    PipeBarrier<PIPE_ALL>();
    DataCopy(yGm, tile, fault == Fault::DROPPED_TAIL && block_idx == block_num - 1 ? 24 : PER_CORE);
    PipeBarrier<PIPE_ALL>();
}

// More than one piece of a copy, there and back by way of a second allocation.
int CopyMuch()
{
    std::vector<uint32_t> sent(1500001), received(sent.size());
    uint32_t* word = sent.data();
    for (uint32_t index = 0; index < 1500001; ++index) {
        word[index] = index * 2654435761u;
    }
    const size_t size = sent.size() * sizeof(uint32_t);
    void* first = nullptr;
    void* second = nullptr;
    aclrtMalloc(&first, size, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc(&second, size, ACL_MEM_MALLOC_HUGE_FIRST);
    std::unique_ptr<void, aclError (*)(void*)> owner(first, aclrtFree);
    aclrtMemcpy(first, size, sent.data(), size, ACL_MEMCPY_HOST_TO_DEVICE);
    aclrtMemcpy(second, size, first, size, ACL_MEMCPY_DEVICE_TO_DEVICE);
    aclrtMemcpy(received.data(), size, second, size, ACL_MEMCPY_DEVICE_TO_HOST);
    return sent == received ? 0 : 9;
}

int main(int argc, char* argv[])
{
    const std::string variant = argc > 1 ? argv[1] : "";
    if (variant == "echo") {
        std::string line;
        std::getline(std::cin, line);
        std::cout << argv[2] << '|' << argv[3] << '|' << line << '\n';
        return 7;
    }
    if (variant == "much") {
        return CopyMuch();
    }
    while (variant == "endless") {
        aclrtSetDevice(0);
    }
    if (variant == "killed") {
        raise(SIGTERM);
    }

    aclrtStream stream = nullptr;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    float* host = nullptr;
    float* xDevice = nullptr;
    float* yDevice = nullptr;
    aclrtMallocHost((void**)&host, 2 * BYTES);
    aclrtMalloc((void**)&xDevice, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&yDevice, variant == "small output" ? BYTES / 2 : BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    for (uint32_t index = 0; index < 2 * PER_CORE; ++index) {
        host[index] = static_cast<float>(index);
    }
    const size_t count = variant == "long copy" ? 2 * BYTES : BYTES;
    const aclError copied =
        aclrtMemcpy(xDevice, variant == "small destMax" ? 4 : count, host, count, ACL_MEMCPY_HOST_TO_DEVICE);
    if (copied != ACL_SUCCESS) {
        return 3;
    }
    if (variant == "freed") {
        aclrtFree(xDevice);
    }
    if (variant == "cleared") {
        aclrtMemset(yDevice, BYTES, 0x40, BYTES);
    }
    if (variant == "peek") {
        host[0] = xDevice[0];
    }

    Fault fault = Fault::NONE;
    if (variant == "no flag") {
        fault = Fault::NO_FLAG;
    } else if (variant == "dropped tail" || variant == "cleared") {
        fault = Fault::DROPPED_TAIL;
    } else if (variant == "unwritten source") {
        fault = Fault::UNWRITTEN_SOURCE;
    }
    twice<<<2, nullptr, stream>>>(xDevice, yDevice, fault);
    if (variant == "two launches") {
        twice<<<2, nullptr, stream>>>(yDevice, yDevice, fault);
    }
    if (variant == "copy on stream") {
        aclrtMemcpyAsync(host, BYTES, yDevice, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream);
    }
    if (variant != "no wait") {
        aclrtSynchronizeStream(stream);
    }
    if (variant != "copy on stream") {
        aclrtMemcpy(host, BYTES, yDevice, BYTES, ACL_MEMCPY_DEVICE_TO_HOST);
    }
    printf("y[1] = %.3f, y[63] = %.3f\n", host[1], host[63]);

    aclrtFree(xDevice);
    aclrtFree(variant == "freed twice" ? xDevice : yDevice);
    aclrtFreeHost(host);
    aclrtDestroyStream(stream);
    aclrtResetDevice(0);
    aclFinalize();
    return 0;
}
