"""With `--opcheck`, pytest collects YAML case files, one test per case."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.folders import (
    case_files_below,
    has_case_suffix,
    hidden_case_paths,
    is_circular_link,
    real_path,
    some_paths,
)

if TYPE_CHECKING:
    from ascend_opcheck.cases.case import Case
    from ascend_opcheck.cases.file.kernel import KernelOverrides
    from ascend_opcheck.runner.options import RunOptions

_REMARK = "opcheck"
"""The name of the property under which an item hands a line to the summary."""
_NOTES = "opcheck_notes"
"""The key under which a worker of pytest-xdist hands over what it did not collect."""
_FOREIGN: pytest.StashKey[list[Path]] = pytest.StashKey()
"""The YAML files that were found in folders, and are not case files."""
_OPTIONS: pytest.StashKey[RunOptions] = pytest.StashKey()
_COLLECTED: pytest.StashKey[list[Case]] = pytest.StashKey()
"""Every case, even those that `-k` and the like take out."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("opcheck", "opcheck case files")
    group.addoption(
        "--opcheck", action="store_true", help="Collect .yaml case files, one test per case."
    )
    group.addoption("--opcheck-product", metavar="P", help="Replace each case's product.")
    group.addoption(
        "--opcheck-plugin",
        metavar="FILE",
        action="append",
        default=[],
        help="A file that registers operators.",
    )
    group.addoption(
        "--opcheck-kernel", metavar="PATH", help="Test this kernel file or project in every case."
    )
    group.addoption(
        "--opcheck-define",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        help="Define a macro in every kernel. NAME alone means 1.",
    )
    group.addoption(
        "--opcheck-exec", metavar="CMD", help="Judge a device through this host program."
    )
    group.addoption(
        "--opcheck-dumps", metavar="DIR", help="Judge a device by the outputs in this tree."
    )
    group.addoption(
        "--opcheck-call", metavar="MODULE:FUNCTION", help="Judge a device through this function."
    )
    group.addoption(
        "--opcheck-torch", metavar="DEVICE", help="Give that function torch tensors on DEVICE."
    )
    group.addoption(
        "--opcheck-timeout",
        metavar="SECONDS",
        type=float,
        help="The time limit for one run of a kernel or of CMD.",
    )
    group.addoption(
        "--opcheck-strict",
        action="store_true",
        help="Fail a case for a warning that it does not expect, or for a listed type or "
        "mode left out.",
    )


def _run_options(config: pytest.Config) -> RunOptions:
    from ascend_opcheck.runner.options import RunOptions

    return RunOptions(
        jobs=1,
        command=config.getoption("opcheck_exec"),
        dumps=config.getoption("opcheck_dumps"),
        call=config.getoption("opcheck_call"),
        torch=config.getoption("opcheck_torch"),
        timeout=config.getoption("opcheck_timeout"),
        strict=config.getoption("opcheck_strict"),
    )


def _kernel_overrides(config: pytest.Config) -> KernelOverrides:
    from ascend_opcheck.cases.file.kernel import KernelOverrides

    file = config.getoption("opcheck_kernel")
    if file:
        # Another test may change the current folder before a case runs.
        file = config.invocation_params.dir / file
    return KernelOverrides.parse(file, config.getoption("opcheck_define"))


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("opcheck"):
        try:
            _run_options(config)
            _kernel_overrides(config)
        except OpcheckError as error:
            raise pytest.UsageError(str(error)) from None
    for path in config.getoption("opcheck_plugin"):
        from ascend_opcheck.operators.registry import load_plugin

        try:
            load_plugin(config.invocation_params.dir / path)
        except OpcheckError as error:
            raise pytest.UsageError(str(error)) from None


def pytest_sessionstart(session: pytest.Session) -> None:
    if session.config.getoption("opcheck"):
        session.config.pluginmanager.register(CaseFileFinder(session))


class CaseFileFinder:
    """Collection hooks that take from a folder the files that `opcheck run` would."""

    def __init__(self, session: pytest.Session) -> None:
        self._session = session
        self._searched: set[Path] = set()
        self._found: set[Path] = set()
        self._hidden: list[Path] = []
        self._notes: list[str] = []
        self._collected: dict[Path, Path] = {}
        """Each real file to the one path by which it is run, where links give it several."""

    def _search(self, folder: Path) -> None:
        if folder not in self._searched:
            self._searched.add(folder)
            try:
                self._found.update(case_files_below(folder))
                self._hidden += hidden_case_paths(folder)
            except OpcheckError as error:
                raise pytest.Collector.CollectError(str(error)) from None

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if self._session.isinitpath(collection_path.parent):
            self._search(collection_path.parent)
        # None leaves the decision to pytest's own rules.
        return True if is_circular_link(collection_path) else None

    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> pytest.Collector | None:
        is_named = self._session.isinitpath(file_path) and has_case_suffix(file_path)
        if not is_named and file_path not in self._found:
            return None
        if (
            self._collected.setdefault(real_path(file_path), file_path) != file_path
            and not is_named
        ):
            return None
        return CaseFileCollector.from_parent(parent, path=file_path)

    def _passed_over(self) -> list[Path]:
        return sorted(path for path in self._found if real_path(path) not in self._collected)

    def pytest_collection_modifyitems(self) -> None:
        for path in self._passed_over():
            if not path.exists():
                raise pytest.UsageError(f"{path}: this link to a case file is broken")

    def pytest_collection_finish(self) -> None:
        """Each file that may have been meant as a test, and is not run, gets a word."""
        config = self._session.config
        hidden = [path for path in self._hidden if not self._session.isinitpath(path)]
        reasons = {
            "passed over, as the YAML is not a case file": config.stash.get(_FOREIGN, []),
            # pytest passes over `build` and the like, unlike `opcheck run`.
            "not collected, by pytest's rules for ignoring paths": self._passed_over(),
            "hidden, so not searched for cases": hidden,
        }
        for reason, paths in reasons.items():
            if paths:
                shown = [os.path.relpath(path, config.invocation_params.dir) for path in paths]
                self._notes.append(f"opcheck: {reason}: {some_paths(shown)}")
        if hasattr(config, "workeroutput"):
            config.workeroutput[_NOTES] = self._notes

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Under pytest-xdist only the workers collect, and each finds the same files."""
        self._notes = getattr(node, "workeroutput", {}).get(_NOTES, self._notes)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        from ascend_opcheck.report.text import printable

        for note in self._notes:
            terminalreporter.line(printable(note))


def pytest_collection_finish(session: pytest.Session) -> None:
    cases = [item.case for item in session.items if isinstance(item, CaseItem)]
    if cases and not session.config.getoption("collectonly"):
        from ascend_opcheck.cases.load import check_defines_used

        try:
            check_defines_used(_kernel_overrides(session.config), cases)
            options = _run_options(session.config)
            options.check_timeout_applies(cases)
            options.check_cases(cases)
            options = options.naming(session.stash[_COLLECTED])
            if options.call is not None:
                from ascend_opcheck.subjects.call import PythonFunction

                # A function that cannot be loaded is one usage error, not a failure of each case.
                function = PythonFunction(options.call, options.torch).function
                options = replace(options, call=function)
            session.config.stash[_OPTIONS] = options
        except OpcheckError as error:
            raise pytest.UsageError(str(error)) from None


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """A passing test prints nothing, so what it warned of or did not judge is said here."""
    remarks = dict.fromkeys(
        value
        for report in terminalreporter.getreports("passed")
        for name, value in report.user_properties
        if name == _REMARK
    )
    if remarks:
        terminalreporter.section("opcheck")
        for remark in remarks:
            terminalreporter.line(remark)


class CaseFileCollector(pytest.File):
    def collect(self) -> Iterator[CaseItem]:
        from ascend_opcheck.cases.load import load_file
        from ascend_opcheck.cases.recognise import may_be_case_file
        from ascend_opcheck.device.products import product_named

        name = self.config.getoption("opcheck_product")
        try:
            product = None if name is None else product_named(name)
            cases = load_file(self.path, product, _kernel_overrides(self.config)).cases
        except OpcheckError as error:
            if self._was_named() or may_be_case_file(self.path):
                raise self.CollectError(str(error)) from None
            self.config.stash.setdefault(_FOREIGN, []).append(self.path)
            return iter(())
        self.session.stash.setdefault(_COLLECTED, []).extend(cases)
        return (CaseItem.from_parent(self, name=case.id, case=case) for case in cases)

    def _was_named(self) -> bool:
        """`isinitpath` forgets a file if its folder is named as well."""
        start = self.config.invocation_params.dir
        named = (start / argument.partition("::")[0] for argument in self.config.args)
        return real_path(self.path) in map(real_path, named)


class CaseItem(pytest.Item):
    def __init__(self, *, case: Case, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.case = case

    def runtest(self) -> None:
        from ascend_opcheck.report.case_text import case_details, remarks_on
        from ascend_opcheck.report.layout import Layout
        from ascend_opcheck.report.text import join_lines, printable
        from ascend_opcheck.runner.run import run_cases

        options = self.config.stash.get(_OPTIONS, None) or _run_options(self.config)
        try:
            (result,) = run_cases([self.case], options)
        except OpcheckError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if result.status == "skipped":
            pytest.skip(result.message)
        if not result.passed:
            pytest.fail(
                join_lines([f"{result.status}: {result.id}", *case_details(result, Layout())]),
                pytrace=False,
            )
        self.user_properties += [(_REMARK, printable(line)) for line in remarks_on(result)]

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, (self.case.location.line or 1) - 1, self.name
