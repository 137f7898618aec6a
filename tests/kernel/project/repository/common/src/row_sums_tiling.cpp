#include "declare.h"
#include "row_sums_tiling.h"

static ge::graphStatus Tiling(gert::TilingContext* context)
{
    const std::string fault = Fault(context);
    context->GetTilingData<RowSumsTiling>()->rowsDropped = fault == "tail" ? 1 : 0;
    context->SetTilingKey(fault == "key" ? 3 : 1);
    context->SetBlockDim(1);
    // `start` is the OpDef's second input, however long the list before it is.
    return context->GetRequiredInputDesc(1)->GetDataType() == ge::DT_INT32 ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

IMPL_OP_OPTILING(RowSums).Tiling(Tiling);
