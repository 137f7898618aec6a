"""safetensors files: a length, a JSON table of tensors, then their bytes."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ascend_opcheck.errors import quote
from ascend_opcheck.numerics.dtypes import E4M3FN, E5M2, DType, find_dtype
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.tensorfiles import limits
from ascend_opcheck.tensorfiles.records import Entry, UnknownType, damaged
from ascend_opcheck.tensorfiles.storage import DataFile, StoredElements

_FLOAT8 = {"F8_E4M3": E4M3FN, "F8_E5M2": E5M2}
_METADATA = "__metadata__"


@dataclass(frozen=True)
class _Tensor:
    dtype: str
    shape: tuple[int, ...]
    data_offsets: tuple[int, int]


def recognises(file: DataFile) -> bool:
    head = file.head
    if head[5:9] != b"\0\0\0{":
        return False
    is_empty = head[8:].rstrip() == b"{}" and _header_size(file) == file.size - 8
    return is_empty or b'"dtype"' in head or _METADATA.encode() in head


def entries(file: DataFile) -> list[Entry]:
    size = _header_size(file)
    limits.check_limit(
        "the safetensors header's size in bytes",
        size,
        limits.SAFETENSORS_HEADER_BYTES,
        file.location,
    )
    data_start = 8 + size
    if data_start > file.size:
        raise damaged("safetensors", "it ends inside its header", file.location)
    tensors = _parse_header(file, file.read(8, size))
    _check_layout(file, tensors, file.size - data_start)
    return [_entry(file, name, tensor, data_start) for name, tensor in tensors.items()]


def _header_size(file: DataFile) -> int:
    return int.from_bytes(file.head[:8], "little")


def _parse_header(file: DataFile, header: bytes) -> dict[str, _Tensor]:
    import msgspec

    try:
        table = msgspec.json.decode(header, type=dict[str, msgspec.Raw])
        table.pop(_METADATA, None)
        limits.check_limit("the number of tensors", len(table), limits.RECORDS, file.location)
        tensors = {name: msgspec.json.decode(text, type=_Tensor) for name, text in table.items()}
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        cause = f"its header is not a table of tensors ({quote(str(error), 100)})"
        raise damaged("safetensors", cause, file.location) from None
    if not tensors:
        raise damaged("safetensors", "it holds no tensors", file.location)
    return tensors


def _check_layout(file: DataFile, tensors: dict[str, _Tensor], data_size: int) -> None:
    """The format has tensors cover the data exactly, which also exposes a repeated name."""
    position = 0
    for start, stop in sorted(tensor.data_offsets for tensor in tensors.values()):
        if start != position or stop < start:
            cause = f"its tensors overlap or leave a hole at byte {position} of the data"
            raise damaged("safetensors", cause, file.location)
        position = stop
    if position != data_size:
        cause = f"its tensors need {position} bytes of data and it has {data_size}"
        raise damaged("safetensors", cause, file.location)


def _entry(file: DataFile, name: str, tensor: _Tensor, data_start: int) -> Entry:
    def load(dtype: DType) -> Source:
        shape, (start, stop) = tensor.shape, tensor.data_offsets
        limits.check_limit("the number of dimensions", len(shape), limits.RANK, file.location)
        count = math.prod(shape)
        if any(not 0 <= length < 1 << 63 for length in shape) or count * dtype.size != stop - start:
            cause = f"the shape of {quote(name)} does not fit its {stop - start} bytes"
            raise damaged("safetensors", cause, file.location)
        source = StoredElements(file, data_start + start, count, dtype)
        source.shape = shape
        return source

    stored = _FLOAT8.get(tensor.dtype) or find_dtype(tensor.dtype) or UnknownType(tensor.dtype)
    return Entry(file.location, stored, load, {"name": name})
