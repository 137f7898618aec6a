"""Pages followed as a reader would follow them: in one shell, in an empty folder.

A `yaml` block is saved under the name in its first line, and a `console` block is run.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest

END = "<<< step ended with "


@dataclass
class Step:
    command: str
    shown: list[str]
    """Lines of its output, in order; `...` stands for any text."""

    @property
    def exit_code(self):
        return int(self.command.partition("# exits ")[2] or 0)


def steps_of(page):
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        if language == "yaml":
            name = block.splitlines()[0].removeprefix("# ")
            yield Step(f"printf %s {shlex.quote(block)} > {name}", [])
        elif language == "console":
            for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                command, *shown = entry.splitlines()
                yield Step(command, shown)
        else:
            assert language == "cpp", "commands in any other block would go untested"


def follow(page, repo, folder):
    steps = list(steps_of((repo / "docs" / page).read_text(encoding="utf-8")))
    assert steps
    script = f'opcheck() {{ {shlex.quote(sys.executable)} -m ascend_opcheck "$@"; }}\n'
    script += "".join(f'{step.command}\necho "{END}$?"\n' for step in steps)

    transcript = subprocess.check_output(
        ["sh", "-c", script],
        cwd=folder,
        env=os.environ | {"OPCHECK_REPO": str(repo)},
        stderr=subprocess.STDOUT,
        text=True,
    )

    results = re.findall(rf"(.*?){END}(\d+)\n", transcript, re.DOTALL)
    for step, (output, code) in zip(steps, results, strict=True):
        assert int(code) == step.exit_code, f"{step.command}\n{output}"
        pieces = [piece for line in step.shown for piece in line.split("...") if piece]
        assert re.search(".*".join(map(re.escape, pieces)), output, re.DOTALL), output


@pytest.mark.slow
def test_the_guides_commands_do_what_it_says(repo, tmp_path):
    if shutil.which("cc") is None:
        pytest.skip("the guide builds the example host program, and there is no cc")
    pytest.importorskip("torch")
    follow("guide.md", repo, tmp_path)
    assert (tmp_path / "report.xml").is_file()


@pytest.mark.parametrize("page", ["device-model.md", "calls.md"])
def test_a_reference_pages_commands_do_what_it_says(repo, tmp_path, page):
    follow(page, repo, tmp_path)
