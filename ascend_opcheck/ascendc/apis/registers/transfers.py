"""The Reg calls that load from the Unified Buffer and store to it."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.registers.common import in_reg
from ascend_opcheck.ascendc.declarations import (
    Arguments,
    Declaration,
    StructType,
    Use,
    enum,
    overloads,
)
from ascend_opcheck.ascendc.numbers import Number, wrap
from ascend_opcheck.ascendc.values import Pointer, Struct
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.device.vector.registers import gathers, unaligned
from ascend_opcheck.device.vector.registers.unaligned import UnalignedRegister
from ascend_opcheck.numerics.dtypes import UINT32

_LOOP_LEVELS = 4


def _create_address_register(core: Core, args: Arguments) -> Struct:
    elements = sum(
        args.get(f"index{level}", 0) * args.get(f"stride{level}", 0)
        for level in range(_LOOP_LEVELS)
    )
    return Struct("AddrReg", {"bytes": Number(UINT32, wrap(elements * args.T.size, UINT32))})


def _moved(args: Arguments, pointer: Pointer, step_bytes: int) -> Pointer:
    step, rest = divmod(step_bytes, pointer.base.dtype.size)
    if rest:
        raise DeviceError(
            Rule.MISALIGNED,
            f"{args.api} moves its pointer by {step_bytes} bytes, to the inside of an element",
            "step by whole elements of the pointer's type",
        )
    return pointer.moved(step)


def _addressed(args: Arguments, name: str) -> Tensor:
    """The elements at a pointer, plus any AddrReg. The post-update forms then move the pointer."""
    pointer: Pointer = getattr(args, name)
    post_mode = args.get("postMode")
    if post_mode is None:
        offset = args.get("offset") or args.get("areg")
        return (_moved(args, pointer, offset.bytes) if offset else pointer).view()
    if args.get("repeatStride") is not None:
        moved = _moved(args, pointer, args.repeatStride * BLOCK_BYTES)
        if post_mode == "POST_MODE_NORMAL":
            return moved.view()
    elif post_mode == "POST_MODE_NORMAL":
        raise NotModelled(f"{args.api} with POST_MODE_NORMAL", "add the offset to the address")
    elif args.get("postUpdateStride") is not None:
        moved = pointer.moved(args.postUpdateStride)
    else:
        moved = _moved(args, pointer, args.offset)
    setattr(args, name, moved)
    return pointer.view()


def _load(core: Core, args: Arguments) -> None:
    core.reg.transfers.load_align(args.dstReg, _addressed(args, "srcAddr"), args.dist)


def _load_pair(core: Core, args: Arguments) -> None:
    source = _addressed(args, "srcAddr")
    core.reg.transfers.load_pair(args.dstReg0, args.dstReg1, source, args.dist)


def _load_blocks(core: Core, args: Arguments) -> None:
    source = _addressed(args, "srcAddr")
    core.reg.transfers.load_blocks(args.dstReg, source, args.dataBlockStride, args.mask)


def _load_mask(core: Core, args: Arguments) -> None:
    core.reg.require("LoadAlign")
    args.mask = core.reg.transfers.load_mask(_addressed(args, "srcAddr"), args.dist)


def _store(core: Core, args: Arguments) -> None:
    core.reg.transfers.store_align(_addressed(args, "dstAddr"), args.srcReg, args.mask, args.dist)


def _store_pair(core: Core, args: Arguments) -> None:
    dst = _addressed(args, "dstAddr")
    core.reg.transfers.store_pair(dst, args.srcReg0, args.srcReg1, args.dist)


def _store_blocks(core: Core, args: Arguments) -> None:
    dst = _addressed(args, "dstAddr")
    core.reg.transfers.store_blocks(dst, args.srcReg, args.dataBlockStride, args.mask)


def _store_mask(core: Core, args: Arguments) -> None:
    core.reg.transfers.store_mask(_addressed(args, "dstAddr"), args.mask, args.dist)


def _prepare_unaligned_load(core: Core, args: Arguments) -> None:
    unaligned.prepare_load(args.ureg, _addressed(args, "srcAddr"))


def _load_unaligned(core: Core, args: Arguments) -> None:
    source = _addressed(args, "srcAddr")
    unaligned.load(core.unit, args.dstReg, args.ureg, source, args.get("postUpdateStride"))


def _store_unaligned(core: Core, args: Arguments) -> None:
    dst = _addressed(args, "dstAddr")
    unaligned.store(core.unit, dst, args.srcReg, args.ureg, args.postUpdateStride)


def _finish_unaligned_store(core: Core, args: Arguments) -> None:
    unaligned.finish_store(core.unit, _addressed(args, "dstAddr"), args.ureg)


def _load_anywhere(core: Core, args: Arguments) -> None:
    carry, source = UnalignedRegister(), args.srcAddr.view()
    unaligned.prepare_load(carry, source)
    unaligned.load(core.unit, args.dstReg, carry, source, None)


def _store_anywhere(core: Core, args: Arguments) -> None:
    carry, dst = UnalignedRegister(), args.dstAddr.view()
    count = args.get("count", args.srcReg.length)
    unaligned.store(core.unit, dst, args.srcReg, carry, count)
    unaligned.finish_store(core.unit, dst.at(count), carry)


def _gather(core: Core, args: Arguments) -> None:
    gathers.gather(core.unit, args.dstReg, args.baseAddr.view(), args.index, args.mask)


def _gather_blocks(core: Core, args: Arguments) -> None:
    gathers.gather_blocks(core.unit, args.dstReg, args.baseAddr.view(), args.index, args.mask)


def _scatter(core: Core, args: Arguments) -> None:
    gathers.scatter(core.unit, args.baseAddr.view(), args.srcReg, args.index, args.mask)


def _memory_barrier(core: Core, args: Arguments) -> None:
    if args.src in ("VEC_STORE", "VEC_ALL") and args.dst in ("VEC_LOAD", "VEC_ALL"):
        core.pipes.order_stores_before_loads()


def _distributions(names: str) -> list[str]:
    return [f"DIST_{name}" for name in names.split()]


def _address_register_prototype(levels: int) -> str:
    pairs = (f"uint16_t index{level}, uint32_t stride{level}" for level in range(levels))
    return f"AddrReg <typename T>({', '.join(pairs)})"


_LOADS, _STORES = in_reg("LoadAlign DataCopy"), in_reg("StoreAlign DataCopy")
_STEPPING = "typename T, PostLiteral postMode"
_UPDATING = f"{_STEPPING} = POST_MODE_UPDATE"
_LOAD_DIST = "LoadDist dist = DIST_NORM, typename U"
_STORE_DIST = "StoreDist dist = DIST_NORM, typename U"
_MASK_DIST = "MaskDist dist = DIST_NORM"
_BY_BLOCKS = "typename T, DataCopyMode dataMode"
_TO_ONE, _TO_TWO = "RegTensor<U> dstReg", "RegTensor<U> dstReg0, RegTensor<U> dstReg1"
_FROM_ONE, _FROM_TWO = "RegTensor<U> srcReg", "RegTensor<U> srcReg0, RegTensor<U> srcReg1"
_BLOCK_STRIDES = "uint32_t dataBlockStride, uint32_t repeatStride, MaskReg mask"

DECLARATIONS: list[Declaration] = [
    enum("Reg::PostLiteral", "POST_MODE_NORMAL POST_MODE_UPDATE"),
    enum("Reg::DataCopyMode", "DATA_BLOCK_COPY"),
    enum("Reg::MemType", "VEC_STORE VEC_LOAD SCALAR_STORE SCALAR_LOAD VEC_ALL SCALAR_ALL"),
    enum("Reg::MaskDist", _distributions("NORM US DS PACK")),
    enum(
        "Reg::LoadDist",
        _distributions(
            "NORM BRC_B8 BRC_B16 BRC_B32 US_B8 US_B16 DS_B8 DS_B16 BDINTLV DINTLV_B8 DINTLV_B16 "
            "UNPACK_B8 UNPACK_B16 BLK E2B_B16 E2B_B32 UNPACK_B32 DINTLV_B32 UNPACK4_B8"
        ),
    ),
    enum(
        "Reg::StoreDist",
        _distributions(
            "NORM_B8 NORM_B16 NORM_B32 FIRST_ELEMENT_B8 FIRST_ELEMENT_B16 FIRST_ELEMENT_B32 "
            "PACK_B16 PACK_B32 INTLV_B8 INTLV_B16 PACK_B64 INTLV_B32 PACK4_B32 NORM"
        ),
    ),
    StructType("Reg::AddrReg", "uint32_t bytes = 0"),
    *overloads(
        "Reg::CreateAddrReg",
        _create_address_register,
        *map(_address_register_prototype, range(1, _LOOP_LEVELS + 1)),
        declared_by_hand=True,
    ),
    *overloads(
        _LOADS,
        _load,
        f"<typename T, {_LOAD_DIST}>({_TO_ONE}, T* srcAddr)",
        f"<{_STEPPING}, {_LOAD_DIST}>({_TO_ONE}, T*& srcAddr, int32_t postUpdateStride)",
        f"<typename T, {_LOAD_DIST}>({_TO_ONE}, T* srcAddr, AddrReg offset)",
    ),
    *overloads(
        _LOADS,
        _load_pair,
        f"<typename T, LoadDist dist, typename U>({_TO_TWO}, T* srcAddr)",
        f"<{_STEPPING}, LoadDist dist, typename U>({_TO_TWO}, T*& srcAddr, "
        "int32_t postUpdateStride)",
        f"<typename T, LoadDist dist, typename U>({_TO_TWO}, T* srcAddr, AddrReg offset)",
    ),
    *overloads(
        _LOADS,
        _load_blocks,
        f"<{_BY_BLOCKS}, typename U>({_TO_ONE}, T* srcAddr, uint32_t dataBlockStride, "
        "MaskReg mask)",
        f"<{_BY_BLOCKS}, PostLiteral postMode, typename U>({_TO_ONE}, T*& srcAddr, "
        f"{_BLOCK_STRIDES})",
    ),
    *overloads(
        _LOADS,
        _load_mask,
        f"<typename T, {_MASK_DIST}>(MaskReg& mask, T* srcAddr)",
        f"<{_STEPPING}, {_MASK_DIST}>(MaskReg& mask, T*& srcAddr, int32_t offset)",
        f"<typename T, {_MASK_DIST}>(MaskReg& mask, T* srcAddr, AddrReg offset)",
    ),
    *overloads(
        _STORES,
        _store,
        f"<typename T, {_STORE_DIST}>(T* dstAddr, {_FROM_ONE}, MaskReg mask)",
        f"<{_STEPPING}, {_STORE_DIST}>(T*& dstAddr, {_FROM_ONE}, int32_t postUpdateStride, "
        "MaskReg mask)",
        f"<typename T, {_STORE_DIST}>(T* dstAddr, {_FROM_ONE}, AddrReg offset, MaskReg mask)",
    ),
    *overloads(
        _STORES,
        _store_pair,
        f"<typename T, StoreDist dist, typename U>(T* dstAddr, {_FROM_TWO}, MaskReg mask)",
        f"<typename T, StoreDist dist, typename U>(T* dstAddr, {_FROM_TWO}, AddrReg offset, "
        "MaskReg mask)",
    ),
    *overloads(
        _STORES,
        _store_blocks,
        f"<{_BY_BLOCKS}, typename U>(T* dstAddr, {_FROM_ONE}, uint32_t dataBlockStride, "
        "MaskReg mask)",
        f"<{_BY_BLOCKS}, PostLiteral postMode, typename U>(T*& dstAddr, {_FROM_ONE}, "
        f"{_BLOCK_STRIDES})",
    ),
    *overloads(
        _STORES,
        _store_mask,
        f"<typename T, {_MASK_DIST}>(T* dstAddr, MaskReg mask)",
        f"<{_STEPPING}, {_MASK_DIST}>(T*& dstAddr, MaskReg mask, int32_t offset)",
        f"<typename T, {_MASK_DIST}>(T* dstAddr, MaskReg mask, AddrReg offset)",
    ),
    *overloads(
        in_reg("LoadUnAlignPre DataCopyUnAlignPre"),
        _prepare_unaligned_load,
        "<typename T>(UnalignReg ureg, T* srcAddr)",
        "<typename T>(UnalignReg ureg, T* srcAddr, AddrReg areg)",
    ),
    *overloads(
        in_reg("LoadUnAlign DataCopyUnAlign"),
        _load_unaligned,
        f"<typename T, typename U>({_TO_ONE}, UnalignReg ureg, T* srcAddr)",
        f"<{_UPDATING}, typename U>({_TO_ONE}, UnalignReg ureg, T*& srcAddr, "
        "uint32_t postUpdateStride)",
        f"<typename T, typename U>({_TO_ONE}, UnalignReg ureg, T* srcAddr, AddrReg areg, "
        "uint32_t inc)",
    ),
    *overloads(
        in_reg("StoreUnAlign DataCopyUnAlign"),
        _store_unaligned,
        f"<{_UPDATING}, typename U>(T*& dstAddr, {_FROM_ONE}, UnalignReg ureg, "
        "uint32_t postUpdateStride)",
    ),
    *overloads(
        in_reg("StoreUnAlignPost DataCopyUnAlignPost"),
        _finish_unaligned_store,
        f"<{_UPDATING}>(T*& dstAddr, UnalignReg ureg, int32_t postUpdateStride)",
    ),
    *overloads("Reg::Load", _load_anywhere, f"<typename T, typename U>({_TO_ONE}, T* srcAddr)"),
    *overloads(
        "Reg::Store",
        _store_anywhere,
        f"<typename T, typename U>(T* dstAddr, {_FROM_ONE})",
        f"<typename T, typename U>(T* dstAddr, {_FROM_ONE}, uint32_t count)",
    ),
    *overloads(
        in_reg("Gather DataCopyGather"),
        _gather,
        "<typename T0, typename T1, typename T2>(RegTensor<T0> dstReg, T1* baseAddr, "
        "RegTensor<T2> index, MaskReg mask)",
    ),
    *overloads(
        in_reg("GatherB DataCopyGatherB"),
        _gather_blocks,
        f"<typename T, typename U>({_TO_ONE}, T* baseAddr, RegTensor<uint32_t> index, "
        "MaskReg mask)",
    ),
    *overloads(
        in_reg("Scatter DataCopyScatter"),
        _scatter,
        "<typename T, typename U>(T* baseAddr, RegTensor<T> srcReg, RegTensor<U> index, "
        "MaskReg mask)",
    ),
    *overloads(
        "Reg::LocalMemBar", _memory_barrier, "<MemType src, MemType dst>()", use=Use.ORDERING
    ),
]
