import tracemalloc
from pathlib import Path

import pytest
from tensorfiles.tensor_samples import dump_head, flat_body, header, record, values, written

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import BFLOAT16, FLOAT, HALF, INT8
from ascend_opcheck.tensorfiles import (
    WrongSize,
    limits,
    list_records,
    number_parser,
    open_tensor,
    stored_dtype,
)

PUBLISHED = Path(__file__).resolve().parents[4] / "shared" / "data" / "dumptensor"
NUMBERS = [index / 4 - 3 for index in range(128)]
LOG = record(NUMBERS)
LINES = LOG.splitlines(keepends=True)
UNSIZED = [LINES[0].replace(", dump_size=128", ""), *LINES[1:]]


@pytest.mark.parametrize(
    ("first_lines", "label"),
    [
        (
            "DumpHead: block_id=3, total_block_num=16, magic=5aa5bccd\n"
            "DumpTensor: desc=7, addr=0, data_type=DT_FLOAT16, position=UB",
            "desc=7,core=3,loop=0",
        ),
        (
            dump_head(2) + "DumpTensor: desc=7, addr=c00, data_type=float16, position=GM",
            "desc=7,core=2,loop=0",
        ),
        ("DumpTensor: dump_size=2, data_type=float16, desc=7", "desc=7,loop=0"),
        ("[AIC Block 11] " + header(2, 7, "float16"), "desc=7,core=11,loop=0"),
    ],
)
def test_header_forms(tmp_path, first_lines, label):
    path = written(tmp_path, first_lines + "\n[40, 0.500000]\n")
    assert [(r.label, r.file_format) for r in list_records(path)] == [(label, "dumptensor")]
    assert stored_dtype(path) is HALF
    assert values(open_tensor(path, record=label)) == [40, 0.5]


def prefixed(template):
    return "".join(template.format(9 + index) + line for index, line in enumerate(LINES))


def in_parts(body, width):
    pieces = [body[start : start + width] for start in range(0, len(body), width)]
    return [f"[INFO] 1.5 DumpTensor (Part{n}): {piece}\n" for n, piece in enumerate(pieces, 1)]


NOISY = {
    "timestamps": prefixed("2025-01-02T03:04:{}.5Z "),
    "bracketed numbers": prefixed("[ {}.25] "),
    "logger": prefixed("[INFO] RUNTIME({},main): [a.cc:1] "),
    "line numbers": prefixed("{}\t"),
    "block prefix": prefixed("[AIV Block 0] "),
    "log copy": prefixed("[INFO] ").replace("] [", "] DumpTensor: ["),
    "printf": "[AIV Block 0/8] 3.140000\n7\nx = [1, 2]\n\n".join(LINES),
    "unfinished printf": "1.5, " + LOG,
    "text after": LOG.rstrip() + "test pass\n",
    "one line": LOG.replace("\n", " "),
    "crlf": LOG.replace("\n", "\r\n"),
    "colour": "".join(f"\x1b[1;32m{line[:-1]}\x1b[0m\n" for line in LINES),
    "bom": LOG.encode("utf-8-sig"),
    "utf-16": ("开始\n" + LOG).encode("utf-16"),
    "utf-16 without mark": LOG.encode("utf-16-be"),
    "stray bytes": b"\xff\xd6\xd0\x00\x01\n" + LOG.encode() + b"\x80",
    "far header": b"compiling the kernel \xd6\xd0\x00\n" * 9000 + LOG.encode(),
    "far header in Chinese": "正在编译算子\n" * 9000 + LOG,
}


@pytest.mark.parametrize("noise", NOISY)
def test_noise_changes_nothing(tmp_path, noise):
    assert values(open_tensor(written(tmp_path, NOISY[noise]))) == NUMBERS


@pytest.mark.parametrize("lines", [400, 9000])
@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_log_is_found_behind_chinese_in_any_encoding(tmp_path, encoding, lines):
    path = written(tmp_path, ("上一步正在编译算子请稍候\n" * lines + LOG).encode(encoding))
    assert values(open_tensor(path)) == NUMBERS
    assert list_records(path)[0].details["line"] == str(lines + 1)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16", "utf-16-le"])
def test_the_marker_is_found_however_far_into_text(tmp_path, encoding):
    filler = ("step 1: " + "正在编译算子" * 50 + "\n") * 2000
    assert values(open_tensor(written(tmp_path, (filler + LOG).encode(encoding)))) == NUMBERS


@pytest.mark.parametrize("start", [bytes(100_000), b"x" * 100_000], ids=["zeros", "dots"])
def test_a_log_may_start_as_a_filled_tensor_does(tmp_path, start):
    assert values(open_tensor(written(tmp_path, start + b"\n" + LOG.encode()))) == NUMBERS


def test_a_long_record_is_never_split_into_all_its_words(tmp_path, monkeypatch):
    monkeypatch.setattr(number_parser, "PIECE_BYTES", 1 << 12)
    path = written(tmp_path, record([7] * 80_000, data_type="int8"))
    open_tensor(written(tmp_path, LOG, "loads the modules"))
    tracemalloc.start()
    source = open_tensor(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert source.count == 80_000
    assert peak < 6 * path.stat().st_size


def test_values_tagged_with_another_core_are_not_taken(tmp_path):
    lines = [(0, header(2)), (1, header(2)), (0, "[1, 2]\n"), (1, "[3, 4]\n")]
    tagged = [f"[AIV Block {core}] {line}" for core, line in lines]
    with pytest.raises(WrongSize, match="none of its 2 values"):
        open_tensor(written(tmp_path, "".join(tagged[:3])), record="core=1")
    assert values(open_tensor(written(tmp_path, "".join(tagged)), record="core=1")) == [3, 4]


def test_a_second_launch_in_the_log_is_noted(tmp_path):
    launch = dump_head(0) + record([1]) + dump_head(1) + record([2])
    assert "launch " not in str(open_tensor(written(tmp_path, launch), record="core=0").notes)
    first = open_tensor(written(tmp_path, launch * 2), record="core=0,loop=0")
    assert "another launch starts on line 7" in str(first.notes)


@pytest.mark.parametrize("width", range(1, 24))
def test_pieces_may_split_anywhere(tmp_path, width):
    parts = in_parts("[[1.500000,-2.250000],\n[inf,4.000000]]", width)
    source = open_tensor(written(tmp_path, header(4) + "a message\n".join(parts)))
    assert (source.shape, values(source)) == ((2, 2), [1.5, -2.25, float("inf"), 4])


PARTS = in_parts("[[11,22],\n[33,44]]", 6)
INCOMPLETE = {
    "no body": (header(4), "none of its 4", []),
    "cut in a number": (header(4) + "[1.000000, 2.000000, 3.1", "cut off after 2", [1, 2]),
    "cut by a header": ("".join(LINES[:3]) + record([1], 6), "cut off after 61", NUMBERS[:61]),
    "elided": (header(4) + "[1, 2, ..., 4]\n", r"'\.\.\.' after 2", [1, 2]),
    "elided line": ("".join([*UNSIZED[:2], "...\n", *UNSIZED[3:]]), "after 31", NUMBERS[:31]),
    "lost line": ("".join(LINES[:2] + LINES[3:]), "only 98 values", NUMBERS[:31]),
    "lost first line": ("".join(UNSIZED[:1] + UNSIZED[2:]), "first line", []),
    "foreign number": ("".join([*LINES[:2], "7,\n", *LINES[2:]]), "129", NUMBERS[:31]),
    "foreign unsized": ("".join([*UNSIZED[:2], "7,\n", *UNSIZED[2:]]), "foreign", NUMBERS[:31]),
    "damaged unsized": ("".join([*UNSIZED[:2], "x", *UNSIZED[2:]]), "damaged", NUMBERS[:31]),
    "uneven": (header(4) + "[[1],\n[2,3,4]]\n", "uneven", [1]),
    "hole": (header(3) + "[1,-,3]\n", "uneven", [1]),
    "lost piece": (header(4) + PARTS[0] + PARTS[2], "Part2 is missing", [11]),
    "number between pieces": (header(4) + "5\n".join(PARTS), "between its pieces", [11]),
    "mixed writers": (header(2, 4) + header(2) + "[1, 2]\n[3, 4]\n", "no header", []),
}


@pytest.mark.parametrize("fault", INCOMPLETE)
def test_an_incomplete_record_never_opens_as_whole(tmp_path, fault):
    text, cause, known = INCOMPLETE[fault]
    path = written(tmp_path, text)
    with pytest.raises(WrongSize, match=cause):
        open_tensor(path, record="desc=5")
    (listed,) = list_records(path, record="desc=5")
    assert listed.problem
    assert values(listed.open()) == known


def test_no_cut_of_a_log_passes_for_the_whole(tmp_path):
    text = record([1, 22, 333], data_type="int32").rstrip()
    for length in range(len("DumpTensor: "), len(text)):
        with pytest.raises(OpcheckError):
            open_tensor(written(tmp_path, text[:length]))


def test_a_smaller_shape_opens_with_a_note(tmp_path):
    shape = "shape is [1, 2], dumpSize is 8, dumpSize is greater than shapeSize.\n"
    source = open_tensor(written(tmp_path, header(8) + shape + "[[1,2]]\n"))
    assert values(source) == [1, 2]
    assert "only 2 of the 8" in source.notes[0]


def test_types(tmp_path):
    extremes = [2**63 - 1, -(2**63), 2**53 + 1]
    assert values(open_tensor(written(tmp_path, record(extremes, data_type="int64")))) == extremes
    path = written(tmp_path, record([0x3FC0], data_type="uint16"))
    assert values(open_tensor(path, dtype=BFLOAT16)) == [1.5]
    with pytest.raises(OpcheckError, match="holds uint16, but int8"):
        open_tensor(path, dtype=INT8)
    with pytest.raises(OpcheckError, match="hifloat8"):
        open_tensor(written(tmp_path, record([1], data_type="hifloat8")))
    with pytest.raises(OpcheckError, match=r"dump:2: .*'300' is outside"):
        open_tensor(written(tmp_path, "\n" + record([300], data_type="int8")))


def test_only_numbers_with_six_decimals_stand_for_an_interval(tmp_path):
    source = open_tensor(written(tmp_path, header(2, 5, "float16") + "[0, 0.000000]\n"))
    assert [end.tolist() for end in source.read_bounds(0, 2)] == [[0, 0], [0, 8]]


def test_a_rewritten_log_is_read_anew(tmp_path):
    for number in (1, 2):
        assert values(open_tensor(written(tmp_path, record([number])))) == [number]


def test_oversized_text_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_BYTES", 100)
    with pytest.raises(OpcheckError, match="over the limit of 100"):
        open_tensor(written(tmp_path, LOG))


def cores_log(tmp_path, loops_by_core):
    text = "".join(
        dump_head(core) + "".join(record([10 * core + loop]) for loop in range(loops))
        for core, loops in loops_by_core.items()
    )
    return written(tmp_path, text)


def test_joins_go_by_core_then_loop_numerically(tmp_path):
    path = cores_log(tmp_path, dict.fromkeys(reversed(range(11)), 2))
    joined = open_tensor(path, record="desc=5, core=all, loop=*")
    assert values(joined) == [10 * core + loop for core in range(11) for loop in range(2)]
    assert joined.read(3, 6).tolist() == joined.read(0, 22)[3:6].tolist()
    assert [end.size for end in joined.read_bounds(3, 6)] == [3, 3]
    assert values(open_tensor(path, record="core=9-10,loop=1")) == [91, 101]
    assert values(open_tensor(path, record="core=AIV-2,loop=0")) == [20]


@pytest.mark.parametrize(
    ("loops_by_core", "selector", "cause"),
    [
        ({0: 1, 2: 1}, "core=all", "core 1 is missing"),
        ({1: 1, 2: 1}, "core=all", "core 0 is missing"),
        ({0: 1, 1: 1}, "core=0-3", "core 2 is missing"),
        ({0: 2, 1: 1}, "core=all,loop=1", "core 1 is missing"),
        ({0: 2, 1: 1}, "core=all,loop=0-1", "loop 1 of core 1 is missing"),
        ({0: 2, 1: 2}, "core=all", "join them with loop=all"),
        ({0: 1, 1: 1}, None, r"desc=5,core=0,loop=0\s+desc=5,core=1,loop=0"),
        ({0: 1}, "desc=6", "no record matches"),
        ({0: 1}, "cor=0", "did you mean 'core'"),
        ({0: 1}, "core=0,core=1", "each key once"),
        ({0: 1}, "kind=aic,core=aiv-0", "two kinds of core"),
        ({0: 1}, "desc=all", "only cores and loops"),
    ],
)
def test_gaps_and_open_choices_are_errors(tmp_path, loops_by_core, selector, cause):
    with pytest.raises(OpcheckError, match=cause):
        open_tensor(cores_log(tmp_path, loops_by_core), record=selector)


def test_possible_gaps_are_noted(tmp_path):
    notes = str(open_tensor(cores_log(tmp_path, {0: 2, 1: 1}), record="core=*,loop=*").notes)
    assert "only 2 of the 4 cores" in notes
    assert "core 1 has 1 where others have 2" in notes
    for omission in ("...\n", flat_body([2])):
        path = written(tmp_path, record([1]) + omission + record([3]))
        assert "a record may be missing" in str(open_tensor(path, record="loop=all").notes)


def test_cube_and_vector_cores_are_kept_apart(tmp_path):
    path = written(tmp_path, dump_head(0, "AIC") + record([1]) + dump_head(0) + record([2]))
    assert values(open_tensor(path, record="kind=aiv")) == [2]
    with pytest.raises(OpcheckError, match="kind=aic,core=0"):
        open_tensor(path, record="core=all,loop=all")


def test_each_joined_record_keeps_its_own_precision(tmp_path):
    bodies = ["[0.000000]", "[0.000000]", "[0]", "[0.0000000]", "[0.000000]"]
    log = "".join(header(1, 5, "float16") + body + "\n" for body in bodies)
    joined = open_tensor(written(tmp_path, log), record="loop=all")
    assert joined.read_bounds(0, 5)[1].tolist() == [8, 8, 0, 0, 8]


def test_records_of_different_types_do_not_join(tmp_path):
    with pytest.raises(OpcheckError, match="different types"):
        open_tensor(written(tmp_path, record([1]) + record([1], 5, "int32")), record="loop=all")


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="the outside test data is not present")
class TestPublishedDumps:
    @pytest.mark.parametrize(
        ("stem", "expected"),
        [
            ("flat_wrapped_fp16", [(32, 1484), (32, 1620), (32, 1503)]),
            ("shape_8x8_fp16", [(64, 140.66250610351562)]),
            ("shape_smaller_than_dump_fp16", [(56, 119.10244750976562)]),
            ("shape_larger_than_dump_fp16", [(64, 140.66250610351562)]),
            ("accchkpoint_fp16", [(15, 37.71337890625)]),
            ("no_dump_size_aic_fp16", [(16, 17.131103515625)]),
            ("two_tensors_fp32", [(32, 1484), (32, 1620)]),
            ("cann850_padded_fp32", [(8, 28)]),
        ],
    )
    def test_whole(self, stem, expected):
        path = PUBLISHED / f"{stem}.txt"
        sources = [open_tensor(path, record=listed.label) for listed in list_records(path)]
        assert [(source.count, sum(values(source))) for source in sources] == expected

    @pytest.mark.parametrize(
        ("stem", "known"),
        [("cann930_truncated_fp32", [[1, 2, 3, 4]] * 2), ("header_without_body", [[]])],
    )
    def test_incomplete(self, stem, known):
        records = list_records(PUBLISHED / f"{stem}.txt")
        assert [values(listed.open()) for listed in records if listed.problem] == known

    def test_printf_only(self):
        with pytest.raises(OpcheckError, match="no 'DumpTensor"):
            open_tensor(PUBLISHED / "printf_only.txt", dtype=FLOAT)
