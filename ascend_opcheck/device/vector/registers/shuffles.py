"""Calls that move lanes within and between registers. None of them has a mask."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascend_opcheck.device.memory.access import Undefined
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.registers.contents import (
    Contents,
    deinterleaved,
    halves,
    in_units,
    interleaved,
    joined,
    read_registers,
    write_register,
)
from ascend_opcheck.device.vector.registers.masks import MaskRegister, spoil, unpacked_bits
from ascend_opcheck.device.vector.support import Row, find_support, row
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import Bits, DType

_UP_TO_32_BITS = row("bool i8 u8 i16 u16 f16 bf16 i32 u32 f32")
_PACK = row("i16 u16", "u8") | row("i32 u32", "u16") | row("i64 u64", "u32")
_UNPACK = (row("i8", "i16") | row("i16", "i32") | row("i32", "i64")) | (
    row("u8", "u16") | row("u16", "u32") | row("u32", "u64")
)
# The type of the indices stands where a result's would.
_GATHER = row("bool i8 u8", "u8") | row("i16 u16 f16 bf16", "u16") | row("i32 u32 f32", "u32")


def pack(unit: VectorUnit, dst: Tensor, source: Tensor, is_high: bool) -> None:
    """The low half of each lane, in one half of the destination."""
    api = "Reg::Pack"
    _check_types(unit, api, _PACK, source.dtype, dst.dtype)
    (pieces,) = read_registers(unit.door, api, [source.reinterpret(dst.dtype)], [dst])
    packed, _ = deinterleaved(pieces)
    unit.assume.current_call = api
    if unit.assume.rely_on("packed_other_half") == "zero":
        other = Contents(np.zeros_like(packed.bits))
    else:
        other = Contents.never_written(packed.bits.size, packed.bits)
    unit.assume.current_call = ""
    write_register(unit.door, dst, joined([other, packed] if is_high else [packed, other]))


def unpack(unit: VectorUnit, dst: Tensor, source: Tensor, is_high: bool) -> None:
    """One half of the source's lanes, widened with zeros, or for a signed type with its sign."""
    api = "Reg::UnPack"
    _check_types(unit, api, _UNPACK, source.dtype, dst.dtype)
    (contents,) = read_registers(unit.door, api, [source], [dst])
    low, high = halves(contents)
    bits, undefined = high if is_high else low

    def widened(narrow: Bits) -> Bits:
        assert source.dtype.native is not None
        return narrow.view(source.dtype.native).astype(dst.dtype.native).view(dst.dtype.storage)

    if undefined is not None:
        undefined = Undefined(widened(undefined.bits), undefined.first_read)
    write_register(unit.door, dst, Contents(widened(bits), undefined))


def interleave(unit: VectorUnit, dsts: Sequence[Tensor], sources: Sequence[Tensor]) -> None:
    first, second = _read_pair(unit, "Reg::Interleave", dsts, sources)
    for dst, contents in zip(dsts, halves(interleaved(first, second)), strict=True):
        write_register(unit.door, dst, contents)


def deinterleave(unit: VectorUnit, dsts: Sequence[Tensor], sources: Sequence[Tensor]) -> None:
    both = joined(_read_pair(unit, "Reg::DeInterleave", dsts, sources))
    for dst, contents in zip(dsts, deinterleaved(both), strict=True):
        write_register(unit.door, dst, contents)


def gather(unit: VectorUnit, dst: Tensor, source: Tensor, index: Tensor) -> None:
    """An index past the last lane wraps around. An undefined index gives an undefined lane."""
    api = "Reg::Gather"
    _check_types(unit, api, _GATHER, source.dtype, index.dtype)
    values, indices = read_registers(unit.door, api, [source, index], [dst])
    write_register(unit.door, dst, values.part(indices.bits.astype(np.intp) % source.length))
    if indices.undefined is not None:
        spoil(unit.door, dst, indices.undefined.first_read)


def mask_from_bits(unit: VectorUnit, source: Tensor, part: int) -> MaskRegister:
    """MaskGenWithRegTensor: the register is cut into parts that hold one bit for each lane."""
    api, dtype = "Reg::MaskGenWithRegTensor", source.dtype
    _check_types(unit, api, row("i16 u16 f16 bf16 i32 u32 f32"), dtype, dtype)
    if not 0 <= part < dtype.bits:
        raise DeviceError(
            Rule.MASK_RANGE, f"{api} of {dtype} has no part {part}", f"use 0 to {dtype.bits - 1}"
        )
    (contents,) = read_registers(unit.door, api, [in_units(source, 1)], [])
    used = part * source.length + np.arange(REPEAT_BYTES) // dtype.size
    return MaskRegister.holding(unpacked_bits(contents).part(used))


def _read_pair(
    unit: VectorUnit, api: str, dsts: Sequence[Tensor], sources: Sequence[Tensor]
) -> list[Contents]:
    _check_types(unit, api, _UP_TO_32_BITS, sources[0].dtype, dsts[0].dtype)
    if dsts[0].memory is dsts[1].memory:
        raise DeviceError(
            Rule.OVERLAP, f"{api}: both destinations are one register", "give it two registers"
        )
    return read_registers(unit.door, api, sources, dsts)


def _check_types(unit: VectorUnit, api: str, types: Row, source: DType, result: DType) -> None:
    find_support(api, {Arch.V3510: types}, unit.product, source, result, None)
