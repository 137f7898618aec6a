"""Goldens of version 1, as users have committed them. A failure here breaks their CI."""

from pathlib import Path

import numpy as np
import pytest

STORED = Path(__file__).with_name("version_1")


@pytest.mark.parametrize(
    ("folder", "form"),
    [("full", []), ("full", ["--digests-only"]), ("digests", ["--digests-only"])],
)
def test_stored_goldens_still_pass(opcheck, folder, form):
    report = opcheck(
        "golden", STORED / "pinned.yaml", "-o", STORED / folder, "--check", "--format=json", *form
    ).json
    assert (report["passed"], report["problems"], len(report["cases"]["pinned"])) == (True, [], 5)


@pytest.mark.parametrize(("last", "code"), [(9, 0), (0, 1)])
def test_stored_goldens_still_judge_a_dump(opcheck, last, code):
    np.array([-2, 0, np.nan, last], "<f2").tofile("y.bin")
    golden = STORED / "full/pinned/floor-atlas-350-half-floor-n3/output/golden.bin"
    assert opcheck("compare", "y.bin", golden).code == code
