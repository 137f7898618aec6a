"""The model's side of a sample's ACL calls: device memory. runtime/acl.cpp is the other end."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from ascend_opcheck.ascendc.values import Pointer
from ascend_opcheck.device.memory.door import carry_contents, first_undefined, give_contents
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.errors import Location, OpcheckError, counted
from ascend_opcheck.kernel.forms import Request
from ascend_opcheck.kernel.host_process import HostProcess, Service
from ascend_opcheck.kernel.places import place_of_stack, source_line
from ascend_opcheck.kernel.wire import Reply
from ascend_opcheck.numerics.dtypes import UINT8
from ascend_opcheck.numerics.spans import round_up

_ALLOCATED_NAME = re.compile(r"aclrtMalloc\w*\s*\([^,]*?&\s*\(?\s*((?:[\w.\[\]]|->)+)")


class Acl:
    """A request that can go wrong starts with the call's stack, from which its line is found."""

    def __init__(self, host: HostProcess, program: Path) -> None:
        self._host = host
        self._program = program
        self._journal = host.chip.journal
        self._launches_waited_for = 0
        self.services: dict[str, Service] = {
            ".acl allocate": self._allocate,
            ".acl free": self._free,
            ".acl will write": self._before_write,
            ".acl write": self._write,
            ".acl will read": self._before_read,
            ".acl read": self._read,
            ".acl copy": self._copy,
            ".acl set": self._set,
            ".acl wait": self._wait,
            ".acl stub": _check_argument_count,
            ".acl refused": self._warn_of_refusal,
            ".acl vector cores": lambda request: Reply(host.chip.product.usual_cores),
        }

    def _place(self, request: Request) -> Location | None:
        """This starts a program, so it is asked only when there is something to report."""
        return place_of_stack(self._program, request.integers(0))

    def _allocate(self, request: Request) -> Reply:
        place = self._journal.location = self._place(request)
        allocation = self._host.allocate(_name_at(place), request.integer(1))
        return Reply(self._host.global_slots.address_of(allocation))

    def _free(self, request: Request) -> Reply:
        """The reply is 1 if the address was that of an allocation."""
        found = self._host.global_slots.find(request.integer(1))
        if found is None or found[1] != 0:
            return Reply(0)
        self._host.global_slots.release(found[0])
        return Reply(1)

    def _before_write(self, request: Request) -> None:
        self._checked(request, 1, request.integer(2), "aclrtMemcpy writes")

    def _write(self, request: Request) -> None:
        give_contents(_bytes_at(request, 1, 0), np.frombuffer(request.attached, np.uint8))

    def _before_read(self, request: Request) -> None:
        source = self._checked(request, 1, request.integer(2), "aclrtMemcpy reads")
        is_on_stream = request.integer(3)
        if not is_on_stream and self._may_still_be_written(source):
            message = f"aclrtMemcpy reads {source.name}, which the kernel may still be writing"
            self._journal.warn(Rule.STREAM_NOT_WAITED_FOR, message, location=self._place(request))
        # Bytes past the allocation's end have had their own warning.
        source = source.resized(min(source.length, source.room))
        if not source.is_defined():
            self._warn_of_undefined(source, self._place(request))

    def _wait(self, request: Request) -> None:
        self._launches_waited_for = self._host.launches

    def _may_still_be_written(self, tensor: Tensor) -> bool:
        launch = self._host.chip.launch
        if launch is None or self._launches_waited_for == self._host.launches:
            return False
        return launch.histories.has_write(tensor.memory)

    def _read(self, request: Request) -> Reply:
        return Reply(data=_bytes_at(request, 0, request.integer(1)).bits.tobytes())

    def _copy(self, request: Request) -> None:
        count = request.integer(3)
        source = self._checked(request, 2, count, "aclrtMemcpy reads")
        carry_contents(self._checked(request, 1, count, "aclrtMemcpy writes"), source)

    def _set(self, request: Request) -> None:
        target = self._checked(request, 1, request.integer(2), "aclrtMemset writes")
        give_contents(target, np.broadcast_to(np.uint8(request.integer(3)), target.length))

    def _warn_of_refusal(self, request: Request) -> None:
        message = f"this call returns an error: {request.attached.decode()}"
        self._journal.warn(Rule.ACL_CALL_FAILED, message, location=self._place(request))

    def _checked(self, request: Request, position: int, count: int, action: str) -> Tensor:
        """The bytes that a call touches. The runtime rounds each allocation up to a block."""
        tensor = _bytes_at(request, position, count)
        size = tensor.memory.size
        if tensor.address >= 0 and tensor.end <= size:
            return tensor
        place = self._place(request)
        message = (
            f"{action} bytes {tensor.address} to {tensor.end - 1} of {tensor.name}, "
            f"which has {size}"
        )
        fix = "allocate as many bytes as are copied"
        if tensor.address < 0 or tensor.end > round_up(size, BLOCK_BYTES):
            raise DeviceError(Rule.OUT_OF_BOUNDS, message, fix, place=place)
        self._journal.warn(Rule.ROUNDED_PAST_END, message, fix, place)
        return tensor

    def _warn_of_undefined(self, source: Tensor, place: Location | None) -> None:
        """Never an error: only the sample knows which bytes are results, and which are padding."""
        undefined = ~source.written()
        message = (
            f"{np.count_nonzero(undefined)} of the {source.length} bytes that the host copies from "
            f"{source.name}, from byte {source.address + int(undefined.argmax())}, "
        )
        computed, read_number = first_undefined(source)
        if not computed.size:
            self._journal.warn(Rule.UNDEFINED_OUTPUT, message + "were never written", "", place)
            return
        read = self._journal.undefined_reads[read_number - 1]
        message += f"have no defined value: {read.message}"
        self._journal.warn(Rule.UNDEFINED_OUTPUT, message, "", place, other=read.location)


def _check_argument_count(request: Request) -> None:
    wanted, given = request.integer(0), request.integer(1)
    if wanted != given:
        raise OpcheckError(
            f"the kernel has {counted(wanted, 'parameter')}, but ACLRT_LAUNCH_KERNEL "
            f"passes {given}",
            "give the block count, the stream, and then one argument for each parameter",
        )


def _bytes_at(request: Request, position: int, count: int) -> Tensor:
    pointer = request.arguments[position]
    assert isinstance(pointer, Pointer)
    return pointer.base.reinterpret(UINT8).resized(count)


def _name_at(place: Location | None) -> str:
    """C++ has no names at run time, but `aclrtMalloc((void**)&xDevice, ...)` shows one."""
    if place is None:
        return "device memory"
    match = _ALLOCATED_NAME.search(source_line(place) or "")
    return match[1] if match else f"the memory allocated at {place}"
