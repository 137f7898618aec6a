// A kernel that stub_host.cpp starts through ACLRT_LAUNCH_KERNEL.
#include "kernel_operator.h"
#include "stub_tiling.h"

extern "C" __global__ __aicore__ void fill(GM_ADDR y, float scale, int16_t shift, Tiling tiling)
{
    AscendC::GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float*)y);
    yGm.SetValue(0, scale * tiling.value + shift + OFFSET);
}
