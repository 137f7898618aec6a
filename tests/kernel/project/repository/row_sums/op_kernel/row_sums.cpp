#include "basic_api/kernel_operator_list_tensor_intf.h"
#include "row_sums_tiling.h"

__aicore__ inline void SumRows(GM_ADDR x, int32_t start, GM_ADDR y, uint32_t rowsDropped)
{
    AscendC::ListTensorDesc inputs(x), outputs(y);
    for (uint32_t item = 0; item < inputs.GetSize(); ++item) {
        uint64_t sizes[8];
        AscendC::TensorDesc<float> input;
        input.SetShapeAddr(sizes);
        inputs.GetDesc(input, item);
        for (uint64_t row = 0; row < sizes[0] - rowsDropped; ++row) {
            float sum = start;
            for (uint64_t column = 0; column < sizes[1]; ++column) {
                sum += input.GetDataPtr()[row * sizes[1] + column];
            }
            outputs.GetDataPtr<float>(item)[row] = sum;
        }
    }
}

extern "C" __global__ __aicore__ void row_sums(GM_ADDR x, GM_ADDR start, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(RowSumsTiling);
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(1)) {
        SumRows(x, *(__gm__ int32_t*)start, y, data.rowsDropped);
    } else if (TILING_KEY_IS(2)) {
        SumRows(x, 0, y, data.rowsDropped);
    }
}
