from pathlib import Path

import numpy as np
import pytest

from ascend_opcheck import OpcheckError, compare


@pytest.fixture
def files(opcheck):
    """Two flat dumps of 400 floats that differ at index 205."""
    expected = np.ones(400, np.float32)
    expected.tofile("e.bin")
    expected[205] = 1.5
    expected.tofile("a.bin")
    return "compare", "a.bin", "e.bin", "--dtype", "float"


@pytest.mark.parametrize("shape", ["4,100", "4x100", "[4, 100]", "(4, 100)"])
def test_positions_are_by_row_and_column(opcheck, files, shape):
    report = opcheck(*files, "--shape", shape, "--format", "json").json
    assert (report["shape"], report["row_places"]) == ([4, 100], ["row 2", "column 5"])
    for element in (report["worst"], *report["elements"]):
        assert (element["index"], element["position"]) == (205, [2, 5])


def test_a_flat_tensor_has_positions_of_one_index(opcheck, files):
    report = opcheck(*files, "--format", "json").json
    assert (report["shape"], report["worst"]["position"]) == (None, [205])


def test_the_picture_follows_the_cause_and_the_numbers(opcheck, files):
    text = opcheck(*files, "--shape", "2,10,20", "--rtol", "0.25", "--html", "r.html").out
    in_order = [
        "cause:",
        "where: row 10; column 5",
        "worst: element (1, 0, 5),",
        "relative error: max 0.5; cosine: 0.9996",
        "tolerance used: 200%",
        "standards that it would meet: none",
        "rows 0-9   |........|........|....|",
        "row 10     |.....x..|........|....|",
        "rows 11-19 |",
    ]
    places = [text.index(part) for part in in_order]
    assert places == sorted(places)
    page = Path("r.html").read_text()
    parts = ["<b>Cause</b>", "<td>(1, 0, 5)</td>", "<dt>cosine</dt>", 'class="wrong" d="M5 10.5h1"']
    places = [page.index(part) for part in parts]
    assert places == sorted(places)


@pytest.mark.parametrize("shape", [(1 << 20, 1), (1, 1 << 20), (1000, 1001), (2,) * 20])
def test_the_picture_of_any_tensor_is_small(opcheck, shape):
    expected = np.zeros(shape, np.int8)
    np.save("e.npy", expected)
    np.save("a.npy", expected + (np.random.default_rng(0).random(shape) < 0.002))
    text = opcheck("compare", "a.npy", "e.npy", "--html", "r.html").out
    drawn = [line for line in text.splitlines() if line.endswith("|")]
    assert 1 <= len(drawn) <= 12
    assert max(map(len, drawn)) <= 100
    assert Path("r.html").stat().st_size < 100_000


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--shape", "4,101"], "holds 404 elements, but there are 400"),
        (["--shape", "4,-1"], "use sizes of 1 or more"),
        (["--shape", ""], "use sizes of 1 or more"),
        (["--shape", "4,100", "--dtype", "uint32", "--packed"], "packed mask have no shape"),
    ],
)
def test_a_shape_that_does_not_fit_is_refused(opcheck, files, options, cause):
    outcome = opcheck(*files, *options)
    assert outcome.code == 2
    assert cause in outcome.err


def test_the_shape_in_python():
    expected = np.zeros(12, np.int32)
    result = compare(np.int32(np.arange(12) == 7), expected, shape=(3, 4))
    assert result.position(result.first_mismatch) == (1, 3)
    for shape in ((3, 5), (3, 4.0), 12, (0, 4)):
        with pytest.raises(OpcheckError, match="shape"):
            compare(expected, expected, shape=shape)


def test_a_case_and_its_manifest_give_the_shape(opcheck, case_file):
    file = case_file("{op: Abs, dtype: float, shape: [4, 100], specials: none}")
    opcheck("golden", file)
    (golden,) = Path("golden").glob("a/*/output/golden.bin")
    values = np.fromfile(golden, np.float32)
    values[205] = -1
    values.tofile(golden.with_name("output.bin"))
    for command in (
        ("run", file, "--dumps", "golden"),
        ("compare", golden.with_name("output.bin"), golden),
    ):
        text = opcheck(*command).out
        assert "worst: element (2, 5)," in text
        assert "4 rows of 100 columns:" in text
