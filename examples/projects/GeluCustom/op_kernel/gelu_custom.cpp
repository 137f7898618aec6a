// GELU, computed in float. Each block works through its share, one tile at a time.
#include "gelu_custom_tiling.h"
#include "kernel_operator.h"

using namespace AscendC;

template <typename T, bool USES_TANH>
class GeluKernel {
public:
    __aicore__ inline GeluKernel(GM_ADDR x, GM_ADDR y, const GeluCustomTilingData& tiling) : tiling(tiling)
    {
        xGm.SetGlobalBuffer((__gm__ T*)x, tiling.total);
        yGm.SetGlobalBuffer((__gm__ T*)y, tiling.total);
        pipe.InitBuffer(inQueue, 2, tiling.tile * sizeof(T));
        pipe.InitBuffer(outQueue, 2, tiling.tile * sizeof(T));
        pipe.InitBuffer(floats, 2 * tiling.tile * sizeof(float));
        pipe.InitBuffer(scratch, tiling.scratchBytes);
    }

    __aicore__ inline void Process()
    {
        const uint64_t first = GetBlockIdx() * tiling.share;
        const uint64_t end = first + tiling.share < tiling.total ? first + tiling.share : tiling.total;
        for (uint64_t at = first; at < end; at += tiling.tile) {
            const uint32_t count = end - at < tiling.tile ? end - at : tiling.tile;
            const DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};

            LocalTensor<T> in = inQueue.template AllocTensor<T>();
            DataCopyPad(in, xGm[at], bytes, DataCopyPadExtParams<T>{false, 0, 0, 0});
            inQueue.EnQue(in);

            Compute(count);

            LocalTensor<T> out = outQueue.template DeQue<T>();
            DataCopyPad(yGm[at], out, bytes);
            outQueue.FreeTensor(out);
        }
    }

private:
    __aicore__ inline void Compute(uint32_t count)
    {
        LocalTensor<T> in = inQueue.template DeQue<T>();
        LocalTensor<T> out = outQueue.template AllocTensor<T>();
        LocalTensor<float> spare = floats.template Get<float>();
        if constexpr (sizeof(T) == sizeof(float)) {
            InFloat(out, in, spare, count);
        } else {
            // Widen, compute in place, and round once.
            LocalTensor<float> wide = spare[tiling.tile];
            Cast(wide, in, RoundMode::CAST_NONE, count);
            InFloat(wide, wide, spare, count);
            Cast(out, wide, RoundMode::CAST_RINT, count);
        }
        inQueue.FreeTensor(in);
        outQueue.EnQue(out);
    }

    // `y` may be `x`. The compiler's automatic synchronisation orders these calls.
    __aicore__ inline void InFloat(LocalTensor<float> y, LocalTensor<float> x, LocalTensor<float> spare, uint32_t count)
    {
        if constexpr (USES_TANH) {
            // x / (1 + exp(-2 sqrt(2 / pi) (x + 0.044715 x^3)))
            Mul(spare, x, x, count);
            Muls(spare, spare, -0.0713548163f, count);
            Adds(spare, spare, -1.5957691216f, count);
            Mul(spare, spare, x, count);
            Exp(spare, spare, count);
            Adds(spare, spare, 1.0f, count);
            Div(y, x, spare, count);
        } else {
            // x / 2 * erfc(z), where z = -x / sqrt(2). Erfc cannot work in place, so z goes to `y`.
            Muls(y, x, -0.7071067812f, count);
            Erfc(spare, y, scratch.template Get<uint8_t>(), count);
            Muls(spare, spare, -0.7071067812f, count);
            Mul(y, y, spare, count);
        }
    }

    const GeluCustomTilingData& tiling;
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inQueue;
    TQue<TPosition::VECOUT, 1> outQueue;
    TBuf<TPosition::VECCALC> floats, scratch;
    GlobalTensor<T> xGm, yGm;
};

template <typename T, bool USES_TANH>
__global__ __aicore__ void gelu_custom(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(GeluCustomTilingData);
    GET_TILING_DATA(tilingData, tiling);
    GeluKernel<T, USES_TANH>(x, y, tilingData).Process();
}
