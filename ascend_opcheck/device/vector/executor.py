"""The one executor. It checks every rule before it writes a lane."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascend_opcheck.device.memory.tensor import BUFFER_POSITIONS, COMPUTED, Scalar, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Trait
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.overlap import check_overlap
from ascend_opcheck.device.vector.ports import ComparisonPort, Port
from ascend_opcheck.numerics.dtypes import Array, Bits

# A repeat stride of 0 lets a runaway counter stay in bounds for ever.
_MOST_REPEATS = 1 << 14


def check_placement(api: str, tensor: Tensor, alignment: int = BLOCK_BYTES) -> None:
    if tensor.position not in BUFFER_POSITIONS:
        raise DeviceError(Rule.BAD_POSITION, f"{api}: {tensor.name} is at {tensor.position}")
    if tensor.address % alignment:
        raise DeviceError(
            Rule.MISALIGNED,
            f"{api}: {tensor.name} starts at byte {tensor.address}, "
            f"{tensor.address % alignment} past a {alignment}-byte boundary",
            f"use an offset that is a multiple of {alignment} bytes "
            f"({alignment // tensor.dtype.size} {tensor.dtype} elements)",
        )
    check_inside(api, tensor)


def check_inside(api: str, tensor: Tensor) -> None:
    if tensor.address < 0 or (tensor.length and tensor.end > tensor.memory.size):
        raise DeviceError(
            Rule.OUT_OF_BOUNDS,
            f"{api}: {tensor.name} spans bytes {tensor.address} to {tensor.end - 1}, "
            f"outside the buffer's {tensor.memory.size}",
            "move or shorten the tensor",
        )


def execute(
    instruction: Instruction,
    context: LaneContext,
    lanes: Lanes,
    dst: Port,
    sources: Sequence[Port | Scalar],
    *,
    zeroing: bool = False,
    alignment: int = BLOCK_BYTES,
) -> None:
    """Run one call. Disabled lanes keep their bytes, unless `zeroing` clears them."""
    ports = [dst, *(source for source in sources if isinstance(source, Port))]
    for port in ports:
        check_placement(instruction.name, port.tensor, alignment)
    if lanes.count == 0:
        if zeroing:
            _clear(dst, lanes)
        return
    for port in ports:
        _check_reach(instruction.name, port, lanes)
    in_order = _revisits_destination(instruction.name, dst, lanes)
    for index, source in enumerate(sources):
        if isinstance(source, Port):
            in_order |= check_overlap(instruction, lanes, dst, source, is_src1=index == 1)
    # Independent repeats are one NumPy step; only those that depend on their order take turns.
    for part in map(lanes.only_repeat, range(lanes.repeats)) if in_order else (lanes,):
        _step(instruction, context, part, dst, sources, zeroing)


def _step(
    instruction: Instruction,
    context: LaneContext,
    lanes: Lanes,
    dst: Port,
    sources: Sequence[Port | Scalar],
    zeroing: bool,
) -> None:
    values = [
        source.read(lanes)
        if isinstance(source, Port)
        else np.full(lanes.count, source.pattern, source.dtype.storage)
        for source in sources
    ]
    unknown = _unknown_lanes(instruction, lanes, dst, sources, values)
    with np.errstate(all="ignore"):
        result = instruction.compute(context, *values)
    if context.result.is_float and Trait.MOVES_BITS not in instruction:
        result = _settle_non_finite(instruction, context, result)
    if zeroing and lanes.count < dst.tensor.length and not isinstance(dst, ComparisonPort):
        result = result.copy()  # It may be a view of the register that is about to be cleared.
        _clear(dst, lanes)
    dst.write(lanes, result, unknown)


def _clear(dst: Port, lanes: Lanes) -> None:
    cleared = dst.tensor
    if isinstance(dst, ComparisonPort):
        _check_reach("Compare", dst, lanes)
        cleared = cleared.resized(dst.reach(lanes))
    cleared.bits[:] = 0
    cleared.state[:] = COMPUTED


def _check_reach(api: str, port: Port, lanes: Lanes) -> None:
    needed, tensor = port.reach(lanes), port.tensor
    if needed > tensor.length:
        raise DeviceError(
            Rule.OUT_OF_BOUNDS,
            f"{api}: {lanes.count} enabled lanes need {needed} {tensor.dtype} elements of "
            f"{tensor.name}, which has {tensor.length}",
        )


def _revisits_destination(api: str, dst: Port, lanes: Lanes) -> bool:
    if lanes.repeats > _MOST_REPEATS:
        raise DeviceError(
            Rule.REPEAT_RANGE,
            f"{api}: {lanes.count} lanes make {lanes.repeats} repeats, far more than the buffer "
            "holds",
            "check the counter and the repeat strides",
        )
    if dst.stride is None:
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
    return np.unique(np.arange(dst.tensor.length)[dst.elements(lanes)]).size < lanes.count


def _unknown_lanes(
    instruction: Instruction,
    lanes: Lanes,
    dst: Port,
    sources: Sequence[Port | Scalar],
    values: Sequence[Bits],
) -> Array | None:
    """Lanes that depend on unwritten bytes. A vector register may hold them until they are used."""
    unknown: Array | None = None
    may_hold = dst.tensor.memory.is_register and Trait.PACKED_RESULT not in instruction
    for index, source in enumerate(sources):
        flags = source.unwritten(lanes) if isinstance(source, Port) else None
        if flags is None:
            continue
        if Trait.SELECTS in instruction and index < 2:
            flags &= (values[2] != 0) == (index == 0)
        if flags.any() and not may_hold:
            assert isinstance(source, Port)
            element = np.arange(source.tensor.length)[source.elements(lanes)][flags.argmax()]
            raise DeviceError(
                Rule.UNINITIALIZED_READ,
                f"{instruction.name}: {np.count_nonzero(flags)} enabled lanes read bytes of "
                f"{source.tensor.name} that were never written, from element {element}",
            )
        unknown = flags if unknown is None else unknown | flags
    return unknown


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
