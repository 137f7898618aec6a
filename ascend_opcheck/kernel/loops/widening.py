"""Turns one pass of a loop into calls that do the work of many, if the passes are independent.

Each register gets a wide twin with one vector for each pass, and each mask is repeated. The calls
then go to their usual handlers, so they meet the usual checks, at their own lines.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

from ascend_opcheck.ascendc.declarations import Arguments, Handler
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.door import forget_contents
from ascend_opcheck.device.memory.tensor import Memory, Tensor
from ascend_opcheck.device.products import REPEAT_BYTES
from ascend_opcheck.device.vector.instruction import Trait
from ascend_opcheck.device.vector.overlap import share_bytes
from ascend_opcheck.device.vector.registers import distributions
from ascend_opcheck.device.vector.registers.contents import WideRegister, is_pair
from ascend_opcheck.device.vector.registers.instructions import REGISTER_INSTRUCTIONS
from ascend_opcheck.device.vector.registers.masks import MaskRegister
from ascend_opcheck.errors import Location
from ascend_opcheck.numerics.dtypes import UINT8

DECLARE, ASSIGN = ".declare", ".assign"
_BY_LANE = (DECLARE, ASSIGN, "Reg::Cast", "Reg::ExpSub", "Reg::FusedExpSub")
"""With the element-wise calls, these make each lane from the same lane of their sources."""
_TEMPLATE_ARGUMENTS = {"api", "T", "U", "dist"}
_PLAIN_LOAD = _TEMPLATE_ARGUMENTS | {"dstReg", "srcAddr"}
_PLAIN_STORE = _TEMPLATE_ARGUMENTS | {"dstAddr", "srcReg", "mask"}


@dataclass(frozen=True)
class LoopCall:
    location: Location | None
    handler: Handler
    arguments: Arguments
    step: int
    """The bytes by which its address moves from pass to pass."""

    @property
    def is_load(self) -> bool:
        return vars(self.arguments).keys() == _PLAIN_LOAD

    @property
    def is_store(self) -> bool:
        return vars(self.arguments).keys() == _PLAIN_STORE

    @property
    def written(self) -> Tensor | None:
        register: Tensor | None = self.arguments.get("dstReg")
        return register

    @property
    def read(self) -> list[Tensor]:
        """The registers whose values it uses."""
        arguments = self.arguments
        registers = [
            value
            for name, value in vars(arguments).items()
            if isinstance(value, Tensor) and name != "dstReg"
        ]
        instruction = REGISTER_INSTRUCTIONS.get(arguments.api.removeprefix("Reg::"))
        accumulates = instruction is not None and Trait.READS_DESTINATION in instruction
        if accumulates or arguments.get("mode") == "MERGING":
            registers.append(arguments.dstReg)
        return registers


def declare(core: Core, args: Arguments) -> None:
    forget_contents(args.dstReg)


def assign(core: Core, args: Arguments) -> None:
    core.reg.assign(args.dstReg, args.srcReg)


@dataclass(frozen=True)
class WidePass:
    calls: Sequence[tuple[Location | None, Callable[[], object]]]
    loaded: Sequence[Tensor]
    """The bytes of the buffer that it reads."""


def widened(core: Core, body: Sequence[LoopCall], passes: int) -> WidePass | None:
    """`body` is the first of the passes. None if they must run one by one."""
    if not all(map(_can_be_widened, body)) or _carries_a_register(body):
        return None
    spans = [(call, _span(call, passes)) for call in body if call.is_load or call.is_store]
    if any(span.length > span.room for _, span in spans):
        return None  # One by one, the pass that leaves its tensor is the one that is reported.
    if any(_may_interfere(*first, *second) for first, second in combinations(spans, 2)):
        return None
    return WidePass(_wide_calls(core, body, passes), [span for call, span in spans if call.is_load])


def _can_be_widened(call: LoopCall) -> bool:
    arguments = call.arguments
    if any(map(is_pair, call.read)) or (call.written and is_pair(call.written)):
        return False
    mask = arguments.get("mask")
    if mask is not None and mask.first_read is not None:
        return False
    if call.is_load:
        return call.step in (0, _bytes_per_pass(call))
    if call.is_store:
        is_first_element = arguments.dist in distributions.FIRST_ELEMENT_STORES
        return not is_first_element and call.step == _bytes_per_pass(call)
    is_element_wise = arguments.api.removeprefix("Reg::") in REGISTER_INSTRUCTIONS
    picks_a_lane = arguments.get("pos") is not None
    return call.step == 0 and not picks_a_lane and (is_element_wise or arguments.api in _BY_LANE)


def _carries_a_register(body: Sequence[LoopCall]) -> bool:
    """Whether a pass uses a value that the one before it made, as a running sum does."""
    not_written_yet = {call.written.memory for call in body if call.written}
    for call in body:
        if any(register.memory in not_written_yet for register in call.read):
            return True
        if call.written:
            not_written_yet.discard(call.written.memory)
    return False


def _bytes_per_pass(call: LoopCall) -> int:
    size, dist = call.arguments.T.size, call.arguments.dist
    if call.is_load:
        return distributions.LOADS[size][dist].span
    store = distributions.STORES[size][dist]
    return REPEAT_BYTES // store.lane * store.kept


def _span(call: LoopCall, passes: int) -> Tensor:
    """The bytes that a load or store covers in all the passes."""
    pointer = call.arguments.srcAddr if call.is_load else call.arguments.dstAddr
    size = (passes - 1) * call.step + _bytes_per_pass(call)
    span: Tensor = pointer.view().reinterpret(UINT8).resized(size)
    return span


def _may_interfere(
    first: LoopCall, first_span: Tensor, second: LoopCall, second_span: Tensor
) -> bool:
    """Whether one pass may touch bytes that another stores. In place, each keeps to its own."""
    is_in_place = (first_span.address, first.step) == (second_span.address, second.step)
    if is_in_place or (first.is_load and second.is_load):
        return False
    return share_bytes(first_span, second_span)


def _wide_calls(
    core: Core, body: Sequence[LoopCall], passes: int
) -> list[tuple[Location | None, Callable[[], object]]]:
    calls: list[tuple[Location | None, Callable[[], object]]] = []
    twins: dict[Memory, WideRegister] = {}
    # The registers whose twins hold their values, at this point of the pass.
    up_to_date: set[Memory] = set()

    def twin_of(register: Tensor) -> Tensor:
        if register.memory not in twins:
            twins[register.memory] = WideRegister(register.memory, passes)
        return replace(register, memory=twins[register.memory], length=passes * register.length)

    def wide(value: object) -> object:
        if isinstance(value, MaskRegister):
            return MaskRegister(value.lanes.repeated("a loop", passes))
        return twin_of(value) if isinstance(value, Tensor) else value

    for call in body:
        if call.is_load and call.step == 0:
            # Every pass loads the same, so the register itself takes it once.
            calls.append((call.location, partial(call.handler, core, call.arguments)))
            up_to_date.discard(call.arguments.dstReg.memory)
            continue
        for register in call.read:
            if register.memory not in up_to_date:
                calls.append((call.location, partial(core.reg.assign, twin_of(register), register)))
                up_to_date.add(register.memory)
        arguments = Arguments(**{name: wide(each) for name, each in vars(call.arguments).items()})
        calls.append((call.location, partial(call.handler, core, arguments)))
        if call.written:
            up_to_date.add(call.written.memory)
    return calls
