// Calls two queues in a random but legal order, and checks each reply against a plain record of
// what the queues hold. The walk returns to the same states often, so most replies are known ones.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t BYTES = 32;
constexpr uint32_t QUEUES = 2;
constexpr uint32_t BUFFERS = 2;

enum class Held { BY_NOBODY, BY_KERNEL, BY_QUEUE };

class Walk {
public:
    __aicore__ inline explicit Walk(uint32_t seed) : random(seed) {}

    // `padding` moves every buffer, so that a reply from before would be wrong.
    __aicore__ inline void Begin(uint32_t padding)
    {
        pipe.Reset();
        pipe.InitBuffer(pad, padding);
        firstAddress = padding;
        for (uint32_t queue = 0; queue < QUEUES; ++queue) {
            pipe.InitBuffer(queues[queue], BUFFERS, BYTES);
            nextBuffer[queue] = 0;
        }
    }

    __aicore__ inline void Step()
    {
        const uint32_t queue = Draw(QUEUES);
        const uint32_t buffer = Draw(QUEUES * BUFFERS);  // It may belong to the other queue.
        const uint32_t call = Draw(5);
        if (call == 0) {
            Allocate(queue);
        } else if (call == 1 && held[buffer] == Held::BY_KERNEL && queuedCount[queue] < BUFFERS) {
            queues[queue].EnQue(tensors[buffer]);
            queued[queue][queuedCount[queue]++] = buffer;
            held[buffer] = Held::BY_QUEUE;
        } else if (call == 2 && queuedCount[queue] > 0) {
            Dequeue(queue);
        } else if (call == 3 && held[buffer] == Held::BY_KERNEL) {
            Free(queue, buffer);
        } else {
            assert(queues[queue].GetTensorCountInQue() == static_cast<int32_t>(queuedCount[queue]));
            assert(pad.Get<uint8_t>().GetSize() == firstAddress);
        }
    }

    __aicore__ inline void FreeAll()
    {
        for (uint32_t queue = 0; queue < QUEUES; ++queue) {
            while (queuedCount[queue] > 0) {
                Dequeue(queue);
            }
        }
        for (uint32_t buffer = 0; buffer < QUEUES * BUFFERS; ++buffer) {
            if (held[buffer] == Held::BY_KERNEL) {
                Free(0, buffer);
            }
        }
    }

private:
    __aicore__ inline uint32_t Draw(uint32_t choices)
    {
        random = random * 1664525u + 1013904223u;
        return (random >> 16) % choices;
    }

    __aicore__ inline void Allocate(uint32_t queue)
    {
        for (uint32_t step = 0; step < BUFFERS; ++step) {
            const uint32_t index = (nextBuffer[queue] + step) % BUFFERS;
            if (held[queue * BUFFERS + index] == Held::BY_NOBODY) {
                assert(queues[queue].HasIdleBuffer());
                Take(queue * BUFFERS + index, queues[queue].AllocTensor<uint8_t>());
                nextBuffer[queue] = (index + 1) % BUFFERS;
                return;
            }
        }
        assert(!queues[queue].HasIdleBuffer());
    }

    __aicore__ inline void Dequeue(uint32_t queue)
    {
        Take(queued[queue][0], queues[queue].DeQue<uint8_t>());
        queued[queue][0] = queued[queue][1];
        --queuedCount[queue];
    }

    __aicore__ inline void Take(uint32_t buffer, LocalTensor<uint8_t> tensor)
    {
        const uint32_t address = static_cast<uint32_t>(reinterpret_cast<uint64_t>(tensor.GetPhyAddr()));
        assert(address == firstAddress + buffer * BYTES);
        tensors[buffer] = tensor;
        held[buffer] = Held::BY_KERNEL;
    }

    __aicore__ inline void Free(uint32_t queue, uint32_t buffer)
    {
        queues[queue].FreeTensor(tensors[buffer]);
        held[buffer] = Held::BY_NOBODY;
    }

    TPipe pipe;
    TBuf<TPosition::VECCALC> pad;
    TQue<TPosition::VECIN, BUFFERS> queues[QUEUES];
    LocalTensor<uint8_t> tensors[QUEUES * BUFFERS];
    Held held[QUEUES * BUFFERS] = {};
    uint32_t nextBuffer[QUEUES] = {};
    uint32_t queued[QUEUES][BUFFERS] = {};
    uint32_t queuedCount[QUEUES] = {};
    uint32_t firstAddress = 0;
    uint32_t random;
};

__global__ __aicore__ void queue_walk(GM_ADDR output, uint32_t seed, uint32_t steps)
{
    Walk walk(seed);
    for (uint32_t blocks : {1u, 3u, 1u}) {
        walk.Begin(blocks * BYTES);
        for (uint32_t step = 0; step < steps; ++step) {
            walk.Step();
        }
        walk.FreeAll();
    }
    *reinterpret_cast<__gm__ float*>(output) = 1;
}
