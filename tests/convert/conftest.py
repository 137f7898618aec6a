from pathlib import Path

import pytest

from ascend_opcheck.cases.load import load_file


@pytest.fixture
def convert(opcheck):
    """Run `opcheck new` on a file. Its output is saved as out.yaml, and loaded as `cases`."""

    def run(path, *options):
        outcome = opcheck("new", path, *options)
        if outcome.code == 0:
            Path("out.yaml").write_text(outcome.out, encoding="utf-8")
            outcome.cases = load_file(Path("out.yaml")).cases
        else:
            assert (outcome.code, outcome.out) == (2, "")
        return outcome

    return run
