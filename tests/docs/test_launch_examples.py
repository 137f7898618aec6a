"""The terminal sessions on the page about `launch` show what the commands really print."""

import re
import shutil

import pytest

pytestmark = pytest.mark.slow


def test_the_sessions_are_real(opcheck, monkeypatch, repo):
    monkeypatch.setenv("COLUMNS", "80")
    shutil.copy(repo / "examples" / "launch" / "add.asc", ".")
    text = (repo / "docs" / "launch.md").read_text(encoding="utf-8")
    sessions = re.findall(r"^\$ opcheck (.*)\n((?:[^$`].*\n)+)", text, re.MULTILINE)
    assert len(sessions) == 4
    for command, shown in sessions:
        outcome = opcheck(*command.split())
        assert shown in outcome.out + outcome.err
