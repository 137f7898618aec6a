// y = x * rstd * gamma, where rstd = 1 / sqrt(mean(x^2) + eps) of each row. The cores share the rows.
// A row may be longer than the buffer, so it is read tile by tile, twice.
#include "float_tiles.h"
#include "kernel_operator.h"

using namespace AscendC;

struct RmsNormTiling {
    uint32_t rows;
    uint32_t columns;
    float eps;
};

template <typename T>
class KernelRmsNorm {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR gamma, GM_ADDR y, GM_ADDR rstd, const RmsNormTiling& tiling)
    {
        rows = tiling.rows;
        columns = tiling.columns;
        eps = tiling.eps;
        xGm = InGlobalMemory<T>(x, rows * columns);
        gammaGm = InGlobalMemory<T>(gamma, columns);
        yGm = InGlobalMemory<T>(y, rows * columns);
        rstdGm = InGlobalMemory<float>(rstd, rows);
        tiles.Init(pipe);
        pipe.InitBuffer(rstdQueue, 1, BLOCK_BYTES);
        pipe.InitBuffer(valuesBuffer, TILE_LENGTH * sizeof(float));
        pipe.InitBuffer(weightsBuffer, TILE_LENGTH * sizeof(float));
        values = valuesBuffer.Get<float>();
        weights = weightsBuffer.Get<float>();
    }

    __aicore__ inline void Process()
    {
        for (uint32_t row = GetBlockIdx(); row < rows; row += GetBlockNum()) {
            const GlobalTensor<T> x = xGm[row * columns];
            const float meanSquare = SumOfSquares(x) / static_cast<float>(static_cast<int32_t>(columns));
            const float rstd = 1.0f / tiles.SquareRoot(meanSquare + eps);
            StoreRow(yGm[row * columns], x, rstd);
            StoreRstd(row, rstd);
        }
    }

private:
    static constexpr uint32_t BLOCK_BYTES = 32;

    __aicore__ inline float SumOfSquares(const GlobalTensor<T>& x)
    {
        float sum = 0.0f;
        for (uint32_t start = 0; start < columns; start += TILE_LENGTH) {
            const uint32_t length = TileLength(start, columns);
            tiles.Load(values, x[start], length);
            Mul(values, values, values, length);
            PipeBarrier<PIPE_V>();
            sum += tiles.Sum(values, length);
        }
        return sum;
    }

    __aicore__ inline void StoreRow(const GlobalTensor<T>& y, const GlobalTensor<T>& x, float rstd)
    {
        for (uint32_t start = 0; start < columns; start += TILE_LENGTH) {
            const uint32_t length = TileLength(start, columns);
            tiles.Load(values, x[start], length);
            tiles.Load(weights, gammaGm[start], length);
            Muls(values, values, rstd, length);
            PipeBarrier<PIPE_V>();
            Mul(values, values, weights, length);
            PipeBarrier<PIPE_V>();
            tiles.Store(y[start], values, length);
        }
    }

    // rstdGm.SetValue would write back a whole cache line, over the rows of other cores.
    // DataCopyPad writes only these four bytes.
    __aicore__ inline void StoreRstd(uint32_t row, float rstd)
    {
        LocalTensor<float> one = rstdQueue.AllocTensor<float>();
        Duplicate(one, rstd, 1);
        CopyOut(rstdQueue, rstdGm[row], one, 1);
    }

    TPipe pipe;
    FloatTiles<T> tiles;
    OutQueue rstdQueue;
    TBuf<TPosition::VECCALC> valuesBuffer;
    TBuf<TPosition::VECCALC> weightsBuffer;
    LocalTensor<float> values;
    LocalTensor<float> weights;
    GlobalTensor<T> xGm;
    GlobalTensor<T> gammaGm;
    GlobalTensor<T> yGm;
    GlobalTensor<float> rstdGm;
    uint32_t rows;
    uint32_t columns;
    float eps;
};

template <typename T>
__global__ __aicore__ void rms_norm(GM_ADDR x, GM_ADDR gamma, GM_ADDR y, GM_ADDR rstd, RmsNormTiling tiling)
{
    KernelRmsNorm<T> kernel;
    kernel.Init(x, gamma, y, rstd, tiling);
    kernel.Process();
}
