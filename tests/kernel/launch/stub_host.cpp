#include <cstdio>

#include "acl/acl.h"
#include "aclrtlaunch_fill.h"
#include "stub_tiling.h"

int main(int argc, char*[])
{
    void* yDevice = nullptr;
    aclrtMalloc(&yDevice, sizeof(float), ACL_MEM_MALLOC_HUGE_FIRST);
    Tiling tiling = {4};
    if (argc > 1) {
        ACLRT_LAUNCH_KERNEL(fill)(1, nullptr, yDevice);
    }
    ACLRT_LAUNCH_KERNEL(fill)(1, nullptr, yDevice, 2.5, -3, &tiling);
    aclrtSynchronizeStream(nullptr);
    float y = 0;
    aclrtMemcpy(&y, sizeof(y), yDevice, sizeof(y), ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%g\n", y);
}
