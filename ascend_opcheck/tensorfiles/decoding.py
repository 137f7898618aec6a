"""Brings text to the one form that the readers work on: UTF-8 lines with no colour codes.

They keep it as bytes, since one Chinese character would double the size of a whole `str`.
"""

from __future__ import annotations

import codecs
import re

from ascend_opcheck.tensorfiles import limits
from ascend_opcheck.tensorfiles.records import RAW_HINT
from ascend_opcheck.tensorfiles.storage import DataFile

_TERMINAL_ESCAPE = rb"\x1b(?:\[[0-9;?]*[A-Za-z]|\(B)"
_DOS_END_OF_FILE = b"\x1a"


def read_text(file: DataFile, encoding: str) -> bytes:
    limits.check_limit(
        "the text's size in bytes",
        file.size,
        limits.TEXT_BYTES,
        file.location,
        f"cut it down to the records that matter, or dump in binary; {RAW_HINT}",
    )
    return plain_text(file.read(0, file.size), encoding)


def plain_text(data: bytes, encoding: str) -> bytes:
    if not encoding.startswith("utf-8"):
        data = data.decode(encoding, "replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(_DOS_END_OF_FILE)
    data = re.sub(_TERMINAL_ESCAPE, b"", data)
    # A terminal that records CRLF output doubles the CR.
    for line_end in (b"\r\r\n", b"\r\n", b"\r"):
        data = data.replace(line_end, b"\n")
    return data


def readable(text: bytes) -> str:
    return text.decode(errors="replace")
