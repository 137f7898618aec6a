"""Builds tensor files by hand, for the tests and as seeds for the fuzzer."""

import io
import json
import pickle
import struct
import zipfile

import numpy as np

from ascend_opcheck.numerics.rounding import decode


def values(source):
    return decode(source.read(0, source.count), source.dtype).tolist()


def written(folder, content, name="dump"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def npy_by_hand(descr, shape, data):
    header = f"{{'descr': {descr!r}, 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + data


def zipped(members, method=zipfile.ZIP_STORED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return stream.getvalue()


def safetensors(table, data):
    fields = ("dtype", "shape", "data_offsets")
    named = {name: dict(zip(fields, row, strict=True)) for name, row in table.items()}
    header = json.dumps({"__metadata__": {"format": "pt"}, **named}).encode()
    return struct.pack("<Q", len(header)) + header + data


def pickled(value):
    """Instructions that push `value`; bytes are taken as instructions already."""
    if isinstance(value, bytes):
        return value
    if isinstance(value, tuple):
        return b"(" + b"".join(map(pickled, value)) + b"t"
    if isinstance(value, list):
        return b"](" + b"".join(map(pickled, value)) + b"e"
    if isinstance(value, dict):
        return b"}(" + b"".join(pickled(k) + pickled(v) for k, v in value.items()) + b"u"
    return pickle.dumps(value, 2)[2:-1]


def name(path):
    module, _, attribute = path.rpartition(".")
    return f"c{module}\n{attribute}\n".encode()


def call(path, *arguments):
    return name(path) + pickled(arguments) + b"R"


def tensor(shape, strides, offset=0, storage="torch.ShortStorage", extras=(), version=2):
    stored = pickled(("storage", name(storage), "0", "cpu", 12)) + b"Q"
    hooks = call("collections.OrderedDict")
    rebuild = f"torch._utils._rebuild_tensor_v{version}"
    return call(rebuild, stored, offset, shape, strides, False, hooks, *extras)


def torch_pickle(value):
    return b"\x80\x02" + pickled(value) + b"."


def pt_around(pickle_bytes, byteorder="little"):
    """A torch.save file whose one storage holds the int16 values 0 to 11."""
    data = np.arange(12, dtype="<i2" if byteorder == "little" else ">i2").tobytes()
    return zipped({"x/data.pkl": pickle_bytes, "x/byteorder": byteorder, "x/data/0": data})


def pt(value, byteorder="little"):
    return pt_around(torch_pickle(value), byteorder)


def header(size, desc=5, data_type="float32"):
    fields = f"desc={desc}, addr=0x40, data_type={data_type}, position=UB, dump_size={size}"
    return f"DumpTensor: {fields}\n"


def flat_body(numbers, template="%f"):
    words = [template % number for number in numbers]
    rows = [words[:31], *(words[start : start + 30] for start in range(31, len(words), 30))]
    return "[" + ", \n".join(", ".join(row) for row in rows) + "]\n"


def record(numbers, desc=5, data_type="float32"):
    template = "%f" if "float" in data_type else "%d"
    return header(len(numbers), desc, data_type) + flat_body(numbers, template)


def dump_head(core, kind="AIV", cores=4):
    return f"DumpHead: {kind}-{core}, CoreType={kind}, block dim={cores}, magic=5aa5bccd\n"


_MATRIX = np.arange(12, dtype=">i2").reshape(3, 4)
_PADDED = "shape is [3, 2], dumpSize is 4, data is not enough.\n[[1,2],\n[3,4],\n[-,-]]\n"
_PARTS = "12:00 DumpTensor (Part1): [[1.500000],\n[2.2\n12:01 DumpTensor (Part2): 50000]]\n"
_VIEW = tensor((3, 2), (1, 4), 1)

SEEDS = {
    "npy": [npy(np.asfortranarray(_MATRIX)), npy_by_hand("<V2", (2,), b"\x80\x3f\x00\x40")],
    "npz": [
        zipped({"a.npy": npy(_MATRIX), "b.npy": npy(np.ones(3))}, method)
        for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    ],
    "safetensors": [safetensors({"a": ("F16", [2], [0, 4]), "b": ("U8", [], [4, 5])}, bytes(5))],
    "pt": [
        pt(_VIEW),
        torch_pickle({"a": [_VIEW, call("torch._utils._rebuild_parameter", _VIEW, True, {})]}),
    ],
    "dumptensor": [
        (dump_head(0) + record([0.1, -0.0, np.inf] * 11, data_type="float16")).encode(),
        ("[AIV Block 1] " + header(4, data_type="int8") + _PADDED + header(2) + _PARTS).encode(),
    ],
    "text": [
        b"# title\n1.500000e+00, -2.250000e-03\n",
        b"[[0.123457, 12.3457],\n[1.23457e-05, nan]]",
        b"0.100000 -0.000000\r\n",
        "1,2,3\n".encode("utf-16"),
    ],
}
