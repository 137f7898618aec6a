"""A built program's own process: its launches, and the global memory that it asks for."""

from __future__ import annotations

import os
import socket
import struct
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

from ascend_opcheck.device.chip import Chip, Launch
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Allocation
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.kernel.addresses import GLOBAL_SLOTS, Slots
from ascend_opcheck.kernel.core_process import CoreProcess
from ascend_opcheck.kernel.forms import Request, forget_forms, form_of, read_request
from ascend_opcheck.kernel.limits import MOST_ALLOCATIONS, MOST_BLOCKS, MOST_GLOBAL_BYTES
from ascend_opcheck.kernel.objects import Objects
from ascend_opcheck.kernel.places import place_of_stack
from ascend_opcheck.kernel.wire import Channel, Closed, Reply, TimeUp
from ascend_opcheck.processes import kill_group, on_one_processor

Service: TypeAlias = Callable[[Request], Reply | None]
"""Answers one kind of request from the host's code."""


class HostProcess:
    def __init__(self, program: Path, chip: Chip, *, auto_sync: bool = True) -> None:
        self.chip = chip
        self.global_slots = Slots(GLOBAL_SLOTS)
        self.launches = 0
        self._program = program
        self._auto_sync = auto_sync
        self._process_id = 0

    def allocate(self, name: str, size: int) -> Allocation:
        """Global memory that the program can be given the address of."""
        live = self.global_slots.allocations
        total = size + sum(each.end for each in live)
        if total > MOST_GLOBAL_BYTES or len(live) >= MOST_ALLOCATIONS:
            raise OpcheckError(
                f"with {name}, global memory would hold {total:,} bytes in {len(live) + 1} "
                f"allocations; the limits are {MOST_GLOBAL_BYTES >> 30} GiB and {MOST_ALLOCATIONS}",
                "use a smaller count or shape",
            )
        allocation = self.chip.allocate(name, size)
        self.global_slots.address_of(allocation)
        return allocation

    @contextmanager
    def started(
        self, timeout: float | None, arguments: Sequence[str] = (), **streams: Any
    ) -> Iterator[tuple[subprocess.Popen[bytes], Channel]]:
        """However the block ends, the program and all its cores end with it."""
        forget_forms()
        ours, theirs = socket.socketpair()
        with ours:
            try:
                with theirs:
                    process = subprocess.Popen(
                        [self._program, *arguments],
                        env={**os.environ, "OPCHECK_CHANNEL": str(theirs.fileno())},
                        pass_fds=[theirs.fileno()],
                        start_new_session=True,
                        **streams,
                    )
            except OSError as error:
                raise OpcheckError(
                    f"cannot start the built kernel: {error.strerror}",
                    "delete it, or set OPCHECK_CACHE to a folder where programs may run",
                    Location(str(self._program)),
                ) from None
            self._process_id = process.pid
            try:
                yield (
                    process,
                    Channel(ours, None if timeout is None else time.monotonic() + timeout),
                )
            finally:
                kill_group(process)
                process.wait()

    def serve(self, channel: Channel, services: Mapping[str, Service]) -> None:
        """Answer the host's code until it ends. A broken rule raises `DeviceError`."""
        journal = self.chip.journal
        objects = Objects(Core(self.chip), self.global_slots)
        try:
            while True:
                message = channel.next_message()
                form = form_of(message)
                journal.core, journal.location = None, form.location or journal.location
                request = read_request(form, message, objects)
                if form.name == ".launch":
                    self._launch(channel, request.integer(0))
                elif form.name not in services:
                    raise self._only_for_kernels(request)
                elif (reply := services[form.name](request)) or message[0]:
                    channel.reply(reply or Reply())
        except Closed:
            return
        except TimeUp:
            raise DeviceError(
                Rule.KERNEL_TIMEOUT, "the program was still running when its time was up"
            ) from None
        except OpcheckError as error:
            raise error.at(journal.location) from None

    def _only_for_kernels(self, request: Request) -> NotModelled:
        if request.name not in (".load", ".peek", ".store"):
            return NotModelled(f"calling {request.name} outside a kernel")
        return NotModelled(
            "reading or writing through a device pointer outside a kernel",
            "copy the bytes with aclrtMemcpy",
            place_of_stack(self._program, request.integers(3)),
        )

    def _launch(self, channel: Channel, blocks: int) -> None:
        """Each core runs until it ends or must wait. Blocks beyond the chip's cores take turns."""
        if not 1 <= blocks <= MOST_BLOCKS:
            raise OpcheckError(f"a launch of {blocks} blocks", f"use 1 to {MOST_BLOCKS}")
        self.chip.launch = Launch(blocks, self._auto_sync)
        self.launches += 1
        waiting: list[CoreProcess] = []
        started = 0
        with on_one_processor(self._process_id), ExitStack() as still_open:
            still_open.callback(_disconnect, waiting)
            while started < blocks or waiting:
                current = next((each for each in waiting if each.can_go_on), None)
                if (
                    current is None
                    and started < blocks
                    and len(waiting) < self.chip.product.most_cores
                ):
                    current = self._start_core(channel, started)
                    waiting.append(current)
                    started += 1
                if current is None:
                    current = next((each for each in waiting if each.only_yields), None)
                if current is None:
                    raise self._deadlock(waiting[0].core, blocks)
                current.advance()
                waiting.remove(current)
                if current.has_ended:
                    current.channel.connection.close()
                else:
                    waiting.append(current)
        with suppress(ConnectionError):
            channel.connection.sendall(struct.pack("<q", -1))

    def _start_core(self, channel: Channel, index: int) -> CoreProcess:
        ours, theirs = socket.socketpair()
        # If the host's process has gone, this core's socket closes at once, which reports that.
        with theirs, suppress(ConnectionError):
            socket.send_fds(channel.connection, [struct.pack("<q", index)], [theirs.fileno()])
        core = Core(self.chip, index)
        return CoreProcess(core, Channel(ours, channel.deadline), self.global_slots, self._program)

    def _deadlock(self, core: Core, blocks: int) -> DeviceError:
        assert core.waiting
        self.chip.journal.core, self.chip.journal.location = core.index, core.waiting.location
        cores = self.chip.product.most_cores
        if blocks > cores:
            return DeviceError(
                Rule.DEADLOCK,
                f"{core.waiting.why_stuck()}; only {cores} of the {blocks} blocks can "
                f"run at once on {self.chip.product}",
                f"launch at most {cores} blocks",
            )
        return DeviceError(Rule.DEADLOCK, core.waiting.why_stuck())


def _disconnect(processes: list[CoreProcess]) -> None:
    for process in processes:
        process.channel.connection.close()
