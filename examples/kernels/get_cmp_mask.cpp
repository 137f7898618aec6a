// Compares one repeat of src0 and src1, and stores the 16 bytes of the CmpMask register.
// Lane k is bit k % 8 of byte k / 8. The count is at most 128 for half, and 64 for float.
#include "kernel_operator.h"
#include "tiles.h"

using namespace AscendC;

constexpr uint32_t REPEAT_BYTES = 256;
constexpr uint32_t REGISTER_BYTES = 16;
// GetCmpMask asks for this much room, although it writes only the register's bytes.
constexpr uint32_t DESTINATION_BYTES = 128;

template <typename T>
__global__ __aicore__ void get_cmp_mask(GM_ADDR src0, GM_ADDR src1, GM_ADDR dst, uint32_t count, int32_t mode)
{
    TPipe pipe;
    InQueue src0Queue;
    InQueue src1Queue;
    OutQueue dstQueue;
    pipe.InitBuffer(src0Queue, 1, REPEAT_BYTES);
    pipe.InitBuffer(src1Queue, 1, REPEAT_BYTES);
    pipe.InitBuffer(dstQueue, 1, DESTINATION_BYTES);

    LocalTensor<T> left = CopyIn(src0Queue, InGlobalMemory<T>(src0, count), count);
    LocalTensor<T> right = CopyIn(src1Queue, InGlobalMemory<T>(src1, count), count);
    LocalTensor<uint8_t> bits = dstQueue.AllocTensor<uint8_t>();

    // With no destination, Compare leaves its result in the register.
    const uint64_t mask = count;
    const BinaryRepeatParams contiguous{1, 1, 1, 8, 8, 8};
    Compare(left, right, static_cast<CMPMODE>(mode), mask, contiguous);
    PipeBarrier<PIPE_V>();
    GetCmpMask(bits);

    src0Queue.FreeTensor(left);
    src1Queue.FreeTensor(right);
    CopyOut(dstQueue, InGlobalMemory<uint8_t>(dst, REGISTER_BYTES), bits, REGISTER_BYTES);
}
