// Stores what it was told in y: the four values that the host saw, and then four more.
#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"
#include "lib/math/kernel_operator_tanh_intf.h"

extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR bias, GM_ADDR sizes, GM_ADDR y, GM_ADDR spare,
                                            GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    __gm__ DTYPE_Y* out = (__gm__ DTYPE_Y*)y;
    *(__gm__ DTYPE_SPARE*)spare = 0;
#if TILING_KEY_IS(7)
    for (int index = 0; index < 8; ++index) {
        out[index] = data.only;
    }
#elif ORIG_DTYPE_X == DT_FLOAT
    if (data.action == 2) {
        return;
    }
    for (int index = 0; index < 4; ++index) {
        out[index] = data.seen[index];
    }
    out[4] = static_cast<int64_t>(data.inner.scale * 10);
    out[5] = data.inner.flag;
    out[6] = data.cores;
    out[7] = bias != nullptr;
    if (data.action == 1) {
        workspace[63] = 5;
        out[0] = AscendC::GetUserWorkspace(workspace)[63];
    } else if (data.action == 3) {
        out[0] = workspace[63];
    } else if (data.action == 4) {
        out[4] = FORMAT_X;
    } else if (data.action == 5) {
#if HIGH_PERFORMANCE
        out[0] = 1;
#endif
#if HIGH_PRECISION
        out[1] = 1;
#endif
    }
#endif
}
