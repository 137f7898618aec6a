"""`opcheck launch`: build a sample that has its own main(), and run it on the model."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ascend_opcheck.device.chip import Chip
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.kernel.acl import Acl
from ascend_opcheck.kernel.building.program import BuildOptions
from ascend_opcheck.kernel.building.sample import build_sample
from ascend_opcheck.kernel.host_process import HostProcess
from ascend_opcheck.kernel.places import with_source_lines
from ascend_opcheck.runner.options import check_timeout
from ascend_opcheck.subjects.on_model import notices_of
from ascend_opcheck.subjects.subject import Notices

_SIGNAL_BASE = 128


@dataclass(frozen=True, kw_only=True)
class LaunchOptions:
    arguments: Sequence[str] = ()
    """For the sample's main()."""
    assume: Sequence[str] = ()
    """Each is NAME=VALUE."""
    auto_sync: bool = True
    strict: bool = False
    timeout: float | None = None
    trace: bool = False


@dataclass(frozen=True)
class LaunchReport:
    product: str
    launches: int
    notices: Notices
    status: int | None
    """The sample's exit code, or minus the signal that killed it. None if a rule stopped it."""
    strict: bool

    @property
    def fails_for_warnings(self) -> bool:
        return self.strict and bool(self.notices.warnings)

    @property
    def exit_code(self) -> int:
        if self.status is None or self.fails_for_warnings:
            return 1
        return self.status if self.status >= 0 else _SIGNAL_BASE - self.status


def launch_sample(
    files: Sequence[Path], settings: BuildOptions, options: LaunchOptions
) -> LaunchReport:
    """The sample runs in the current folder, with our own standard streams."""
    check_timeout(options.timeout)
    pairs = (each.partition("=") for each in options.assume)
    assume = {name: value for name, _, value in pairs}
    chip = Chip(settings.product, assume, trace=options.trace)
    program = build_sample(files, settings)
    host = HostProcess(program, chip, auto_sync=options.auto_sync)
    status, broken_rule = None, None
    try:
        status = _run(host, program, options)
    except DeviceError as broken:
        notice = broken.notice(chip.journal.location)
        broken_rule = with_source_lines(replace(notice, core=chip.journal.core))
    notices = notices_of(chip.journal, chip.assume)
    notices.warnings = dict.fromkeys(map(with_source_lines, notices.warnings))
    notices.error = broken_rule
    return LaunchReport(settings.product.name, host.launches, notices, status, options.strict)


def _run(host: HostProcess, program: Path, options: LaunchOptions) -> int:
    with host.started(options.timeout, options.arguments) as (process, channel):
        host.serve(channel, Acl(host, program).services)
        try:
            return process.wait(channel.deadline and channel.deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            raise DeviceError(
                Rule.KERNEL_TIMEOUT, "the program was still running when its time was up"
            ) from None
