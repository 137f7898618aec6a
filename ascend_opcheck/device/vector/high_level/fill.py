"""Fill, and its older forms InitGlobalMemory and InitOutput: one value into global memory."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Access, Pipe
from ascend_opcheck.device.memory.door import give_contents
from ascend_opcheck.device.memory.tensor import Memory, Scalar, Space, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, MAX_REPEATS, REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.device.vector.high_level.steps import borrow_stack
from ascend_opcheck.device.vector.support import find_support, row

_DOCUMENTED = "i16 u16 f16 i32 u32 f32"
# On Atlas A2 and A3 the vendor's code takes whatever Duplicate does, which includes bfloat16.
_INIT_OUTPUT = {
    Arch.V3510: row(f"{_DOCUMENTED} bf16 i8 u8 i64 u64"),
    Arch.V2201: row(f"{_DOCUMENTED} bf16"),
}
_FILL = _INIT_OUTPUT | {Arch.V2002: row(_DOCUMENTED)}


def fill(core: Core, api: str, tensor: Tensor, count: int, value: Scalar) -> None:
    """The vendor's code fills a part of the buffer on V, and then copies that out."""
    is_oldest = api == "InitOutput"
    support = _INIT_OUTPUT if is_oldest else _FILL
    find_support(api, support, core.product, tensor.dtype, tensor.dtype, None)
    if core.copies.atomic.switch:
        raise NotModelled(f"{api} while atomic copies are on", "call SetAtomicNone() first")
    reads = []
    if stack := borrow_stack(core, api):
        most_bytes = MAX_REPEATS * (BLOCK_BYTES if is_oldest else REPEAT_BYTES)
        staged = stack.resized(min(stack.length, most_bytes)).reinterpret(tensor.dtype)
        _stage(core, api, staged, value)
        reads.append(Access(staged, min(count, staged.length)))
    core.pipes.order(Pipe.V, Pipe.MTE3)
    write = Access(tensor, count, is_write=True, copy_of=_repeated(value, count))
    core.door.declare(api, Pipe.MTE3, [*reads, write])
    core.door.write(write, value.pattern)
    if not is_oldest:
        core.pipes.order(Pipe.MTE3, Pipe.MTE3)


def _stage(core: Core, api: str, staged: Tensor, value: Scalar) -> None:
    """Writing the same value again does no harm to an earlier copy that is still reading it."""
    if staged.is_defined() and (staged.bits == value.pattern).all():
        return
    write = Access(staged, staged.length, is_write=True)
    core.door.declare(api, Pipe.V, [write])
    core.door.write(write, value.pattern)


def _repeated(value: Scalar, count: int) -> Access:
    """What is stored, so that two cores that fill the same bytes alike get only a warning."""
    dtype = value.dtype
    holder = Tensor("the value", dtype, 1, 0, Memory(dtype.size, Space.REGISTER))
    give_contents(holder, dtype.array(value.pattern))
    return Access(holder, 1, np.broadcast_to(0, count))
