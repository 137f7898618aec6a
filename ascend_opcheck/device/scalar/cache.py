"""The cache through which scalar code reaches global memory, and the faults that it causes.

Each core has its own, and nothing keeps them coherent: a store stays in its 64-byte line until that
is flushed, the whole line is then written back, and copies go past the cache. The model's memory
always holds the newest value. This module reports each access that a device might serve otherwise.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from ascend_opcheck.device.journal import Journal
from ascend_opcheck.device.memory.access import Access, Pipe
from ascend_opcheck.device.memory.races import Histories
from ascend_opcheck.device.memory.tensor import Memory, Tensor
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.sync.pipes import CoreClocks, Pipes
from ascend_opcheck.errors import Location

LINE_BYTES = 64
_LINES = 32 * 1024 // LINE_BYTES
_OWN_LINES = (
    "give each core whole 64-byte lines, or store with DataCopyPad or WriteGmByPassDCache, which "
    "go past the cache"
)


@dataclass(slots=True)
class StoredLine:
    """A line that one core's scalar code has stored to."""

    core: int
    location: Location | None
    stored_bytes: int = 0
    """A bit for each byte of the line."""
    flushed: CoreClocks | None = None
    """The core's signal as it wrote the line back. None while the line is only in its cache."""


StoredLines: TypeAlias = dict[Memory, dict[int, StoredLine]]
"""Those of all the cores of a launch, by the address at which the line starts."""


class ScalarCache:
    def __init__(
        self, pipes: Pipes, stored: StoredLines, histories: Histories, journal: Journal
    ) -> None:
        self._pipes = pipes
        self._stored = stored
        self._histories = histories
        self._journal = journal
        self._lines: dict[tuple[Memory, int], bytearray] = {}
        """What this core's cache holds, the least recently used first."""

    def holds(self, tensor: Tensor) -> bool:
        return (tensor.memory, _line_of(tensor.address)) in self._lines

    def bring_in(self, tensor: Tensor) -> None:
        line = _line_of(tensor.address)
        self._require_fresh("", tensor, line, line, line)

    def load(self, api: str, access: Access) -> None:
        self.check_against_stores(api, Pipe.S, access, is_cached=True)
        for line, start, stop in _pieces(access):
            self._require_fresh(api, access.tensor, line, start, stop)

    def before_store(self, api: str, access: Access) -> None:
        self.check_against_stores(api, Pipe.S, access, is_cached=True)
        stored = self._stored.setdefault(access.tensor.memory, {})
        for line, start, stop in _pieces(access):
            if line not in stored or stored[line].flushed is not None:
                self._check_neighbours(api, access.tensor, line)
                # The rest of the line is written back too, so it must be up to date.
                self._require_fresh(api, access.tensor, line, line, start)
                self._require_fresh(api, access.tensor, line, stop, line + LINE_BYTES)
                stored[line] = StoredLine(self._pipes.core, self._journal.location)
            stored[line].location = self._journal.location
            stored[line].stored_bytes |= ((1 << (stop - start)) - 1) << (start - line)

    def after_store(self, access: Access) -> None:
        memory = access.tensor.memory
        for line, _, _ in _pieces(access):
            if (memory, line) in self._lines:
                self._lines[memory, line] = _contents(memory, line)

    def flush_line(self, tensor: Tensor) -> None:
        """Write it back if it was stored to, and drop it."""
        self._flush([(tensor.memory, _line_of(tensor.address))])

    def flush_all(self) -> None:
        self._flush(list(self._lines))

    def follow_flush(self, tensor: Tensor) -> None:
        """A core that has seen a stored value knows that its line was written back."""
        store = self._stored.get(tensor.memory, {}).get(_line_of(tensor.address))
        if store and store.flushed is not None:
            self._pipes.receive(store.flushed)

    def check_against_stores(
        self, api: str, pipe: Pipe, access: Access, *, is_cached: bool = False
    ) -> None:
        """Refuse an access that a line of some core's cache may hide from, or later overwrite."""
        tensor = access.tensor
        stored = self._stored.get(tensor.memory)
        if not stored:
            return
        for line in range(_line_of(tensor.address), access.stop, LINE_BYTES):
            store = stored.get(line)
            if store is None or self._is_safe_after(store, pipe, is_cached):
                continue
            offsets = access.addresses() - line
            offsets = offsets[(offsets >= 0) & (offsets < LINE_BYTES)].tolist()
            meets_store = any(store.stored_bytes >> offset & 1 for offset in offsets)
            if meets_store or (offsets and access.is_write):
                raise self._unflushed(api, access, line, store, meets_store)

    def _is_safe_after(self, store: StoredLine, pipe: Pipe, is_cached: bool) -> bool:
        if store.core == self._pipes.core:
            return is_cached or store.flushed is not None
        if store.flushed is None:
            return False
        number = store.flushed[store.core][Pipe.S]
        return self._pipes.follows_core(pipe, store.core, Pipe.S, number)

    def _unflushed(
        self, api: str, access: Access, line: int, store: StoredLine, meets_store: bool
    ) -> DeviceError:
        is_own = store.core == self._pipes.core
        owner = "this core" if is_own else f"core {store.core}"
        fix = "call DataCacheCleanAndInvalid after the store"
        if not is_own:
            fix = f"{fix}, and before the cores synchronise" if meets_store else _OWN_LINES
        consequence = "will write all of it back" if access.is_write else "hides the new value"
        return DeviceError(
            Rule.RACE if is_own else Rule.CORE_RACE,
            f"{api} {'writes to' if access.is_write else 'reads'} {_named(access.tensor, line)}, "
            f"but a scalar store may still be in the cache of {owner}, which {consequence}",
            fix,
            other=store.location,
        )

    def _check_neighbours(self, api: str, tensor: Tensor, line: int) -> None:
        """Writing this line back would undo what another core writes to it in the meantime."""
        for address in range(line, min(line + LINE_BYTES, tensor.memory.size)):
            write = self._histories.last_write(tensor.memory, address)
            if write is None or write.core == self._pipes.core:
                continue
            if not self._pipes.follows_core(Pipe.S, write.core, write.pipe, write.number):
                raise DeviceError(
                    Rule.CORE_RACE,
                    f"{api} writes back all of {_named(tensor, line)}, but {write.api} on core "
                    f"{write.core} may still be writing byte {address}",
                    _OWN_LINES,
                    other=write.location,
                )

    def _require_fresh(self, api: str, tensor: Tensor, line: int, start: int, stop: int) -> None:
        """Bring the line in, or else check that these bytes have not changed behind the cache."""
        memory = tensor.memory
        current = _contents(memory, line)
        cached = self._lines.pop((memory, line), current)
        self._lines[memory, line] = cached
        if len(self._lines) > _LINES:
            self._flush([next(iter(self._lines))])
        part = slice(start - line, stop - line)
        if cached[part] == current[part]:
            return
        address = next(at for at in range(start, stop) if cached[at - line] != current[at - line])
        write = self._histories.last_write(memory, address)
        assert write, "only a declared write changes global memory during a launch"
        raise DeviceError(
            Rule.RACE if write.core == self._pipes.core else Rule.CORE_RACE,
            f"{api} uses this core's cached copy of {_named(tensor, line)}, but {write.api} on "
            f"core {write.core} has changed byte {address} since",
            "call DataCacheCleanAndInvalid on that line first",
            other=write.location,
        )

    def _flush(self, lines: list[tuple[Memory, int]]) -> None:
        # The flush counts as scalar work, so only those who synchronise after it can rely on it.
        self._pipes.issue(Pipe.S)
        signal = self._pipes.signal(Pipe.S)
        for memory, line in lines:
            self._lines.pop((memory, line), None)
            store = self._stored.get(memory, {}).get(line)
            if store and store.core == self._pipes.core and store.flushed is None:
                store.flushed = signal


def _line_of(address: int) -> int:
    """The runtime starts each allocation on a line."""
    return address - address % LINE_BYTES


def _pieces(access: Access) -> Iterator[tuple[int, int, int]]:
    """Each line that a scalar access touches, with its first byte there and the one after."""
    start, stop = access.tensor.address, access.stop
    for line in range(_line_of(start), stop, LINE_BYTES):
        yield line, max(start, line), min(stop, line + LINE_BYTES)


def _contents(memory: Memory, line: int) -> bytearray:
    return bytearray(memory.data[line : line + LINE_BYTES].data)


def _named(tensor: Tensor, line: int) -> str:
    return f"the cache line at byte {line} of {tensor.name}"
