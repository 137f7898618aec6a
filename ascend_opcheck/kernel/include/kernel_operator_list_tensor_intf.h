// A list of tensors behind one kernel argument. Reading it is scalar code, checked like any other.
//
// In 64-bit words: the byte offset of the pointers; for each tensor its rank and index in one word,
// and then its sizes; the pointers. The first tensor's index may hold the count instead of 0.
#pragma once

#include "kernel_operator.h"

namespace AscendC {

class ListTensorDesc;

template <typename T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shapePtr) { sizes_ = shapePtr; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t offset) const { return sizes_[offset]; }
    T* GetDataPtr() const { return data_; }

    // As on a device, the size that it reports is in bytes.
    GlobalTensor<T> GetDataObj() const
    {
        uint64_t size = sizeof(T);
        for (uint32_t axis = 0; axis < rank_; ++axis) {
            size *= sizes_[axis];
        }
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, size);
        return tensor;
    }

private:
    friend class ListTensorDesc;

    uint32_t rank_ = 0;
    uint32_t index_ = 0;
    uint64_t* sizes_ = nullptr;
    T* data_ = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc() = default;
    ListTensorDesc(const void* data, uint32_t = 0, uint32_t = 0) { Init(data); }

    // The length and the count are checked only in the vendor's CPU build.
    void Init(const void* data, uint32_t = 0, uint32_t = 0)
    {
        words_ = static_cast<const uint64_t*>(data);
        pointers_ = words_ + words_[0] / sizeof(uint64_t);
        rank_ = static_cast<uint32_t>(words_[1]);
        count_ = static_cast<uint32_t>(words_[1] >> 32);
        if (count_ == 0) {
            // A list without shapes has one description, of two words.
            const uint64_t* last = pointers_ - (rank_ == 0 ? 2 : 1 + rank_);
            count_ = static_cast<uint32_t>(*last >> 32) + 1;
        }
    }

    uint32_t GetSize() const { return count_; }

    template <typename T>
    T* GetDataPtr(uint32_t index) const
    {
        return reinterpret_cast<T*>(pointers_[index]);
    }

    template <typename T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index) const
    {
        desc.rank_ = rank_;
        desc.index_ = index;
        desc.data_ = GetDataPtr<T>(index);
        const uint64_t* sizes = words_ + 2 + index * (1 + rank_);
        for (uint32_t axis = 0; axis < rank_; ++axis) {
            desc.sizes_[axis] = sizes[axis];
        }
    }

private:
    const uint64_t* words_ = nullptr;
    const uint64_t* pointers_ = nullptr;
    uint32_t rank_ = 0;
    uint32_t count_ = 0;
};

}  // namespace AscendC
