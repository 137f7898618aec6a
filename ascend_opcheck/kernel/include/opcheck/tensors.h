// LocalTensor and GlobalTensor: an address and a length. The address tells the model its buffer.
#pragma once

#include "opcheck/generated_types.h"
#include "opcheck/message.h"

namespace opcheck {

// `t(i)` gives a plain reference, but automatic synchronisation covers it, unlike a raw pointer.
void NoteTensorElement(uint64_t address);

template <typename T>
T& ElementAt(uint64_t address)
{
    NoteTensorElement(address);
    return *reinterpret_cast<T*>(address);
}

template <typename T>
inline constexpr bool IS_INT4 = std::is_same_v<T, AscendC::int4b_t>;

template <typename T>
constexpr uint64_t BytesOf(uint64_t elements)
{
    return IS_INT4<T> ? elements / 2 : elements * sizeof(T);
}

// An element that SetValue has the model copy, so that the kernel's code never holds its value.
template <typename Tensor>
struct MovedElement {
    Tensor tensor;
    uint32_t index;
    int line;  // GetValue's, which in a long statement is not SetValue's.
};

template <typename Tensor>
struct MoveSource {
    MovedElement<Tensor> GetValue(uint32_t index, Place place = Place()) const { return {tensor, index, place.line}; }
    Tensor tensor;
};

template <typename T>
inline constexpr bool CAN_MOVE_ELEMENTS = false;

// building/source_text.py puts this around the `b` of `a.SetValue(i, b.GetValue(j))`. It changes
// nothing unless both are local tensors of one type. It takes only the type of `a`, so that `a` is
// still evaluated once, and it is constexpr because a kernel's own classes come here too.
template <typename Destination, typename Source>
constexpr decltype(auto) SourceOfMove(Source& source)
{
    using Tensor = std::decay_t<Destination>;
    if constexpr (CAN_MOVE_ELEMENTS<Tensor> && std::is_same_v<const Tensor, const Source>) {
        return MoveSource<Tensor>{source};
    } else {
        return source;
    }
}

}  // namespace opcheck

namespace AscendC {

using QuePosition = TPosition;

template <typename T>
using PrimT = T;

template <typename T>
class LocalTensor {
public:
    using PrimType = T;

    LocalTensor() = default;
    // From the model, whose length is in bytes.
    explicit LocalTensor(opcheck::Reply reply) : address_(reply.word), bytes_(reply.length) {}
    LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize, opcheck::Place place = opcheck::Place())
        : LocalTensor(opcheck::Ask("LocalTensor::LocalTensor", place, {}, {pos, addr, opcheck::BytesOf<T>(tileSize)}))
    {
    }

    // As in `dst = a + b`.
    template <typename Expression>
    auto operator=(const Expression& expression) const -> decltype(expression.OpcheckAssignTo(*this))
    {
        expression.OpcheckAssignTo(*this);
    }

    T GetValue(uint32_t index, opcheck::Place place = opcheck::Place()) const
    {
        if constexpr (opcheck::IS_SCALAR<T>) {
            return opcheck::ResultOf<T>(opcheck::Ask("LocalTensor::GetValue", place, {}, {*this, index}));
        } else {
            return (*this)(index);
        }
    }

    template <typename S>
    void SetValue(uint32_t index, S value, opcheck::Place place = opcheck::Place()) const
    {
        if constexpr (std::is_same_v<S, opcheck::MovedElement<LocalTensor>>) {
            opcheck::Ask(".move", place, {}, {*this, index, value.tensor, value.index, value.line});
        } else if constexpr (opcheck::IS_SCALAR<T>) {
            opcheck::Send("LocalTensor::SetValue", place, {}, {*this, index, static_cast<T>(value)});
        } else {
            (*this)(index) = value;
        }
    }

    T& operator()(uint32_t offset) const { return opcheck::ElementAt<T>(GetPhyAddr(offset)); }

    LocalTensor operator[](uint32_t offset) const
    {
        const uint64_t skipped = opcheck::BytesOf<T>(offset);
        return LocalTensor({address_ + skipped, skipped < bytes_ ? bytes_ - skipped : 0});
    }

    template <typename CAST_T>
    LocalTensor<CAST_T> ReinterpretCast() const
    {
        return LocalTensor<CAST_T>(opcheck::Reply{address_, bytes_});
    }

    template <typename S>
    void SetAddrWithOffset(const LocalTensor<S>& src, uint32_t offset)
    {
        *this = src[offset].template ReinterpretCast<T>();
    }

    uint64_t GetPhyAddr(uint32_t offset = 0) const { return address_ + opcheck::BytesOf<T>(offset); }
    uint32_t GetSize() const { return static_cast<uint32_t>(opcheck::IS_INT4<T> ? bytes_ * 2 : bytes_ / sizeof(T)); }
    uint32_t GetLength() const { return static_cast<uint32_t>(bytes_); }
    void SetSize(uint32_t size) { bytes_ = opcheck::BytesOf<T>(size); }
    void SetBufferLen(uint32_t dataLen) { bytes_ = dataLen; }

    void OpcheckEncode(opcheck::Message& message) const
    {
        message.Describe("local", opcheck::TypeName<T>());
        message.Word(address_);
        message.Word(GetSize());
    }

private:
    uint64_t address_ = 0;
    uint64_t bytes_ = 0;
};

template <typename T>
class GlobalTensor {
public:
    using PrimType = T;

    void SetGlobalBuffer(const T* buffer, uint64_t bufferSize = 0)
    {
        address_ = reinterpret_cast<uint64_t>(buffer);
        size_ = bufferSize;
    }

    T GetValue(uint64_t offset, opcheck::Place place = opcheck::Place()) const
    {
        if constexpr (opcheck::IS_SCALAR<T>) {
            return opcheck::ResultOf<T>(opcheck::Ask("GlobalTensor::GetValue", place, {}, {(*this)[offset], 0}));
        } else {
            return (*this)(offset);
        }
    }

    void SetValue(uint64_t offset, T value, opcheck::Place place = opcheck::Place()) const
    {
        if constexpr (opcheck::IS_SCALAR<T>) {
            opcheck::Send("GlobalTensor::SetValue", place, {}, {(*this)[offset], 0, value});
        } else {
            (*this)(offset) = value;
        }
    }

    T& operator()(uint64_t offset) const { return opcheck::ElementAt<T>(address_ + offset * sizeof(T)); }

    GlobalTensor operator[](uint64_t offset) const
    {
        GlobalTensor view;
        view.SetGlobalBuffer(GetPhyAddr(offset), offset < size_ ? size_ - offset : 0);
        return view;
    }

    template <typename CAST_T>
    GlobalTensor<CAST_T> ReinterpretCast() const
    {
        GlobalTensor<CAST_T> view;
        view.SetGlobalBuffer(reinterpret_cast<CAST_T*>(address_), opcheck::BytesOf<T>(size_) / sizeof(CAST_T));
        return view;
    }

    T* GetPhyAddr(uint64_t offset = 0) const { return reinterpret_cast<T*>(address_ + opcheck::BytesOf<T>(offset)); }
    uint64_t GetSize() const { return size_; }

    // The L2 cache changes how long an access takes, and never what it sees.
    template <CacheRwMode rwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode)
    {
    }

    void OpcheckEncode(opcheck::Message& message) const
    {
        message.Describe("global", opcheck::TypeName<T>());
        message.Word(address_);
        message.Word(size_);
    }

private:
    uint64_t address_ = 0;
    uint64_t size_ = 0;
};

}  // namespace AscendC

template <typename T>
inline constexpr bool opcheck::CAN_MOVE_ELEMENTS<AscendC::LocalTensor<T>> = opcheck::IS_SCALAR<T>;
