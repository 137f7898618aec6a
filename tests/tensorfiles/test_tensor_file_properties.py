from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tensorfiles.tensor_samples import SEEDS, pt, pt_around, record, tensor, values, written

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, UINT8
from ascend_opcheck.tensorfiles import FORMATS, list_records, open_tensor

repeatable = settings(derandomize=True, database=None, deadline=None, max_examples=50)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def test_every_format_has_seeds():
    assert set(FORMATS) == {*SEEDS, "raw"}


@repeatable
@given(st.lists(st.floats(width=32, allow_nan=False), max_size=70))
def test_a_printed_float_lies_within_its_bounds(folder, others):
    numbers = [0.0, *others]
    source = open_tensor(written(folder, record(numbers)))
    low, high = (end.view("<f4") for end in source.read_bounds(0, source.count))
    assert ((low <= numbers) & (numbers <= high)).all()


@repeatable
@given(st.lists(st.floats(width=32, allow_nan=False), min_size=1, max_size=20))
def test_savetxt_round_trips(folder, numbers):
    array = np.array(numbers, "<f4")
    np.savetxt(folder / "list", array)
    source = open_tensor(folder / "list", dtype=FLOAT)
    assert source.read(0, source.count).tobytes() == array.tobytes()


@repeatable
@given(st.lists(st.tuples(st.integers(1, 3), st.integers(0, 2)), max_size=2), st.integers(0, 3))
def test_any_strides_read_as_numpy_reads_them(folder, axes, offset):
    shape, strides = tuple(axis[0] for axis in axes), tuple(axis[1] for axis in axes)
    stored = np.arange(12, dtype="u1")
    expected = np.ndarray(shape, "u1", stored, offset, strides).ravel().tolist()
    assert values(open_tensor(written(folder, pt(tensor(shape, strides, offset))))) == expected


@pytest.mark.parametrize("file_format", SEEDS)
@repeatable
@given(
    st.integers(0, 3),
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 2), st.binary(max_size=2)), max_size=3),
)
def test_a_mutated_file_reads_or_is_refused(folder, file_format, index, edits):
    seeds = SEEDS[file_format]
    data = bytearray(seeds[index % len(seeds)])
    for position, removed, inserted in edits:
        data[position % len(data) : position % len(data) + removed] = inserted
    is_bare_pickle = file_format == "pt" and not data.startswith(b"PK")
    path = written(folder, pt_around(bytes(data)) if is_bare_pickle else bytes(data))
    with suppress(OpcheckError):
        for listed in list_records(path, dtype=HALF if file_format == "text" else None):
            source = listed.open()
            assert source.read(0, source.count).size == source.count


def test_ordinary_raw_data_is_taken_for_nothing_else(folder):
    random = np.random.default_rng(0)
    fills = [bytes([byte]) * 64 for byte in (0, 1, 0x7F, 0x80, 0xCD, 0xFF)]
    samples = [*fills, b"\x80\x3f" * 32, b"\xff\xfe" * 32, b"U5", b"3;", b"55", b"\xff\xfe"]
    samples += [np.arange(256).astype(code).tobytes() for code in ("u1", "<i2", ">i2", "<f2", "i8")]
    for size in (2, 8, 16, 256):
        samples += [random.bytes(2 * size) for _ in range(25)]
        samples += [random.normal(size=size).astype("<f2").tobytes() for _ in range(25)]
    for data in samples:
        assert list_records(written(folder, data))[0].file_format == "raw", data


def test_printable_raw_data_stays_readable(folder):
    assert values(open_tensor(written(folder, b"@" * 32), dtype=UINT8)) == [64] * 32
    path = written(folder, bytes(range(64, 96)))
    with pytest.raises(OpcheckError, match="--raw"):
        open_tensor(path, dtype=UINT8)
    assert values(open_tensor(path, dtype=UINT8, file_format="raw")) == list(range(64, 96))
