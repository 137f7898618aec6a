// What the examples share: splitting the work into tiles, and moving one tile through a queue.
// add.cpp spells all this out in one file.
#pragma once

#include "kernel_operator.h"

constexpr uint32_t TILE_LENGTH = 2048;
// With two buffers in a queue, one tile is copied while another is computed.
constexpr int32_t BUFFER_COUNT = 2;

using InQueue = AscendC::TQue<AscendC::TPosition::VECIN, 1>;
using OutQueue = AscendC::TQue<AscendC::TPosition::VECOUT, 1>;

// The tiles are dealt out in turn: of 8 cores, core 3 takes tiles 3, 11, 19 and so on.
__aicore__ inline uint32_t FirstTileStart() { return AscendC::GetBlockIdx() * TILE_LENGTH; }
__aicore__ inline uint32_t TileStep() { return AscendC::GetBlockNum() * TILE_LENGTH; }

// Only the last tile is short.
__aicore__ inline uint32_t TileLength(uint32_t start, uint32_t count)
{
    return count - start < TILE_LENGTH ? count - start : TILE_LENGTH;
}

template <typename T>
__aicore__ inline AscendC::GlobalTensor<T> InGlobalMemory(GM_ADDR address, uint32_t count)
{
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address), count);
    return tensor;
}

// Gives a tile that the vector unit may read. The caller frees it.
template <typename T>
__aicore__ inline AscendC::LocalTensor<T> CopyIn(InQueue& queue, const AscendC::GlobalTensor<T>& from, uint32_t length)
{
    // DataCopy moves whole 32-byte blocks. DataCopyPad also moves the last tile's odd bytes.
    const AscendC::DataCopyExtParams oneRow{1, static_cast<uint32_t>(length * sizeof(T)), 0, 0, 0};
    const AscendC::DataCopyPadExtParams<T> noPadding{false, 0, 0, 0};
    AscendC::LocalTensor<T> tile = queue.AllocTensor<T>();
    AscendC::DataCopyPad(tile, from, oneRow, noPadding);
    // EnQue and DeQue make the vector unit wait for the copy.
    queue.EnQue(tile);
    return queue.DeQue<T>();
}

// Takes a tile that was allocated from `queue` and filled by the vector unit, and frees it.
template <typename T>
__aicore__ inline void CopyOut(
    OutQueue& queue, const AscendC::GlobalTensor<T>& to, AscendC::LocalTensor<T> tile, uint32_t length)
{
    const AscendC::DataCopyExtParams oneRow{1, static_cast<uint32_t>(length * sizeof(T)), 0, 0, 0};
    // EnQue and DeQue make the copy wait for the vector unit.
    queue.EnQue(tile);
    tile = queue.DeQue<T>();
    AscendC::DataCopyPad(to, tile, oneRow);
    queue.FreeTensor(tile);
}
