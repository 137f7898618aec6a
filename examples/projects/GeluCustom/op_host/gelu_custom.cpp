// The host's side of GeluCustom: its definition, its output's shape, and its tiling.
// It has run on opcheck's model only. It was never built with CANN or run on an NPU.
#include <algorithm>
#include <string>

#include "../op_kernel/gelu_custom_tiling.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_api.h"

namespace optiling {

// A core is not worth starting for less.
constexpr uint64_t LEAST_SHARE = 4096;
// Elements in one repeat of float.
constexpr uint32_t REPEAT = 64;

static ge::graphStatus Tiling(gert::TilingContext* context)
{
    const std::string approximate = context->GetAttrs()->GetStr(0);
    OP_CHECK_IF(approximate != "none" && approximate != "tanh",
                OP_LOGE(context, "approximate is %s, not none or tanh", approximate.c_str()),
                return ge::GRAPH_FAILED);

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t bufferBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, bufferBytes);
    const ge::DataType type = context->GetInputDesc(0)->GetDataType();

    auto* tiling = context->GetTilingData<GeluCustomTilingData>();
    tiling->total = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    const uint64_t cores = platform.GetCoreNumAiv();
    tiling->share = std::max((tiling->total + cores - 1) / cores, LEAST_SHARE);

    // Each element takes two double-buffered queues, two floats, and the scratch space of Erfc.
    uint32_t scratchFloats = 0;
    uint32_t extraBytes = 0;
    AscendC::GetErfcTmpBufferFactorSize(sizeof(float), scratchFloats, extraBytes);
    const uint32_t bytesPerElement = 4 * ge::GetSizeByDataType(type) + (2 + scratchFloats) * sizeof(float);
    tiling->tile = (bufferBytes - extraBytes) / bytesPerElement / REPEAT * REPEAT;
    tiling->scratchBytes = tiling->tile * scratchFloats * sizeof(float) + extraBytes;

#if DROPS_LAST_BLOCK  // A common slip. See it caught with `-D DROPS_LAST_BLOCK`.
    context->SetBlockDim(std::max<uint64_t>(tiling->total / tiling->share, 1));
#else
    context->SetBlockDim((tiling->total + tiling->share - 1) / tiling->share);
#endif
    context->SetTilingKey(GET_TPL_TILING_KEY(static_cast<uint32_t>(type), approximate == "tanh"));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

static ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

class GeluCustom : public OpDef {
public:
    explicit GeluCustom(const char* name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).Follow("x", FollowType::DTYPE).FormatList({ge::FORMAT_ND});
        this->Attr("approximate").AttrType(OPTIONAL).String("none");
        this->SetInferShape(InferShape);
        this->AICore().SetTiling(optiling::Tiling).AddConfig("ascend910b");
    }
};
OP_ADD(GeluCustom);

}  // namespace ops
