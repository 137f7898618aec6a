"""A project whose tiling function can be made to drop the remainder."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

REPORTED = Path(__file__).parent.parent / "reported"
RUN = ("run", REPORTED / "leaky_project.yaml", "--plugin", REPORTED / "references.py")


def test_it_passes_with_the_blocks_and_key_that_its_tiling_gives(opcheck):
    outcome = opcheck(*RUN, "-k", "half", "--format", "json")
    assert outcome.code == 0
    launches = [(case["tiling"]["blocks"], case["tiling"]["key"]) for case in outcome.json["cases"]]
    assert launches == [(1, 1), (6, 2), (6, 2), (6, 2)]


def test_a_dropped_remainder_fails_where_the_blocks_do_not_divide_the_count(opcheck):
    outcome = opcheck(*RUN, "-k", "half", "-D", "BUG=1", "--format", "json")
    statuses = [case["status"] for case in outcome.json["cases"]]
    assert statuses == ["passed", "failed", "passed", "failed"]


def test_a_failure_shows_the_tiling(opcheck):
    outcome = opcheck(*RUN, "-k", "half-n1001", "-D", "BUG=1")
    assert "tiling: 6 blocks launched, key 2, 0 bytes of workspace" in outcome.out
    assert "fields: total=1001, share=166, tile=12160, alpha=0.25" in outcome.out
