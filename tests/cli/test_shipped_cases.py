import pytest

PAGES = ("isinf", "where", "truncate", "get_cmp_mask", "mask", "worked_examples")


@pytest.mark.slow
@pytest.mark.parametrize("stem", PAGES)
def test_the_cases_of_the_five_pages_pass(opcheck, repo, stem):
    assert opcheck("run", repo / "cases" / f"{stem}.yaml").code == 0


def test_the_worked_examples_match_their_stored_goldens(opcheck, repo):
    cases = repo / "cases" / "worked_examples.yaml"
    assert opcheck("golden", cases, "-o", repo / "golden", "--check").code == 0


def test_the_stored_goldens_stay_small(repo):
    sizes = [path.stat().st_size for path in (repo / "golden").rglob("*") if path.is_file()]
    assert 0 < len(sizes) < 300
    assert sum(sizes) < 2_000_000
