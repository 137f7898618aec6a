"""What a run leaves on record: warnings, reads of unwritten bytes, and on request every call."""

from __future__ import annotations

from dataclasses import dataclass

from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.rules import DeviceError, Notice, Rule
from ascend_opcheck.errors import Location
from ascend_opcheck.numerics.dtypes import Array


@dataclass(frozen=True)
class Step:
    """One call, the mask state after it, and the bytes that it touched."""

    call: str
    location: Location | None
    mask_state: str
    lanes: str = ""
    reads: tuple[str, ...] = ()
    writes: str = ""
    core: int | None = None
    pipe: str = ""


class Journal:
    def __init__(self, *, trace: bool = False) -> None:
        self.location: Location | None = None
        """Where the current call stands in the user's file; its caller keeps this up to date."""
        self.core: int | None = None
        """The core that makes the current call, if a kernel runs."""
        self.steps: list[Step] | None = [] if trace else None
        self.undefined_reads: list[Notice] = []
        """The calls that read never-written bytes. That is an error only if the result matters."""
        self._undefined_read_numbers: dict[tuple[str, Location | None, int | None], int] = {}
        self._warnings: dict[tuple[Rule, Location | None], Notice] = {}

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return tuple(self._warnings.values())

    def take_steps(self) -> list[Step]:
        """The trace so far, which then starts afresh."""
        if self.steps is None:
            return []
        taken, self.steps = self.steps, []
        return taken

    def warn(
        self,
        rule: Rule,
        message: str,
        fix: str = "",
        location: Location | None = None,
        *,
        other: Location | None = None,
    ) -> None:
        """Record a warning, once per rule and place however often a loop repeats it."""
        location = location or self.location
        if (rule, location) not in self._warnings:
            notice = Notice(rule.code, message, fix or rule.fix, location, self.core, other)
            self._warnings[rule, location] = notice

    def note_undefined_read(self, api: str, tensor: Tensor, elements: Array) -> int:
        """The number, from 1, that the values made from these never-written elements carry."""
        key = (tensor.name, self.location, self.core)
        if key not in self._undefined_read_numbers:
            start = tensor.allocation.start if tensor.allocation else tensor.address
            first_byte = tensor.address - start + int(elements.min()) * tensor.dtype.size
            message = (
                f"{api} reads {elements.size * tensor.dtype.size} bytes of {tensor.name} that were "
                f"never written, from byte {first_byte}"
            )
            rule = Rule.UNINITIALIZED_READ
            self.undefined_reads.append(
                Notice(rule.code, message, rule.fix, self.location, self.core)
            )
            self._undefined_read_numbers[key] = len(self.undefined_reads)
        return self._undefined_read_numbers[key]

    def undefined_error(self, number: int, consequence: str) -> DeviceError:
        """It points at the call that first read the bytes, and says why they matter after all."""
        read = self.undefined_reads[number - 1]
        if (read.location, read.core) == (self.location, self.core):
            return DeviceError(Rule.UNINITIALIZED_READ, read.message)
        return DeviceError(
            Rule.UNINITIALIZED_READ,
            f"{read.message}; {consequence}",
            place=read.location,
            other=self.location,
        )
