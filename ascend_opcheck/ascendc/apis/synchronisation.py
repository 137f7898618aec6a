"""Flags, barriers and mutexes between the pipes of one core."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.tensors import method
from ascend_opcheck.ascendc.declarations import (
    Arguments,
    Constant,
    Declaration,
    Use,
    enum,
    overloads,
)
from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.device.sync.mutexes import Mutexes
from ascend_opcheck.device.sync.pipes import EVENT_IDS, Event
from ascend_opcheck.device.vector.support import require_arch
from ascend_opcheck.numerics.dtypes import INT32

_PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX")


def pipe_named(name: str) -> Pipe:
    """From `MTE2` or `PIPE_MTE2`."""
    short = name.removeprefix("PIPE_")
    if short not in Pipe.__members__:
        raise NotModelled(
            f"PIPE_{short}", "it belongs to the Cube unit; only vector kernels can run"
        )
    return Pipe[short]


def _event(args: Arguments) -> Event:
    if args.get("event") is None:
        return Event(pipe_named(args.pipe), pipe_named(args.tpipe))
    source, target = args.event.split("_")
    return Event(pipe_named(source), pipe_named(target))


def _barrier(core: Core, args: Arguments) -> None:
    if args.pipe == "PIPE_ALL":
        core.pipes.drain()
    elif args.pipe == "PIPE_S":
        raise DeviceError(
            Rule.UNSUPPORTED_MODE,
            f"{args.api} does not take PIPE_S",
            "remove it: scalar code runs in order",
        )
    elif args.pipe.removeprefix("PIPE_") in Pipe.__members__:
        core.pipes.order(pipe_named(args.pipe), pipe_named(args.pipe))
    # A vector core has nothing in the Cube unit's pipes, so their barriers wait for nothing.


def _set_flag(core: Core, args: Arguments) -> None:
    core.pipes.set_flag(_event(args), args.eventID)


def _wait_flag(core: Core, args: Arguments) -> None:
    core.pipes.wait_flag(_event(args), args.eventID)


def _mutexes(core: Core, args: Arguments) -> Mutexes:
    require_arch(args.api, core.product, (Arch.V3510,))
    if args.get("mode"):
        raise NotModelled(f"{args.api} with a mode other than 0")
    return core.mutexes


def _lock(core: Core, args: Arguments) -> None:
    _mutexes(core, args).lock(pipe_named(args.pipe), args.id)


def _unlock(core: Core, args: Arguments) -> None:
    _mutexes(core, args).unlock(pipe_named(args.pipe), args.id)


_MUTEX = "<pipe_t pipe>(uint8_t id)"
_RAW_MUTEX = "(pipe_t pipe, uint8_t id, bool mode)"
_FLAG = "<HardEvent event>(int32_t eventID)"
_RAW_FLAG = "(pipe_t pipe, pipe_t tpipe, event_t eventID)"

DECLARATIONS: list[Declaration] = [
    enum("::pipe_t", [f"PIPE_{pipe}" for pipe in (*_PIPES, "ALL")], is_scoped=False),
    enum("HardEvent", [f"{source}_{target}" for source in _PIPES for target in _PIPES]),
    *(Constant(f"::EVENT_ID{number}", Number(INT32, number)) for number in range(EVENT_IDS)),
    *overloads("PipeBarrier", _barrier, "<pipe_t pipe>()", use=Use.ORDERING),
    *overloads("::pipe_barrier", _barrier, "(pipe_t pipe)", use=Use.ORDERING),
    *overloads("SetFlag", _set_flag, _FLAG, use=Use.ORDERING),
    *overloads("WaitFlag", _wait_flag, _FLAG, use=Use.ORDERING),
    *overloads("::set_flag", _set_flag, _RAW_FLAG, use=Use.ORDERING),
    *overloads("::wait_flag", _wait_flag, _RAW_FLAG, use=Use.ORDERING),
    *overloads("Mutex::Lock", _lock, _MUTEX, use=Use.KERNELS),
    *overloads("Mutex::Unlock", _unlock, _MUTEX, use=Use.KERNELS),
    *overloads("::get_buf", _lock, _RAW_MUTEX, use=Use.KERNELS),
    *overloads("::rls_buf", _unlock, _RAW_MUTEX, use=Use.KERNELS),
    *overloads(
        "AllocMutexID",
        lambda core, args: _mutexes(core, args).allocate_id(),
        "uint8_t ()",
        use=Use.KERNELS,
    ),
    *overloads(
        "ReleaseMutexID",
        lambda core, args: _mutexes(core, args).release_id(args.id),
        "(uint8_t id)",
        use=Use.KERNELS,
    ),
    *method(
        "TPipe::FetchEventID",
        lambda core, args: core.pipes.free_id(_event(args)),
        "TEventID <HardEvent event>()",
        "TEventID (HardEvent event)",
        use=Use.ORDERING,
    ),
    *method(
        "TPipe::AllocEventID",
        lambda core, args: core.pipes.reserve_id(_event(args)),
        "TEventID <HardEvent event>()",
        use=Use.ORDERING,
    ),
    *method(
        "TPipe::ReleaseEventID",
        lambda core, args: core.pipes.release_id(_event(args), args.id),
        "<HardEvent event>(TEventID id)",
        use=Use.ORDERING,
    ),
]
