"""What every subject is to the judge: a case's inputs go in, and outputs and notices come out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.expected import Expected
from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.device.journal import Step
from ascend_opcheck.device.rules import Notice
from ascend_opcheck.kernel.request import Tiling
from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.numerics.spans import Spans

UnderTest: TypeAlias = Literal["model", "program", "kernel", "device", "nothing"]

DEFAULT_TIMEOUT = 120.0


@dataclass(frozen=True)
class WorkOptions:
    """How to go about a case. None of it changes a result."""

    jobs: int = 1
    trace: bool = False
    timeout: float = DEFAULT_TIMEOUT
    """Seconds that a kernel or a host program may take over one case."""
    advance: Callable[[int], None] = lambda size: None
    """Told of each further share of `Case.file_bytes` that is done."""
    check_stopped: Callable[[], None] = lambda: None
    """Raises if the run is over. Ctrl-C reaches only the main thread, so long work calls this."""
    for_report: bool = True
    """False if all that is wanted is whether the case passes."""


@dataclass(frozen=True)
class Output:
    values: Source
    unwritten: Array | None = None
    """The elements that hold no defined value, where the subject can know that."""
    undefined_among: Callable[[Spans], Notice | None] = lambda elements: None
    """The broken rule, if one of these elements was computed from bytes never written."""
    stored_by: Callable[[int], str | None] = lambda element: None
    """Who stored an element, in words."""


@dataclass
class Notices:
    """Everything but the outputs that a subject reports."""

    error: Notice | None = None
    """The rule that stopped it."""
    failure: str | None = None
    """Why it gave no outputs, or not all of them, when no rule was broken."""
    warnings: dict[Notice, None] = field(default_factory=dict)
    assumptions: dict[str, str] = field(default_factory=dict)
    first_needed_by: dict[str, str] = field(default_factory=dict)
    """The call that first needed each assumption, including those that the documents settle."""
    config_kept_subnormals: bool = False
    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What a report should say beside each output."""
    stdout: str = ""
    stderr: str = ""
    tiling: Tiling | None = None

    def merge(self, later: Notices) -> None:
        self.error = self.error or later.error
        self.failure = self.failure or later.failure
        self.warnings.update(later.warnings)
        self.assumptions.update(later.assumptions)
        self.first_needed_by = later.first_needed_by | self.first_needed_by
        self.config_kept_subnormals |= later.config_kept_subnormals
        self.steps += later.steps
        self.notes += later.notes
        self.stdout += later.stdout
        self.stderr += later.stderr
        self.tiling = self.tiling or later.tiling


@dataclass(frozen=True)
class Outcome:
    outputs: Mapping[str, Output] = field(default_factory=dict)
    notices: Notices = field(default_factory=Notices)
    covers: Mapping[str, tuple[int, int]] | None = None
    """For one part of several: the range of each file's elements that the part stands for."""


@dataclass(frozen=True)
class Parts:
    """A run in parts that are independent, so that a large case streams and uses every core."""

    count: int
    outcome_of: Callable[[int], Outcome]

    @classmethod
    def whole(cls, outcome: Outcome) -> Parts:
        return cls(1, lambda index: outcome)


class Subject(ABC):
    under_test: UnderTest
    against = "the reference"
    """What its outputs are compared with, as a message names it."""
    answers_to_expect = False
    """Whether `expect` is a claim about its outputs. If not, it is one about the goldens."""
    without_outputs = "the case has no output"
    """Why a case is unchecked if nothing came back."""
    if_never_written = ""
    """Advice for an output of which it writes no element."""

    @abstractmethod
    def run(self, expected: Expected, options: WorkOptions) -> AbstractContextManager[Parts]:
        """The outputs can be read until the context ends."""

    def skip_reason(self, case: Case) -> str | None:
        return case.skip_reason

    def tolerance(self, expected: Expected, output: str) -> Tolerance:
        return expected.tolerances[output]


class DeviceSubject(Subject):
    """Something outside the model. It is judged against goldens that the model has confirmed."""

    under_test = "device"
    against = "the golden"

    def skip_reason(self, case: Case) -> str | None:
        if case.expect_error and not case.skip_reason:
            return "it expects an error, which only the model raises"
        return case.skip_reason

    def stop(self) -> None:
        """End whatever it has started, as the run is over or was interrupted."""
        return
