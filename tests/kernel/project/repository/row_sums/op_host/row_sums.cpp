// For each tensor of the list x, the list y has the sums of its rows, plus `start`.
#include "declare.h"

namespace ops {
static ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    for (size_t item = 0; item < context->GetIrInputInstanceInfo(0)->GetInstanceNum(); ++item) {
        *context->GetOutputShape(item) = {context->GetDynamicInputShape(0, item)->GetDim(0)};
    }
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferDataType(gert::InferDataTypeContext* context)
{
    const bool isWrong = Fault(context) == "type";
    return context->SetOutputDataType(0, context->GetRequiredInputDataType(isWrong ? 1 : 0));
}

class RowSums : public OpDef {
public:
    explicit RowSums(const char* name) : OpDef(name)
    {
        DECLARE_LIST(Input, x);
        this->Input("start").DataType({ge::DT_INT32});
        DECLARE_LIST(Output, y);
        this->Attr("fault").AttrType(OPTIONAL).String("");
        this->SetInferShape(InferShape).SetInferDataType(InferDataType);
        this->AICore().AddConfig("ascend910").AddConfig("ascend910b");
    }
};
OP_ADD(RowSums);
}
