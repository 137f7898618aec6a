"""Tells text from binary data, and brings text to one form: UTF-8 lines with no colour."""

from __future__ import annotations

import codecs
import re
from functools import lru_cache

from ascend_opcheck.tensorfiles import limits
from ascend_opcheck.tensorfiles.records import RAW_HINT
from ascend_opcheck.tensorfiles.storage import DataFile

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_PRINTABLE = bytes(range(32, 127)) + b"\t\n\r"
_NUMERIC = b"0123456789+-.eE,;:[] \t\n\rnaifNAIF"
_HIGH = bytes(range(128, 256))
_ESCAPES = rb"\x1b(?:\[[0-9;?]*[A-Za-z]|\(B)"
_SAMPLE_BYTES = 4096
_WIDEST_ELEMENT = 8
_FILL_BYTES = 32


def is_text(file: DataFile) -> bool:
    """Whether the file starts as text does. Random elements practically never do."""
    if _starts_as_a_fill(file.head):
        return False
    encoding = _wide_encoding(file.head)
    head = _normalise(file.head) if encoding else file.head
    if encoding or head.startswith(codecs.BOM_UTF8):
        # A mark is also a valid element, so what follows it must be mostly ASCII.
        head = head.removeprefix(codecs.BOM_UTF8)
        if len(head) < 2 or (encoding and len(_without(head, _PRINTABLE)) > 0.8 * len(head)):
            return False
    if not _without(head, _PRINTABLE):
        return file.size > _WIDEST_ELEMENT or _is_tiny_text(head)
    return _is_mostly_text(head)


def _starts_as_a_fill(head: bytes) -> bool:
    """One element over and over is often printable, but spells no list of numbers."""
    element = head[:_WIDEST_ELEMENT]
    if re.search(rb"[0-9n]", element) and re.search(rb"[\s,;]", element):
        return False
    # A log may well start with a ruled line.
    length = len(head) if re.fullmatch(rb"[-=#*_~+.\s]*", element) else _FILL_BYTES
    return len(head) >= _FILL_BYTES and head[:length] == (element * (length // 8 + 1))[:length]


def _is_tiny_text(head: bytes) -> bool:
    """One 16-bit element in seven is printable, so a scalar's file needs more evidence."""
    if len(head) <= 2:
        return head[:1].isdigit() and head.endswith(b"\n")
    is_numeric = not _without(head, _NUMERIC)
    if head.endswith(b"\n"):
        return is_numeric or len(head) > 4
    return is_numeric and re.search(rb"[0-9]|nan|inf", head) is not None


def is_printable(file: DataFile) -> bool:
    return bool(file.size) and not _without(file.head, _PRINTABLE)


def _is_mostly_text(head: bytes) -> bool:
    if b"\n" not in head and b"\r" not in head:
        return len(head) >= 12 and _is_clean_utf8(head) and re.search(rb"[0-9]\W", head) is not None
    if len(_without(head, _PRINTABLE + _HIGH + b"\x1b")) > len(head) // 2:
        return False
    sample = head[:_SAMPLE_BYTES]
    if b"\x1b" in sample:
        sample = re.sub(_ESCAPES, b"", sample)
    uncommented = re.sub(rb"#[^\0-\x08\n\r]*", b"", sample) if b"#" in sample else sample
    if len(uncommented.strip()) >= 3 and not _without(uncommented, _NUMERIC):
        return True
    in_long_runs = sum(map(len, re.findall(rb"[ -~\t\r\n]{16,}", sample)))
    return in_long_runs > len(sample) * 0.5 or (len(sample) >= 12 and _is_clean_utf8(sample))


def _is_clean_utf8(head: bytes) -> bool:
    if _without(head, _PRINTABLE + _HIGH):
        return False
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False
    return True


@lru_cache(maxsize=1)  # Recognising a file and reading it share one copy.
def read_text(file: DataFile) -> bytes:
    limits.check_limit(
        "the text's size in bytes",
        file.size,
        limits.TEXT_BYTES,
        file.location,
        f"cut it down to the records that matter, or dump in binary; {RAW_HINT}",
    )
    return _normalise(file.read(0, file.size))


def line_number(text: bytes, position: int) -> int:
    return text.count(b"\n", 0, position) + 1


def readable(text: bytes) -> str:
    return text.decode(errors="replace")


def _normalise(data: bytes) -> bytes:
    if encoding := _wide_encoding(data):
        data = data.decode(encoding, errors="replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\x1b" in data:
        data = re.sub(_ESCAPES, b"", data)
    if b"\r" in data:
        # A terminal that records CRLF output doubles the CR.
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 differs from small 16-bit integers only by what it spells.
    sample = data[:_SAMPLE_BYTES]
    even, odd = sample[::2], sample[1::2]
    for letters, zeros, encoding in ((even, odd, "utf-16-le"), (odd, even, "utf-16-be")):
        if zeros.count(0) > len(zeros) // 2 and _spells_a_dump(letters):
            return encoding
    return None


def _spells_a_dump(letters: bytes) -> bool:
    if b"DumpTensor" in letters or b"DumpHead" in letters:
        return True
    is_numeric = len(letters) >= 12 and not _without(letters, _NUMERIC)
    return is_numeric and b"\n" in letters and re.search(rb"[0-9]\.[0-9]", letters) is not None


def _without(data: bytes, characters: bytes) -> bytes:
    return data.translate(None, characters)
