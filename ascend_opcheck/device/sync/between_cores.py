"""One core's side of SyncAll, the cross-core flags, IBSet and IBWait, and the ordered blocks.

The software forms keep counters in a workspace, and poll them. The model keeps that state for
itself, and only checks the workspaces: their size, and that the global one starts as zeros.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Access, Operation, Pipe
from ascend_opcheck.device.memory.bounds import check_bounds, check_placement
from ascend_opcheck.device.memory.door import forget_contents
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.sync.pipes import CoreClocks
from ascend_opcheck.device.sync.waits import Wait

_CROSS_CORE_FLAGS = 16
_SYNC_ALL_FLAG = 14
"""The hardware SyncAll is a set and a wait on this cross-core flag."""
_SLOT = BLOCK_BYTES // 4
"""The int32 elements that each core or event has in a workspace."""


def set_cross_core_flag(core: Core, flag: int, pipe: Pipe) -> None:
    barrier = core.launch.meeting_places.barriers[flag % _CROSS_CORE_FLAGS]
    barrier.arrive(core.index, core.pipes.signal(pipe), core.launch.blocks)


def wait_cross_core_flag(core: Core, api: str, flag: int, pipe: Pipe) -> None:
    _wait_at_barrier(core, api, flag % _CROSS_CORE_FLAGS, pipe)


def sync_all(core: Core, trigger: Pipe | None = None, waiter: Pipe | None = None) -> None:
    """The hardware SyncAll. Without `trigger` and `waiter`, it orders the work of all pipes."""
    if trigger is None:
        core.pipes.drain()
        trigger = Pipe.S
    else:
        core.pipes.order(trigger, trigger)
    set_cross_core_flag(core, _SYNC_ALL_FLAG, trigger)
    wait_cross_core_flag(core, "SyncAll", _SYNC_ALL_FLAG, Pipe.S if waiter is None else waiter)


def soft_sync_all(core: Core, counters: Tensor, scratch: Tensor, used_cores: int) -> None:
    expected = used_cores or core.launch.blocks
    _use_workspaces(core, "SyncAll", counters, expected, scratch, expected)
    place = ("SyncAll", counters.memory, counters.address)
    barrier = core.launch.meeting_places.barriers[place]
    if core.index < expected and not barrier.has_seen(core.index):
        # A core polls the counters of all the others, so zeros in its own are not enough.
        for index in range(expected):
            _require_zero(core, "SyncAll", counters.at(index * _SLOT))
    barrier.arrive(core.index, core.pipes.signal(Pipe.S), expected)
    _wait_at_barrier(core, "SyncAll", place, Pipe.S)


def ib_set(core: Core, slots: Tensor, scratch: Tensor, block: int, event: int) -> None:
    """A slot holds one signal, so a second IBSet waits until the first has been taken."""
    mailbox = _ib_mailbox(core, "IBSet", slots, scratch, block, event)
    core.waiting = Wait(
        is_over=lambda: not mailbox,
        finish=lambda: mailbox.append(core.pipes.signal(Pipe.S)),
        why_stuck=lambda: (
            f"IBSet waits for ever, as no IBWait takes the last one of block {block}, event {event}"
        ),
        location=core.journal.location,
    )


def ib_wait(core: Core, slots: Tensor, scratch: Tensor, block: int, event: int) -> None:
    mailbox = _ib_mailbox(core, "IBWait", slots, scratch, block, event)
    why = f"IBWait waits for ever, as no IBSet is left for block {block}, event {event}"
    _wait_for_mail(core, mailbox, why)


def begin_ordered_blocks(core: Core, api: str, counters: Tensor, scratch: Tensor) -> None:
    """InitDetermineComputeWorkspace, which gives block 0 the first turn."""
    turns = _turns(core, api, counters, scratch, core.index)
    if core.index == 0:
        turns.clear()
        turns.append({})


def wait_for_turn(core: Core, api: str, counters: Tensor, scratch: Tensor) -> None:
    before = (core.index - 1) % core.launch.blocks
    why = f"{api} waits for ever for a NotifyNextBlock of core {before}"
    _wait_for_mail(core, _turns(core, api, counters, scratch, core.index), why)


def pass_turn(core: Core, api: str, counters: Tensor, scratch: Tensor) -> None:
    turns = _turns(core, api, counters, scratch, (core.index + 1) % core.launch.blocks)
    turns.append(core.pipes.signal(Pipe.S))


def _turns(
    core: Core, api: str, counters: Tensor, scratch: Tensor, block: int
) -> deque[CoreClocks]:
    blocks = core.launch.blocks
    _use_workspaces(core, api, counters, blocks, scratch, blocks + 1)
    return core.launch.meeting_places.mailboxes["turn", counters.memory, counters.address, block]


def _wait_at_barrier(core: Core, api: str, place: Hashable, pipe: Pipe) -> None:
    meeting = core.launch.meeting_places.barriers[place].round_to_wait_for(core.index)
    core.waiting = Wait(
        is_over=lambda: meeting.joined is not None,
        finish=lambda: core.pipes.receive(meeting.joined or {}, pipe),
        why_stuck=lambda: f"{api} waits for ever, as {meeting.why_incomplete()}",
        location=core.journal.location,
    )


def _wait_for_mail(core: Core, mailbox: deque[CoreClocks], why: str) -> None:
    core.waiting = Wait(
        is_over=lambda: bool(mailbox),
        finish=lambda: core.pipes.receive(mailbox.popleft()),
        why_stuck=lambda: why,
        location=core.journal.location,
    )


def _ib_mailbox(
    core: Core, api: str, slots: Tensor, scratch: Tensor, block: int, event: int
) -> deque[CoreClocks]:
    slot = slots.at((core.launch.blocks * event + block) * _SLOT)
    _use_workspaces(core, api, slot, 1, scratch, 1)
    mailboxes, place = core.launch.meeting_places.mailboxes, ("IB", slot.memory, slot.address)
    if place not in mailboxes:
        _require_zero(core, api, slot)
    return mailboxes[place]


def _use_workspaces(
    core: Core, api: str, shared: Tensor, shared_slots: int, scratch: Tensor, scratch_slots: int
) -> None:
    """Each software form drains every pipe, and leaves its own values in the buffer's workspace."""
    reach = Access(shared, shared_slots * _SLOT, is_write=True)
    check_bounds(Operation(api, Pipe.S, (reach,), core.journal.location), core.journal)
    check_placement(api, scratch)
    core.pipes.drain()
    core.door.declare(api, Pipe.S, (Access(scratch, scratch_slots * _SLOT, is_write=True),))
    forget_contents(scratch.resized(scratch_slots * _SLOT))
    core.pipes.drain()


def _require_zero(core: Core, api: str, slot: Tensor) -> None:
    counter = slot.resized(1)
    fix = "fill all of the workspace with zeros, on the host or on every core before the call"
    if not counter.is_defined() or counter.bits[0] != 0:
        raise DeviceError(
            Rule.UNINITIALIZED_READ,
            f"{api} needs zeros in {slot.name}, but nothing put one at byte {slot.address}",
            fix,
        )
    write = core.launch.histories.last_write(slot.memory, slot.address)
    if write is None or write.core == core.index:
        return
    if not core.pipes.follows_core(Pipe.S, write.core, write.pipe, write.number):
        raise DeviceError(
            Rule.CORE_RACE,
            f"{api} uses byte {slot.address} of {slot.name}, which core {write.core} may still be "
            "filling with zeros",
            fix,
            other=write.location,
        )
