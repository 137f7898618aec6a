"""What the model made of a case: its goldens, and how the kernel or the program measured up."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.goldens import Golden, computation_of
from ascend_opcheck.comparison.pair import Pair
from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.comparison.tolerance import EXACT, Tolerance
from ascend_opcheck.device.journal import Journal, Step
from ascend_opcheck.device.rules import Notice
from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.operators.computation import Computation

EXPECT = "`expect`"


@dataclass(frozen=True)
class Check:
    output: str
    against: str
    """What it was compared with, as a message would name it."""
    comparison: Comparison
    pair: Pair | None = None
    """What was compared, where a diagnosis makes sense."""


@dataclass(frozen=True)
class WorkOptions:
    """How to go about a case; none of it changes a result."""

    jobs: int = 1
    trace: bool = False
    advance: Callable[[int], None] = lambda size: None
    """Told of each further share of `Case.file_bytes` that is done."""


Sink = Callable[[str, bool, Bits], None]
"""Takes the next elements of a tensor's input file or, if the flag is set, of its golden."""


@dataclass
class Evaluation:
    case: Case
    inputs: Mapping[str, Source]
    tolerance: Tolerance = EXACT
    goldens: dict[str, Golden] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    error: Notice | None = None
    warnings: dict[Notice, None] = field(default_factory=dict)
    assumptions: dict[str, str] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)

    @property
    def problem(self) -> Computation | None:
        return computation_of(self.case, self.inputs)

    @property
    def failure(self) -> str | None:
        """Why the case fails on the model, in a line."""
        case, codes = self.case, {warning.code for warning in self.warnings}
        got = self.error.code if self.error else None
        if case.expect_error and got != case.expect_error:
            return f"expected the error {case.expect_error}, but got {got or 'none'}"
        if self.error and not case.expect_error:
            return self.error.message
        for check in (check for check in self.checks if not check.comparison.passed):
            return f"{check.output} does not match {check.against}"
        missing = [code for code in case.expect_warnings if code not in codes]
        return (
            f"expected the warning {', '.join(missing)}, which was not raised" if missing else None
        )

    @property
    def unchecked(self) -> list[str]:
        """Outputs on which nothing was tested."""
        tested = {check.output for check in self.checks if self.case.program or self.problem}
        return [
            name
            for name, golden in self.goldens.items()
            if name not in tested and golden.source.count
        ]

    def absorb(self, journal: Journal, assumptions: Mapping[str, str]) -> None:
        self.warnings.update(dict.fromkeys(journal.warnings))
        self.assumptions.update(assumptions)
        self.steps += journal.steps or []
