"""With `--opcheck`, pytest collects YAML case files, one test per case."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ascend_opcheck.errors import OpcheckError

if TYPE_CHECKING:
    from ascend_opcheck.cases.case import Case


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
        "--opcheck-exec", metavar="CMD", help="Judge a device through this host program."
    )
    group.addoption(
        "--opcheck-dumps", metavar="DIR", help="Judge a device by the outputs in this tree."
    )
    group.addoption(
        "--opcheck-timeout", metavar="SECONDS", type=float, help="The limit on one run of CMD."
    )


def pytest_configure(config: pytest.Config) -> None:
    for path in config.getoption("opcheck_plugin"):
        from ascend_opcheck.operators.registry import load_plugin

        try:
            load_plugin(config.invocation_params.dir / path)
        except OpcheckError as error:
            raise pytest.UsageError(str(error)) from None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if (
        parent.config.getoption("opcheck")
        and file_path.suffix in (".yaml", ".yml")
        and not file_path.name.startswith(".")
    ):
        return CaseFileCollector.from_parent(parent, path=file_path)
    return None


class CaseFileCollector(pytest.File):
    def collect(self) -> Iterator[CaseItem]:
        from ascend_opcheck.api import load_cases

        try:
            cases = load_cases(self.path, product=self.config.getoption("opcheck_product"))
        except OpcheckError as error:
            raise self.CollectError(str(error)) from None
        return (CaseItem.from_parent(self, name=case.id, case=case) for case in cases)


class CaseItem(pytest.Item):
    def __init__(self, *, case: Case, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._case = case

    def runtest(self) -> None:
        from ascend_opcheck.api import run_case
        from ascend_opcheck.report.run_text import case_details
        from ascend_opcheck.report.text import join_lines

        flags = {"command": "opcheck_exec", "dumps": "opcheck_dumps", "timeout": "opcheck_timeout"}
        options = {
            key: value for key, flag in flags.items() if (value := self.config.getoption(flag))
        }
        try:
            result = run_case(self._case, **options)
        except OpcheckError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if result.status == "skipped":
            pytest.skip(result.message)
        if not result.passed:
            pytest.fail(
                join_lines([f"{result.status}: {result.id}", *case_details(result)]), pytrace=False
            )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, (self._case.location.line or 1) - 1, self.name
