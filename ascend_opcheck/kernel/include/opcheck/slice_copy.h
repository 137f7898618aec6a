// The DataCopy that takes an array of SliceInfo for each side, which the API table cannot declare.
#pragma once

#include "opcheck/tensors.h"

namespace AscendC {

inline constexpr int32_t K_MAX_DIM = 8;

struct SliceInfo {
    SliceInfo() {}
    SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t blocks, uint32_t size = 0)
        : startIndex(start), endIndex(end), stride(gap), burstLen(blocks), shapeValue(size)
    {
    }

    uint32_t startIndex = 0;
    uint32_t endIndex = 31;
    uint32_t stride = 0;
    uint32_t burstLen = 32;
    uint32_t shapeValue = 0;
};

}  // namespace AscendC

namespace opcheck {

// The five fields of each dimension in turn. The model refuses more dimensions than fit here.
struct SliceFields {
    SliceFields(const AscendC::SliceInfo slices[], uint32_t dimensions)
    {
        uint32_t* next = values;
        for (uint32_t axis = 0; axis < dimensions && axis < AscendC::K_MAX_DIM; ++axis) {
            const AscendC::SliceInfo& each = slices[axis];
            for (uint32_t field : {each.startIndex, each.endIndex, each.stride, each.burstLen, each.shapeValue}) {
                *next++ = field;
            }
        }
    }

    uint32_t values[5 * AscendC::K_MAX_DIM] = {};
};

}  // namespace opcheck

namespace AscendC {

#define OPCHECK_SLICE_COPY(Destination, Source)                                                               \
    template <typename T>                                                                                     \
    void DataCopy(const Destination<T>& dst, const Source<T>& src, const SliceInfo dstSliceInfo[],            \
                  const SliceInfo srcSliceInfo[], uint32_t dimValue = 1, opcheck::Place place = opcheck::Place()) \
    {                                                                                                         \
        const opcheck::SliceFields written(dstSliceInfo, dimValue), read(srcSliceInfo, dimValue);             \
        opcheck::Send("SliceInfo::DataCopy", place, {}, {dst, src, written.values, read.values, dimValue});   \
    }
OPCHECK_SLICE_COPY(LocalTensor, GlobalTensor)
OPCHECK_SLICE_COPY(GlobalTensor, LocalTensor)
#undef OPCHECK_SLICE_COPY

}  // namespace AscendC
