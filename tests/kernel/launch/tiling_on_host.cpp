// A sample whose main() works out its tiling with the toolkit's classes.
#include "acl/acl.h"
#include "tiling/tiling_api.h"

BEGIN_TILING_DATA_DEF(Tiling)
TILING_DATA_FIELD_DEF(uint8_t, cores);
TILING_DATA_FIELD_DEF(uint32_t, scratchBytes);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Show, Tiling)

const uint32_t CORES = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAiv();

__global__ __vector__ void show(__gm__ uint8_t* tiling)
{
    printf("%u cores, %u bytes\n", tiling[0], reinterpret_cast<__gm__ uint32_t*>(tiling)[1]);
}

int main()
{
    Tiling tiling;
    tiling.set_cores(CORES);
    tiling.set_scratchBytes(AscendC::GetGeluMaxTmpSize(AscendC::TensorShape({4, 100}), sizeof(half)));
    uint8_t bytes[8];
    tiling.SaveToBuffer(bytes, sizeof(bytes));
    uint8_t* device = nullptr;
    aclrtMalloc((void**)&device, sizeof(bytes), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(device, sizeof(bytes), bytes, sizeof(bytes), ACL_MEMCPY_HOST_TO_DEVICE);
    show<<<1, nullptr, nullptr>>>(device);
    return aclrtSynchronizeStream(nullptr);
}
