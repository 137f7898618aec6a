"""Decimal numbers separated by white space, each rounded once to an element."""

from __future__ import annotations

import operator
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import repeat

import numpy as np

from ascend_opcheck.errors import OpcheckError, quote
from ascend_opcheck.numerics.dtypes import BOOL, DOUBLE, Array, Bits, DType
from ascend_opcheck.numerics.literals import round_fraction
from ascend_opcheck.numerics.rounding import encode
from ascend_opcheck.numerics.sources import ArraySource, Source
from ascend_opcheck.tensorfiles.decoding import readable
from ascend_opcheck.tensorfiles.print_precision import PrintedSource, PrintFormat

PIECE_BYTES = 1 << 18
_SPACE = re.compile(rb"\s")
_LONGEST_NUMBER = 1200
_FEWEST_DIGITS = 6
_DIGITS_OF_ANY_DOUBLE = 17

# A number's outline has every digit replaced by 0. Millions of numbers share a few outlines,
# so grammar and format are judged on those.
_TO_OUTLINE = bytes.maketrans(b"123456789ENAIFTY", b"000000000enaifty")
_FINITE = rb"[+-]?(?=\.?0)(?P<whole>0*)(?:\.(?P<fraction>0*))?(?P<exponent>e[+-]?0{1,4})?"
_NOT_FINITE = rb"[+-]?(nan|inf|infinity)"

_Outlines = dict[bytes, re.Match[bytes]]
"""The outlines of the finite numbers, split into whole part, fraction and exponent."""


class BadNumber(OpcheckError):
    """A word that is no element. The reader knows where it stands."""

    def __init__(self, word: bytes, cause: str, fix: str) -> None:
        super().__init__(f"{quote(readable(word))} {cause}", fix)
        self.word = word

    def __reduce__(self) -> tuple[type[OpcheckError], tuple[object, ...]]:
        return OpcheckError, (self.cause, self.fix, self.location)


def read_numbers(text: bytes, dtype: DType, *, usual_decimals: int | None = None) -> Source:
    """The numbers as elements, with their printed precision if the text shows one format.

    In text of mixed formats, the numbers that have `usual_decimals` decimals are still taken as
    rounded for printing, and the others as exact.
    """
    if dtype is BOOL:
        text = re.sub(rb"(?i)(?<!\S)true(?!\S)", b"1", text)
        text = re.sub(rb"(?i)(?<!\S)false(?!\S)", b"0", text)
    outlines, count = _check_grammar(text)
    style = _evident_format(text, outlines)
    bits = np.empty(count, dtype.storage)
    if not dtype.is_float:
        only_digits = not any(b"." in outline or b"e" in outline for outline in outlines)
        for place, words in _placed_pieces(text):
            bits[place] = _integers(words, dtype, only_digits, style)
        return ArraySource(bits, dtype)

    rounded_outlines = None
    if style is None and usual_decimals is not None:
        usual = {key for key, parts in outlines.items() if _decimals(parts) == usual_decimals}
        if usual:
            style, rounded_outlines = PrintFormat(usual_decimals, fixed=True), usual
    if style is None or (not style.fixed and style.digits >= _DIGITS_OF_ANY_DOUBLE):
        for place, words in _placed_pieces(text):
            bits[place], _ = _floats(words, dtype)
        return ArraySource(bits, dtype)

    printed = np.empty(count, np.float64)
    for place, words in _placed_pieces(text):
        bits[place], values = _floats(words, dtype)
        if rounded_outlines is not None:
            is_rounded = np.fromiter(map(rounded_outlines.__contains__, _outlines_of(words)), bool)
            values[~is_rounded] = np.nan
        printed[place] = values
    return PrintedSource(bits, dtype, printed, style)


def count_words(text: bytes | bytearray) -> int:
    return sum(map(len, _pieces(text)))


def _pieces(text: bytes | bytearray) -> Iterator[list[bytes]]:
    """The words, a bounded number at a time: as objects they take many times their text's size."""
    start = 0
    while start < len(text):
        boundary = _SPACE.search(text, start + PIECE_BYTES)
        stop = boundary.end() if boundary else len(text)
        if words := bytes(text[start:stop]).split():
            yield words
        start = stop


def _placed_pieces(text: bytes) -> Iterator[tuple[slice, list[bytes]]]:
    """Each piece's words, with the positions of their elements."""
    start = 0
    for words in _pieces(text):
        yield slice(start, start + len(words)), words
        start += len(words)


def _outlines_of(words: list[bytes]) -> list[bytes]:
    return b" ".join(words).translate(_TO_OUTLINE).split()


def _check_grammar(text: bytes) -> tuple[_Outlines, int]:
    """Refuse a word that is no number. Return the outlines, and the number of words."""
    outlines: _Outlines = {}
    count = 0
    for words in _pieces(text):
        count += len(words)
        piece = _outlines_of(words)
        for outline in dict.fromkeys(piece):
            parts = re.fullmatch(_FINITE, outline) if len(outline) <= _LONGEST_NUMBER else None
            if parts:
                outlines[outline] = parts
            elif not re.fullmatch(_NOT_FINITE, outline):
                raise _not_a_number(words[piece.index(outline)])
    return outlines, count


def _not_a_number(word: bytes) -> BadNumber:
    if b"..." in word:
        return BadNumber(word, "shows that values were left out", "print every value")
    if b":" in word or b"=" in word:
        return BadNumber(word, "is a label, not a number", "print the values alone")
    return BadNumber(word, "is not a decimal number", "keep only numbers, and # before comments")


def _decimals(parts: re.Match[bytes]) -> int:
    return 0 if parts["exponent"] else len(parts["fraction"] or b"")


def _evident_format(text: bytes, outlines: _Outlines) -> PrintFormat | None:
    """The one format that every number follows, if it shows at least six digits."""
    numbers = outlines.values()
    decimals = set(map(_decimals, numbers))
    if len(decimals) == 1 and min(decimals) >= _FEWEST_DIGITS:
        return PrintFormat(min(decimals), fixed=True)
    if all(parts["exponent"] and len(parts["whole"]) == 1 for parts in numbers):
        digits = {1 + len(parts["fraction"] or b"") for parts in numbers}
        # Fortran's 0.123456E+01 shows one digit fewer than it seems to.
        if len(digits) == 1 and not re.search(rb"(?<![0-9])0\.0*[1-9]", text):
            return PrintFormat(min(digits), fixed=False) if min(digits) >= _FEWEST_DIGITS else None
    return _general_format(text) if any(parts["fraction"] for parts in numbers) else None


def _general_format(text: bytes) -> PrintFormat | None:
    """`%g` drops trailing zeros, so it shows only in that most fractions are equally long."""
    if re.search(rb"\.(?:[0-9]*0)?(?![0-9])", text):
        return None
    outlines: Counter[bytes] = Counter()
    for words in _pieces(text):
        significant = b" ".join(map(bytes.lstrip, words, repeat(b"+-0.")))
        outlines.update(significant.translate(_TO_OUTLINE).split())
    lengths: Counter[int] = Counter()
    for outline, count in outlines.items():
        lengths[outline.partition(b"e")[0].count(b"0")] += count
    digits = max(lengths, default=0)
    if digits < _FEWEST_DIGITS or lengths[digits] < max(3, text.count(b".") * 2 / 3):
        return None
    return PrintFormat(digits, fixed=False)


def _floats(words: list[bytes], dtype: DType) -> tuple[Bits, Array]:
    values = np.fromiter(map(float, words), np.float64, len(words))
    bits = encode(values, dtype).copy()
    if dtype is not DOUBLE:
        _settle_ties(words, values, bits, dtype)
    nan = np.isnan(values)
    bits[nan] = dtype.quiet_nan
    bits[nan & np.signbit(values)] = dtype.quiet_nan | dtype.sign_bit
    beyond = np.flatnonzero(~nan & (bits & dtype.array(dtype.magnitude_mask) > dtype.max_finite))
    for word in dict.fromkeys(map(words.__getitem__, beyond.tolist())):
        if not (dtype.has_infinity and word.lstrip(b"+-").isalpha()):
            raise BadNumber(word, f"is outside the range of {dtype}", "check the dtype")
    return bits, values


def _settle_ties(words: list[bytes], values: Array, bits: Bits, dtype: DType) -> None:
    """Round again, from the exact text, the numbers that lie next to a tie of `dtype`.

    Parsing to float64 has rounded them once already, which may have put them on the tie itself.
    """
    with np.errstate(all="ignore"):
        smaller, larger = (encode(values * (1 + side * 2.0**-52), dtype) for side in (-1, 1))
    tied = np.flatnonzero((smaller != larger) & np.isfinite(values))
    tied_words = list(map(words.__getitem__, tied.tolist()))
    exact = {
        word: round_fraction(abs(Fraction(Decimal(word.decode()))), dtype)
        | (dtype.sign_bit if word.startswith(b"-") else 0)
        for word in set(tied_words)
    }
    bits[tied] = dtype.array(list(map(exact.__getitem__, tied_words)))


def _integers(
    words: list[bytes], dtype: DType, only_digits: bool, style: PrintFormat | None
) -> Bits:
    def refuse(flags: Array, cause: str, fix: str) -> None:
        if flags.any():
            raise BadNumber(words[int(flags.argmax())], cause, fix)

    out_of_range = f"is outside the range of {dtype}, {dtype.lowest} to {dtype.highest}"
    sizes = np.abs(np.fromiter(map(float, words), np.float64, len(words)))
    refuse(~(sizes <= 2.0**64), out_of_range, "check the dtype")
    if only_digits:
        numbers = list(map(int, words))
    else:
        exact = list(map(Decimal, map(bytes.decode, words)))
        numbers = list(map(int, exact))
        fractional = np.fromiter(map(operator.ne, numbers, exact), bool)
        refuse(fractional, f"is not an integer, as {dtype} needs", "check the dtype")
        if style and not style.fixed:
            rounded = sizes >= 10.0 ** min(style.digits, 20)
            refuse(rounded, f"shows only {style} of an integer", "print integers with %d")
    if min(numbers) < dtype.lowest or max(numbers) > dtype.highest:
        wide = np.array(numbers, object)
        refuse((wide < dtype.lowest) | (wide > dtype.highest), out_of_range, "check the dtype")
    return np.array(numbers, dtype.native).view(dtype.storage)
