"""A kernel's printf, assert and DumpTensor, and reading the log back."""

from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).parent / "printing.cpp"
PRINTF_TYPES, DUMPS, ASSERTION, DUMP_PAST_END, DUMP_TOO_MUCH, DUMP_TYPES = range(6)
VALUES = np.arange(128, dtype=np.float32) / 4 - 1


@pytest.fixture
def launch(opcheck):
    def run(variant, *flags):
        return opcheck("launch", SOURCE, "--product", "atlas-a2", *flags, "--", variant)

    return run


def test_printf_tags_each_call_and_goes_by_the_values_types(launch):
    lines = ["host 1"]
    for tag in ("[AIV Block 0/2]", "[AIV Block 1/2]"):
        lines.append(f"{tag} {-(2**40)} {2**63} ff 100% {tag} 0.500000 -3.00 text")
        lines.append(f"{tag} alone")
    assert launch(PRINTF_TYPES).out.splitlines() == lines


def test_a_failed_assertion(launch):
    outcome = launch(ASSERTION)
    assert outcome.code == 1
    assert outcome.out.startswith("host 1\n[AIV Block 0/2] [ASSERT] ")
    assert outcome.out.endswith(
        ": copy: Assertion `variant != ASSERTION' failed. variant 2, scale 1.500000\n"
    )
    assert "[assertion-failed] core 0" in outcome.err


def test_the_forms_of_a_dump(launch):
    outcome = launch(DUMPS, "--strict")
    assert outcome.code == 0, outcome.err
    _, _, flat, smaller, larger, offset, raw, *_ = outcome.out.split("[AIV Block 0] DumpTensor: ")
    header, *rows = flat.splitlines()
    assert header == "desc=1, addr=0x100, data_type=float32, position=UB, dump_size=64"
    assert [row.count(".") for row in rows] == [31, 30, 3]
    assert smaller == (
        "desc=2, addr=0x0, data_type=float32, position=GM, dump_size=12\n"
        "shape is [2, 2, 2], dumpSize is 12, dumpSize is greater than shapeSize.\n"
        "[[[-1.000000,-0.750000],\n[-0.500000,-0.250000]],\n"
        "[[0.000000,0.250000],\n[0.500000,0.750000]]]\n"
    )
    assert "shape is [3, 4], dumpSize is 8, data is not enough.\n" in larger
    assert larger.endswith("0.750000],\n[-,-,-,-]]\n")
    assert offset.startswith("desc=4, addr=0x120,")
    assert offset.endswith("\n[1.000000, 1.250000]\n")
    assert "position=GM, dump_size=3\n[-1.000000, -0.750000, -0.500000]\n" in raw


def test_the_types_of_a_dump(launch):
    out = launch(DUMP_TYPES).out
    assert "float16, position=UB, dump_size=4\n[1.000000, -0.000000, inf, -nan]" in out
    assert f"bfloat16, position=UB, dump_size=4\n[0.007812, -0.000000, {2**121}.000000," in out
    assert "int8, position=UB, dump_size=8\n[0, 60, 0, -128, 0, 124, -1, -1]" in out
    assert f"uint64, position=UB, dump_size=1\n[{0xFFFF_7C00_8000_3C00}]" in out


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ("desc=1,core=0", VALUES[:64]),
        ("desc=1,core=1", VALUES[64:]),
        ("desc=2,core=1", VALUES[64:72].reshape(2, 2, 2)),
        ("desc=3,core=0", VALUES[:8]),
        ("desc=4,core=1", VALUES[72:74]),
    ],
)
def test_our_reader_reads_the_log_back(launch, opcheck, record, expected):
    Path("run.log").write_text(launch(DUMPS).out, encoding="utf-8")
    np.save("right.npy", expected)
    np.save("wrong.npy", expected + 1)
    assert opcheck("compare", "run.log", "right.npy", "--record", record).code == 0
    assert opcheck("compare", "run.log", "wrong.npy", "--record", record).code == 1


def test_a_dump_has_bounds_and_the_devices_limit(launch):
    assert "[out-of-bounds] core 0: DumpTensor reads bytes 0 to 3999" in launch(DUMP_PAST_END).err
    outcome = launch(DUMP_TOO_MUCH)
    assert (outcome.code, outcome.out) == (0, "host 1\n")
    assert "DumpTensor prints nothing" in outcome.err


def test_ascendc_dump_0_removes_the_printing_and_its_barrier(launch):
    assert launch(PRINTF_TYPES, "-DASCENDC_DUMP=0").out == "host 1\n"
    outcome = launch(DUMPS, "-DASCENDC_DUMP=0")
    assert outcome.out == "host 1\n"
    assert "[race]" in outcome.err


def test_run_shows_what_a_kernel_prints(run_kernel):
    case = run_kernel(
        SOURCE, ["src", "dst", DUMPS], op="Abs", count=64, inputs={"src": {"cycle": [1.5]}}
    )
    assert case["status"] == "passed"
    assert "desc=4, addr=0x120, data_type=float32, position=UB, dump_size=2" in case["stdout"]
    assert "[1.500000, 1.500000]" in case["stdout"]
