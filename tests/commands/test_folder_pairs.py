import os
import shutil

import pytest

from ascend_opcheck.cli.entry import run

CASE = "add/add-atlas-350-half-n100"


@pytest.fixture
def device_output(tmp_path, monkeypatch):
    """Where a device would write, in a copy of the goldens of one case."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "add.yaml").write_text("op: Add\ndtype: half\ncount: 100\n")
    assert run(["golden", "add.yaml", "-o", "golden"]) == 0
    shutil.copytree("golden", "device")
    return tmp_path / "device" / CASE / "output/output.bin"


@pytest.mark.parametrize("tree", ["device", "golden"])
def test_an_output_that_links_to_its_golden_fails(device_output, tmp_path, tree, capsys):
    device_output.symlink_to(tmp_path / tree / CASE / "output/golden.bin")
    assert run(["compare", "device", "golden"]) == 1
    assert "a link to the golden" in " ".join(capsys.readouterr().out.split())


def test_an_output_from_an_earlier_round_gets_a_note(device_output, capsys):
    shutil.copyfile(device_output.with_name("golden.bin"), device_output)
    assert run(["compare", "device", "golden"]) == 0
    assert "older" not in capsys.readouterr().out
    os.utime(device_output, (1, 1))
    assert run(["compare", "device", "golden"]) == 0
    assert "note: older than its inputs" in capsys.readouterr().out


def test_the_table_of_files_drops_a_column_rather_than_wrap(device_output, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    shutil.copyfile(device_output.with_name("golden.bin"), device_output)
    capsys.readouterr()
    assert run(["compare", "device", "golden"]) == 0
    header, row, *_ = capsys.readouterr().out.splitlines()
    assert header.split() == ["file", "elements", "mismatches"]
    assert row.split() == ["PASS", f"{CASE}/output/output.bin", "100", "0"]
