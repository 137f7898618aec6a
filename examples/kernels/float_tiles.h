// What softmax.cpp and rms_norm.cpp share. They compute in float whatever the tensors' type, as a
// sum in 16 bits soon overflows or stops growing.
#pragma once

#include "kernel_operator.h"
#include "tiles.h"

// Makes the second pipe of the event wait for all that the first has been given so far.
template <AscendC::HardEvent event>
__aicore__ inline void Synchronise()
{
    const int32_t id = static_cast<int32_t>(GetTPipePtr()->FetchEventID(event));
    AscendC::SetFlag<event>(id);
    AscendC::WaitFlag<event>(id);
}

// Vector calls may overlap in time, so one that needs an earlier call's result, or its space, comes
// after a PipeBarrier. Each method here ends with that, or with a wait that is as strong.
template <typename T>
class FloatTiles {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe)
    {
        pipe.InitBuffer(inQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));
        pipe.InitBuffer(outQueue, BUFFER_COUNT, TILE_LENGTH * sizeof(T));
        pipe.InitBuffer(scratchBuffer, TILE_LENGTH * sizeof(float));
        pipe.InitBuffer(resultBuffer, BLOCK_BYTES);
    }

    __aicore__ inline void Load(const AscendC::LocalTensor<float>& to, const AscendC::GlobalTensor<T>& from, uint32_t length)
    {
        AscendC::LocalTensor<T> tile = CopyIn(inQueue, from, length);
        if constexpr (AscendC::IsSameType<T, float>::value) {
            AscendC::Muls(to, tile, 1.0f, length);
        } else {
            AscendC::Cast(to, tile, AscendC::RoundMode::CAST_NONE, length);
        }
        AscendC::PipeBarrier<PIPE_V>();
        inQueue.FreeTensor(tile);
    }

    __aicore__ inline void Store(const AscendC::GlobalTensor<T>& to, const AscendC::LocalTensor<float>& from, uint32_t length)
    {
        AscendC::LocalTensor<T> tile = outQueue.AllocTensor<T>();
        if constexpr (AscendC::IsSameType<T, float>::value) {
            AscendC::Muls(tile, from, 1.0f, length);
        } else {
            AscendC::Cast(tile, from, AscendC::RoundMode::CAST_RINT, length);
        }
        AscendC::PipeBarrier<PIPE_V>();
        CopyOut(outQueue, to, tile, length);
    }

    __aicore__ inline float Sum(const AscendC::LocalTensor<float>& values, uint32_t length)
    {
        AscendC::ReduceSum(resultBuffer.Get<float>(), values, scratchBuffer.Get<float>(), length);
        return Result();
    }

    __aicore__ inline float Maximum(const AscendC::LocalTensor<float>& values, uint32_t length)
    {
        AscendC::ReduceMax(resultBuffer.Get<float>(), values, scratchBuffer.Get<float>(), length);
        return Result();
    }

    __aicore__ inline float SquareRoot(float value)
    {
        const AscendC::LocalTensor<float> one = resultBuffer.Get<float>();
        AscendC::Duplicate(one, value, 1);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Sqrt(one, one, 1);
        return Result();
    }

private:
    static constexpr uint32_t BLOCK_BYTES = 32;

    // The scalar unit waits for the result, and the next vector call waits until it has been read.
    __aicore__ inline float Result()
    {
        Synchronise<AscendC::HardEvent::V_S>();
        const float result = resultBuffer.Get<float>().GetValue(0);
        Synchronise<AscendC::HardEvent::S_V>();
        return result;
    }

    InQueue inQueue;
    OutQueue outQueue;
    AscendC::TBuf<AscendC::TPosition::VECCALC> scratchBuffer;
    AscendC::TBuf<AscendC::TPosition::VECCALC> resultBuffer;
};
