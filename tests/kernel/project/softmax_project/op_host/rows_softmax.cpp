// A project whose tiling data holds one of the high-level APIs' own. Never compiled with CANN.
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/tiling_api.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(RowsSoftmaxTilingData)
TILING_DATA_FIELD_DEF(uint32_t, scratchBytes);
TILING_DATA_FIELD_DEF_STRUCT(SoftMaxTiling, softmax);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(RowsSoftmax, RowsSoftmaxTilingData)

static ge::graphStatus Tile(gert::TilingContext* context)
{
    const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
    const ge::Shape shape({x.GetDim(0), x.GetDim(1)});
    RowsSoftmaxTilingData tiling;
    tiling.set_scratchBytes(AscendC::GetSoftMaxMinTmpSize(shape, sizeof(float), false));
    AscendC::SoftMaxTilingFunc(shape, sizeof(float), tiling.get_scratchBytes(), tiling.softmax);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(1);
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ops {
class RowsSoftmax : public OpDef {
public:
    explicit RowsSoftmax(const char* name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        this->AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
    }
};
OP_ADD(RowsSoftmax);
}  // namespace ops
