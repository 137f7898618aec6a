"""TPipe, its queues and its plain buffers, at the addresses that a device would give them."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.memory.tensor import BUFFER_POSITIONS, Allocation, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.device.sync.pipes import Event, Finished
from ascend_opcheck.errors import Location
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.numerics.spans import round_up

MOST_BUFFERS = 64
_KEPT_FROM_STACK = 128
"""On arch 2201, PopStackBuffer leaves out this many bytes at the end of the Unified Buffer."""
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
    id_or_clock: int | Finished


@dataclass(eq=False)
class QueueBuffer(Allocation):
    state: _State = _State.FREE
    handover: _Handover | None = None
    allocated_at: Location | None = None


class Buffer:
    """A TBuf: the same bytes each time, and no synchronisation."""

    def __init__(self, name: str, position: str) -> None:
        self.name = name
        self.position = position
        self.allocation: Allocation | None = None

    @property
    def snapshot(self) -> Hashable:
        """All that decides what its calls return."""
        return self.allocation

    def get(self, core: Core, dtype: DType, length: int | None = None, offset: int = 0) -> Tensor:
        """Without InitBuffer the tensor has no bytes, so only a use of it is an error.

        Kernels often call Get for every type, but InitBuffer only for the types that need it.
        """
        whole = self.allocation
        if whole is None:
            core.journal.warn(
                Rule.UNSETTLED,
                f"Get is called on {self.name}, which was never passed to InitBuffer; the vendor's "
                "code then stores through an unset pointer, even if the tensor is not used",
                "call Get only where InitBuffer was called",
            )
            name = f"{self.name} (never passed to InitBuffer)"
            whole = Allocation(name, core.buffer, 0, 0, self.position)
        if length is None:
            return whole.tensor(dtype)
        address = whole.start + offset
        return Tensor(whole.name, dtype, length, address, whole.memory, whole.position, whole)


@dataclass(frozen=True)
class QueueConfig:
    """What a TQueConfig promises that InitBuffer will be given. A 0 promises nothing."""

    count: int
    size: int

    def check(self, queue_name: str, count: int, size: int) -> None:
        fields = (("bufferNumber", self.count, count), ("bufferLen", self.size, size))
        for field, promised, given in fields:
            if promised and promised != given:
                raise _misuse(
                    f"InitBuffer passes {given} for {queue_name}, whose TQueConfig has a {field} "
                    f"of {promised}",
                    f"make them equal, or set {field} to 0",
                )


class Queue:
    """A TQue or TQueBind. Each misuse is reported, though a release build checks none of them."""

    def __init__(
        self,
        name: str,
        source: str,
        destination: str,
        depth: int,
        config: QueueConfig | None = None,
    ) -> None:
        self.name = name
        self.config = config
        self.position = source if destination == "GM" else destination
        self._filled = filled_event(source, destination)
        self._emptied = Event(self._filled.target, self._filled.source)
        self._depth = depth
        self._buffers: list[QueueBuffer] = []
        self._queued: deque[QueueBuffer] = deque()
        self._next = 0
        self._pool: Pool | None = None

    def set_buffers(self, pool: Pool, buffers: list[QueueBuffer]) -> None:
        self._pool, self._buffers, self._next = pool, buffers, 0
        self._queued.clear()
        for buffer in buffers:
            buffer.queue_pipes = (self._filled.source.name, self._filled.target.name)

    @property
    def snapshot(self) -> Hashable:
        """All that decides what its calls return."""
        free = [buffer for buffer in self._buffers if buffer.state is _State.FREE]
        return tuple(self._buffers), tuple(free), tuple(self._queued), self._next

    @property
    def has_idle_buffer(self) -> bool:
        return any(buffer.state is _State.FREE for buffer in self._buffers)

    @property
    def queued_count(self) -> int:
        return len(self._queued)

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
            f"AllocTensor waits for ever: no buffer of {self.name} is free (it has {len(buffers)})",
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
        pool.hand_over(buffer, self._emptied)
        buffer.state = _State.FREE

    def wait_for_freed(self) -> None:
        """FreeAllEvent."""
        for buffer in self._buffers:
            if buffer.state is _State.FREE:
                self._initialised("FreeAllEvent").take_over(buffer)

    def _initialised(self, api: str) -> Pool:
        if self._pool is None:
            raise _misuse(f"{api}: this queue has no memory", "pass it to TPipe::InitBuffer first")
        return self._pool


class Pool:
    """A TPipe or TBufPool. It hands out bytes in the order of the calls, with no gaps."""

    def __init__(self, core: Core, name: str) -> None:
        self.name = name
        self.journal = core.journal
        self._core = core
        self._pipes = core.pipes
        self._uses_mutexes = core.product.arch is Arch.V3510
        self._whole: Allocation | None = None
        self._top = 0
        self._count = 0
        self._queue_buffers: list[QueueBuffer] = []

    def init_pipe(self) -> None:
        """TPipe's constructor, and Init."""
        buffer = self._core.buffer
        name = f"the Unified Buffer of {self._core.product}"
        self._begin(Allocation(name, buffer, 0, buffer.size))
        self._pipes.release_all_ids()
        self._core.reset_state()
        self._core.stack = self.stack

    def init_pool(self, pool: Pool, size: int, shared: Pool | None = None) -> None:
        """InitBufPool. Pools that share their bytes are used in turn."""
        if shared is None:
            start, end = self._take("InitBufPool", pool.name, size)
        else:
            other = shared._initialised("InitBufPool")
            start, end = other.start, other.start + round_up(size, BLOCK_BYTES)
            if end > other.end:
                raise DeviceError(
                    Rule.BUFFER_TOO_SMALL,
                    f"{pool.name} needs {end - start} bytes, but shares the "
                    f"{other.end - start} of {shared.name}",
                    "give the larger pool its own bytes, and let the smaller share those",
                )
        pool._begin(Allocation(pool.name, self._core.buffer, start, end))

    def init_queue(self, queue: Queue, count: int, size: int) -> None:
        name = queue.name
        if count == 0:
            raise _misuse(f"InitBuffer gives {name} no buffer", "pass 1, or 2 to double-buffer")
        if queue.config:
            queue.config.check(name, count, size)
        buffers = []
        for index in range(count):
            label = name if count == 1 else f"buffer {index} of {name}"
            start, end = self._take("InitBuffer", label, size)
            buffers.append(QueueBuffer(label, self._core.buffer, start, end, queue.position))
        self._queue_buffers += buffers
        queue.set_buffers(self, buffers)

    def init_buffer(self, buffer: Buffer, size: int) -> None:
        require_unified_buffer(buffer.position)
        start, end = self._take("InitBuffer", buffer.name, size)
        buffer.allocation = Allocation(buffer.name, self._core.buffer, start, end, buffer.position)

    def stack(self) -> Allocation:
        """PopStackBuffer: all the bytes that are free. It reserves none of them."""
        end = self._initialised("PopStackBuffer").end
        if self._core.product.arch is Arch.V2201:
            end -= _KEPT_FROM_STACK
        return Allocation("the stack buffer", self._core.buffer, self._top, max(end, self._top))

    def _begin(self, whole: Allocation) -> None:
        self._whole = whole
        self._top, self._count, self._queue_buffers = whole.start, 0, []

    def _initialised(self, api: str) -> Allocation:
        if self._whole is None:
            raise _misuse(f"{api}: {self.name} has no memory", "pass it to InitBufPool first")
        return self._whole

    def _take(self, api: str, name: str, size: int) -> tuple[int, int]:
        """The next bytes, rounded up to a block."""
        whole = self._initialised(api)
        start, end = self._top, self._top + round_up(size, BLOCK_BYTES)
        if end > whole.end:
            raise DeviceError(
                Rule.BUFFER_TOO_SMALL,
                f"{name} needs {end - start} bytes, but {whole.end - start} of the "
                f"{whole.end - whole.start} in {whole.name} are free",
                "use smaller tiles, or fewer buffers",
            )
        self._count += 1
        if self._count > MOST_BUFFERS:
            raise _misuse(
                f"{name} is buffer {self._count} of a TPipe, which can hold {MOST_BUFFERS}",
                "merge buffers, and take parts of one with GetWithOffset",
            )
        self._top = end
        return start, end

    def hand_over(self, buffer: QueueBuffer, event: Event) -> None:
        """Set the buffer's flag, as EnQue and FreeTensor do."""
        if self._uses_mutexes:
            buffer.handover = _Handover(event, self._pipes.finished_after(event.source))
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
        self._begin(self._initialised("Reset"))

    def reset_pipe(self) -> None:
        """TPipe::Reset. A new load can still overtake an old copy to global memory."""
        self.reset()
        if self._uses_mutexes:
            self._pipes.order(Pipe.V, Pipe.MTE3)
            self._pipes.order(Pipe.MTE2, Pipe.MTE2)
            self._pipes.order(Pipe.MTE3, Pipe.MTE3)
        self.init_pipe()

    def destroy(self) -> None:
        """TPipe's destructor, and Destroy."""
        self.reset()
        self._pipes.drain()
        self._core.stack = None


def static_tensor(core: Core, position: str, address: int, size: int) -> Allocation:
    """A LocalTensor at an address of the kernel's choosing. The front end names it."""
    require_unified_buffer(position)
    if address + size > core.buffer.size:
        raise DeviceError(
            Rule.BUFFER_TOO_SMALL,
            f"a tensor of {size} bytes at {address} ends past the {core.buffer.size} in the "
            f"Unified Buffer of {core.product}",
            "use smaller tiles, or lower addresses",
        )
    return Allocation("", core.buffer, address, round_up(address + size, BLOCK_BYTES), position)


def _buffer_of(api: str, tensor: Tensor) -> QueueBuffer:
    if not isinstance(tensor.allocation, QueueBuffer):
        raise _misuse(
            f"{api}: {tensor.name} does not come from a queue", "pass a tensor from AllocTensor"
        )
    return tensor.allocation


def _misuse(message: str, fix: str) -> DeviceError:
    return DeviceError(Rule.QUEUE_MISUSE, message, fix)
