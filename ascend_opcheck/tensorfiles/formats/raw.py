"""Bare little-endian elements."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path

from ascend_opcheck.errors import counted
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.tensorfiles.records import Entry, WrongSize
from ascend_opcheck.tensorfiles.storage import DataFile, StoredElements

_WIDEST_ELEMENT = 8
_FILL_BYTES = 32


class RawFile(StoredElements):
    """A file that holds nothing but elements of `dtype`."""

    def __init__(self, path: Path, dtype: DType) -> None:
        file = DataFile(path)
        count, spare = divmod(file.size, dtype.size)
        if spare:
            raise WrongSize(
                f"its size, {counted(file.size, 'byte')}, is not a whole number of "
                f"{dtype} elements "
                f"of {dtype.size} bytes",
                "check the dtype, and that the whole tensor was written",
                file.location,
            )
        super().__init__(file, 0, count, dtype)


def recognises(file: DataFile) -> bool:
    return True


def entries(file: DataFile) -> list[Entry]:
    notes: tuple[str, ...] = ()
    if re.fullmatch(rb"[ -~\t\r\n]+", file.head):
        notes = ("its bytes are all printable, and were read as raw",)
    return [Entry(file.location, None, partial(RawFile, Path(file.location.file)), notes=notes)]


def may_be_printable_by_chance(head: bytes) -> bool:
    """Whether a file is one element, or starts as one element repeated.

    One 16-bit value in seven has two printable bytes, so such tensors often look like text.
    """
    if len(head) <= _WIDEST_ELEMENT:
        return len(head) <= 4 or not head.endswith(b"\n")
    element = head[:_WIDEST_ELEMENT]
    # Text may start with a ruled line, which is a fill only if nothing else follows.
    start = head if re.fullmatch(rb"[-=#*_~+.\s]*", element) else head[:_FILL_BYTES]
    return len(start) >= _FILL_BYTES and start[_WIDEST_ELEMENT:] == start[:-_WIDEST_ELEMENT]
