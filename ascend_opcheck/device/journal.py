"""What a run leaves on record: warnings, and on request a trace of every call."""

from __future__ import annotations

from dataclasses import dataclass

from ascend_opcheck.device.rules import Notice, Rule
from ascend_opcheck.errors import Location


@dataclass(frozen=True)
class Step:
    """One call, the mask state after it, and the bytes that it touched."""

    call: str
    location: Location | None
    mask_state: str
    lanes: str = ""
    reads: tuple[str, ...] = ()
    writes: str = ""


class Journal:
    def __init__(self, *, trace: bool = False) -> None:
        self.location: Location | None = None
        """Where the current call stands in the user's file; its caller keeps this up to date."""
        self.steps: list[Step] | None = [] if trace else None
        self._written_up_to: dict[tuple[str, Location | None], int] = {}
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

    def note_write(self, tensor: str, end: int) -> None:
        key = (tensor, self.location)
        self._written_up_to[key] = max(end, self._written_up_to.get(key, 0))

    def first_to_reach(self, tensor: str, address: int) -> Location | None:
        """The first call whose writes to a tensor went as far as this byte."""
        writes = self._written_up_to.items()
        return next(
            (place for (name, place), end in writes if name == tensor and end > address), None
        )

    def warn(
        self, rule: Rule, message: str, fix: str = "", location: Location | None = None
    ) -> None:
        """Record a warning, once per rule and place however often a loop repeats it."""
        location = location or self.location
        notice = Notice(rule.code, message, fix or rule.fix, location)
        self._warnings.setdefault((rule, location), notice)
