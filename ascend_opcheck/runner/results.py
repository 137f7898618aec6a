"""What the commands find out, as plain data for the reports."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from ascend_opcheck.comparison.result import Comparison

if TYPE_CHECKING:
    from ascend_opcheck.cases.case import LeftOut
    from ascend_opcheck.device.journal import Step
    from ascend_opcheck.device.rules import Notice
    from ascend_opcheck.golden.store import Defect
    from ascend_opcheck.kernel.request import Tiling
    from ascend_opcheck.subjects.subject import UnderTest

Status: TypeAlias = Literal["passed", "failed", "unchecked", "skipped"]

PASSED, FAILED, NOT_JUDGED = 0, 1, 2


def distinct_left_out(of_each_case: Iterable[tuple[LeftOut, ...]]) -> list[LeftOut]:
    # The cases of one entry share one tuple, which may be long.
    distinct = {id(shared): shared for shared in of_each_case}
    return list(dict.fromkeys(each for shared in distinct.values() for each in shared))


@dataclass(frozen=True)
class DroppedCounts:
    """The counts of `edges` that do not fit the buffer, or the lengths that a case fixes."""

    name: str
    product: str
    dtype: str
    counts: tuple[int, ...]
    largest_count: int
    """The largest that would fit."""


@dataclass(frozen=True, kw_only=True)
class CaseResult:
    id: str
    name: str
    file: str
    product: str
    dtype: str
    count: int
    shape: tuple[int, ...] | None = None
    """The first input's, if the case has a `shape`."""
    status: Status
    under_test: UnderTest
    message: str = ""
    """Why it failed, was skipped or is unchecked."""
    error: Notice | None = None
    """The device rule that was broken, expectedly or not."""
    warnings: tuple[Notice, ...] = ()
    outputs: Mapping[str, Comparison] = field(default_factory=dict)
    """Per output, the check that failed, or else the main one."""
    assumptions: Mapping[str, str] = field(default_factory=dict)
    trace: tuple[Step, ...] = ()
    stdout: str = ""
    stderr: str = ""
    """The end of what a failing host program printed."""
    tiling: Tiling | None = None
    """What an operator project's tiling function decided."""
    left_out: tuple[LeftOut, ...] = ()
    """The typed combinations of its entry in the case file that did not run."""
    dropped_counts: DroppedCounts | None = None
    seconds: float = field(default=0.0, compare=False)

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    def __bool__(self) -> bool:
        return self.passed

    @property
    def code(self) -> str | None:
        return self.error.code if self.error else None


@dataclass(frozen=True)
class RunReport:
    cases: tuple[CaseResult, ...]
    left_out: int = 0
    allow_unchecked: bool = False
    nothing_runnable: bool = False
    """Every selected case is skipped, in all shards together."""
    rerun_options: tuple[str, ...] = ()
    not_run: int = 0
    """The cases after the first failure, if the run was to stop there."""
    file_names: Mapping[str, str] = field(default_factory=dict)
    """The name of each case file, by its path; see cases/names.py."""
    device_flag: str | None = None
    """`--call`, `--exec` or `--dumps`: where outputs came from, if not from the model."""

    def file_name(self, case: CaseResult) -> str:
        return self.file_names.get(case.file) or Path(case.file).stem

    def title(self, case: CaseResult) -> str:
        """Its id, after its file's name if a case of another file has that id too."""
        return f"{self.file_name(case)}/{case.id}" if case.id in self._shared_ids else case.id

    @cached_property
    def _shared_ids(self) -> set[str]:
        first_file: dict[str, str] = {}
        return {
            case.id for case in self.cases if first_file.setdefault(case.id, case.file) != case.file
        }

    def having(self, status: Status) -> list[CaseResult]:
        return [case for case in self.cases if case.status == status]

    @property
    def typed_left_out(self) -> list[LeftOut]:
        return distinct_left_out(case.left_out for case in self.cases)

    @property
    def dropped_counts(self) -> list[DroppedCounts]:
        return list(dict.fromkeys(filter(None, (case.dropped_counts for case in self.cases))))

    @property
    def exit_code(self) -> int:
        if self.having("failed"):
            return FAILED
        unchecked = self.having("unchecked") and not self.allow_unchecked
        return NOT_JUDGED if unchecked or self.nothing_runnable else PASSED

    def rerun_command(self, case: CaseResult) -> list[str]:
        file = f"./{case.file}" if case.file.startswith("-") else case.file
        return ["opcheck", "run", file, "--id", case.id, *self.rerun_options]


@dataclass(frozen=True)
class CompareReport:
    actual: str
    expected: str
    files: Mapping[str, Comparison]
    """By path within the folders; a pair of single files has one entry."""
    is_folder: bool = False
    notes: tuple[str, ...] = ()
    benchmark: Path | None = None
    seconds: Mapping[str, float] = field(default_factory=dict)
    """For each of `files` that was read."""

    @property
    def exit_code(self) -> int:
        return PASSED if all(each.passed for each in self.files.values()) else FAILED


@dataclass
class GoldenReport:
    folder: str
    checked: bool
    digests_only: bool
    cases: dict[str, list[str]] = field(default_factory=dict)
    """The ids written or checked, by the name of their file's folder."""
    file_names: dict[str, str] = field(default_factory=dict)
    """The name of each case file's folder, by the file's path."""
    seconds: dict[tuple[str, str], float] = field(default_factory=dict)
    """What each case took, by the name of its file's folder and its id."""
    skipped: int = 0
    failures: list[CaseResult] = field(default_factory=list)
    """Cases that fail on the model; their files' goldens are left as they were."""
    defects: list[Defect] = field(default_factory=list)
    stale_outputs: list[str] = field(default_factory=list)
    """What a device wrote before, which now lies beside newer inputs."""
    left_out: int = 0
    typed_left_out: Sequence[LeftOut] = ()

    @property
    def exit_code(self) -> int:
        return FAILED if self.failures or self.defects else PASSED


@dataclass(frozen=True)
class FaultResult:
    operator: str
    fault: str
    caught: bool | None
    """None if it is not judged."""
    detail: str
    """The case that catches it, the forms that survive, or why it is not judged."""
    remedy: str = ""


@dataclass(frozen=True)
class AuditReport:
    faults: tuple[FaultResult, ...]
    audited: int
    not_audited: int
    """Cases with no operator's reference to plant faults in."""
    left_out: int = 0
    typed_left_out: Sequence[LeftOut] = ()

    @property
    def exit_code(self) -> int:
        return FAILED if any(each.caught is False for each in self.faults) else PASSED
