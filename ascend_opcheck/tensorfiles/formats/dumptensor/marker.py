"""Finds the words by which a DumpTensor log is known, and with them its encoding."""

from __future__ import annotations

import json
import re

from ascend_opcheck.tensorfiles import limits
from ascend_opcheck.tensorfiles.storage import DataFile

_MARKERS = ("DumpTensor:", "DumpTensor (Part", "DumpHead:", "[AIV Block ", "[AIC Block ")
# UTF-16 and UTF-32 spell ASCII with zero bytes between the letters; GBK spells it as UTF-8 does.
_ANY_SPELLING = re.compile(
    b"|".join(
        re.escape(padding.join(marker).encode())
        for marker in _MARKERS
        for padding in ("", "\0", "\0\0\0")
    )
)
_BLOCK_BYTES = 1 << 18
_LONGEST_SPELLING = 64
_CONTROL_CHARACTER = r"[\x01-\x08\x0e-\x1a\x1c-\x1f]"


def encoding_at_marker(file: DataFile) -> str | None:
    """The encoding of the first marker; None if the file has none, and so is no log.

    The marker tells more than the file's start, which may be Chinese or stray bytes.
    """
    for offset in range(0, _search_length(file), _BLOCK_BYTES):
        block = file.read(offset, _BLOCK_BYTES + _LONGEST_SPELLING)
        letters = block.translate(None, b"\0")
        if b"Dump" not in letters and b" Block " not in letters:
            continue  # This test is several times as fast as the pattern.
        if marker := _ANY_SPELLING.search(block):
            # A multiple of 4 is the start of a character in every encoding.
            start = (marker.start() + 4) // 4 * 4
            return json.detect_encoding(block[start : start + 4])
    return None


def _search_length(file: DataFile) -> int:
    """Every raw tensor comes through here, and searching all of it would take longer than judging.

    So only a file that starts with lines of text is searched past its first block. Random bytes
    have a control character in every tenth place.
    """
    encoding = json.detect_encoding(file.head)
    start = file.head[:4096].decode(encoding, "replace")
    has_lines = b"\n" in file.head or b"\r" in file.head
    has_controls = len(re.findall(_CONTROL_CHARACTER, start)) > len(start) // 50
    # Elements with a zero among their first bytes are taken for UTF-16 or 32, and fail to decode.
    is_misread = not encoding.startswith("utf-8") and "\N{REPLACEMENT CHARACTER}" in start[:-1]
    if has_lines and not has_controls and not is_misread:
        return min(file.size, limits.TEXT_BYTES)
    return min(file.size, _BLOCK_BYTES)
