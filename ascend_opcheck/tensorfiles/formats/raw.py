"""Bare little-endian elements."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.tensorfiles.decoding import is_printable
from ascend_opcheck.tensorfiles.records import Entry, WrongSize
from ascend_opcheck.tensorfiles.storage import DataFile, StoredElements


class RawFile(StoredElements):
    """A file that holds nothing but elements of `dtype`."""

    def __init__(self, path: Path, dtype: DType) -> None:
        file = DataFile(path)
        count, spare = divmod(file.size, dtype.size)
        if spare:
            raise WrongSize(
                f"its size, {file.size} bytes, is not a whole number of {dtype} elements "
                f"of {dtype.size} bytes",
                "check the dtype, and that the whole tensor was written",
                file.location,
            )
        super().__init__(file, 0, count, dtype)


def recognises(file: DataFile) -> bool:
    return True


def entries(file: DataFile) -> list[Entry]:
    notes = ("its bytes are all printable, and were read as raw",) if is_printable(file) else ()
    return [Entry(file.location, None, partial(RawFile, Path(file.location.file)), notes=notes)]
