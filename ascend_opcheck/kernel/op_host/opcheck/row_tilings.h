// The tilings and scratch sizes of SoftMax, the normalisations, UnPad and the reductions by pattern.
//
// A tiling gets its shape, which is all that the model reads. The fields that say how the vendor's
// code would split the work stay 0.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "opcheck/generated_tiling_data.h"
#include "opcheck/platform.h"

namespace opcheck {

// A shape as rows of its last axis.
struct Rows {
    explicit Rows(const ge::Shape& shape)
        : length(static_cast<uint32_t>(shape.GetDim(shape.GetDimNum() - 1))),
          count(length == 0 ? 0 : static_cast<uint32_t>(shape.GetShapeSize() / length))
    {
    }

    uint32_t length;
    uint32_t count;
};

constexpr uint32_t InWholeBlocks(uint32_t bytes) { return (bytes + 31) / 32 * 32; }

inline bool WorksInRegisters() { return Platform().opcheckArch == NpuArch::DAV_3510; }

// A row as floats, with the padding that its own type needs.
inline uint32_t WidenedRowBytes(Rows rows, uint32_t typeSize)
{
    return InWholeBlocks(rows.length * typeSize) * (typeSize == 2 ? 2 : 1);
}

inline uint32_t SoftMaxScratch(Rows rows, uint32_t typeSize, bool isLeast)
{
    const uint32_t withStatistic = rows.length + 32 / std::max(typeSize, 1u);
    if (!WorksInRegisters()) {
        return 4 * (isLeast ? 1 : rows.count) * (withStatistic + 64);
    }
    const uint32_t floor = 4 * (rows.count * (rows.length + 8) + 256) + InWholeBlocks(4 * rows.count);
    return std::max(floor, 4 * rows.count * (withStatistic + (isLeast ? 0 : 64)));
}

// A reduction first folds its axis onto the largest power of two that is shorter.
inline uint32_t FoldedLength(uint32_t length)
{
    uint32_t folded = 1;
    while (folded < (length + 1) / 2) {
        folded *= 2;
    }
    return folded;
}

inline uint32_t ReductionScratch(Rows rows, uint32_t typeSize, bool alongRows, bool isSum)
{
    const uint32_t rowBytes = rows.length * typeSize;
    if (!alongRows) {
        return FoldedLength(rows.count) * InWholeBlocks(rowBytes);
    }
    if (rowBytes <= (isSum ? 256 : 32)) {
        return 0;
    }
    if (isSum) {
        return 4 * (rows.count == 1 ? FoldedLength(rows.length + 1) : rows.count * FoldedLength(rows.length));
    }
    return rows.count * (rowBytes < 256 ? 32 : 256);
}

}  // namespace opcheck

// A tiling is either a class of tiling data or the kernel's plain struct.
#define OPCHECK_SET(field, value)                                   \
    if constexpr (std::is_base_of_v<optiling::TilingDef, Tiling>) { \
        tiling.set_##field(value);                                  \
    } else {                                                        \
        tiling.field = (value);                                     \
    }

namespace AscendC {

inline uint32_t GetSoftMaxMaxTmpSize(const ge::Shape& shape, uint32_t typeSize, bool)
{
    return opcheck::SoftMaxScratch(opcheck::Rows(shape), typeSize, false);
}

inline uint32_t GetSoftMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool)
{
    return opcheck::SoftMaxScratch(opcheck::Rows(shape), typeSize, true);
}

template <typename Tiling>
void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t, uint32_t, Tiling& tiling)
{
    const opcheck::Rows rows(shape);
    OPCHECK_SET(srcM, rows.count)
    OPCHECK_SET(srcK, rows.length)
    OPCHECK_SET(srcSize, rows.count * rows.length)
}

// The shape is {B, S, H, the H before padding}.
inline void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reusesSource, uint32_t& most,
                                      uint32_t& least)
{
    const auto rows = static_cast<uint32_t>(shape.GetDim(0) * shape.GetDim(1));
    const auto rowBytes = static_cast<uint32_t>(4 * shape.GetDim(2));
    const uint32_t copies = reusesSource && typeSize == 4 ? 2 : 3;
    const uint32_t statistics = 2 * opcheck::InWholeBlocks(4 * rows);
    most = copies * opcheck::InWholeBlocks(rows * rowBytes) + statistics;
    least = copies * opcheck::InWholeBlocks(rowBytes) + statistics;
}

template <typename Tiling>
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, Tiling& tiling)
{
    OPCHECK_SET(bLength, static_cast<uint32_t>(shape.GetDim(0)))
    OPCHECK_SET(sLength, static_cast<uint32_t>(shape.GetDim(1)))
    OPCHECK_SET(hLength, static_cast<uint32_t>(shape.GetDim(2)))
    OPCHECK_SET(originalHLength, static_cast<uint32_t>(shape.GetDim(3)))
    OPCHECK_SET(lastDimValueBack, 1.0f / static_cast<float>(shape.GetDim(3)))
}

// The older spelling.
template <typename Tiling>
void GetLayerNormNDTillingInfo(const ge::Shape& shape, uint32_t scratch, uint32_t typeSize, bool reuses, Tiling& tiling)
{
    GetLayerNormNDTilingInfo(shape, scratch, typeSize, reuses, tiling);
}

inline void GetNormalizeMaxMinTmpSize(const ge::Shape& shape, uint32_t gammaSize, uint32_t typeSize, bool, bool, bool,
                                      uint32_t& most, uint32_t& least)
{
    const opcheck::Rows rows(shape);
    const uint32_t rowBytes = opcheck::WidenedRowBytes(rows, typeSize);
    const uint32_t column = opcheck::InWholeBlocks(4 * rows.count);
    most = 2 * rowBytes * (1 + column / 4);
    least = std::max(column, (gammaSize == 4 ? 2 : 4) * rowBytes);
    if (opcheck::WorksInRegisters()) {
        most = least = 0;
    }
}

// The shape is {A, R}, here and in the tiling.
inline void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool, bool givesRstd, bool,
                                      uint32_t& most, uint32_t& least)
{
    const opcheck::Rows rows(shape);
    if (opcheck::WorksInRegisters()) {
        const uint32_t partialSums = (rows.length + 8191) / 8192 * 128;
        most = least = 4 * (partialSums + (givesRstd ? 1 : 2) * rows.count);
        return;
    }
    GetNormalizeMaxMinTmpSize(shape, typeSize, typeSize, false, givesRstd, false, most, least);
    most += opcheck::InWholeBlocks(4 * rows.count);
    least += opcheck::InWholeBlocks(4 * rows.count);
}

template <typename Tiling>
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, bool, Tiling& tiling)
{
    const opcheck::Rows rows(shape);
    OPCHECK_SET(aLength, rows.count)
    OPCHECK_SET(rLength, rows.length)
}

inline void GetWelfordUpdateMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t, bool reusesSource, bool,
                                          uint32_t& most, uint32_t& least)
{
    const uint32_t copies = typeSize == 2 ? 3 : reusesSource ? 1 : 2;
    least = opcheck::WorksInRegisters() ? 0 : copies * 256;
    most = static_cast<uint32_t>((shape.GetShapeSize() + 63) / 64) * least;
}

inline void GetWelfordFinalizeMaxMinTmpSize(const ge::Shape& shape, uint32_t, bool, uint32_t& most, uint32_t& least)
{
    const uint32_t length = opcheck::Rows(shape).length;
    if (opcheck::WorksInRegisters()) {
        const uint32_t partialSums = opcheck::FoldedLength(length + 1) / 64;
        most = least = 4 * (length + (partialSums + 127) / 128 * 128);
        return;
    }
    least = 1024;
    most = std::max(least, 512 + 8 * length);
}

inline void GetUnPadMaxMinTmpSize(const platform_ascendc::PlatformAscendC& platform, const ge::Shape& shape, uint32_t,
                                  uint32_t& most, uint32_t& least)
{
    least = platform.GetCurNpuArch() == NpuArch::DAV_2002 ? 1024 : 0;
    most = static_cast<uint32_t>((shape.GetShapeSize() + 15) / 16) * least;
}

template <typename Tiling>
void UnPadTilingFunc(const ge::Shape& shape, uint32_t, uint32_t, Tiling& tiling)
{
    const opcheck::Rows rows(shape);
    OPCHECK_SET(srcHeight, rows.count)
    OPCHECK_SET(srcWidth, rows.length)
}

#define OPCHECK_REDUCTION(Api, isSum)                                                                         \
    inline void Get##Api##MaxMinTmpSize(const ge::Shape& shape, ge::DataType type, ReducePattern pattern,     \
                                        bool, bool reusesSource, uint32_t& most, uint32_t& least)             \
    {                                                                                                         \
        const auto typeSize = static_cast<uint32_t>(ge::GetSizeByDataType(type));                             \
        const bool alongRows = pattern == ReducePattern::AR;                                                  \
        most = least = reusesSource ? 0 : opcheck::ReductionScratch(opcheck::Rows(shape), typeSize, alongRows, isSum); \
    }
OPCHECK_REDUCTION(ReduceSum, true)
OPCHECK_REDUCTION(ReduceMean, true)
OPCHECK_REDUCTION(ReduceMax, false)
OPCHECK_REDUCTION(ReduceMin, false)
#undef OPCHECK_REDUCTION

}  // namespace AscendC

#undef OPCHECK_SET
