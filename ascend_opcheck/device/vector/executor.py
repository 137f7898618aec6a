"""The one executor of vector instructions. It checks every rule before it writes a lane."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascend_opcheck.device.memory.access import Access, Pipe, Undefined
from ascend_opcheck.device.memory.bounds import check_placement
from ascend_opcheck.device.memory.door import Door
from ascend_opcheck.device.memory.tensor import Memory, Scalar
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Trait
from ascend_opcheck.device.vector.lanes import MOST_REPEATS, Lanes
from ascend_opcheck.device.vector.overlap import check_overlap
from ascend_opcheck.device.vector.ports import ComparisonPort, Port
from ascend_opcheck.device.vector.undefined import spread
from ascend_opcheck.numerics.dtypes import Bits


def execute(
    door: Door,
    instruction: Instruction,
    context: LaneContext,
    lanes: Lanes,
    dst: Port,
    sources: Sequence[Port | Scalar],
    *,
    zeroing: bool = False,
    register: Memory | None = None,
) -> None:
    """Run one call. Disabled lanes keep their bytes, unless `zeroing` clears them.

    `register` is the one that a Reg call loads or stores.
    """
    api = instruction.name
    ports = [source for source in sources if isinstance(source, Port)]
    for port in (dst, *ports):
        check_placement(api, port.tensor, port.alignment)
    if lanes.count == 0:
        cleared = [_all_of(dst, lanes)] if zeroing else []
        door.declare(api, Pipe.V, cleared, lanes)
        for access in cleared:
            door.write(access, 0)
        return
    reads, write = [port.access(lanes) for port in ports], dst.access(lanes, True)
    door.declare(api, Pipe.V, (*reads, write), lanes, register=register)
    in_order = _revisits_destination(api, dst, write, lanes)
    for port, read in zip(ports, reads, strict=True):
        is_src1 = len(sources) > 1 and port is sources[1]
        in_order |= check_overlap(instruction, lanes, (dst, write), (port, read), is_src1)
    # Independent repeats are one NumPy step; only those that depend on their order take turns.
    if not in_order:
        result, undefined = _compute(door, instruction, context, lanes, sources, reads)
        if zeroing and lanes.count < dst.tensor.length and not isinstance(dst, ComparisonPort):
            result = result.copy()  # It may be a view of the register that is about to be cleared.
            door.write(_all_of(dst, lanes), 0)
        dst.write(door, write, lanes, result, undefined)
        return
    for repeat in map(lanes.only_repeat, range(lanes.repeats)):
        reads = [port.access(repeat) for port in ports]
        computed = _compute(door, instruction, context, repeat, sources, reads)
        dst.write(door, dst.access(repeat, True), repeat, *computed)


def _compute(
    door: Door,
    instruction: Instruction,
    context: LaneContext,
    lanes: Lanes,
    sources: Sequence[Port | Scalar],
    reads: Sequence[Access],
) -> tuple[Bits, Undefined | None]:
    values: list[Bits] = []
    flaws: list[Undefined | None] = []
    accesses = iter(reads)
    for source in sources:
        if isinstance(source, Port):
            bits, undefined = source.read(door, instruction.name, next(accesses), lanes)
        else:
            bits, undefined = np.full(lanes.count, source.pattern, source.dtype.storage), None
        values.append(bits)
        flaws.append(undefined)
    context.assume.current_call = instruction.name
    with np.errstate(all="ignore"):
        result = instruction.compute(context, *values)
    if result.shape != (lanes.count,):
        raise ValueError(f"{instruction.name} gave {result.size} results for {lanes.count} lanes")
    if context.result.is_float and Trait.MOVES_BITS not in instruction:
        result = _settle_non_finite(instruction, context, result)
    context.assume.current_call = ""
    return result, spread(instruction, context, values, flaws) if any(flaws) else None


def _all_of(dst: Port, lanes: Lanes) -> Access:
    """What `zeroing` clears: a comparison's whole repeats, or a whole register."""
    if isinstance(dst, ComparisonPort):
        return dst.access(lanes, True)
    return Access(dst.tensor, dst.tensor.length, is_write=True)


def _revisits_destination(api: str, dst: Port, write: Access, lanes: Lanes) -> bool:
    if lanes.repeats > MOST_REPEATS:
        raise DeviceError(
            Rule.REPEAT_RANGE,
            f"{api}: {lanes.count} lanes make {lanes.repeats} repeats, far more than the buffer "
            "holds",
            "check the counter and the repeat strides",
        )
    if dst.stride is None or write.elements is None:
        return False
    blocks = lanes.per_repeat * dst.tensor.dtype.size // BLOCK_BYTES
    if (
        dst.stride.block == 0
        and (lanes.numbers % lanes.per_repeat).max() >= lanes.per_repeat // blocks
    ):
        raise DeviceError(
            Rule.REPEAT_RANGE,
            f"{api}: a destination block stride of 0 is undefined",
            "use 1 or more",
        )
    if dst.stride.repeat > (blocks - 1) * dst.stride.block:
        return False
    return bool(np.bincount(write.elements).max() > 1)


def _settle_non_finite(instruction: Instruction, context: LaneContext, result: Bits) -> Bits:
    """Saturate if the switch is on; else give computed NaNs the device's one pattern."""
    dtype = context.result
    magnitude = result & dtype.magnitude_mask
    if magnitude.max() < dtype.infinity:
        return result
    result = result.copy()
    nan = magnitude > dtype.infinity
    doubt = instruction.saturation_assumption
    if context.saturate and not (doubt and context.assume.rely_on(doubt) == "pass"):
        result -= magnitude == dtype.infinity
        result[nan] = 0
    elif nan.any():
        quiet = context.assume.rely_on("nan_payload") == "quiet"
        result[nan] = dtype.quiet_nan if quiet else dtype.magnitude_mask
    return result
