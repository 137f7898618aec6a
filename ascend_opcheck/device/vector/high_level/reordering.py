"""The calls that only put elements in another order: Interleave, DeInterleave, UnPad and Sort."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Access, Pipe, Undefined
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.device.vector.high_level.functions import HIGH_LEVEL_ARCHS
from ascend_opcheck.device.vector.high_level.matrices import Shape, check_padding
from ascend_opcheck.device.vector.high_level.steps import check_apart, first, run_steps
from ascend_opcheck.device.vector.instruction import Instruction, Overlap, Trait
from ascend_opcheck.device.vector.instructions.arithmetic import ordering_key
from ascend_opcheck.device.vector.instructions.bitwise import move
from ascend_opcheck.device.vector.instructions.type_lists import FLOATS, INTS
from ascend_opcheck.device.vector.ports import IndexedPort, Supplied
from ascend_opcheck.device.vector.support import SupportTable, find_support, on, row
from ascend_opcheck.numerics.dtypes import Array, Bits, DType


def _moving(name: str, support: SupportTable) -> Instruction:
    traits = Trait.MOVES_BITS | Trait.BIT_BY_BIT
    return Instruction(name, move, support, traits=traits, overlap=Overlap.ANY)


_ON_350 = {Arch.V3510: row(f"{FLOATS} bf16 i8 u8 {INTS} i64 u64")}
_UNPAD = _moving("UnPad", on(row(f"{FLOATS} {INTS}"), *HIGH_LEVEL_ARCHS))
_SORT = _moving("Sort", _ON_350)
_SORT_INDICES = {Arch.V3510: row("i32 u32 i64 u64")}


def interleave(
    core: Core, api: str, results: Sequence[Tensor], sources: Sequence[Tensor], count: int
) -> None:
    """Or DeInterleave. Each source has `count` elements, and the two results share them equally."""
    dtype, total = results[0].dtype, count * len(sources)
    find_support(api, _ON_350, core.product, dtype, dtype, None)
    if count < 0 or count % 2:
        raise DeviceError(Rule.COUNT_ALIGNMENT, f"{api}: the count is {count}", "make it even")
    results = [first(core, api, each, total // 2, is_write=True) for each in results]
    sources = [first(core, api, each, count) for each in sources]
    for dst in results:
        for source in sources:
            check_apart(api, dst, source, may_be_in_place=False)
    reads = [Access(source, count) for source in sources]
    writes = [Access(dst, dst.length, is_write=True) for dst in results]
    core.door.declare(api, Pipe.V, [*reads, *writes])

    contents = [core.door.read(api, access) for access in reads]
    defined = Undefined(np.zeros(count, dtype.storage), np.zeros(count, np.uint32))
    bits = np.concatenate([each for each, _ in contents])
    flaws = np.concatenate([(undefined or defined).bits for _, undefined in contents])
    first_read = np.concatenate([(undefined or defined).first_read for _, undefined in contents])
    places = np.arange(total)
    order = places.reshape(2, count).T if api == "Interleave" else places.reshape(total // 2, 2).T
    for access, picked in zip(writes, np.split(order.ravel(), 2), strict=True):
        core.door.write(access, bits[picked], Undefined(flaws[picked], first_read[picked]))


def unpad(
    core: Core, dst: Tensor, source: Tensor, shape: Shape, dropped: int, scratch: Tensor | None
) -> None:
    """Drop the last elements of each row, and pack the rest."""
    api, (rows, pitch) = _UNPAD.name, shape
    _UNPAD.check(core.product, dst.dtype, dst.dtype, None)
    check_padding(api, dst.dtype, (rows, pitch - dropped), shape)
    dst = first(core, api, dst, rows * (pitch - dropped), is_write=True)
    source = first(core, api, source, rows * pitch - dropped)
    check_apart(api, dst, source, may_be_in_place=True)
    elements = np.arange(rows)[:, None] * pitch + np.arange(pitch - dropped)
    if core.product.arch is not Arch.V2002:
        scratch = None
    run_steps(core, _UNPAD, dst, [IndexedPort(source, elements=elements.ravel())], scratch)


def radix_sort(
    core: Core,
    values: tuple[Tensor, Tensor],
    indices: tuple[Tensor | None, Tensor | None],
    count: int,
    scratch: Tensor | None,
    *,
    descending: bool,
) -> None:
    """Each pair is a destination and its source. Indices with no source count from 0."""
    api, (dst, source), (dst_indices, source_indices) = _SORT.name, values, indices
    _SORT.check(core.product, dst.dtype, dst.dtype, None)
    dst, source = first(core, api, dst, count, is_write=True), first(core, api, source, count)
    check_apart(api, dst, source, may_be_in_place=False)
    order = _stable_order(core.door.read_defined(api, Access(source, count)), dst.dtype, descending)
    run_steps(core, _SORT, dst, [IndexedPort(source, elements=order)], scratch)
    if dst_indices is None:
        return
    dtype = dst_indices.dtype
    find_support(f"{api}'s index", _SORT_INDICES, core.product, dtype, dtype, None)
    dst_indices = first(core, api, dst_indices, count, is_write=True)
    if source_indices is None:
        run_steps(core, _SORT, dst_indices, [Supplied(order.astype(dtype.storage))])
    else:
        source_indices = first(core, api, source_indices, count)
        check_apart(api, dst_indices, source_indices, may_be_in_place=False)
        run_steps(core, _SORT, dst_indices, [IndexedPort(source_indices, elements=order)])


def _stable_order(bits: Bits, dtype: DType, descending: bool) -> Array:
    if dtype.is_float:
        has_both_zeros = (bits == 0).any() and (bits == dtype.sign_bit).any()
        if has_both_zeros or ((bits & dtype.magnitude_mask) > dtype.infinity).any():
            raise NotModelled("Sort of a NaN, or of both zeros", "the page gives them no order")
    keys = ordering_key(bits, dtype)
    return np.argsort(~keys if descending else keys, kind="stable")
