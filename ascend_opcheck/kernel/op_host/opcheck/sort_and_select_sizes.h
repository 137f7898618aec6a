// How much scratch space the sorts and the high-level Select ask for.
#pragma once

#include <cstdio>

#include "opcheck/platform.h"
#include "opcheck/row_tilings.h"

namespace opcheck {

// The mask is compared as half, `mostAtOnce` elements at a time. One of the sources is a scalar.
inline uint32_t SelectScratch(const ge::Shape& first, const ge::Shape& second, const ge::Shape& mask,
                              uint32_t maskTypeSize, bool reusesMask, uint32_t mostAtOnce)
{
    const bool firstIsScalar = first.GetDimNum() == 0 || first.GetShapeSize() == 1;
    const Rows source(firstIsScalar ? second : first);
    const uint32_t count = source.count * source.length;
    const uint32_t forComparing = std::max(1024u, 512 + 2 * InWholeBlocks(std::min(count, mostAtOnce)));
    const uint32_t maskLength = Rows(mask).length;
    const bool copiesMask = !reusesMask && maskLength > 1 && maskLength != source.length;
    return forComparing + (copiesMask ? InWholeBlocks(count * maskTypeSize) : 0);
}

// The older products sort region proposals of eight elements, and the newer ones records of 8 bytes.
inline bool SortsRecords(const platform_ascendc::PlatformAscendC& platform)
{
    return platform.GetCurNpuArch() == NpuArch::DAV_2201 || platform.GetCurNpuArch() == NpuArch::DAV_3510;
}

inline uint32_t RadixSortBytesPerElement(uint32_t valueSize, uint32_t indexSize, bool reusesSource,
                                         const AscendC::SortConfig& config)
{
    const bool makesIndices = config.hasDstIndex && !config.hasSrcIndex;
    if (valueSize == 1) {
        return makesIndices ? 5 : 7;
    }
    const uint32_t copies = reusesSource ? 0 : valueSize + (config.hasSrcIndex ? indexSize : 0);
    return 7 + copies + (makesIndices ? 4 : 0);
}

}  // namespace opcheck

namespace AscendC {

#define OPCHECK_SELECT_SCRATCH(Api)                                                                               \
    inline uint32_t Get##Api##MinTmpSize(const ge::Shape& src0, const ge::Shape& src1, uint32_t,                  \
                                         const ge::Shape& mask, uint32_t maskTypeSize, bool reusesMask)           \
    {                                                                                                             \
        return opcheck::SelectScratch(src0, src1, mask, maskTypeSize, reusesMask, 4096);                          \
    }                                                                                                             \
    inline uint32_t Get##Api##MaxTmpSize(const ge::Shape& src0, const ge::Shape& src1, uint32_t,                  \
                                         const ge::Shape& mask, uint32_t maskTypeSize, bool reusesMask)           \
    {                                                                                                             \
        return opcheck::SelectScratch(src0, src1, mask, maskTypeSize, reusesMask, UINT32_MAX);                    \
    }                                                                                                             \
    inline void Get##Api##MaxMinTmpSize(const ge::Shape& src0, const ge::Shape& src1, uint32_t typeSize,          \
                                        const ge::Shape& mask, uint32_t maskTypeSize, bool reusesMask,            \
                                        uint32_t& most, uint32_t& least)                                          \
    {                                                                                                             \
        most = Get##Api##MaxTmpSize(src0, src1, typeSize, mask, maskTypeSize, reusesMask);                        \
        least = Get##Api##MinTmpSize(src0, src1, typeSize, mask, maskTypeSize, reusesMask);                       \
    }
OPCHECK_SELECT_SCRATCH(Select)
OPCHECK_SELECT_SCRATCH(SelectWithBytesMask)
#undef OPCHECK_SELECT_SCRATCH

inline uint32_t GetConcatTmpSize(const platform_ascendc::PlatformAscendC& platform, uint32_t count, uint32_t typeSize)
{
    return opcheck::SortsRecords(platform) ? 0 : 8 * count * typeSize;
}

inline uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC& platform, uint32_t count, uint32_t typeSize)
{
    return opcheck::SortsRecords(platform) ? 8 * count : 8 * count * typeSize;
}

// For the Sort that takes a SortConfig, which only Atlas 350 has.
inline void GetSortMaxMinTmpSize(const ge::Shape& shape, ge::DataType valueType, ge::DataType indexType,
                                 bool reusesSource, const SortConfig& config, uint32_t& most, uint32_t& least)
{
    const auto count = static_cast<uint32_t>(shape.GetShapeSize());
    if (!opcheck::WorksInRegisters()) {
        std::fputs("opcheck: GetSortMaxMinTmpSize is for atlas-350 only. Here it gives 0, but the vendor's code "
                   "leaves both results unset.\n", stderr);
        least = 0;
    } else if (config.type == SortType::MERGE_SORT) {
        least = 8 * count;
    } else {
        const uint32_t perElement = opcheck::RadixSortBytesPerElement(
            ge::GetSizeByDataType(valueType), ge::GetSizeByDataType(indexType), reusesSource, config);
        least = 512 + perElement * opcheck::InWholeBlocks(count);
    }
    most = least;
}

}  // namespace AscendC
