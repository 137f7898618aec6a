import json
import os
import signal
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from ascend_opcheck.cli.entry import run
from ascend_opcheck.operators import registry

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's `&` makes a command ignore Ctrl-C, and its children inherit that. The tests that
# interrupt a child would then wait for the whole of a huge run.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = ["pytester"]

REPO = Path(__file__).resolve().parent.parent
OUTSIDE = REPO.parent / "shared"
# Built kernels stay out of the user's own cache, and still serve the next run of the tests.
os.environ.setdefault("OPCHECK_CACHE", str(REPO / ".pytest_cache" / "kernels"))
OUTSIDE_DATA = "outside test data"
"""Words in the reason of every skip that is for want of the OUTSIDE folder."""


def pytest_sessionstart():
    # Most tests look for whole sentences, so only those of the layout let a report wrap. By now,
    # pytest has measured the terminal for its own output.
    os.environ["COLUMNS"] = "10000"


def fail_a_skip_in_ci(report):
    """CI installs all that the tests need, so a skip there hides a test that never ran."""
    if not os.environ.get("CI") or not report.skipped or hasattr(report, "wasxfail"):
        return
    path, line, reason = report.longrepr
    if OUTSIDE_DATA in reason and not OUTSIDE.is_dir():
        return
    report.outcome = "failed"
    report.longrepr = f"{path}:{line}: no test may be skipped when CI is set. {reason}"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    report = yield
    fail_a_skip_in_ci(report)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    report = yield
    fail_a_skip_in_ci(report)
    return report


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not strict JSON")

        return json.loads(self.out, parse_constant=refuse)


@pytest.fixture(autouse=True)
def plugins_end_with_their_test(monkeypatch):
    """Commands run in this process, and many tests give their operators the same names."""
    monkeypatch.setattr(registry, "_plugins", dict(registry._plugins))


@pytest.fixture
def repo():
    return REPO


@pytest.fixture
def outside():
    """The folder of outside test data beside the checkout, which is not part of the project."""
    if not (OUTSIDE / "data").is_dir():
        pytest.skip(f"the {OUTSIDE_DATA} is not beside the checkout")
    return OUTSIDE


@pytest.fixture
def opcheck(capfd, monkeypatch, tmp_path):
    """Run the command line in this process, from an empty folder. A crash raises."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPCHECK_DEBUG", "1")

    def invoke(*arguments):
        capfd.readouterr()
        code = run([str(argument) for argument in arguments])
        return Outcome(code, *capfd.readouterr())

    return invoke


@pytest.fixture
def case_file(tmp_path):
    """Write YAML into the folder that `opcheck` runs from, and return its relative path."""

    def write(text, name="a.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return Path(name)

    return write


@pytest.fixture
def run_kernel(opcheck, case_file):
    """Run one case on a kernel, and return the case as the JSON report has it.

    A build takes half a second, and is shared by the tests that name one file with one product. So
    a file holds many variants, and an argument of the kernel chooses among them.
    """

    def run(source, args, *flags, blocks=1, kernel=None, **keys):
        launch = {"file": str(source), "args": args, "blocks": blocks, **(kernel or {})}
        case = {"name": "k", "product": "atlas-a2", "dtype": "float", **keys, "kernel": launch}
        path = case_file(json.dumps({"cases": [case]}))
        outcome = opcheck("run", path, "--format", "json", *flags)
        assert outcome.code in (0, 1), outcome.err
        (result,) = outcome.json["cases"]
        return result

    return run
