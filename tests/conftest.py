import json
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from ascend_opcheck.cli.entry import run

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

pytest_plugins = ["pytester"]

REPO = Path(__file__).resolve().parent.parent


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


@pytest.fixture
def repo():
    return REPO


@pytest.fixture
def outside():
    """The folder of outside test data beside the checkout, which is not part of the project."""
    folder = REPO.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the outside test data is not beside the checkout")
    return folder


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
