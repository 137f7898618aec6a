"""What all high-level calls have in common: their scratch space, barriers and rule on overlap."""

from __future__ import annotations

from collections.abc import Sequence

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Access, Operation, Pipe
from ascend_opcheck.device.memory.bounds import check_bounds, check_placement
from ascend_opcheck.device.memory.door import forget_contents
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.instruction import Instruction
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.masks import FirstN
from ascend_opcheck.device.vector.overlap import share_bytes
from ascend_opcheck.device.vector.ports import Feed, Port
from ascend_opcheck.numerics.dtypes import UINT8

_BARRIER_BEFORE_READING = ("Sigmoid", "Sign", "Power", "Fmod", "Broadcast", "Arange", "Select")


def works_in_registers(core: Core) -> bool:
    """On Atlas 350 the vendor's code keeps its intermediate values out of the buffer."""
    return core.product.arch is Arch.V3510


def first(core: Core, api: str, tensor: Tensor, count: int, *, is_write: bool = False) -> Tensor:
    """The elements that a call uses. They are checked at once, before anything looks at them."""
    check_placement(api, tensor)
    access = Access(tensor, count, is_write=is_write)
    check_bounds(Operation(api, Pipe.V, [access], None), core.journal)
    return tensor.resized(count)


def run_one_step(
    core: Core, instruction: Instruction, dst: Tensor, sources: Sequence[Feed]
) -> None:
    """Compute all of `dst`. Like a first-n call, this leaves the mask reset."""
    unit, dtype = core.unit, dst.dtype
    lanes = unit.masks.enable(instruction, FirstN(dst.length), REPEAT_BYTES // dtype.size)
    unit.run(instruction, unit.context(instruction, dtype, dtype), lanes, Port(dst), sources)


def run_steps(
    core: Core,
    instruction: Instruction,
    dst: Tensor,
    sources: Sequence[Feed],
    scratch: Tensor | None = None,
    *,
    ends_with_barrier: bool = True,
) -> None:
    """The vendor's code has barriers on V between its steps, and nearly always after the last.

    Each tensor must have the length that the call uses.
    """
    api = instruction.name
    ports = [source for source in sources if isinstance(source, Port)]
    if scratch is not None:
        scratch = checked_scratch(core, api, scratch, [dst, *(port.tensor for port in ports)])
    launch = core.chip.launch
    if launch and not launch.auto_sync and api not in _BARRIER_BEFORE_READING:
        # The first step reads the source, and nothing but the kernel can order that.
        lanes = Lanes.first(dst.length, REPEAT_BYTES // dst.dtype.size)
        # A destination that is added to is read only later.
        reads = [port.access(lanes) for port in ports if port.tensor is not dst]
        core.door.declare(api, Pipe.V, reads, lanes)
    core.pipes.order(Pipe.V, Pipe.V)
    run_one_step(core, instruction, dst, sources)
    if scratch is not None:
        core.vector.spoil(api, scratch)
    core.pipes.order(Pipe.V, Pipe.V)
    if not ends_with_barrier and not works_in_registers(core):
        # The sources are done with, but the last step is still writing.
        core.door.declare(api, Pipe.V, [Access(dst, dst.length, is_write=True)])


def spoil_stack(core: Core, api: str) -> None:
    """Which of its bytes the call uses is not documented, so no race is claimed on any."""
    stack = None if works_in_registers(core) else borrow_stack(core, api)
    if stack is not None and stack.memory.defined[stack.address : stack.end].max():
        forget_contents(stack)


def borrow_stack(core: Core, api: str) -> Tensor | None:
    """The bytes above the TPipe's buffers, which a call without sharedTmpBuffer works in."""
    if core.stack is None:
        return None
    stack = core.stack().tensor(UINT8)
    if stack.length == 0:
        raise DeviceError(
            Rule.BUFFER_TOO_SMALL,
            f"{api} needs scratch space, but InitBuffer has handed out all of the Unified Buffer",
            "use smaller tiles, so that some of the buffer stays free",
        )
    return stack


def check_apart(api: str, dst: Tensor, source: Tensor, *, may_be_in_place: bool) -> None:
    if not share_bytes(dst, source):
        return
    if dst.address != source.address:
        why = "at a shift, which this API never allows"
    elif not may_be_in_place:
        why = "but the vendor's code still needs the source after it has written there"
    else:
        return
    raise DeviceError(
        Rule.OVERLAP,
        f"{api}: {dst.name} (bytes {dst.address} to {dst.end - 1}) overlaps {source.name} "
        f"(bytes {source.address} to {source.end - 1}), {why}",
    )


def checked_scratch(
    core: Core, api: str, scratch: Tensor, operands: Sequence[Tensor]
) -> Tensor | None:
    """The bytes to leave undefined. A product that needs none may be handed anything."""
    shared = [operand for operand in operands if share_bytes(scratch, operand)]
    if works_in_registers(core):
        return None if shared else scratch
    check_placement(api, scratch)
    if scratch.length == 0:
        raise DeviceError(
            Rule.BUFFER_TOO_SMALL,
            f"{api}: {scratch.name} is empty",
            "give it scratch space, or use the overload without sharedTmpBuffer",
        )
    if shared:
        raise DeviceError(
            Rule.OVERLAP,
            f"{api}: {scratch.name} overlaps {shared[0].name}",
            "give the scratch space its own bytes",
        )
    return scratch
