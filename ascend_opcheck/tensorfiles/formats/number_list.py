"""Plain lists of numbers, as np.savetxt or a printf loop writes them."""

from __future__ import annotations

import json
import re
from functools import partial

from ascend_opcheck.errors import Location, OpcheckError, quote
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.tensorfiles.decoding import plain_text, read_text, readable
from ascend_opcheck.tensorfiles.formats import raw
from ascend_opcheck.tensorfiles.records import RAW_HINT, Entry
from ascend_opcheck.tensorfiles.storage import DataFile

_BRACES_TO_BRACKETS = bytes.maketrans(b"{}", b"[]")
_TO_SPACES = bytes.maketrans(b"[],;", b"    ")
_LIST_CHARACTERS = rb"[-+.0-9eE,;:\[\]{} \t\nnaifNAIF]+"
_ROW_OF_NUMBERS = rb"(?:[0-9]\.[0-9]+[-+e0-9]*[\s,;]+-?[0-9]*){3}|(?:[0-9][ \n,;]+-?[0-9]*){12}"
_SAMPLE_BYTES = 4096
# 1,234.5 and 1.234,5
_GROUPED = rb"[+-]?[0-9]{1,3}(?:,[0-9]{3}){1,6}(?:\.[0-9]*)?"
_DECIMAL_COMMA = rb"[+-]?(?:[0-9]+|[0-9]{1,3}(?:\.[0-9]{3}){1,6}),[0-9]+(?:[eE][+-]?[0-9]+)?"
# What follows the index on a line such as "0 1.5".
_ONE_FRACTION = rb"[ \t,;]+[-+]?[0-9]*\.[-+0-9eE]*[ \t]*\n\s*"
_SEPARATE_CLEARLY = "use a point for decimals, no thousands separator, and a space between values"
_VALUES_ALONE = "print the values alone"

# Text that parses as numbers but probably means something else: pattern, cause and fix.
_AMBIGUITIES = (
    (rb"[,;\[][ \t]*[,;]|\n[ \t]*[,;]", "has an empty field", "fill in or remove the field"),
    (rb"\][ \t]*[-+.0-9]", "seems to start with an index", _VALUES_ALONE),
    (
        rb"\A\s*(?:0(?=%b1%b2[ \t,;])|1(?=%b2%b3[ \t,;]))" % ((_ONE_FRACTION,) * 4),
        "seems to start with an index",
        _VALUES_ALONE,
    ),
    (
        rb"[\s,;\[][+-]?0[0-9]",
        "has a leading zero, which could mean octal, or follow a decimal or thousands comma",
        _SEPARATE_CLEARLY,
    ),
)


def recognises(file: DataFile) -> bool:
    """A list has no marker, and any bytes are a valid raw tensor, so its numbers must show it.

    Text with words in it is claimed too: reading it then names the word, where reading it as raw
    would silently give nonsense.
    """
    encoding = json.detect_encoding(file.head)
    sample = plain_text(file.head[: 4 * _SAMPLE_BYTES], encoding)[:_SAMPLE_BYTES]
    if encoding.endswith(("-le", "-be")):
        # With no byte-order mark, "1 2\n" in UTF-16 is also the int16 tensor [49, 32, 50, 10].
        has_fraction = re.search(rb"[0-9]\.[0-9]", sample) is not None
        return has_fraction and len(sample) >= 12 and b"\n" in sample and _is_numbers(sample)
    if raw.may_be_printable_by_chance(file.head):
        is_repeated_word = len(sample) >= 32 and not re.search(rb"[\s,;]", sample)
        return _is_numbers(sample) and not is_repeated_word
    if _is_numbers(sample) or re.search(_ROW_OF_NUMBERS, sample):
        return True
    # The short sample is enough to rule out nearly every binary file.
    return _is_prose(sample) and _is_prose(plain_text(file.head, encoding))


def _is_numbers(text: bytes) -> bool:
    text = re.sub(rb"(?<!\S)#[^\0-\x08\n]*", b"", text)
    if len(text) <= 2:
        return re.fullmatch(rb"[0-9]\n", text) is not None
    has_value_or_is_empty_list = re.search(rb"(?i)[0-9]|nan|inf|\]\n", text)
    return bool(has_value_or_is_empty_list and re.fullmatch(_LIST_CHARACTERS, text))


def _is_prose(text: bytes) -> bool:
    if text.isascii():
        return re.fullmatch(rb"[ -~\t\n]{2,}", text) is not None
    # The last character may have been cut in two.
    words = readable(text)[:-1].replace("\n", " ").replace("\t", " ")
    return len(text) >= 12 and b"\n" in text and words.isprintable() and "\ufffd" not in words


def entries(file: DataFile) -> list[Entry]:
    return [Entry(file.location, None, partial(_load, file))]


def _load(file: DataFile, dtype: DType) -> Source:
    from ascend_opcheck.tensorfiles.number_parser import BadNumber, read_numbers

    original = read_text(file, json.detect_encoding(file.head))
    # The added line end lets patterns treat the first line as any other.
    text = b"\n" + _without_comments_and_quotes(original).translate(_BRACES_TO_BRACKETS)

    def error(position: int, cause: str, fix: str) -> OpcheckError:
        line = max(text.count(b"\n", 0, position + 1), 1)
        return OpcheckError(cause, f"{fix}; {RAW_HINT}", Location(file.location.file, line))

    words = _without_padding(text).translate(_TO_SPACES)
    try:
        source = read_numbers(words, dtype)
    except BadNumber as bad:
        position = re.sub(rb"\s", b" ", words + b" ").find(b" " + bad.word + b" ") + 1
        raise error(position, bad.cause, bad.fix) from None
    if ambiguity := _first_ambiguity(text, dtype):
        position, cause, fix = ambiguity
        line = text[text.rfind(b"\n", 0, position + 1) + 1 :].partition(b"\n")[0]
        raise error(position, f"the line {quote(readable(line))} {cause}", fix)
    if text.count(b"[") != text.count(b"]"):
        raise error(len(text.rstrip()) - 1, "its brackets do not pair up", "copy the whole list")
    if not source.count and b"[" not in text:
        raise error(0, "this text holds no numbers", "check what wrote it")
    if len(original) == file.size and _could_be_elements(original, dtype):
        cause = f"{quote(readable(original))} could be text or the bytes of {dtype} elements"
        raise error(0, cause, "end the line if it is text")
    return source


def _without_comments_and_quotes(text: bytes) -> bytes:
    # A spreadsheet's #N/A and the 1.#INF of old C libraries stand for values, not comments.
    text = re.sub(rb"#(?<![^\s]#)(?!N/A|[A-Z/0]+[!?])[^\n]*", b"", text)
    return re.sub(rb'"(?<![^\s,;\[]")([-+.\w]+)"(?![^\s,;\]])', rb"\1", text)


def _could_be_elements(text: bytes, dtype: DType) -> bool:
    """Whether the digits are so few, or so unbroken, that they may be binary by chance."""
    is_short = len(text) <= 4 and not text.endswith(b"\n")
    return len(text) % dtype.size == 0 and (is_short or text.isdigit())


def _without_padding(text: bytes) -> bytes:
    """show_kernel_debug_data fills up a shape with lone dashes, which are not values."""
    if b"[" not in text:
        return text
    return text.rstrip(b"-[], \t\n") if re.search(rb"[\[,]\s*-\s*[\],]", text) else text


def _first_ambiguity(text: bytes, dtype: DType) -> tuple[int, str, str] | None:
    if (position := _ambiguous_comma(text, dtype)) is not None:
        cause = "is ambiguous: its comma could separate values, decimals or thousands"
        return position, cause, _SEPARATE_CLEARLY
    for pattern, cause, fix in _AMBIGUITIES:
        if match := re.search(pattern, text):
            return match.end() - 1, cause, fix
    return None


def _ambiguous_comma(text: bytes, dtype: DType) -> int | None:
    """Where a comma stands between digits, unless the file shows that commas separate values."""
    tight = re.search(rb",(?<=[0-9],)[0-9]", text)
    if tight is None:
        return None
    if re.search(rb";|[0-9][ \t]+[-+]?[0-9]", text):
        return tight.start()
    one_number = rb"(?:%b|%b)" % (_GROUPED, _DECIMAL_COMMA if dtype.is_float else _GROUPED)
    suspect = re.search(rb"\s%b(?:[\s\]]|, +\S|\Z)" % one_number, text)
    plainly_several = rb"[\s\[](?!%b,?(?:[\s\]]|\Z))[^\s\[,]*,[-+0-9]" % one_number
    return None if not suspect or re.search(plainly_several, text) else suspect.start() + 1
