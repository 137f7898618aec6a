// The calls whose arguments hold several tensors, or change one: merging and TransDataTo5HD.
#pragma once

#include "opcheck/generated_calls.h"
#include "opcheck/tensors.h"

namespace AscendC {

inline constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

struct MrgSort4Info {
    MrgSort4Info() {}
    MrgSort4Info(const uint16_t lengths[MRG_SORT_ELEMENT_LEN], bool stopsEarly, uint16_t valid, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(stopsEarly),
          validBit(valid),
          repeatTimes(static_cast<uint8_t>(repeats))
    {
    }

    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint8_t repeatTimes = 1;
};

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() {}
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                   const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth)
    {
    }

    LocalTensor<T> src1;
    LocalTensor<T> src2;
    LocalTensor<T> src3;
    LocalTensor<T> src4;
};

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params,
             opcheck::Place place = opcheck::Place())
{
    // A queue that validBit leaves out need not have memory, so the first stands in for it.
    const LocalTensor<T> queues[] = {src.src1, src.src2, params.validBit & 4 ? src.src3 : src.src1,
                                     params.validBit & 8 ? src.src4 : src.src1};
    opcheck::Send("MrgSort", place, {},
                  {dst, queues, params.elementLengths, params.ifExhaustedSuspension, params.validBit,
                   params.repeatTimes});
}

template <typename T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList,
             const uint16_t elementCountList[MRG_SORT_ELEMENT_LEN], uint32_t sortedNum[MRG_SORT_ELEMENT_LEN],
             uint16_t validBit, int32_t repeatTime, opcheck::Place place = opcheck::Place())
{
    const MrgSort4Info params(elementCountList, isExhaustedSuspension, validBit, static_cast<uint16_t>(repeatTime));
    MrgSort(dst, sortList, params, place);
    if constexpr (isExhaustedSuspension) {
        uint16_t counts[MRG_SORT_ELEMENT_LEN] = {};
        GetMrgSortResult(counts[0], counts[1], counts[2], counts[3], place);
        for (int32_t queue = 0; queue < MRG_SORT_ELEMENT_LEN; ++queue) {
            sortedNum[queue] = counts[queue];
        }
    }
}

template <typename T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>&, int32_t repeatTime,
            opcheck::Place place = opcheck::Place())
{
    // The model only checks the product and type. Those that it takes make no use of the third tensor.
    concat = src;
    opcheck::Send("Concat", place, {}, {concat, src, src, repeatTime});
}

// Addresses go to the model as tensors where they can, so that each is held to its own buffer.
template <typename T>
void TransDataTo5HD(const uint64_t* dstList, const uint64_t* srcList, const TransDataTo5HDParams& params,
                    opcheck::Place place = opcheck::Place())
{
    uint64_t addresses[2][NCHW_CONV_ADDR_LIST_SIZE];
    LocalTensor<T> tensors[2][NCHW_CONV_ADDR_LIST_SIZE];
    bool allHaveBuffers = true;
    for (int32_t side = 0; side < 2; ++side) {
        for (int32_t index = 0; index < NCHW_CONV_ADDR_LIST_SIZE; ++index) {
            const uint64_t address = (side == 0 ? dstList : srcList)[index];
            addresses[side][index] = address;
            tensors[side][index] = LocalTensor<T>(opcheck::Reply{address, ONE_BLK_SIZE});
            allHaveBuffers = allHaveBuffers && opcheck::IsDeviceAddress(reinterpret_cast<const void*>(address));
        }
    }
    if (allHaveBuffers) {
        opcheck::Send("TransDataTo5HD", place, {opcheck::Type<T>()}, {tensors[0], tensors[1], params});
    } else {
        opcheck::Send("TransDataTo5HD", place, {opcheck::Type<T>()}, {addresses[0], addresses[1], params});
    }
}

}  // namespace AscendC
