"""Holds a core's Reg calls back until their loops can be seen, and then carries them out."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ascend_opcheck.ascendc.declarations import Arguments
from ascend_opcheck.ascendc.values import Register
from ascend_opcheck.device.core import Core
from ascend_opcheck.kernel.call_site import CallSite
from ascend_opcheck.kernel.forms import form_of, read_request, words_in
from ascend_opcheck.kernel.loops import widening
from ascend_opcheck.kernel.loops.finding import RegLoop, loops_in
from ascend_opcheck.kernel.loops.widening import ASSIGN, DECLARE, LoopCall, WidePass
from ascend_opcheck.kernel.objects import Objects
from ascend_opcheck.kernel.wire import HEADER

_HELD_NAMES = (b"Reg::", DECLARE.encode(), ASSIGN.encode())
_MOST_HELD = 8192
_MOST_LOOPS_KEPT = 32


class HeldCalls:
    """Only calls that want no reply are held, so the kernel cannot tell."""

    def __init__(self, core: Core, objects: Objects, serve: Callable[[bytes], None]) -> None:
        self._core = core
        self._objects = objects
        self._serve = serve
        self._held: list[bytes] = []
        self._wide: dict[tuple[tuple[bytes, ...], RegLoop], WidePass | None] = {}

    def receive(self, message: bytes) -> None:
        wants_reply = message[0]
        # A trace shows every call as the kernel made it.
        is_traced = self._core.journal.steps is not None
        if wants_reply or is_traced or not message.startswith(_HELD_NAMES, HEADER.size):
            if self._held:
                self.release()
            self._serve(message)
            return
        self._held.append(message)
        if len(self._held) == _MOST_HELD:
            self.release()

    def release(self) -> None:
        """A loop's first pass runs on its own, so that a mistake in every pass is reported as ever.

        So does its last, which leaves the registers as the code after the loop expects them.
        """
        messages, self._held = tuple(self._held), []
        done = 0
        for loop in loops_in(messages):
            self._serve_each(messages[done : loop.start_of(1)])
            done = loop.start_of(1)
            if self._run_middle_passes(messages[done : loop.start_of(2)], loop):
                done = loop.start_of(loop.passes - 1)
        self._serve_each(messages[done:])

    def forget(self) -> None:
        """For when an address has come to mean another object."""
        self._wide.clear()

    def _serve_each(self, messages: Sequence[bytes]) -> None:
        for message in messages:
            self._serve(message)

    def _run_middle_passes(self, second_pass: tuple[bytes, ...], loop: RegLoop) -> bool:
        key = (second_pass, loop)
        if key not in self._wide:
            if len(self._wide) == _MOST_LOOPS_KEPT:
                self._wide.clear()
            body = list(map(self._call, second_pass, loop.steps))
            self._wide[key] = widening.widened(self._core, body, loop.passes - 2)
        wide = self._wide[key]
        # A report on bytes that were never written names the one pass that first read them.
        if wide is None or not all(span.is_defined() for span in wide.loaded):
            return False
        journal = self._core.journal
        for location, run in wide.calls:
            journal.location = location or journal.location
            run()
        return True

    def _call(self, message: bytes, step: int) -> LoopCall:
        form = form_of(message)
        if form.name in (DECLARE, ASSIGN):
            values = read_request(form, message, self._objects).arguments
            registers = [each.tensor for each in values if isinstance(each, Register)]
            named = dict(zip(("dstReg", "srcReg"), registers, strict=False))
            handler = widening.declare if form.name == DECLARE else widening.assign
            return LoopCall(form.location, handler, Arguments(api=form.name, **named), step)
        # The first pass has given any warnings about these arguments.
        site = CallSite(form, message, self._objects, lambda position, warning: None)
        arguments = site.arguments_in(words_in(message))
        return LoopCall(form.location, site.choice.overload.handler, arguments, step)
