// Finds its input in a list of tensors, and dumps what a copy of several dimensions makes of it.
#include "acl/acl.h"
#include "kernel_operator_list_tensor_intf.h"

using namespace AscendC;

constexpr NdDmaConfig NEAREST_BY_ONE = {true, 1, 1};

__global__ __vector__ void rearrange(GM_ADDR tensors, int fault)
{
    ListTensorDesc list(tensors);
    uint64_t sizes[2];
    TensorDesc<int32_t> desc;
    desc.SetShapeAddr(sizes);
    list.GetDesc(desc, 1);
    printf("%u tensors; number %u is %u by %u\n", list.GetSize(), desc.GetIndex(), desc.GetShape(0), desc.GetShape(1));

    const GlobalTensor<int32_t> x = desc.GetDataObj();
    LocalTensor<int32_t> tile(TPosition::VECIN, 0, 64);
    NdDmaDci();
    DataCopy(tile, x, NdDmaParams<int32_t, 2>{{{1, 4}, {1, 7}, {4, 3}, {2, 1}, {1, 0}}, -1});
    DumpTensor(tile, 1, 28);
    DataCopy<int32_t, 2, NEAREST_BY_ONE>(tile, x, {{{1, 4}, {1, 6}, {4, 3}}, 0});
    DumpTensor(tile, 2, 30);
    const uint32_t pitch = fault == 1 ? 2 : 3;
    const uint64_t rowLength = fault == 2 ? 8 : 4;
    DataCopy(tile, x, MultiCopyParams<int32_t, 3>{{{rowLength, 2, 0}, {1, pitch, 8}, {3, 2, 2}}, 0});
    DumpTensor(tile[8], 3, 6);
}

int main(int, char* argv[])
{
    int32_t values[12];
    for (int32_t index = 0; index < 12; ++index) {
        values[index] = index;
    }
    void* x = nullptr;
    aclrtMalloc(&x, sizeof(values), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, sizeof(values), values, sizeof(values), ACL_MEMCPY_HOST_TO_DEVICE);
    const uint64_t words[] = {56, 2, 5, 6, 2 + (uint64_t{1} << 32), 3, 4, 0, reinterpret_cast<uint64_t>(x)};
    uint8_t* tensors = nullptr;
    aclrtMalloc((void**)&tensors, sizeof(words), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(tensors, sizeof(words), words, sizeof(words), ACL_MEMCPY_HOST_TO_DEVICE);
    rearrange<<<1, nullptr, nullptr>>>(tensors, argv[1][0] - '0');
    return aclrtSynchronizeStream(nullptr);
}
