"""A build is reused only when nothing that went into it has changed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from ascend_opcheck.kernel.building import cache

pytestmark = pytest.mark.slow


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """Puts a compiler in CXX, and gives a function that counts the programs that it has linked."""
    log = tmp_path / "links"
    log.touch()
    compiler = tmp_path / "counting-c++"
    compiler.write_text(
        "#!/bin/sh\n"
        f'case "$*" in *--wrap*) echo linked >> "{log}";; esac\n'
        f'exec {os.environ.get("CXX", "c++")} "$@"\n'
    )
    compiler.chmod(0o755)
    monkeypatch.setenv("CXX", str(compiler))
    monkeypatch.setenv("OPCHECK_CACHE", str(tmp_path / "cache"))
    return lambda: len(log.read_text().splitlines())


def test_an_edit_is_seen_though_the_size_and_time_stay(run_source, seven):
    source = '#include "value.h"\n' + seven.replace("= 7", "= VALUE")
    header = Path("value.h")
    for text, code in [("#define VALUE 7", 0), ("#define VALUE 8", 1)]:
        header.write_text(text)
        os.utime(header, (0, 0))
        assert run_source(source).code == code


def test_another_define_and_a_nearer_header_are_seen(run_source, seven):
    source = "#include <value.h>\n" + seven.replace("= 7", "= VALUE + MORE")
    for folder in ("near", "far"):
        Path(folder).mkdir()
    Path("far/value.h").write_text("#define VALUE 7")
    assert run_source(source, "-D", "MORE=0", include=["near", "far"]).code == 0
    assert run_source(source, "-D", "MORE=1", include=["near", "far"]).code == 1
    Path("near/value.h").write_text("#define VALUE 8")
    assert run_source(source, "-D", "MORE=0", include=["near", "far"]).code == 1


def test_parallel_runs_build_once_and_another_compiler_builds_again(
    opcheck, seven_case, seven, builds
):
    Path("k.cpp").write_text(seven)
    command = [sys.executable, "-m", "ascend_opcheck", "run", seven_case()]
    runs = [subprocess.Popen(command) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    subprocess.run(command, check=True)
    assert builds() == 1
    assert list(Path("cache").glob(".*")) == []

    with Path(os.environ["CXX"]).open("a") as compiler:
        compiler.write("# upgraded\n")
    subprocess.run(command, check=True)
    assert builds() == 2


def test_a_cache_that_cannot_be_written_is_named(run_source, seven, monkeypatch):
    monkeypatch.setenv("OPCHECK_CACHE", "k.cpp/cache")
    outcome = run_source(seven)
    assert outcome.code == 2
    assert "OPCHECK_CACHE" in outcome.err


def test_only_our_least_recently_used_entries_are_dropped(tmp_path, monkeypatch):
    monkeypatch.setenv("OPCHECK_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "_MOST_ENTRIES", 2)
    users_file = tmp_path / "opcheck-notes.txt"
    users_file.touch()
    os.utime(users_file, (0, 0))

    def entry(word):
        return cache.cached(f"program-{cache.digest_of(word)}", Path.touch)

    os.utime(entry("used again"), (1, 1))
    os.utime(entry("old"), (2, 2))
    kept = {entry("used again"), entry("new")}
    assert set(tmp_path.iterdir()) == {*kept, users_file}


def test_another_release_builds_again(run_source, seven, builds, monkeypatch):
    assert run_source(seven).code == 0
    monkeypatch.setattr(cache, "__version__", "99.0.0")
    assert run_source(seven).code == 0
    assert builds() == 2
