"""One block of a launch: the messages of its process, carried out on its core."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn, TypeAlias

from ascend_opcheck.ascendc.calling import Choice
from ascend_opcheck.ascendc.conversion import from_plain
from ascend_opcheck.ascendc.declarations import Arguments
from ascend_opcheck.ascendc.values import Pointer, Register
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.door import forget_contents
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.errors import Location
from ascend_opcheck.kernel.addresses import Slots
from ascend_opcheck.kernel.call_site import CallSite
from ascend_opcheck.kernel.forms import Form, Request, form_of, read_request, words_in
from ascend_opcheck.kernel.limits import MOST_TRACE_STEPS
from ascend_opcheck.kernel.loops.running import HeldCalls
from ascend_opcheck.kernel.objects import Objects
from ascend_opcheck.kernel.places import place_of_stack
from ascend_opcheck.kernel.wire import Channel, Closed, Reply, TimeUp

# A prepared call: how to carry it out, and how to make the reply from what that returns.
_Call: TypeAlias = tuple[Location | None, Callable[[], object], Callable[[object], Reply]]
_MOST_CALLS_KEPT = 4096
# The cause and the fix, by signal.
_CRASHES = {
    signal.SIGSEGV: (
        "it used an address that is not mapped, or overflowed its stack",
        "check the pointers at that line; on the model, a __ubuf__ pointer that scalar code "
        "follows must come from GetPhyAddr, and keep all its 64 bits",
    ),
    signal.SIGFPE: ("it divided an integer by zero", "check the divisors at that line"),
    signal.SIGILL: (
        "it ran an illegal instruction",
        "check that the function at that line returns a value on every path",
    ),
    signal.SIGABRT: ("it aborted", "look for a call of abort, or for an exception"),
}


class CoreProcess:
    def __init__(self, core: Core, channel: Channel, global_slots: Slots, program: Path) -> None:
        self.core = core
        self.channel = channel
        self.has_ended = False
        self._program = program
        self._objects = Objects(core, global_slots, self._forget_calls)
        self._held = HeldCalls(core, self._objects, self._serve)
        self._process_id: int | None = None
        self._last_place: Location | None = None
        self._calls: dict[bytes, _Call] = {}
        self._sites: dict[tuple[Form, tuple[int, ...]], CallSite] = {}
        self._reply_after_wait: Reply | None = None
        self._vector_function_depth = 0
        self._requests: dict[str, Callable[[Request], object]] = {
            ".start": self._start,
            ".end": self._end,
            ".tag": self._tag,
            ".load": self._load,
            ".peek": self._peek,
            ".store": self._store,
            ".move": self._move_element,
            ".declare": self._declare_register,
            ".assign": self._assign_register,
            ".enter": self._enter_vector_function,
            ".leave": self._leave_vector_function,
            ".assert": self._fail_assertion,
            ".index": self._report_index,
            ".signal": self._report_signal,
        }

    @property
    def can_go_on(self) -> bool:
        return self.core.waiting is None or self.core.waiting.is_over()

    @property
    def only_yields(self) -> bool:
        return self.core.waiting is not None and self.core.waiting.only_yields

    def advance(self) -> None:
        """Run until the block ends, or must wait for another core."""
        journal = self.core.journal
        journal.core, journal.location = self.core.index, self._last_place
        try:
            self._end_wait()
            while not self.has_ended and self.core.waiting is None:
                self._held.receive(self.channel.next_message())
        except Closed:
            self._held.release()
            raise DeviceError(
                Rule.KERNEL_CRASHED,
                "its process ended in the middle of the kernel, after this call",
            ) from None
        except DeviceError:
            # An old value that a racy read was given is the likelier cause.
            self.core.scalar.report_racy_reads()
            raise
        except TimeUp as time_up:
            self._stop(time_up.was_waiting)
        self._last_place = journal.location

    def _end_wait(self) -> None:
        wait, self.core.waiting = self.core.waiting, None
        if wait is not None:
            wait.finish()
            if self._reply_after_wait is not None:
                self.channel.reply(self._reply_after_wait)

    def _serve(self, message: bytes) -> None:
        # A loop over tiles repeats most of its calls to the byte, so those are prepared only once.
        location, run, reply_to = self._calls.get(message) or self._prepare(message)
        journal = self.core.journal
        journal.location = location or journal.location
        wants_reply = message[0]
        self._finish(run(), reply_to if wants_reply else None)
        if journal.steps is not None and len(journal.steps) > MOST_TRACE_STEPS:
            del journal.steps[: MOST_TRACE_STEPS // 2]

    def _finish(self, result: object, reply_to: Callable[[object], Reply] | None) -> None:
        if self.core.waiting is not None:
            self._reply_after_wait = reply_to(result) if reply_to else None
        elif reply_to is not None:
            self.channel.reply(reply_to(result))

    def _prepare(self, message: bytes) -> _Call:
        form, journal = form_of(message), self.core.journal
        journal.location = form.location or journal.location
        if form.name.startswith("."):
            if form.name not in self._requests:
                raise NotModelled("a call of the host's runtime from inside a kernel")
            request = read_request(form, message, self._objects)
            return form.location, partial(self._requests[form.name], request), _data_reply
        words = words_in(message)
        key = (form, words[: form.template_words])
        site = self._sites.get(key)
        if site is None:
            site = CallSite(form, message, self._objects, partial(self._warn, form))
            self._sites[key] = site
        choice, arguments = site.choice, site.arguments_in(words)
        run = partial(choice.overload.handler, self.core, arguments)
        call = form.location, run, partial(self._api_reply, choice, arguments)
        # A handler changes its reference parameters, so those arguments serve only once.
        if not choice.overload.changes_arguments:
            if len(self._calls) >= _MOST_CALLS_KEPT:
                self._calls.clear()
            self._calls[message] = call
        return call

    def _warn(self, form: Form, position: int, message: str) -> None:
        self.core.journal.warn(Rule.INTEGER_WRAPPED, f"{form.name}'s {message}")

    def _forget_calls(self) -> None:
        self._calls.clear()
        self._sites.clear()
        self._held.forget()

    def _api_reply(self, choice: Choice, arguments: Arguments, result: object) -> Reply:
        if isinstance(result, str):
            return Reply(data=result.encode())
        words_of = self._objects.words_of
        value = None if result is None else from_plain(choice.overload.result, result)
        if arguments.api.startswith(("TQue::", "TBuf::")):
            word, length = words_of(value)
            return Reply(word, length, queue_state=self._objects.queue_states.current_number())
        if not choice.overload.changes_arguments:
            return Reply(*words_of(value))
        changes = {index: words_of(each)[0] for index, each in choice.changed(arguments).items()}
        return Reply(*words_of(value), changes)

    def _start(self, request: Request) -> None:
        self._process_id = request.integer(0)

    def _end(self, request: Request) -> None:
        self.core.end_kernel()
        self.has_ended = True

    def _pointed_at(self, request: Request) -> Pointer:
        """For a raw access, whose line only the code's address can tell."""
        self._move_to(request.integers(3))
        pointer = request.arguments[0]
        assert isinstance(pointer, Pointer)
        return pointer

    def _move_to(self, frames: tuple[int, ...]) -> None:
        journal = self.core.journal
        journal.location = place_of_stack(self._program, frames) or journal.location

    def _load(self, request: Request) -> object:
        tensor = self._pointed_at(request).view().resized(request.integer(1))
        return self.core.load_bytes(tensor, is_raw=bool(request.integer(2)))

    def _peek(self, request: Request) -> bytes:
        """The bytes that a store is about to replace. Only the store itself is checked."""
        tensor = self._pointed_at(request).view()
        if tensor.address < 0:
            return b""
        return tensor.memory.data[tensor.address : tensor.address + request.integer(1)].tobytes()

    def _store(self, request: Request) -> None:
        tensor = self._pointed_at(request).view()
        self.core.store_bytes(tensor, request.attached, is_raw=bool(request.integer(2)))

    def _move_element(self, request: Request) -> None:
        destination, _, source, _, _ = request.arguments
        assert isinstance(destination, Tensor) and isinstance(source, Tensor)
        journal = self.core.journal
        place_of_set_value = journal.location
        # GetValue has a line of its own if the statement has several.
        if place_of_set_value is not None:
            journal.location = Location(place_of_set_value.file, request.integer(4))
        bits, undefined = self.core.get_value_to_move(source, request.integer(3))
        journal.location = place_of_set_value
        self.core.set_moved_value(destination, request.integer(1), bits, undefined)

    def _declare_register(self, request: Request) -> None:
        (register,) = request.arguments
        assert isinstance(register, Register)
        forget_contents(register.tensor)

    def _assign_register(self, request: Request) -> None:
        destination, source = request.arguments
        assert isinstance(destination, Register) and isinstance(source, Register)
        self.core.reg.assign(destination.tensor, source.tensor)

    def _enter_vector_function(self, request: Request) -> None:
        self.core.reg.require("vector function")
        if self._vector_function_depth == 0:
            self.core.pipes.enter_vector_function()
        self._vector_function_depth += 1

    def _leave_vector_function(self, request: Request) -> None:
        self._vector_function_depth -= 1
        if self._vector_function_depth == 0:
            self.core.pipes.leave_vector_function()
            self._objects.forget_registers()

    def _tag(self, request: Request) -> bytes:
        """What a device puts before the text of each printf, except in a vector function."""
        if self._vector_function_depth:
            return b""
        return f"[AIV Block {self.core.index}/{self.core.launch.blocks}] ".encode()

    def _fail_assertion(self, request: Request) -> None:
        text = request.attached.decode(errors="replace").strip()
        raise DeviceError(Rule.ASSERTION_FAILED, f"the kernel's own check failed: {text}")

    def _report_index(self, request: Request) -> None:
        self._move_to(request.integers(1))
        array_type = request.attached.decode(errors="replace")
        raise DeviceError(
            Rule.OUT_OF_BOUNDS,
            f"the index {request.integer(0)} is outside an array of type {array_type}",
            "lengthen the array, or keep the index within it",
        )

    def _report_signal(self, request: Request) -> None:
        number = request.integer(0)
        self._move_to(request.integers(1))
        if number == signal.SIGALRM:
            raise TimeUp(was_waiting=False)
        if number not in _CRASHES:
            cause = f"it got the signal {signal.strsignal(number)}"
            raise DeviceError(Rule.KERNEL_CRASHED, f"the kernel crashed: {cause}")
        cause, fix = _CRASHES[signal.Signals(number)]
        raise DeviceError(Rule.KERNEL_CRASHED, f"the kernel crashed: {cause}", fix)

    def _stop(self, is_in_its_own_code: bool) -> NoReturn:
        """If it makes no calls, a signal has it say where it is, and send the calls it holds."""
        if is_in_its_own_code and self._process_id is not None:
            self.channel.deadline = time.monotonic() + 1
            with suppress(TimeUp, Closed, ProcessLookupError):
                os.kill(self._process_id, signal.SIGALRM)
                while not self.has_ended and self.core.waiting is None:
                    self._held.receive(self.channel.next_message())
        self._held.release()
        raise DeviceError(Rule.KERNEL_TIMEOUT, "the kernel was still running when its time was up")


def _data_reply(result: object) -> Reply:
    return Reply(data=result) if isinstance(result, bytes) else Reply()
