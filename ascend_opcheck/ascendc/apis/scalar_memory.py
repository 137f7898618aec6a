"""Scalar code's own ways to global memory: flushing its cache, going past it, and atomics."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.ascendc.declarations import Arguments, Declaration, Use, enum, overloads
from ascend_opcheck.ascendc.numbers import Number, converted
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.memory.tensor import Scalar, Space, Tensor
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.instruction import LaneContext
from ascend_opcheck.device.vector.instructions.arithmetic import add, maximum, minimum
from ascend_opcheck.device.vector.support import SupportTable, find_support, on, require_arch, row
from ascend_opcheck.numerics.dtypes import UINT8, Bits

_ARITHMETIC = {"AtomicAdd": add, "AtomicMax": maximum, "AtomicMin": minimum}
_SUPPORT: dict[str, SupportTable] = {
    **dict.fromkeys(_ARITHMETIC, on(row("i32 u32 i64 u64 f32"), Arch.V3510)),
    **dict.fromkeys(("AtomicCas", "AtomicExch"), on(row("u32 u64"), Arch.V3510)),
    **dict.fromkeys(
        ("ReadGmByPassDCache", "WriteGmByPassDCache"),
        on(row("i8 u8 i16 u16 i32 u32 i64 u64"), Arch.V3510, Arch.V2201),
    ),
}
_HAVE_CACHE_CONTROL = (Arch.V3510, Arch.V2201, Arch.V3002, Arch.V2002)
_LINES = "SINGLE_CACHE_LINE ENTIRE_DATA_CACHE"
_TARGETS = "CACHELINE_ALL CACHELINE_UB CACHELINE_OUT CACHELINE_ATOMIC"


def _target(core: Core, args: Arguments) -> Tensor:
    tensor: Tensor = args.address.view()
    find_support(args.api, _SUPPORT[args.api], core.product, tensor.dtype, tensor.dtype, None)
    if tensor.memory.space is not Space.GLOBAL:
        raise DeviceError(
            Rule.BAD_POSITION,
            f"{args.api}: {tensor.name} is not in global memory",
            "pass a __gm__ pointer",
        )
    return tensor


def _bits(value: Scalar, tensor: Tensor) -> Bits:
    return tensor.dtype.array(converted(Number.of(value), tensor.dtype).scalar.pattern)


def _write_past_cache(core: Core, args: Arguments) -> None:
    tensor = _target(core, args)
    core.write_past_cache(args.api, tensor, _bits(args.value, tensor))


def _atomic(core: Core, args: Arguments) -> object:
    tensor = _target(core, args)
    value = _bits(args.value, tensor)

    def change(old: Bits) -> Bits:
        if args.api == "AtomicExch":
            return value
        if args.api == "AtomicCas":
            return value if old[0] == _bits(args.expected, tensor)[0] else old
        context = LaneContext(tensor.dtype, tensor.dtype, core.product.arch, core.assume)
        with np.errstate(all="ignore"):
            return _ARITHMETIC[args.api](context, old, value)

    return core.update_atomically(args.api, tensor, change)


def _flush(core: Core, args: Arguments) -> None:
    require_arch(args.api, core.product, _HAVE_CACHE_CONTROL)
    # Scalar accesses to the Unified Buffer are modelled as uncached.
    if args.get("dcciDst") == "CACHELINE_UB":
        return
    if args.entireType == "ENTIRE_DATA_CACHE":
        core.scalar.cache.flush_all()
    else:
        core.scalar.cache.flush_line(args.dst if isinstance(args.dst, Tensor) else args.dst.view())


def _preload(core: Core, args: Arguments) -> None:
    require_arch(args.api, core.product, _HAVE_CACHE_CONTROL)
    core.scalar.cache.bring_in(args.src.reinterpret(UINT8).at(args.cacheOffset))


def _wait_for_scalar_accesses(core: Core, args: Arguments) -> None:
    require_arch(args.api, core.product, (Arch.V3510, Arch.V2201, Arch.V3002))
    core.pipes.order(Pipe.S, Pipe.S)


DECLARATIONS: list[Declaration] = [
    enum("CacheLine", _LINES),
    enum("DcciDst", _TARGETS),
    enum("::cache_line_t", _LINES, is_scoped=False),
    enum("::dcci_dst_t", _TARGETS, is_scoped=False),
    enum("MemDsbT", "ALL DDR UB SEQ"),
    enum("::mem_dsb_t", "DSB_ALL DSB_DDR DSB_UB DSB_SEQ", is_scoped=False),
    *overloads(
        "DataCacheCleanAndInvalid",
        _flush,
        "<typename T, CacheLine entireType>(GlobalTensor<T> dst)",
        "<typename T, CacheLine entireType, DcciDst dcciDst>(GlobalTensor<T> dst)",
        "<typename T, CacheLine entireType, DcciDst dcciDst>(LocalTensor<T> dst)",
        use=Use.KERNELS,
    ),
    *overloads(
        "::dcci",
        _flush,
        "<typename T>(T* dst, cache_line_t entireType, dcci_dst_t dcciDst = CACHELINE_OUT)",
        use=Use.KERNELS,
    ),
    *overloads(
        "DataCachePreload",
        _preload,
        "(GlobalTensor<uint64_t> src, int64_t cacheOffset)",
        use=Use.KERNELS,
    ),
    *overloads("DataSyncBarrier", _wait_for_scalar_accesses, "<MemDsbT arg0>()", use=Use.ORDERING),
    *overloads("::dsb", _wait_for_scalar_accesses, "(mem_dsb_t arg0)", use=Use.ORDERING),
    *overloads(
        "ReadGmByPassDCache",
        lambda core, args: core.read_past_cache(args.api, _target(core, args)),
        "T <typename T>(T* address)",
        use=Use.KERNELS,
        declared_by_hand=True,
    ),
    *overloads(
        "WriteGmByPassDCache",
        _write_past_cache,
        "<typename T>(T* address, T value)",
        use=Use.KERNELS,
        declared_by_hand=True,
    ),
    *overloads(
        "AtomicAdd AtomicMax AtomicMin AtomicExch",
        _atomic,
        "T <typename T>(T* address, T value)",
        use=Use.KERNELS,
        declared_by_hand=True,
    ),
    *overloads(
        "AtomicCas",
        _atomic,
        "T <typename T>(T* address, T expected, T value)",
        use=Use.KERNELS,
        declared_by_hand=True,
    ),
]
