"""With CI set, a skip fails the run, unless it is for outside data that is absent."""

import pytest

IN_A_TEST = "def test_it(): pytest.importorskip('no_such_module')"
BY_A_MARK = "@pytest.mark.skipif(True, reason='no compiler')\ndef test_it(): pass"
OF_A_MODULE = "pytest.importorskip('no_such_module')"
FOR_OUTSIDE_DATA = "def test_it(outside): pass"


@pytest.fixture
def run(pytester, repo, monkeypatch):
    def run_beside_our_conftest(test, ci):
        monkeypatch.setenv("CI", ci)
        folder = pytester.path / "checkout" / "tests"
        folder.mkdir(parents=True)
        (folder / "conftest.py").write_bytes((repo / "tests" / "conftest.py").read_bytes())
        (folder / "test_one.py").write_text(f"import pytest\n{test}\n")
        return pytester.runpytest(folder, "--import-mode=importlib", "--assert=plain")

    return run_beside_our_conftest


@pytest.mark.parametrize("test", [IN_A_TEST, BY_A_MARK, OF_A_MODULE])
def test_a_skip_fails_in_ci(run, test):
    result = run(test, ci="true")
    assert result.ret != 0
    result.stdout.fnmatch_lines(["*no test may be skipped*"])


def test_a_skip_is_allowed_elsewhere(run):
    run(IN_A_TEST, ci="").assert_outcomes(skipped=1)


def test_absent_outside_data_may_skip_in_ci(run):
    run(FOR_OUTSIDE_DATA, ci="true").assert_outcomes(skipped=1)


def test_outside_data_that_is_there_but_incomplete_may_not(run, pytester):
    pytester.mkdir("shared")
    run(FOR_OUTSIDE_DATA, ci="true").assert_outcomes(errors=1)
