// The DataCopy of up to five dimensions. Its structs hold arrays, which the API table cannot declare.
#pragma once

#include "opcheck/tensors.h"

namespace AscendC {

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xFFFF;

    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad;
    uint16_t loopRpSize = unsetPad;
    bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig = {};

// The innermost dimension comes first.
template <uint8_t dim>
struct NdDmaLoopInfo {
    static_assert(dim >= 1 && dim <= 5, "this copy takes 1 to 5 dimensions");

    uint64_t loopSrcStride[dim] = {};
    uint32_t loopDstStride[dim] = {};
    uint32_t loopSize[dim] = {};
    uint8_t loopLpSize[dim] = {};
    uint8_t loopRpSize[dim] = {};
};

template <typename T, uint8_t dim>
struct NdDmaParams {
    NdDmaLoopInfo<dim> loopInfo;
    T constantValue;
};

template <typename T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, dim>& params,
              opcheck::Place place = opcheck::Place())
{
    NdDmaLoopInfo<dim> loops = params.loopInfo;
    for (uint8_t axis = 0; axis < dim; ++axis) {
        if (config.loopLpSize != NdDmaConfig::unsetPad) {
            loops.loopLpSize[axis] = static_cast<uint8_t>(config.loopLpSize);
        }
        if (config.loopRpSize != NdDmaConfig::unsetPad) {
            loops.loopRpSize[axis] = static_cast<uint8_t>(config.loopRpSize);
        }
    }
    opcheck::Send("NdDmaParams::DataCopy", place, {},
                  {dst, src, loops.loopSrcStride, loops.loopDstStride, loops.loopSize, loops.loopLpSize,
                   loops.loopRpSize, params.constantValue, config.isNearestValueMode});
}

// The older names.
using MultiCopyConfig = NdDmaConfig;
inline constexpr NdDmaConfig kDefaultMultiCopyConfig = {};
template <uint8_t dim>
using MultiCopyLoopInfo = NdDmaLoopInfo<dim>;
template <typename T, uint8_t dim>
using MultiCopyParams = NdDmaParams<T, dim>;

}  // namespace AscendC
