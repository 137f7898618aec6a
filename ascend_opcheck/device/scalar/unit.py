"""The ways in which a kernel's scalar code reaches global memory."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ascend_opcheck.device.chip import Launch
from ascend_opcheck.device.journal import Journal
from ascend_opcheck.device.memory.access import Access, Operation, Pipe
from ascend_opcheck.device.memory.door import Door
from ascend_opcheck.device.memory.tensor import Space
from ascend_opcheck.device.scalar.cache import ScalarCache
from ascend_opcheck.device.scalar.polling import Polling
from ascend_opcheck.device.sync.pipes import Pipes
from ascend_opcheck.device.sync.waits import Wait
from ascend_opcheck.numerics.dtypes import Bits


class ScalarUnit:
    """A read returns its result, and the pause that the core must make before it uses that."""

    def __init__(self, launch: Launch, pipes: Pipes, door: Door, journal: Journal) -> None:
        self._door = door
        self.cache = ScalarCache(pipes, launch.stored_lines, launch.histories, journal)
        self._polling = Polling(pipes, launch.small_writes, launch.histories.polling_lines, journal)

    def watch(self, operation: Operation) -> None:
        """The door's watcher. It sees the copies, and whether the core does more than poll."""
        if operation.pipe is Pipe.S and not any(map(_is_plain_write, operation.accesses)):
            return
        is_copy_out = operation.pipe is Pipe.MTE3
        if is_copy_out or operation.pipe is Pipe.MTE2:
            for access in operation.accesses:
                if access.reach and access.tensor.memory.space is Space.GLOBAL:
                    self.cache.check_against_stores(operation.api, operation.pipe, access)
                    if access.is_write:
                        self._polling.note_write(operation.pipe, access)
        self._polling.note_progress(changed_global_memory=is_copy_out)

    def read(
        self, api: str, access: Access, *, is_raw: bool, is_cached: bool
    ) -> tuple[Bits, Wait | None]:
        tensor, polling = access.tensor, self._polling
        reaches_memory = not (is_cached and self.cache.holds(tensor))
        is_poll = polling.note_read(tensor, reaches_memory=reaches_memory)
        if is_poll:
            polling.learn_from(tensor)
            self.cache.follow_flush(tensor)
        elif reaches_memory and (old := polling.old_value(api, access)):
            if is_cached:
                self.cache.bring_in(tensor)
            return np.frombuffer(old, tensor.dtype.storage), None
        self._door.declare(api, Pipe.S, (access,), is_raw=is_raw)
        if is_cached:
            self.cache.load(api, access)
        else:
            self.cache.check_against_stores(api, Pipe.S, access)
        bits = self._door.read_defined(api, access)
        return bits, polling.turn_for_others(api, tensor, reaches_memory=reaches_memory)

    def write(self, api: str, access: Access, bits: Bits, *, is_raw: bool, is_cached: bool) -> None:
        self._door.declare(api, Pipe.S, (access,), is_raw=is_raw)
        if is_cached:
            self.cache.before_store(api, access)
        else:
            self.cache.check_against_stores(api, Pipe.S, access)
        self._store(access, bits)
        if is_cached:
            self.cache.after_store(access)

    def update(
        self, api: str, access: Access, change: Callable[[Bits], Bits]
    ) -> tuple[Bits, Wait | None]:
        """An atomic operation, which goes past the cache. Its result is the old value."""
        tensor, polling = access.tensor, self._polling
        polling.learn_from(tensor, only_atomic=not polling.note_read(tensor, reaches_memory=True))
        self._door.declare(api, Pipe.S, (access,), is_raw=True)
        self.cache.check_against_stores(api, Pipe.S, access)
        old = self._door.read_defined(api, access).copy()
        new = change(old)
        if new[0] == old[0]:
            # It changed nothing, as when a spin lock finds the lock taken.
            polling.note_write(Pipe.S, access)
            return old, polling.turn_for_others(api, tensor, reaches_memory=True)
        self._store(access, new)
        return old, None

    def report_racy_reads(self) -> None:
        """Raise for a read that was given an old value, if it has not turned out to be a poll."""
        self._polling.report_suspects()

    def end_kernel(self) -> None:
        self.report_racy_reads()
        self.cache.flush_all()  # The compiler adds this to every kernel.

    def _store(self, access: Access, bits: Bits) -> None:
        self._polling.note_write(Pipe.S, access)
        self._polling.note_progress(changed_global_memory=True)
        self._door.write(access, bits)


def _is_plain_write(access: Access) -> bool:
    return access.is_write and not access.is_atomic
