// Dumps a sliced copy, its round trip through int4b_t, and a Select with a mask of whole elements.
#include "acl/acl.h"
#include "kernel_operator.h"
#include "tiling/tiling_api.h"

using namespace AscendC;

constexpr uint32_t ROW = 20, COUNT = 32;

__global__ __vector__ void convert(GM_ADDR input)
{
    GlobalTensor<half> x;
    x.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(input));
    LocalMemAllocator<> allocator;
    LocalTensor<half> tile = allocator.Alloc<half>(COUNT), back = allocator.Alloc<half>(COUNT);
    const SliceInfo written[] = {{0, 15, 0, 1, 16}, {0, 1, 0, 1, 2}}, read[] = {{2, 17, 0, 1, ROW}, {0, 2, 1, 1, 3}};
    DataCopy(tile, x, written, read, 2);
    DumpTensor(tile, 1, COUNT);

    LocalTensor<uint8_t> bytes = allocator.Alloc<uint8_t>(64);
    LocalTensor<int4b_t> packed = bytes.ReinterpretCast<int4b_t>();
    printf("%u values\n", packed.GetSize());
    Cast(packed[64], tile, RoundMode::CAST_FLOOR, COUNT);
    Cast<half, int4b_t>(back, bytes[32].ReinterpretCast<int4b_t>(), RoundMode::CAST_NONE, COUNT, 1, {1, 1, 8, 2});
    DumpTensor(back, 2, COUNT);

    SelectWithBytesMaskShapeInfo shape;
    shape.firstAxis = 2;
    shape.srcLastAxis = shape.maskLastAxis = 16;
    Select(tile, half(99), tile, back.ReinterpretCast<int16_t>(), allocator.Alloc<uint8_t>(1024), shape);
    DumpTensor(tile, 3, COUNT);
}

void PrintScratchSizes()
{
    uint32_t most = 0, least = 0;
    GetSelectMaxMinTmpSize(TensorShape({64, 80}), TensorShape({1}), 2, TensorShape({64, 96}), 1, false, most, least);
    std::printf("Select: %u to %u\n", least, most);
    SortConfig config;
    config.hasDstIndex = true;
    GetSortMaxMinTmpSize(TensorShape({100}), ge::DT_FLOAT16, ge::DT_UINT32, false, config, most, least);
    const auto& platform = *platform_ascendc::PlatformAscendCManager::GetInstance();
    std::printf("Sort: %u, %u, %u\n", least, GetSortTmpSize(platform, 64, 2), GetConcatTmpSize(platform, 64, 2));
}

int main()
{
    PrintScratchSizes();
    half values[3 * ROW];
    for (uint32_t index = 0; index < 3 * ROW; ++index) {
        values[index] = half(index * 0.25f - 4);
    }
    uint8_t* x = nullptr;
    aclrtMalloc((void**)&x, sizeof(values), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, sizeof(values), values, sizeof(values), ACL_MEMCPY_HOST_TO_DEVICE);
    convert<<<1, nullptr, nullptr>>>(x);
    return aclrtSynchronizeStream(nullptr);
}
