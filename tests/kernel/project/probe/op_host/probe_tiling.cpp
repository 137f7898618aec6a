// The attribute `what` chooses what goes on, or goes wrong.
#include "probe_tiling.h"

#include "log/log.h"
#include "platform/platform_info.h"
#include "register/op_impl_registry.h"
#include "runtime/continuous_vector.h"
#include "tiling/tiling_api.h"
#include "util/const_util.h"

namespace optiling {
struct CompileInfo {
    uint32_t cores;
};

static ge::graphStatus Parse(gert::TilingParseContext* context)
{
    context->GetCompiledInfo<CompileInfo>()->cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    return ge::GRAPH_SUCCESS;
}

template <typename Data>
static ge::graphStatus Save(Data& data, gert::TilingContext* context)
{
    data.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(data.GetDataSize());
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tiling(gert::TilingContext* context)
{
    const gert::RuntimeAttrs& attributes = *context->GetAttrs();
    const string what = attributes.GetStr(0);
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const gert::Tensor* sizes = context->GetOptionalInputTensor(2);
    int64_t seen[4] = {};
    ProbeTiling tiling;
    context->SetBlockDim(what == "no blocks" ? 0 : 1);
    OP_CHECK_IF(what == "refuse", OP_LOGE(context, "%s is \"%s\"", "what", what.c_str()), return ge::GRAPH_FAILED);
    if (what == "crash") {
        seen[0] = context->GetOptionalInputShape(1)->GetStorageShape().GetDimNum();
    } else if (what == "read device") {
        seen[0] = static_cast<int64_t>(*context->GetInputTensor(0)->GetData<float>());
    } else if (what == "loop") {
        for (volatile bool always = true; always;) {}
    } else if (what == "inputs") {
        seen[0] = context->GetOptionalInputShape(1) != nullptr;
        seen[1] = context->GetInputDesc(1)->GetDataType();
        seen[2] = sizes->GetData<int32_t>()[1];
        seen[3] = context->GetInputShape(0)->GetStorageShape().GetDim(1);
    } else if (what == "constant") {
        seen[0] = Ops::Base::GetConstInt(context, 0, seen[1]);
        seen[2] = Ops::Base::GetConstInt(context, 1, seen[3]);
    } else if (unlikely(what == "names")) {
        seen[0] = Ops::Base::IsRegbaseSocVersion(context);
        seen[1] = string(ge::GetFormatName(ge::FORMAT_NHWC)) == "NHWC";
    } else if (what == "formats") {
        seen[0] = context->GetInputDesc(0)->GetOriginFormat();
        seen[1] = context->GetInputDesc(0)->GetFormat().GetStorageFormat();
        seen[2] = context->GetOutputDesc(0)->GetStorageFormat();
        seen[3] = context->GetOutputDesc(1)->GetOriginFormat();
        tiling.set_action(4);
    } else if (what == "mode") {
        tiling.set_action(5);
    } else if (what == "list") {
        seen[0] = attributes.GetListInt(3)->GetSize();
        std::copy_n(attributes.GetListInt(3)->GetData(), seen[0], seen + 1);
    } else if (what == "platform") {
        uint64_t bytes = 0;
        uint32_t most = 0, least = 0;
        platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
        AscendC::GetTanhMaxMinTmpSize(ge::Shape({1000}), 2, false, most, least);
        seen[0] = bytes, seen[1] = platform.GetLibApiWorkSpaceSize(), seen[2] = most, seen[3] = least;
    } else if (what == "workspace" || what == "no system workspace") {
        tiling.set_action(1);
        context->GetWorkspaceSizes(1)[0] = 64 + (what == "workspace" ? platform.GetLibApiWorkSpaceSize() : 0);
    } else if (what == "unwritten workspace") {
        tiling.set_action(3);
        context->GetWorkspaceSizes(1)[0] = 64 + platform.GetLibApiWorkSpaceSize();
    } else if (what == "cleared" || what == "not cleared") {
        tiling.set_action(2);
        context->SetNeedAtomic(what == "cleared");
    } else if (what == "other struct") {
        ShortTiling other;
        other.set_only(77);
        context->SetTilingKey(7);
        return Save(other, context);
    }
    tiling.inner.set_scale(*attributes.GetFloat(1));
    tiling.inner.set_flag(*attributes.GetBool(2));
    tiling.set_cores(context->GetCompileInfo<CompileInfo>()->cores);
    tiling.set_seen(seen);
    return Save(tiling, context);
}

static ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    const std::string what = context->GetAttrs()->GetStr(0);
    *context->GetOutputShape(0) = {what == "wrong shape" ? 9 : 8};
    if (what == "unknown shape") {
        *context->GetOutputShape(0) = {-1};
    }
    *context->GetOutputShape(1) = *context->GetInputShape(0);
    if (what == "image" && context->GetInputDesc(0)->GetOriginFormat() != ge::FORMAT_NCHW) {
        return ge::GRAPH_FAILED;
    }
    return what == "no shape" ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Probe).Tiling(Tiling).TilingParse<CompileInfo>(Parse);
IMPL_OP_INFERSHAPE(Probe).InferShape(InferShape);
}
