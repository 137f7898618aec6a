// The registers of the Reg API, and the bounds of a vector function.
//
// Waiting for a reply takes far longer than a call on one register. So the few calls that every
// loop makes are written out here, and count down or move their pointer without the model.
#pragma once

#include "opcheck/generated_types.h"
#include "opcheck/message.h"

namespace opcheck {

// Inside one vector function, a load can overtake a store.
class VectorFunction {
public:
    explicit VectorFunction(Place place = Place()) : place_(place)
    {
        if (depth_++ == 0) {
            Send(".enter", place_, {}, {});
        }
    }
    VectorFunction(const VectorFunction&) = delete;
    ~VectorFunction()
    {
        if (--depth_ == 0) {
            Send(".leave", place_, {}, {});
        }
    }

private:
    // Both asc_vf_call and the function that it calls make one, and the model hears only of the outer.
    static inline int depth_ = 0;
    Place place_;
};

template <typename T>
T* Offset(T* pointer, uint32_t bytes)
{
    return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(pointer) + bytes);
}

}  // namespace opcheck

#define __VEC_SCOPE__ if (::opcheck::VectorFunction opcheckVectorFunction; true)

template <auto function, typename... Arguments>
void asc_vf_call(Arguments&&... arguments)
{
    __VEC_SCOPE__ { function(arguments...); }
}

namespace AscendC {

using ::asc_vf_call;

template <auto function, typename... Arguments>
void VF_CALL(Arguments&&... arguments)
{
    asc_vf_call<function>(arguments...);
}

// As template arguments, these leave a type to be deduced.
struct DefaultType {};
struct BinaryDefaultType {};

namespace Reg {

using AscendC::DefaultType;
using AscendC::ReduceType;

// The model knows a register by this object's address, so a cast of a reference to it retypes it.
template <typename T, const RegTrait& regTrait = RegTraitNumOne>
class RegTensor {
public:
    using ActualT = T;
    using OpcheckRegister = void;
    static constexpr RegTrait trait = regTrait;
    static constexpr int REG_NUM = regTrait.REG_NUM;

    RegTensor(opcheck::Place place = opcheck::Place()) { opcheck::Send(".declare", place, {}, {*this}); }
    RegTensor(const RegTensor& other) : RegTensor() { *this = other; }

    RegTensor& operator=(const RegTensor& other)
    {
        opcheck::Send(".assign", opcheck::Place(), {}, {*this, other});
        return *this;
    }

    void OpcheckEncode(opcheck::Message& message) const
    {
        if (declaredCount_ != REG_NUM) {
            // Such a cast reaches the low halves of a pair's lanes, which the model keeps whole.
            message.Describe("unknown", "RegTraitNumTwo-cast-to-RegTraitNumOne");
            return;
        }
        message.Describe(REG_NUM == 2 ? "pair" : "register", opcheck::TypeName<T>());
        message.Word(reinterpret_cast<uint64_t>(this));
    }

private:
    int declaredCount_ = REG_NUM;
};

// The id of a value that the model keeps. 0 is a mask that has none yet.
class MaskReg {
public:
    using OpcheckRegister = void;

    MaskReg() = default;
    explicit MaskReg(opcheck::Reply reply) : id_(reply.word) {}

    void OpcheckEncode(opcheck::Message& message) const
    {
        message.Describe("mask");
        message.Word(id_);
    }

private:
    uint64_t id_ = 0;
};

// The model knows it by its address, and keeps what it carries from one call to the next.
class UnalignReg {
public:
    void OpcheckEncode(opcheck::Message& message) const
    {
        message.Describe("unalign");
        message.Word(reinterpret_cast<uint64_t>(this));
    }
};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

template <typename T, const RegTrait& regTrait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& count)
{
    static_assert(regTrait.REG_NUM == 1 || sizeof(T) > 2, "RegTraitNumTwo is for 64-bit and complex types");
    constexpr uint32_t LANES = regTrait.REG_NUM * 256 / sizeof(T);
    const uint32_t enabled = count < LANES ? count : LANES;
    count -= enabled;
    // kernel/objects.py knows this id for a mask of leading lanes.
    return MaskReg(opcheck::Reply{uint64_t{1} << 63 | LANES << 16 | enabled, 0});
}

template <typename T>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1 = 0, uint32_t stride1 = 0,
    uint16_t index2 = 0, uint32_t stride2 = 0, uint16_t index3 = 0, uint32_t stride3 = 0)
{
    const uint32_t elements = index0 * stride0 + index1 * stride1 + index2 * stride2 + index3 * stride3;
    return {static_cast<uint32_t>(elements * sizeof(T))};
}

// These fit better than the generated functions of the same names, which take all other forms.
#define OPCHECK_ALIGNED_LOAD(name)                                                                                \
    template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U, typename Element>        \
    void name(RegTensor<U>& dstReg, Element* srcAddr, opcheck::Place place = opcheck::Place())                    \
    {                                                                                                             \
        opcheck::Send("Reg::" #name, place, {opcheck::Type<T>(), dist}, {dstReg, srcAddr});                       \
    }                                                                                                             \
    template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U, typename Element>        \
    void name(RegTensor<U>& dstReg, Element* srcAddr, AddrReg offset, opcheck::Place place = opcheck::Place())    \
    {                                                                                                             \
        name<T, dist>(dstReg, opcheck::Offset(srcAddr, offset.bytes), place);                                     \
    }                                                                                                             \
    template <typename T, PostLiteral postMode, LoadDist dist = LoadDist::DIST_NORM, typename U,                  \
        typename Element, std::enable_if_t<postMode == PostLiteral::POST_MODE_UPDATE, int> = 0>                   \
    void name(RegTensor<U>& dstReg, Element*& srcAddr, int32_t stride, opcheck::Place place = opcheck::Place())   \
    {                                                                                                             \
        name<T, dist>(dstReg, srcAddr, place);                                                                    \
        srcAddr += stride;                                                                                        \
    }

#define OPCHECK_ALIGNED_STORE(name)                                                                               \
    template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U, typename Element>      \
    void name(Element* dstAddr, RegTensor<U>& srcReg, MaskReg mask, opcheck::Place place = opcheck::Place())      \
    {                                                                                                             \
        opcheck::Send("Reg::" #name, place, {opcheck::Type<T>(), dist}, {dstAddr, srcReg, mask});                 \
    }                                                                                                             \
    template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U, typename Element>      \
    void name(Element* dstAddr, RegTensor<U>& srcReg, AddrReg offset, MaskReg mask,                               \
        opcheck::Place place = opcheck::Place())                                                                  \
    {                                                                                                             \
        name<T, dist>(opcheck::Offset(dstAddr, offset.bytes), srcReg, mask, place);                               \
    }                                                                                                             \
    template <typename T, PostLiteral postMode, StoreDist dist = StoreDist::DIST_NORM, typename U,                \
        typename Element, std::enable_if_t<postMode == PostLiteral::POST_MODE_UPDATE, int> = 0>                   \
    void name(Element*& dstAddr, RegTensor<U>& srcReg, int32_t stride, MaskReg mask,                              \
        opcheck::Place place = opcheck::Place())                                                                  \
    {                                                                                                             \
        name<T, dist>(dstAddr, srcReg, mask, place);                                                              \
        dstAddr += stride;                                                                                        \
    }

OPCHECK_ALIGNED_LOAD(LoadAlign)
OPCHECK_ALIGNED_LOAD(DataCopy)
OPCHECK_ALIGNED_STORE(StoreAlign)
OPCHECK_ALIGNED_STORE(DataCopy)
#undef OPCHECK_ALIGNED_LOAD
#undef OPCHECK_ALIGNED_STORE

}  // namespace Reg

// Not an alias, as kernels for older chips open a namespace of this name themselves.
namespace MicroAPI {
using namespace Reg;
}

}  // namespace AscendC

// The compiler's own spelling of UpdateMask.
struct OpcheckPostUpdate {};
inline constexpr OpcheckPostUpdate POST_UPDATE;
using vector_bool = AscendC::Reg::MaskReg;

inline vector_bool plt_b8(uint32_t& count, OpcheckPostUpdate) { return AscendC::Reg::UpdateMask<uint8_t>(count); }
inline vector_bool plt_b16(uint32_t& count, OpcheckPostUpdate) { return AscendC::Reg::UpdateMask<uint16_t>(count); }
inline vector_bool plt_b32(uint32_t& count, OpcheckPostUpdate) { return AscendC::Reg::UpdateMask<uint32_t>(count); }
