// Vector registers, mask registers, and the bounds of a vector function.
#pragma once

#include "opcheck/generated_types.h"
#include "opcheck/message.h"

namespace opcheck {

// Inside one vector function, a load can overtake a store.
class VectorFunction {
public:
    explicit VectorFunction(Place place = Place()) : place_(place) { Send(".enter", place_, {}, {}); }
    VectorFunction(const VectorFunction&) = delete;
    ~VectorFunction() { Send(".leave", place_, {}, {}); }

private:
    Place place_;
};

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

// The model knows a register by this object's address, so a cast of a reference to it retypes it.
template <typename T, const RegTrait& regTrait = RegTraitNumOne>
class RegTensor {
public:
    using ActualT = T;
    using OpcheckRegister = void;
    static constexpr RegTrait trait = regTrait;

    RegTensor(opcheck::Place place = opcheck::Place()) { opcheck::Send(".declare", place, {regTrait}, {*this}); }
    RegTensor(const RegTensor& other) : RegTensor() { *this = other; }

    RegTensor& operator=(const RegTensor& other)
    {
        opcheck::Send(".assign", opcheck::Place(), {}, {*this, other});
        return *this;
    }

    void OpcheckEncode(opcheck::Message& message) const
    {
        message.Describe("register", opcheck::TypeName<T>());
        message.Word(reinterpret_cast<uint64_t>(this));
    }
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

}  // namespace Reg

namespace MicroAPI = Reg;

}  // namespace AscendC
