// The small functions of Ops::Base.
#pragma once

#include "opcheck/logging.h"

namespace Ops::Base {

// A divisor of 0 gives the number back, and an alignment of 0 gives 0.
template <typename T>
constexpr T FloorDiv(T x, T y)
{
    return y == 0 ? x : x / y;
}

template <typename T>
constexpr T CeilDiv(T x, T y)
{
    if (y == 0) {
        return x;
    }
    const bool roundsUp = x % y != 0 && (x > 0) == (y > 0);
    return roundsUp ? x / y + 1 : x / y;
}

template <typename T>
constexpr T FloorAlign(T x, T alignment)
{
    return FloorDiv(x, alignment) * alignment;
}

template <typename T>
constexpr T CeilAlign(T x, T alignment)
{
    return CeilDiv(x, alignment) * alignment;
}

template <typename Context>
uint32_t GetUbBlockSize(Context*)
{
    return 32;
}

template <typename Context>
uint32_t GetVRegSize(Context*)
{
    return 256;
}

template <typename Context>
uint32_t GetAivCoreNum(Context* context)
{
    return context->GetPlatformInfo()->GetCoreNum();
}

template <typename Context>
uint32_t GetUbSize(Context* context)
{
    uint64_t size = 0;
    platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreMemSize(platform_ascendc::CoreMemType::UB, size);
    return static_cast<uint32_t>(size);
}

// Whether the product has the Reg API.
template <typename Context>
bool IsRegbaseSocVersion(const Context* context)
{
    return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCurNpuArch() == NpuArch::DAV_3510;
}

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape)
{
    static const gert::Shape oneElement = {1};
    return shape.IsScalar() ? oneElement : shape;
}

inline bool IsUnknownRank(const gert::Shape& shape) { return shape.GetDimNum() == 1 && shape[0] == ge::UNKNOWN_DIM_NUM; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
bool IsUnknownShape(const gert::Shape& shape);
void SetUnknownShape(int64_t rank, gert::Shape& shape);

template <typename T>
void GetValueToShape(const gert::Tensor* sizes, gert::Shape& shape)
{
    shape.SetScalar();
    for (int64_t index = 0; index < sizes->GetShapeSize(); ++index) {
        shape.AppendDim(static_cast<int64_t>(sizes->GetData<T>()[index]));
    }
}

// The values of an input of integers. False if it is absent, or of another type.
template <typename Context>
bool GetConstIntToShape(const Context* context, int64_t index, gert::Shape& shape)
{
    const gert::Tensor* tensor = context->GetInputTensor(static_cast<size_t>(index));
    switch (tensor == nullptr ? ge::DT_UNDEFINED : tensor->GetDataType()) {
        case ge::DT_INT32: GetValueToShape<int32_t>(tensor, shape); return true;
        case ge::DT_INT64: GetValueToShape<int64_t>(tensor, shape); return true;
        case ge::DT_UINT32: GetValueToShape<uint32_t>(tensor, shape); return true;
        case ge::DT_UINT64: GetValueToShape<uint64_t>(tensor, shape); return true;
        default: return false;
    }
}

template <typename Context, typename T>
bool GetConstInt(const Context* context, int64_t index, T& value)
{
    gert::Shape values;
    if (!GetConstIntToShape(context, index, values) || values.GetDimNum() == 0) {
        return false;
    }
    value = static_cast<T>(values.GetDim(0));
    return true;
}

bool BroadcastShape(const gert::Shape* first, const gert::Shape* second, gert::Shape* result);
inline bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result)
{
    result->SetScalar();
    return std::all_of(shapes.begin(), shapes.end(), [&](auto* shape) { return BroadcastShape(result, shape, result); });
}

// Every output gets the first input's shape.
ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context);
// The first output gets the shape to which the leading inputs broadcast.
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs = 2);

}  // namespace Ops::Base
