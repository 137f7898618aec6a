// What the API table cannot state: types that are only names, and arithmetic written as operators.
#pragma once

#include "opcheck/generated_calls.h"
#include "opcheck/tensors.h"

// Kernels name these with and without the namespace.
using AscendC::tiling::LayerNormSeparateTiling;
using AscendC::tiling::LayerNormTiling;
using AscendC::tiling::SoftMaxTiling;
using AscendC::tiling::UnPadTiling;

namespace AscendC {
using tiling::LayerNormSeparateTiling;
using tiling::LayerNormTiling;
using tiling::SoftMaxTiling;
using tiling::UnPadTiling;

namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce
}  // namespace AscendC

namespace opcheck {

template <>
inline constexpr const char* OTHER_TYPE_NAME<AscendC::Pattern::Reduce::AR> = "Pattern::Reduce::AR";
template <>
inline constexpr const char* OTHER_TYPE_NAME<AscendC::Pattern::Reduce::RA> = "Pattern::Reduce::RA";

// An operator can have no default argument, so the conversion of its operand notes the line.
template <typename T>
struct RightOperand {
    RightOperand(const AscendC::LocalTensor<T>& operand, Place where = Place()) : tensor(operand), place(where) {}

    AscendC::LocalTensor<T> tensor;
    Place place;
};

// `dst = a + b` is Add over all of dst.
template <typename T>
struct TensorArithmetic {
    void OpcheckAssignTo(const AscendC::LocalTensor<T>& dst) const
    {
        Send(api, right.place, {}, {dst, left, right.tensor, dst.GetSize()});
    }

    const char* api;
    AscendC::LocalTensor<T> left;
    RightOperand<T> right;
};

// `dst = a < b` is Compare over all of a.
template <typename T>
struct TensorComparison {
    template <typename U>
    void OpcheckAssignTo(const AscendC::LocalTensor<U>& dst) const
    {
        Send("Compare", right.place, {}, {dst, left, right.tensor, mode, left.GetSize()});
    }

    AscendC::CMPMODE mode;
    AscendC::LocalTensor<T> left;
    RightOperand<T> right;
};

}  // namespace opcheck

namespace AscendC {

#define OPCHECK_TENSOR_OPERATOR(symbol, Expression, meaning)                                             \
    template <typename T>                                                                                \
    opcheck::Expression<T> operator symbol(const LocalTensor<T>& left,                                   \
                                           opcheck::RightOperand<typename LocalTensor<T>::PrimType> right) \
    {                                                                                                    \
        return {meaning, left, right};                                                                   \
    }
OPCHECK_TENSOR_OPERATOR(+, TensorArithmetic, "Add")
OPCHECK_TENSOR_OPERATOR(-, TensorArithmetic, "Sub")
OPCHECK_TENSOR_OPERATOR(*, TensorArithmetic, "Mul")
OPCHECK_TENSOR_OPERATOR(/, TensorArithmetic, "Div")
OPCHECK_TENSOR_OPERATOR(&, TensorArithmetic, "And")
OPCHECK_TENSOR_OPERATOR(|, TensorArithmetic, "Or")
OPCHECK_TENSOR_OPERATOR(<, TensorComparison, CMPMODE::LT)
OPCHECK_TENSOR_OPERATOR(>, TensorComparison, CMPMODE::GT)
OPCHECK_TENSOR_OPERATOR(<=, TensorComparison, CMPMODE::LE)
OPCHECK_TENSOR_OPERATOR(>=, TensorComparison, CMPMODE::GE)
OPCHECK_TENSOR_OPERATOR(==, TensorComparison, CMPMODE::EQ)
OPCHECK_TENSOR_OPERATOR(!=, TensorComparison, CMPMODE::NE)
#undef OPCHECK_TENSOR_OPERATOR

}  // namespace AscendC

// A sum that goes to the register needs no destination.
template <typename T>
void vcadd(std::nullptr_t, T* src, uint8_t repeatTime, uint16_t dstRepStride, uint16_t srcBlkStride,
           uint16_t srcRepStride, bool toRegister, opcheck::Place place = opcheck::Place())
{
    opcheck::Send("vcadd", place, {},
                  {static_cast<T*>(nullptr), src, repeatTime, dstRepStride, srcBlkStride, srcRepStride, toRegister});
}

// A project's tiling data goes in here if it holds one of the tilings above.
struct OpcheckTilingsAreDeclared;
