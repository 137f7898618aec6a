// Calls a vector function as any other, without asc_vf_call. It reloads what it has stored.
#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

struct Start {
    float value = 1;
};

__simd_vf__ inline void StoreAndReload(__ubuf__ float* tile, bool waits, Start start = {});

__simd_vf__ inline void StoreAndReload(__ubuf__ float* tile, bool waits, Start start)
{
    Reg::RegTensor<float> stored, loaded;
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::Duplicate(stored, start.value);
    Reg::StoreAlign(tile, stored, all);
    if (waits) {
        Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
    }
    Reg::LoadAlign(loaded, tile);
}

__simd_vf__ inline void Reload(__ubuf__ float* tile, Start = {})
{
    Reg::RegTensor<float> loaded;
    Reg::LoadAlign(loaded, tile);
}

__global__ __vector__ void reload(bool waits)
{
    LocalTensor<float> tile(TPosition::VECCALC, 0, 64);
    StoreAndReload((__ubuf__ float*)tile.GetPhyAddr(), waits);
    // The end of one vector function comes before the start of the next.
    Reload((__ubuf__ float*)tile.GetPhyAddr());
}

int main(int count, char*[])
{
    reload<<<1, nullptr, nullptr>>>(count > 1);
    return aclrtSynchronizeStream(nullptr);
}
