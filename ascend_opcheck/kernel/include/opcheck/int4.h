// Cast to and from int4b_t. Two values share a byte, so the model is given the tensor's bytes.
#pragma once

#include "opcheck/generated_calls.h"
#include "opcheck/tensors.h"

namespace opcheck {

template <typename T, typename U>
using IfEitherIsInt4 = std::enable_if_t<IS_INT4<T> != IS_INT4<U>>;

template <typename T>
auto BytesIfInt4(const AscendC::LocalTensor<T>& tensor)
{
    return tensor.template ReinterpretCast<std::conditional_t<IS_INT4<T>, uint8_t, T>>();
}

template <typename Result>
inline constexpr const char* INT4_CAST = IS_INT4<Result> ? "int4b_t::CastTo" : "int4b_t::CastFrom";

}  // namespace opcheck

namespace AscendC {

template <typename T, typename U>
opcheck::IfEitherIsInt4<T, U> Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, opcheck::Arg roundMode,
                                   opcheck::Arg count, opcheck::Place place = opcheck::Place())
{
    opcheck::Send(opcheck::INT4_CAST<T>, place, {},
                  {opcheck::BytesIfInt4(dst), opcheck::BytesIfInt4(src), roundMode, count});
}

template <typename T, typename U, bool isSetMask = true>
opcheck::IfEitherIsInt4<T, U> Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, opcheck::Arg roundMode,
                                   opcheck::Arg mask, opcheck::Arg repeatTime, opcheck::Arg repeatParams,
                                   opcheck::Place place = opcheck::Place())
{
    opcheck::Send(opcheck::INT4_CAST<T>, place, {isSetMask},
                  {opcheck::BytesIfInt4(dst), opcheck::BytesIfInt4(src), roundMode, mask, repeatTime, repeatParams});
}

}  // namespace AscendC
