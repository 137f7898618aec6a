"""NumPy's .npy files. The header is parsed here, since NumPy refuses ml_dtypes' `<f1`."""

from __future__ import annotations

import ast
import math
import re
import warnings
from collections.abc import Callable, Mapping

from ascend_opcheck.errors import Location
from ascend_opcheck.numerics.dtypes import BOOL, E5M2, DType, find_dtype
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.tensorfiles import limits
from ascend_opcheck.tensorfiles.records import Entry, UnknownType, VoidType, damaged
from ascend_opcheck.tensorfiles.storage import ByteStore, DataFile, StoredElements
from ascend_opcheck.tensorfiles.strided import arranged, row_major_strides

MAGIC = b"\x93NUMPY"
LONGEST_PREAMBLE = 12 + limits.NPY_HEADER_BYTES

_LENGTH_FIELD_BYTES = {b"\x01\x00": 2, b"\x02\x00": 4, b"\x03\x00": 4}
_KIND_NAMES = {"f": "float", "i": "int", "u": "uint", "c": "complex"}
_ODD_TYPES: dict[str, DType | VoidType] = {
    "b1": BOOL,
    "f1": E5M2,
    "V1": VoidType(1),
    "V2": VoidType(2),
}


def recognises(file: DataFile) -> bool:
    return file.head.startswith(MAGIC)


def entries(file: DataFile) -> list[Entry]:
    return [array_entry(file.head, file.size, lambda: (file, 0), file.location, {})]


def array_entry(
    head: bytes,
    size: int,
    locate: Callable[[], tuple[ByteStore, int]],
    location: Location,
    keys: Mapping[str, str],
) -> Entry:
    """The array in `size` bytes that begin with `head`; `locate` tells where they are."""
    data_start, descr, fortran_order, shape = _parse_header(head, location)
    count = math.prod(shape)

    def load(dtype: DType) -> Source:
        present, needed = size - data_start, count * dtype.size
        if present != needed:
            cause = f"shape {list(shape)} needs {needed} bytes of data and it has {present}"
            raise damaged(".npy", cause, location)
        store, offset = locate()
        big_endian = descr.startswith(">")
        stored = StoredElements(store, offset + data_start, count, dtype, big_endian=big_endian)
        if fortran_order:
            return arranged(stored, shape, row_major_strides(shape[::-1])[::-1])
        return arranged(stored, shape, row_major_strides(shape))

    details = {"order": "Fortran"} if fortran_order else {}
    return Entry(location, _stored_type(descr), load, keys, details)


def _parse_header(head: bytes, location: Location) -> tuple[int, str, bool, tuple[int, ...]]:
    field_bytes = _LENGTH_FIELD_BYTES.get(head[6:8])
    if not head.startswith(MAGIC) or field_bytes is None:
        raise damaged(".npy", "it does not start as version 1.0, 2.0 or 3.0 does", location)
    start = 8 + field_bytes
    length = int.from_bytes(head[8:start], "little")
    limits.check_limit("the .npy header's size in bytes", length, limits.NPY_HEADER_BYTES, location)
    if len(head) < start + length:
        raise damaged(".npy", "it ends inside its header", location)
    match _literal(head[start : start + length]):
        case {"descr": descr, "fortran_order": bool(fortran_order), "shape": tuple(shape)} if all(
            type(length) is int and 0 <= length < 1 << 63 for length in shape
        ):
            limits.check_limit("the number of dimensions", len(shape), limits.RANK, location)
            name = descr if isinstance(descr, str) else "structured"
            return start + length, name, fortran_order, shape
    raise damaged(".npy", "its header does not give descr, fortran_order and shape", location)


def _literal(header: bytes) -> object:
    text = re.sub(r"(?<=[0-9])L\b", "", header.decode("latin-1"))  # Python 2 wrote (3L,).
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(text.strip())
    except (SyntaxError, ValueError, TypeError, OverflowError, MemoryError, RecursionError):
        return None


def _stored_type(descr: str) -> DType | VoidType | UnknownType:
    code = descr[1:] if descr[:1] in "<>|=" else descr
    if code in _ODD_TYPES:
        return _ODD_TYPES[code]
    if match := re.fullmatch(r"([fiuc])([0-9]{1,2})", code):
        name = f"{_KIND_NAMES[match[1]]}{8 * int(match[2])}"
        return find_dtype(name) or UnknownType(name)
    return UnknownType("object" if code == "O" else descr)
