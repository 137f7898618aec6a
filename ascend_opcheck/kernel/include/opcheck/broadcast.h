// Broadcast's shapes often come as bare pointers. Only the call knows how many sizes they hold.
#pragma once

#include "opcheck/tensors.h"

namespace opcheck {

constexpr uint32_t MOST_AXES = 9;

inline void CopyShape(uint32_t (&shape)[MOST_AXES], const uint32_t* sizes, uint32_t rank)
{
    for (uint32_t axis = 0; axis < rank && axis < MOST_AXES; ++axis) {
        shape[axis] = sizes[axis];
    }
}

}  // namespace opcheck

namespace AscendC {

struct BroadcastTiling {
    uint32_t oriRank = 0;
    uint32_t oriSrcShape[opcheck::MOST_AXES] = {};
    uint32_t oriDstShape[opcheck::MOST_AXES] = {};
};

template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* dstShape, const uint32_t* srcShape, bool srcInnerPad,
                            BroadcastTiling& tiling, opcheck::Place place = opcheck::Place())
{
    opcheck::Send("GetBroadcastTilingInfo", place, {constRank}, {rank, srcInnerPad});
    tiling.oriRank = rank;
    opcheck::CopyShape(tiling.oriDstShape, dstShape, rank);
    opcheck::CopyShape(tiling.oriSrcShape, srcShape, rank);
}

// As on a device, the shapes that count are those in the tiling.
template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr,
          bool constSrcInnerPad = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t*, const uint32_t*,
               BroadcastTiling* tiling, opcheck::Place place = opcheck::Place())
{
    opcheck::Send("BroadcastTiling::Broadcast", place, {},
                  {dst, src, tiling->oriDstShape, tiling->oriSrcShape, tiling->oriRank});
}

template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>
void Broadcast(const LocalTensor<T>& dstLocal, const LocalTensor<T>& srcLocal, const uint32_t* dstShape,
               const uint32_t* srcShape, opcheck::Arg sharedTmpBuffer = opcheck::Arg::Absent(),
               opcheck::Place place = opcheck::Place())
{
    uint32_t dstSizes[opcheck::MOST_AXES] = {};
    uint32_t srcSizes[opcheck::MOST_AXES] = {};
    opcheck::CopyShape(dstSizes, dstShape, dim);
    opcheck::CopyShape(srcSizes, srcShape, dim);
    opcheck::Send("Broadcast", place, {opcheck::Type<T>(), dim, axis},
                  {dstLocal, srcLocal, dstSizes, srcSizes, sharedTmpBuffer});
}

template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>
void BroadCast(const LocalTensor<T>& dstLocal, const LocalTensor<T>& srcLocal, const uint32_t* dstShape,
               const uint32_t* srcShape, opcheck::Arg sharedTmpBuffer = opcheck::Arg::Absent(),
               opcheck::Place place = opcheck::Place())
{
    Broadcast<T, dim, axis>(dstLocal, srcLocal, dstShape, srcShape, sharedTmpBuffer, place);
}

}  // namespace AscendC
