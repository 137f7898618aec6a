"""TPipe, its queues and its plain buffers, at the addresses that a device would give them."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from enum import Enum

from ascend_opcheck.device.journal import Journal
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.memory.tensor import BUFFER_POSITIONS, Allocation, Memory, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, Arch, Product
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.device.sync.pipes import Clock, Event, Pipes
from ascend_opcheck.errors import Location
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.numerics.spans import round_up

MOST_BUFFERS = 64
_LOADED, _COMPUTED = Event(Pipe.MTE2, Pipe.V), Event(Pipe.V, Pipe.MTE3)
_FORWARDED = Event(Pipe.MTE2, Pipe.MTE3)


def filled_event(source: str, destination: str) -> Event:
    """The event of EnQue and DeQue. The declared positions decide it, not the tensor's use."""
    for position in (source, destination):
        require_unified_buffer(position, also="GM")
    if (source, destination) == ("GM", "VECIN"):
        return _LOADED
    if (source, destination) == ("VECOUT", "GM"):
        return _COMPUTED
    return _FORWARDED


def require_unified_buffer(position: str, also: str = "") -> None:
    if position not in BUFFER_POSITIONS and position != also:
        raise NotModelled(
            f"TPosition::{position}", "it belongs to the Cube unit; only vector kernels can run"
        )


class _State(Enum):
    FREE = "free"
    IN_USE = "in use"
    QUEUED = "in the queue"


@dataclass(slots=True)
class _Handover:
    """A flag that a queue has set. Arch 3510 uses a mutex for each buffer, and so needs no id."""

    event: Event
    id_or_clock: int | Clock


@dataclass(eq=False)
class QueueBuffer(Allocation):
    state: _State = _State.FREE
    handover: _Handover | None = None
    allocated_at: Location | None = None


class Buffer:
    """A TBuf: the same bytes each time, and no synchronisation."""

    def __init__(self, position: str) -> None:
        self.position = position
        self.allocation: Allocation | None = None

    def get(self, dtype: DType, length: int | None = None, offset: int = 0) -> Tensor:
        if self.allocation is None:
            raise _no_memory("Get", "TBuf")
        whole = self.allocation
        if length is None:
            return whole.tensor(dtype)
        address = whole.start + offset
        return Tensor(whole.name, dtype, length, address, whole.memory, whole.position, whole)


class Queue:
    """A TQue or TQueBind. Each misuse is reported, though a release build checks none of them."""

    def __init__(self, source: str, destination: str, depth: int) -> None:
        self.position = source if destination == "GM" else destination
        self.name = "the queue"
        self._filled = filled_event(source, destination)
        self._depth = depth
        self._buffers: list[QueueBuffer] = []
        self._queued: deque[QueueBuffer] = deque()
        self._next = 0
        self._pool: Pool | None = None

    def give(self, pool: Pool, name: str, buffers: list[QueueBuffer]) -> None:
        self._pool, self.name, self._buffers, self._next = pool, name, buffers, 0
        self._queued.clear()

    @property
    def has_idle_buffer(self) -> bool:
        return any(buffer.state is _State.FREE for buffer in self._buffers)

    @property
    def queued_count(self) -> int:
        return len(self._queued)

    @property
    def has_room(self) -> bool:
        return len(self._queued) < self._depth

    def allocate(self, dtype: DType) -> Tensor:
        """AllocTensor, which goes round the buffers and skips those that are busy."""
        pool, buffers = self._initialised("AllocTensor"), self._buffers
        for step in range(len(buffers)):
            buffer = buffers[(self._next + step) % len(buffers)]
            if buffer.state is _State.FREE:
                self._next = (self._next + step + 1) % len(buffers)
                pool.take_over(buffer)
                buffer.state, buffer.allocated_at = _State.IN_USE, pool.journal.location
                return buffer.tensor(dtype)
        raise DeviceError(
            Rule.DEADLOCK,
            f"AllocTensor waits for ever: no buffer of {self.name} is free, of {len(buffers)}",
            "call FreeTensor first, or give the queue more buffers in InitBuffer",
            other=buffers[self._next].allocated_at,
        )

    def enqueue(self, tensor: Tensor, event: Event | None = None) -> None:
        pool, buffer = self._initialised("EnQue"), _buffer_of("EnQue", tensor)
        if buffer.state is _State.QUEUED:
            raise _misuse(f"EnQue: {buffer.name} is in the queue already", "DeQue it first")
        if self._depth and len(self._queued) >= self._depth:
            raise _misuse(
                f"EnQue: {self.name} already holds {len(self._queued)}, which is its depth",
                "DeQue first, or raise the depth in the queue's type",
            )
        if buffer.state is _State.FREE:
            raise _misuse(f"EnQue: {buffer.name} was freed", "EnQue a tensor from AllocTensor")
        pool.hand_over(buffer, event or self._filled)
        buffer.state = _State.QUEUED
        self._queued.append(buffer)

    def dequeue(self, dtype: DType, tensor: Tensor | None = None) -> Tensor:
        """A queue of depth 0 keeps no order, and is told which tensor is meant."""
        pool = self._initialised("DeQue")
        buffer = _buffer_of("DeQue", tensor) if tensor else None
        if not self._queued or (buffer and buffer not in self._queued):
            raise _misuse(
                f"DeQue: {self.name} is empty, so a device would return a stale tensor at once",
                "call EnQue once before each DeQue",
            )
        buffer = buffer or self._queued[0]
        self._queued.remove(buffer)
        pool.take_over(buffer)
        buffer.state = _State.IN_USE
        return buffer.tensor(dtype)

    def free(self, tensor: Tensor) -> None:
        pool, buffer = self._initialised("FreeTensor"), _buffer_of("FreeTensor", tensor)
        if buffer.state is _State.FREE:
            raise _misuse(f"FreeTensor: {buffer.name} is free already", "free each tensor once")
        if buffer.state is _State.QUEUED:
            raise _misuse(f"FreeTensor: {buffer.name} is still in the queue", "DeQue it first")
        pool.hand_over(buffer, Event(self._filled.target, self._filled.source))
        buffer.state = _State.FREE

    def wait_for_freed(self) -> None:
        """FreeAllEvent."""
        for buffer in self._buffers:
            if buffer.state is _State.FREE:
                self._initialised("FreeAllEvent").take_over(buffer)

    def _initialised(self, api: str) -> Pool:
        if self._pool is None:
            raise _no_memory(api, "queue")
        return self._pool


class Pool:
    """A TPipe or TBufPool. It hands out bytes in the order of the calls, with no gaps."""

    def __init__(
        self, product: Product, memory: Memory, pipes: Pipes, journal: Journal, start: int, end: int
    ) -> None:
        self.journal = journal
        self.start, self.end = start, end
        self.top = start
        self._product = product
        self._memory = memory
        self._pipes = pipes
        self._uses_mutexes = product.arch is Arch.V3510
        self._count = 0
        self._queue_buffers: list[QueueBuffer] = []

    def init_queue(self, queue: Queue, name: str, count: int, size: int) -> None:
        if count == 0:
            raise _misuse(f"InitBuffer gives {name} no buffer", "pass 1, or 2 to double-buffer")
        buffers = []
        for index in range(count):
            label = name if count == 1 else f"buffer {index} of {name}"
            buffers.append(
                QueueBuffer(label, self._memory, *self.take(label, size), queue.position)
            )
        self._queue_buffers += buffers
        queue.give(self, name, buffers)

    def init_buffer(self, buffer: Buffer, name: str, size: int) -> None:
        require_unified_buffer(buffer.position)
        buffer.allocation = Allocation(name, self._memory, *self.take(name, size), buffer.position)

    def take(self, name: str, size: int) -> tuple[int, int]:
        """The next bytes, rounded up to a block."""
        start, end = self.top, self.top + round_up(size, BLOCK_BYTES)
        if end > self.end:
            whose = f"the Unified Buffer of {self._product}"
            if self.end - self.start < self._memory.size:
                whose = "its pool"
            raise DeviceError(
                Rule.BUFFER_TOO_SMALL,
                f"{name} needs {end - start} bytes, but {self.end - start} of the "
                f"{self.end - self.start} in {whose} are free",
                "use smaller tiles, or fewer buffers",
            )
        self._count += 1
        if self._count > MOST_BUFFERS:
            raise _misuse(
                f"{name} is buffer {self._count} of a TPipe, which can hold {MOST_BUFFERS}",
                "merge buffers, and take parts of one with GetWithOffset",
            )
        self.top = end
        return start, end

    def hand_over(self, buffer: QueueBuffer, event: Event) -> None:
        if self._uses_mutexes:
            buffer.handover = _Handover(event, self._pipes.clock_after(event.source))
        else:
            event_id = self._pipes.reserve_id(event)
            self._pipes.set_flag(event, event_id)
            buffer.handover = _Handover(event, event_id)

    def take_over(self, buffer: QueueBuffer) -> None:
        """Wait for the buffer's flag. The first AllocTensor finds none, and waits for nothing."""
        handover, buffer.handover = buffer.handover, None
        if handover is None:
            return
        if isinstance(handover.id_or_clock, int):
            self._pipes.wait_flag(handover.event, handover.id_or_clock)
            self._pipes.release_id(handover.event, handover.id_or_clock)
        else:
            self._pipes.wait_for(handover.event.target, handover.id_or_clock)

    def reset(self) -> None:
        """Wait for the freed buffers, and hand the bytes out again. This is no barrier."""
        for buffer in self._queue_buffers:
            if buffer.state is _State.FREE:
                self.take_over(buffer)
            else:
                self.journal.warn(
                    Rule.TENSOR_NOT_FREED,
                    f"{buffer.name} is still {buffer.state.value} at the end",
                    location=buffer.allocated_at,
                )
        self.top, self._count, self._queue_buffers = self.start, 0, []


def _buffer_of(api: str, tensor: Tensor) -> QueueBuffer:
    if not isinstance(tensor.allocation, QueueBuffer):
        raise _misuse(
            f"{api}: {tensor.name} does not come from a queue", "pass a tensor from AllocTensor"
        )
    return tensor.allocation


def _no_memory(api: str, what: str) -> DeviceError:
    return _misuse(f"{api}: this {what} has no memory", "pass it to TPipe::InitBuffer first")


def _misuse(message: str, fix: str) -> DeviceError:
    return DeviceError(Rule.QUEUE_MISUSE, message, fix)
