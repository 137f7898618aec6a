// y = exp(x - max) / sum(exp(x - max)) along each row. The cores share the rows.
// A row may be longer than the buffer, so it is read tile by tile, three times: for its maximum,
// for its sum, and for the result.
#include "float_tiles.h"
#include "kernel_operator.h"

using namespace AscendC;

template <typename T>
class KernelSoftmax {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, uint32_t rowCount, uint32_t rowLength)
    {
        rows = rowCount;
        columns = rowLength;
        xGm = InGlobalMemory<T>(x, rows * columns);
        yGm = InGlobalMemory<T>(y, rows * columns);
        tiles.Init(pipe);
        pipe.InitBuffer(valuesBuffer, TILE_LENGTH * sizeof(float));
        values = valuesBuffer.Get<float>();
    }

    __aicore__ inline void Process()
    {
        for (uint32_t row = GetBlockIdx(); row < rows; row += GetBlockNum()) {
            const GlobalTensor<T> x = xGm[row * columns];
            const float maximum = RowMaximum(x);
            const float sum = SumOfExponentials(x, maximum);
            StoreRow(yGm[row * columns], x, maximum, sum);
        }
    }

private:
    __aicore__ inline float RowMaximum(const GlobalTensor<T>& x)
    {
        float maximum = 0.0f;
        for (uint32_t start = 0; start < columns; start += TILE_LENGTH) {
            const uint32_t length = TileLength(start, columns);
            tiles.Load(values, x[start], length);
            const float ofTile = tiles.Maximum(values, length);
            // The first tile always wins, as a whole row may lie far below zero.
            if (start == 0 || ofTile > maximum) {
                maximum = ofTile;
            }
        }
        return maximum;
    }

    __aicore__ inline float SumOfExponentials(const GlobalTensor<T>& x, float maximum)
    {
        float sum = 0.0f;
        for (uint32_t start = 0; start < columns; start += TILE_LENGTH) {
            const uint32_t length = TileLength(start, columns);
            LoadExponentials(x[start], maximum, length);
            sum += tiles.Sum(values, length);
        }
        return sum;
    }

    __aicore__ inline void StoreRow(const GlobalTensor<T>& y, const GlobalTensor<T>& x, float maximum, float sum)
    {
        for (uint32_t start = 0; start < columns; start += TILE_LENGTH) {
            const uint32_t length = TileLength(start, columns);
            LoadExponentials(x[start], maximum, length);
            Muls(values, values, 1.0f / sum, length);
            PipeBarrier<PIPE_V>();
            tiles.Store(y[start], values, length);
        }
    }

    // With the maximum subtracted, no exponential exceeds 1, so none overflows.
    __aicore__ inline void LoadExponentials(const GlobalTensor<T>& x, float maximum, uint32_t length)
    {
        tiles.Load(values, x, length);
        Adds(values, values, -maximum, length);
        PipeBarrier<PIPE_V>();
        Exp(values, values, length);
        PipeBarrier<PIPE_V>();
    }

    TPipe pipe;
    FloatTiles<T> tiles;
    TBuf<TPosition::VECCALC> valuesBuffer;
    LocalTensor<float> values;
    GlobalTensor<T> xGm;
    GlobalTensor<T> yGm;
    uint32_t rows;
    uint32_t columns;
};

template <typename T>
__global__ __aicore__ void softmax(GM_ADDR x, GM_ADDR y, uint32_t rows, uint32_t columns)
{
    KernelSoftmax<T> kernel;
    kernel.Init(x, y, rows, columns);
    kernel.Process();
}
