// TPipe, queues and buffers. Each is only a handle: the model keeps its state, in bytes.
#pragma once

#include "opcheck/tensors.h"

using event_t = int32_t;

namespace opcheck {

template <typename T>
AscendC::LocalTensor<uint8_t> AsBytes(const AscendC::LocalTensor<T>& tensor)
{
    return tensor.template ReinterpretCast<uint8_t>();
}

template <typename T>
AscendC::LocalTensor<T> AskForTensor(const char* name, Place place, Args arguments)
{
    return AscendC::LocalTensor<T>(Ask(name, place, {Type<uint8_t>()}, arguments));
}

// What TPipe and TBufPool share.
class Pool {
public:
    template <typename Queue>
    bool InitBuffer(Queue& que, Arg num, Arg len, Place place = Place())
    {
        Send("TPipe::InitBuffer", place, {}, {*this, que, num, len});
        return true;
    }

    template <typename Buffer>
    bool InitBuffer(Buffer& buf, Arg len, Place place = Place())
    {
        Send("TPipe::InitBuffer", place, {}, {*this, buf, len});
        return true;
    }

    bool InitBufPool(Pool& bufPool, Arg len, Place place = Place())
    {
        Send("TPipe::InitBufPool", place, {}, {*this, bufPool, len});
        return true;
    }

    bool InitBufPool(Pool& bufPool, Arg len, Pool& shareBuf, Place place = Place())
    {
        Send("TPipe::InitBufPool", place, {}, {*this, bufPool, len, shareBuf});
        return true;
    }

    void OpcheckEncode(Message& message) const
    {
        message.Describe("TPipe");
        message.Word(handle_);
    }

private:
    uint64_t handle_ = NewHandle();
};

}  // namespace opcheck

namespace AscendC {

using TEventID = int8_t;
using MutexID = uint8_t;
class TPipe;

}  // namespace AscendC

namespace opcheck {
inline AscendC::TPipe* currentPipe = nullptr;
}

inline AscendC::TPipe* GetTPipePtr() { return opcheck::currentPipe; }

namespace AscendC {

using ::GetTPipePtr;

class TPipe : public opcheck::Pool {
public:
    TPipe(opcheck::Place place = opcheck::Place()) : place_(place) { Init(place); }
    TPipe(const TPipe&) = delete;
    ~TPipe() { Destroy(place_); }

    void Init(opcheck::Place place = opcheck::Place())
    {
        opcheck::currentPipe = this;
        opcheck::Send("TPipe::Init", place, {}, {*this});
    }

    void Destroy(opcheck::Place place = opcheck::Place()) { opcheck::Send("TPipe::Destroy", place, {}, {*this}); }
    void Reset(opcheck::Place place = opcheck::Place()) { opcheck::Send("TPipe::Reset", place, {}, {*this}); }

    // Event ids belong to the core, so these three work even through a null GetTPipePtr().
    static TEventID FetchEventID(HardEvent event, opcheck::Place place = opcheck::Place())
    {
        return opcheck::ResultOf<TEventID>(opcheck::Ask("TPipe::FetchEventID", place, {}, {event}));
    }

    template <HardEvent event>
    static TEventID FetchEventID(opcheck::Place place = opcheck::Place())
    {
        return FetchEventID(event, place);
    }

    template <HardEvent event>
    static TEventID AllocEventID(opcheck::Place place = opcheck::Place())
    {
        return opcheck::ResultOf<TEventID>(opcheck::Ask("TPipe::AllocEventID", place, {event}, {}));
    }

    template <HardEvent event>
    static void ReleaseEventID(TEventID id, opcheck::Place place = opcheck::Place())
    {
        opcheck::Send("TPipe::ReleaseEventID", place, {event}, {id});
    }

private:
    opcheck::Place place_;
};

template <pipe_t src, pipe_t dst>
class TQueSync {
public:
    void SetFlag(TEventID id, opcheck::Place place = opcheck::Place())
    {
        opcheck::Send("set_flag", place, {}, {src, dst, id});
    }

    void WaitFlag(TEventID id, opcheck::Place place = opcheck::Place())
    {
        opcheck::Send("wait_flag", place, {}, {src, dst, id});
    }
};

template <TPosition pos, uint32_t bufIDSize = 4>
class TBufPool : public opcheck::Pool {
public:
    void Reset(opcheck::Place place = opcheck::Place()) { opcheck::Send("TBufPool::Reset", place, {}, {*this}); }
};

// A queue's `mask` may point to one. InitBuffer must agree with bufferLen and bufferNumber, unless they
// are 0. The other fields are reserved, or are for the Cube unit's positions, which the model refuses.
struct TQueConfig {
    bool nd2nz = false;
    bool nz2nd = false;
    bool scmBlockGroup = false;
    uint32_t bufferLen = 0;
    uint32_t bufferNumber = 0;
    uint32_t consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false;
    bool enableLoopQueue = false;
};

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
public:
    template <typename T>
    LocalTensor<T> AllocTensor(opcheck::Place place = opcheck::Place())
    {
        return opcheck::AskForTensor<T>("TQue::AllocTensor", place, {*this});
    }

    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor, opcheck::Place place = opcheck::Place())
    {
        tensor = AllocTensor<T>(place);
    }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor, opcheck::Place place = opcheck::Place())
    {
        opcheck::Send("TQue::EnQue", place, {}, {*this, opcheck::AsBytes(tensor)});
        return true;
    }

    template <TPosition srcUserPos, TPosition dstUserPos, typename T>
    bool EnQue(const LocalTensor<T>& tensor, opcheck::Place place = opcheck::Place())
    {
        opcheck::Send("TQue::EnQue", place, {srcUserPos, dstUserPos}, {*this, opcheck::AsBytes(tensor)});
        return true;
    }

    template <typename T>
    LocalTensor<T> DeQue(opcheck::Place place = opcheck::Place())
    {
        return opcheck::AskForTensor<T>("TQue::DeQue", place, {*this});
    }

    template <TPosition srcUserPos, TPosition dstUserPos, typename T>
    LocalTensor<T> DeQue(opcheck::Place place = opcheck::Place())
    {
        return DeQue<T>(place);  // It waits for whichever flag EnQue set.
    }

    // For a kernel that still holds the tensor, and wants only the wait.
    void DeQue(opcheck::Place place = opcheck::Place()) { DeQue<uint8_t>(place); }

    template <typename T>
    void DeQue(LocalTensor<T>& tensor, opcheck::Place place = opcheck::Place())
    {
        opcheck::Send("TQue::DeQue", place, {}, {*this, opcheck::AsBytes(tensor)});
    }

    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor, opcheck::Place place = opcheck::Place())
    {
        opcheck::Send("TQue::FreeTensor", place, {}, {*this, opcheck::AsBytes(tensor)});
    }

    void FreeAllEvent(opcheck::Place place = opcheck::Place())
    {
        opcheck::Send("TQue::FreeAllEvent", place, {}, {*this});
    }

    int32_t GetTensorCountInQue(opcheck::Place place = opcheck::Place())
    {
        return opcheck::ResultOf<int32_t>(opcheck::Ask("TQue::GetTensorCountInQue", place, {}, {*this}));
    }

    bool HasIdleBuffer(opcheck::Place place = opcheck::Place())
    {
        return opcheck::ResultOf<bool>(opcheck::Ask("TQue::HasIdleBuffer", place, {}, {*this}));
    }

    bool HasTensorInQue(opcheck::Place place = opcheck::Place()) { return GetTensorCountInQue(place) > 0; }
    bool VacantInQue(opcheck::Place place = opcheck::Place()) { return GetTensorCountInQue(place) < depth; }

    void OpcheckEncode(opcheck::Message& message) const
    {
        message.MarkAsAboutQueue();
        message.Describe("TQue");
        message.Word(handle_);
        message.Word(static_cast<uint64_t>(src));
        message.Word(static_cast<uint64_t>(dst));
        message.Word(depth);
        if constexpr (std::is_pointer_v<decltype(mask)>) {
            message.Word(mask->bufferNumber);
            message.Word(mask->bufferLen);
        } else {
            message.Word(0);
            message.Word(0);
        }
    }

private:
    uint64_t handle_ = opcheck::NewHandle();
};

// A queue at VECIN is filled from global memory, and one at VECOUT is emptied into it.
template <TPosition pos, int32_t depth, auto mask = 0>
class TQue : public TQueBind<
                 pos == TPosition::VECIN ? TPosition::GM : pos,
                 pos == TPosition::VECOUT ? TPosition::GM : pos,
                 depth,
                 mask> {};

template <TPosition pos = TPosition::LCM>
class TBuf {
public:
    template <typename T>
    LocalTensor<T> Get(opcheck::Place place = opcheck::Place())
    {
        return opcheck::AskForTensor<T>("TBuf::Get", place, {*this});
    }

    template <typename T>
    LocalTensor<T> Get(uint32_t len, opcheck::Place place = opcheck::Place())
    {
        return GetWithOffset<T>(len, 0, place);
    }

    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset, opcheck::Place place = opcheck::Place())
    {
        const uint32_t bytes = static_cast<uint32_t>(opcheck::BytesOf<T>(size));
        return opcheck::AskForTensor<T>("TBuf::GetWithOffset", place, {*this, bytes, bufOffset});
    }

    // A TBuf accepts a queue's calls too. On a device they order nothing.
    template <typename T>
    LocalTensor<T> AllocTensor(opcheck::Place place = opcheck::Place()) { return Get<T>(place); }
    template <typename T>
    LocalTensor<T> DeQue(opcheck::Place place = opcheck::Place()) { return Get<T>(place); }
    template <typename T>
    void EnQue(const LocalTensor<T>&) {}
    template <typename T>
    void FreeTensor(const LocalTensor<T>&) {}

    void OpcheckEncode(opcheck::Message& message) const
    {
        message.MarkAsAboutQueue();
        message.Describe("TBuf");
        message.Word(handle_);
        message.Word(static_cast<uint64_t>(pos));
    }

private:
    uint64_t handle_ = opcheck::NewHandle();
};

// It neither rounds nor frees, so each tensor starts where the last one ended.
template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
public:
    template <TPosition pos, typename DataType>
    LocalTensor<DataType> Alloc(uint32_t tileSize, opcheck::Place place = opcheck::Place())
    {
        const uint32_t address = next_;
        next_ += static_cast<uint32_t>(opcheck::BytesOf<DataType>(tileSize));
        return LocalTensor<DataType>(pos, address, tileSize, place);
    }

    template <TPosition pos, typename DataType, uint32_t tileSize>
    LocalTensor<DataType> Alloc(opcheck::Place place = opcheck::Place())
    {
        return Alloc<pos, DataType>(tileSize, place);
    }

    template <typename DataType>
    LocalTensor<DataType> Alloc(uint32_t tileSize, opcheck::Place place = opcheck::Place())
    {
        return Alloc<POSITION, DataType>(tileSize, place);
    }

    template <typename DataType, uint32_t tileSize>
    LocalTensor<DataType> Alloc(opcheck::Place place = opcheck::Place())
    {
        return Alloc<POSITION, DataType>(tileSize, place);
    }

    uint32_t GetCurAddr() const { return next_; }

private:
    static constexpr TPosition POSITION = hard == Hardware::UB ? TPosition::VECCALC : TPosition::A1;
    uint32_t next_ = 0;
};

template <typename T, TPosition pos>
bool PopStackBuffer(LocalTensor<T>& popLocal, opcheck::Place place = opcheck::Place())
{
    popLocal = opcheck::AskForTensor<T>("PopStackBuffer", place, {*GetTPipePtr()});
    return true;
}

}  // namespace AscendC
