// DumpTensor and its kind. The model makes the text.
#pragma once

#include "opcheck/debug.h"
#include "opcheck/tensors.h"

namespace opcheck {

inline void Dump(const char* name, Place place, Args arguments)
{
    if (kernelsPrint) {
        AskAndPrint(name, place, {}, arguments);
    }
}

}  // namespace opcheck

// The input is a pointer, or in a vector function also a RegTensor.
#define OPCHECK_DUMP_CALL(name)                                                                              \
    template <typename T = void, typename Input>                                                             \
    void name(const Input& input, uint32_t desc, uint32_t dumpSize, opcheck::Place place = opcheck::Place()) \
    {                                                                                                        \
        opcheck::Dump(#name, place, {input, desc, dumpSize});                                                \
    }
OPCHECK_DUMP_CALL(asc_dump)
OPCHECK_DUMP_CALL(asc_dump_gm)
OPCHECK_DUMP_CALL(asc_dump_ubuf)
OPCHECK_DUMP_CALL(asc_dump_reg)
#undef OPCHECK_DUMP_CALL

namespace AscendC {

struct ShapeInfo {
    static constexpr uint8_t MOST_DIMENSIONS = 8;

    ShapeInfo() = default;
    ShapeInfo(uint8_t dimensions, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(dimensions, sizes, dimensions, sizes, format)
    {
    }
    ShapeInfo(
        uint8_t dimensions, const uint32_t sizes[], uint8_t originalDimensions, const uint32_t originalSizes[],
        DataFormat format)
        : shapeDim(dimensions), originalShapeDim(originalDimensions), dataFormat(format)
    {
        for (uint8_t axis = 0; axis < MOST_DIMENSIONS; ++axis) {
            shape[axis] = axis < dimensions ? sizes[axis] : 0;
            originalShape[axis] = axis < originalDimensions ? originalSizes[axis] : 0;
        }
    }

    // The model sees the sizes alone.
    void OpcheckEncode(opcheck::Message& message) const
    {
        message.Describe("array", opcheck::TypeName<uint32_t>());
        for (uint8_t axis = 0; axis < shapeDim && axis < MOST_DIMENSIONS; ++axis) {
            opcheck::Encode(message, shape[axis]);
        }
        message.Describe("end");
    }

    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[MOST_DIMENSIONS] = {};
    uint32_t originalShape[MOST_DIMENSIONS] = {};
    DataFormat dataFormat = DataFormat::ND;
};

template <typename T, template <typename> class Tensor>
void DumpTensor(const Tensor<T>& tensor, uint32_t desc, uint32_t dumpSize, opcheck::Place place = opcheck::Place())
{
    opcheck::Dump("DumpTensor", place, {tensor, desc, dumpSize});
}

template <typename T, template <typename> class Tensor>
void DumpTensor(
    const Tensor<T>& tensor, uint32_t desc, uint32_t dumpSize, const ShapeInfo& shapeInfo,
    opcheck::Place place = opcheck::Place())
{
    opcheck::Dump("DumpTensor", place, {tensor, desc, dumpSize, shapeInfo});
}

template <typename T, template <typename> class Tensor>
void DumpAccChkPoint(
    const Tensor<T>& tensor, uint32_t index, uint32_t countOff, uint32_t dumpSize,
    opcheck::Place place = opcheck::Place())
{
    opcheck::Dump("DumpAccChkPoint", place, {tensor, index, countOff, dumpSize});
}

}  // namespace AscendC
