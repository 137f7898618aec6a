// The device compiler's keywords, which mean nothing to a host's.
//
// __global__, __mix__, __cube__ and __simd_vf__ are missing on purpose: the build finds kernels and
// vector functions by them, and then removes them from the text.
#pragma once

#define __aicore__
#define __vector__
#define __host__
#define __host_aicore__
#define __simd_callee__
#define __schedmode__(mode)
#define __forceinline__ inline
#define __kfc_workspace__

// Address spaces. The model tells them apart by the address itself.
#define __gm__
#define __ubuf__
#define __local_mem__

#define GM_ADDR uint8_t*

#ifndef likely
#define likely(condition) (condition)
#define unlikely(condition) (condition)
#endif

// Only vector cores are modelled.
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define ASCEND_IS_NOT_AIV constexpr(false)
#define ASCEND_IS_NOT_AIC constexpr(true)

// Pools of a kernel's own are not modelled. Naming a type that does not exist gets that reported.
#define EXTERN_IMPL_BUFPOOL(...) ::AscendC::EXTERN_IMPL_BUFPOOL opcheckPool
