// The answers to host code's questions about types, shapes and the chip.
#include "opcheck/helpers.h"

int ge::GetSizeByDataType(DataType type)
{
    for (const auto& each : opcheck::ELEMENT_TYPES) {
        if (each.type == type && each.bits > 0) {
            return each.bits < 8 ? 1000 + each.bits : each.bits / 8;
        }
    }
    return -1;
}

std::string ge::TypeUtils::DataTypeToSerialString(DataType type)
{
    for (const auto& each : opcheck::ELEMENT_TYPES) {
        if (each.type == type) {
            return each.name;
        }
    }
    return "UNDEFINED";
}

std::string ge::TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }

const char* ge::GetFormatName(Format format)
{
    for (const auto& each : opcheck::FORMATS) {
        if (each.format == format) {
            return each.name;
        }
    }
    return "RESERVED";
}

fe::PlatFormInfos& opcheck::Platform()
{
    static fe::PlatFormInfos platform;
    return platform;
}

void fe::PlatFormInfos::GetLocalMemSize(LocalMemType type, uint64_t& size) const
{
    // Vector kernels often ask for the Cube unit's buffers too, and never use the answer. These are
    // the sizes on Atlas A2.
    constexpr uint64_t KIB = 1024;
    switch (type) {
        case LocalMemType::UB: size = opcheckBufferBytes; break;
        case LocalMemType::L0_A:
        case LocalMemType::L0_B: size = 64 * KIB; break;
        case LocalMemType::L0_C: size = 128 * KIB; break;
        case LocalMemType::L1: size = 512 * KIB; break;
        case LocalMemType::L2: size = 192 * KIB * KIB; break;
        default: opcheck::Refuse("the size of this kind of memory");
    }
}

namespace platform_ascendc {

SocVersion PlatformAscendC::GetSocVersion() const
{
    switch (GetCurNpuArch()) {
        case NpuArch::DAV_3510: return SocVersion::ASCEND950;
        case NpuArch::DAV_2201: return SocVersion::ASCEND910B;  // Atlas A3 gives this too.
        case NpuArch::DAV_3002: return SocVersion::ASCEND310B;
        case NpuArch::DAV_2002: return SocVersion::ASCEND310P;
        default: return SocVersion::ASCEND910;
    }
}

uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const
{
    const bool isLarge = GetCurNpuArch() == NpuArch::DAV_2201 || GetCurNpuArch() == NpuArch::DAV_3510;
    return isLarge ? 16 << 20 : 2 << 20;
}

void PlatformAscendC::GetCoreMemSize(CoreMemType type, uint64_t& size) const
{
    opcheck::Platform().GetLocalMemSize(static_cast<fe::LocalMemType>(type), size);
    if (GetCurNpuArch() == NpuArch::DAV_2201 && (type == CoreMemType::UB || type == CoreMemType::L1)) {
        size -= 256;  // Kept for messages between the Cube and vector cores.
    }
    if (type == CoreMemType::UB) {
        size -= reservedBytes_;
    }
}

uint32_t PlatformAscendC::CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const
{
    if (cubeCores == 0 || cubeCores > vectorCores) {
        return slices;
    }
    return Ops::Base::CeilDiv(slices, vectorCores / cubeCores);
}

}  // namespace platform_ascendc

namespace Ops::Base {

std::string ToString(const gert::Shape& shape)
{
    std::string text;
    for (size_t index = 0; index < shape.GetDimNum(); ++index) {
        text += (index == 0 ? "" : ", ") + std::to_string(shape[index]);
    }
    return "[" + text + "]";
}

bool IsUnknownShape(const gert::Shape& shape)
{
    for (size_t index = 0; index < shape.GetDimNum(); ++index) {
        if (shape[index] == ge::UNKNOWN_DIM) {
            return true;
        }
    }
    return false;
}

void SetUnknownShape(int64_t rank, gert::Shape& shape)
{
    shape.SetScalar();
    for (int64_t index = 0; index < rank; ++index) {
        shape.AppendDim(ge::UNKNOWN_DIM);
    }
}

bool BroadcastShape(const gert::Shape* first, const gert::Shape* second, gert::Shape* result)
{
    const bool firstIsLonger = first->GetDimNum() >= second->GetDimNum();
    gert::Shape longer = firstIsLonger ? *first : *second;
    const gert::Shape& shorter = firstIsLonger ? *second : *first;
    for (size_t index = 0; index < shorter.GetDimNum(); ++index) {
        int64_t& size = longer[longer.GetDimNum() - shorter.GetDimNum() + index];
        if (size == 1) {
            size = shorter[index];
        } else if (shorter[index] != 1 && shorter[index] != size) {
            return false;
        }
    }
    *result = longer;
    return true;
}

ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context)
{
    for (size_t index = 0; index < context->GetComputeNodeOutputNum(); ++index) {
        *context->GetOutputShape(index) = *context->GetInputShape(0);
    }
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs)
{
    gert::Shape* result = context->GetOutputShape(0);
    for (size_t index = 0; index < inputs; ++index) {
        if (!BroadcastShape(result, context->GetInputShape(index), result)) {
            return ge::GRAPH_FAILED;
        }
    }
    return ge::GRAPH_SUCCESS;
}

}  // namespace Ops::Base
