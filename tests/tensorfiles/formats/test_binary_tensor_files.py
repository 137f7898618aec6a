import os
import struct
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pytest
from tensorfiles.tensor_samples import npy, npy_by_hand, safetensors, values, written, zipped

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import (
    ALL_DTYPES,
    BFLOAT16,
    E4M3FN,
    E5M2,
    FLOAT,
    HALF,
    INT16,
    UINT8,
)
from ascend_opcheck.tensorfiles import (
    DTypeNeeded,
    RawFile,
    WrongSize,
    archive,
    limits,
    list_records,
    open_tensor,
    stored_dtype,
    strided,
)

MATRIX = np.arange(12, dtype="<i2").reshape(3, 4)


@pytest.mark.parametrize("dtype", ALL_DTYPES, ids=str)
def test_raw_chunks_are_the_bytes_of_the_file(tmp_path, dtype):
    data = np.random.default_rng(0).bytes(80)
    source = open_tensor(written(tmp_path, data, "misleading.npy"), dtype=dtype)
    assert source.count == 80 // dtype.size
    assert source.read(2, 7).tobytes() == data[2 * dtype.size : 7 * dtype.size]
    assert source.read_bounds(0, 1) is None


def test_raw_needs_a_dtype_and_whole_elements(tmp_path):
    path = written(tmp_path, bytes(6))
    assert stored_dtype(path) is None
    with pytest.raises(DTypeNeeded, match="--dtype"):
        open_tensor(path)
    with pytest.raises(WrongSize, match="6 bytes"):
        open_tensor(path, dtype=FLOAT)
    with pytest.raises(OpcheckError, match="one tensor"):
        open_tensor(path, dtype=HALF, record="desc=1")
    assert open_tensor(written(tmp_path, b""), dtype=FLOAT).count == 0


def test_a_file_that_shrinks_is_an_error(tmp_path):
    source = RawFile(written(tmp_path, bytes(64)), HALF)
    written(tmp_path, bytes(32))
    with pytest.raises(OpcheckError, match="changed while it was read"):
        source.read(0, 32)


def test_sources_hold_no_descriptors(tmp_path):
    path = written(tmp_path, bytes(8))
    before = len(os.listdir("/dev/fd"))  # noqa: PTH208
    sources = [RawFile(path, HALF) for _ in range(200)]
    assert all(source.read(0, 4).size == 4 for source in sources)
    assert len(os.listdir("/dev/fd")) <= before  # noqa: PTH208


def test_files_are_read_without_posix_only_calls(tmp_path, monkeypatch):
    for posix_only in ("O_NONBLOCK", "preadv", "pread"):
        monkeypatch.delattr(os, posix_only, raising=False)
    assert values(open_tensor(written(tmp_path, npy(MATRIX)))) == list(range(12))


def test_what_is_not_a_regular_file_is_named(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for name, cause in (("fifo", "a pipe"), ("absent", "cannot read"), (".", "a folder")):
        with pytest.raises(OpcheckError, match=cause):
            open_tensor(tmp_path / name, dtype=HALF)


def test_raw_and_npy_load_no_heavy_module(tmp_path):
    paths = [str(written(tmp_path, npy(MATRIX), "a")), str(written(tmp_path, bytes(8), "b"))]
    script = f"""
import sys, numpy, pathlib
before = set(sys.modules)
from ascend_opcheck.numerics.dtypes import INT16
from ascend_opcheck.tensorfiles import open_tensor
for path in {paths}: open_tensor(pathlib.Path(path), dtype=INT16)
print(sorted((set(sys.modules) - before) & {{"zipfile", "msgspec", "pickletools", "decimal"}}))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("descr", ["<f2", ">f4", ">f8", "i1", ">u2", ">i8", "?"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_npy_reads_in_row_major_order(tmp_path, version, descr, order):
    array = np.arange(24).reshape(2, 3, 4).astype(descr, order=order)
    source = open_tensor(written(tmp_path, npy(array, version)))
    assert (source.shape, values(source)) == ((2, 3, 4), array.ravel().tolist())


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3)])
def test_npy_scalars_and_empty_arrays(tmp_path, shape):
    source = open_tensor(written(tmp_path, npy(np.ones(shape, "f4"))))
    assert (source.shape, values(source)) == (shape, np.ones(shape).ravel().tolist())


@pytest.mark.parametrize("shape", [(300, 211), (3, 7, 3001), (9001, 1, 7)])
def test_fortran_order_is_served_in_bounded_memory(tmp_path, monkeypatch, shape):
    monkeypatch.setattr(strided, "TILE_BYTES", 8192)
    monkeypatch.setattr(strided, "WINDOW_BYTES", 8192)
    flat = np.arange(np.prod(shape), dtype="<u4")
    source = open_tensor(written(tmp_path, npy(np.asfortranarray(flat.reshape(shape)))))
    tracemalloc.start()
    for start in (flat.size - 999, 0, 2000, 30000):
        assert np.array_equal(source.read(start, start + 999), flat[start : start + 999])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < flat.nbytes / 2


@pytest.mark.parametrize(
    ("descr", "asked", "dtype", "data"),
    [
        ("<V2", None, BFLOAT16, b"\xc0\x3f"),
        ("<i2", BFLOAT16, BFLOAT16, b"\xc0\x3f"),
        (">u2", HALF, HALF, b"\x3e\x00"),
        ("|V1", E4M3FN, E4M3FN, b"\x3c"),
        ("|u1", E5M2, E5M2, b"\x3e"),
    ],
)
def test_floats_that_numpy_lacks_are_read_from_their_bits(tmp_path, descr, asked, dtype, data):
    source = open_tensor(written(tmp_path, npy_by_hand(descr, (1,), data)), dtype=asked)
    assert (source.dtype, values(source)) == (dtype, [1.5])
    assert f"bits of {dtype}" in source.notes[0]


def test_the_types_that_npy_states(tmp_path):
    for descr, dtype in (("<f1", E5M2), ("|V2", BFLOAT16), ("|V1", None), ("<i2", INT16)):
        assert stored_dtype(written(tmp_path, npy_by_hand(descr, (0,), b""))) is dtype


@pytest.mark.parametrize(
    ("content", "dtype", "cause"),
    [
        (npy(MATRIX), HALF, "holds int16, but half"),
        (npy(MATRIX.astype("f2")), BFLOAT16, "holds half, but bfloat16"),
        (npy_by_hand("|V1", (1,), b"\0"), None, "--dtype"),
        (npy(MATRIX)[:-2], None, "needs 24 bytes of data and it has 22"),
        (npy(MATRIX) + b"\0\0", None, "needs 24 bytes of data and it has 26"),
        (npy(MATRIX)[:30], None, "ends inside its header"),
        (npy(np.array([None])), None, "'object'"),
        (npy(np.zeros(1, "c8")), None, "'complex64'"),
        (npy(np.zeros(1, "i1,i1")), None, "'structured'"),
        (npy_by_hand("<f4", (2**60, 2**60), b""), None, "it has 0"),
        (npy_by_hand("<f4", (-1, -1), bytes(4)), None, "does not give"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", None, "over the limit"),
        (zipped({"a.npy": npy(MATRIX)})[:-30], None, "directory is cut off"),
        (zipped({"a.npy": npy(MATRIX)}).replace(b"\x0b\x00", b"\x0c\x00"), None, "checksum"),
        (zipped({"a.npy": npy(MATRIX)}, zipfile.ZIP_BZIP2), None, "other than deflate"),
        (zipped({"notes.txt": "hello"}), None, "no .npy arrays"),
        (safetensors({"a": ("F16", [2], [0, 4])}, bytes(3)), None, "need 4 bytes"),
        (safetensors({"a": ("F16", [3], [0, 4])}, bytes(4)), None, "does not fit"),
        (safetensors({"a": ("F16", [1], [2, 4])}, bytes(4)), None, "hole"),
        (safetensors({"a": ("F16", "x", [0, 4])}, bytes(4)), None, "not a table"),
        (safetensors({"a": ("F8_E8M0", [4], [0, 4])}, bytes(4)), None, "F8_E8M0"),
        (struct.pack("<Q", 1 << 33) + b'{"a":{"dtype"', None, "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_by_name(tmp_path, content, dtype, cause):
    path = written(tmp_path, content)
    with pytest.raises(OpcheckError, match=cause) as caught:
        open_tensor(path, dtype=dtype)
    assert caught.value.location.file == str(path)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_members_are_chosen_by_name_and_read_in_any_order(tmp_path, monkeypatch, save):
    monkeypatch.setattr(archive, "BLOCK_BYTES", 1000)
    long = np.random.default_rng(0).integers(0, 9, 50_000).astype("<u2")
    path = tmp_path / "a.npz"
    save(path, x=MATRIX.T, long=long)
    assert [record.label for record in list_records(path)] == ["name=x", "name=long"]
    assert values(open_tensor(path, record="x")) == MATRIX.T.ravel().tolist()
    source = open_tensor(path, record="name=long")
    for start in (47_000, 1, 20_000):
        assert np.array_equal(source.read(start, start + 3000), long[start : start + 3000])
    with pytest.raises(OpcheckError, match=r"name=x\s+name=long"):
        open_tensor(path)


def test_a_zip_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "INFLATED_BYTES", 1000)
    path = written(tmp_path, zipped({"a.npy": npy(np.zeros(999))}, zipfile.ZIP_DEFLATED))
    with pytest.raises(OpcheckError, match=r"decompressed size.*over the limit"):
        open_tensor(path)


def test_safetensors_agree_with_their_library(tmp_path):
    library = pytest.importorskip("safetensors.numpy")
    arrays = {code: MATRIX.astype(code) for code in ("f2", "f4", "f8", "i1", "u2", "i8", "?")}
    path = written(tmp_path, library.save(arrays))
    for code, array in arrays.items():
        source = open_tensor(path, record=code)
        assert (source.shape, values(source)) == ((3, 4), array.ravel().tolist())


def test_safetensors_floats_that_numpy_lacks(tmp_path):
    table = {"a": ("BF16", [1], [0, 2]), "b": ("F8_E4M3", [], [2, 3])}
    path = written(tmp_path, safetensors(table, b"\xc0\x3f\x3c"))
    sources = [record.open() for record in list_records(path)]
    assert [(s.dtype, values(s)) for s in sources] == [(BFLOAT16, [1.5]), (E4M3FN, [1.5])]


@pytest.mark.parametrize(
    "content",
    [
        struct.pack("<4IHH36x2I", 1024, 3, 8, 100, 0xAE86, 1, 2, 0),
        struct.pack("<6IQ", 1 << 20, 3, 8, 100, 0x5AA5BCCD, 0, 0),
    ],
    ids=["fifo", "workspace"],
)
def test_kernel_debug_binaries_are_not_taken_for_tensors(tmp_path, content):
    path = written(tmp_path, content)
    with pytest.raises(OpcheckError, match=r"show_kernel_debug_data.*--raw"):
        open_tensor(path, dtype=UINT8)
    assert open_tensor(path, dtype=UINT8, file_format="raw").count == len(content)
