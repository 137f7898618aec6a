"""A message's description, parsed once into the way to read every message that has it."""

from __future__ import annotations

import os
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from ascend_opcheck.ascendc import table
from ascend_opcheck.ascendc.numbers import Number, wrap
from ascend_opcheck.ascendc.values import (
    PLACEHOLDER_TYPES,
    CType,
    Enumerator,
    Items,
    Struct,
    Value,
)
from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.errors import Location
from ascend_opcheck.kernel.objects import Objects
from ascend_opcheck.kernel.places import is_users_file, shown_place
from ascend_opcheck.kernel.wire import HEADER
from ascend_opcheck.numerics.dtypes import DEVICE_DTYPES, DType

_DTYPES = {dtype.name: dtype for dtype in DEVICE_DTYPES}


class ArgumentReader(NamedTuple):
    """How to make one value from a message."""

    words: int
    read: Callable[..., Value]
    """Takes the core's `Objects`, and then that many words."""


_HANDLES = {
    "mask": ArgumentReader(1, Objects.mask),
    "unalign": ArgumentReader(1, Objects.unaligned_register),
    "TPipe": ArgumentReader(1, Objects.pool),
    "TQue": ArgumentReader(6, Objects.queue),
    "TBuf": ArgumentReader(2, Objects.buffer),
}
_TYPED = {
    "local": ArgumentReader(2, Objects.local_tensor),
    "global": ArgumentReader(2, Objects.global_tensor),
    "pointer": ArgumentReader(1, Objects.pointer),
    "register": ArgumentReader(1, Objects.register),
    "pair": ArgumentReader(1, Objects.register_pair),
}
"""These take the element type before their words."""


@dataclass(frozen=True, eq=False)
class Form:
    name: str
    """An API's, or with a leading dot, that of a request to the front end."""
    location: Location | None
    """None for a call that our own header makes."""
    templates: tuple[ArgumentReader, ...]
    arguments: tuple[ArgumentReader, ...]

    @cached_property
    def template_words(self) -> int:
        return sum(reader.words for reader in self.templates)

    @cached_property
    def argument_slices(self) -> list[slice]:
        """Where each argument is among a message's words."""
        slices, start = [], self.template_words
        for reader in self.arguments:
            slices.append(slice(start, start + reader.words))
            start += reader.words
        return slices


@dataclass(frozen=True)
class Request:
    name: str
    templates: list[Value]
    arguments: list[Value]
    attached: bytes

    def integer(self, position: int) -> int:
        value = self.arguments[position]
        assert isinstance(value, Number)
        return value.raw

    def integers(self, position: int) -> tuple[int, ...]:
        array = self.arguments[position]
        assert isinstance(array, Items)
        return tuple(item.raw for item in array.items if isinstance(item, Number))


def form_of(message: bytes) -> Form:
    characters = HEADER.unpack_from(message)[1]
    return _parse(message[HEADER.size : HEADER.size + characters])


def words_in(message: bytes) -> tuple[int, ...]:
    _, characters, count, _ = HEADER.unpack_from(message)
    return struct.unpack_from(f"<{count}Q", message, HEADER.size + characters)


def read_request(form: Form, message: bytes, objects: Objects) -> Request:
    words, attached = words_in(message), HEADER.unpack_from(message)[3]
    return Request(
        form.name,
        _read_all(form.templates, objects, words),
        _read_all(form.arguments, objects, words[form.template_words :]),
        message[len(message) - attached :],
    )


def _read_all(
    readers: Sequence[ArgumentReader], objects: Objects, words: Sequence[int]
) -> list[Value]:
    values, start = [], 0
    for count, read in readers:
        values.append(read(objects, *words[start : start + count]))
        start += count
    return values


def forget_forms() -> None:
    """A form's place is relative to the current folder, which may change between runs."""
    _parse.cache_clear()


@cache
def _parse(description: bytes) -> Form:
    name, file, line, text = os.fsdecode(description).split("\0")
    tokens = iter(text.split())
    templates = _readers(tokens, until="arguments")
    location = shown_place(file, int(line)) if is_users_file(file) else None
    return Form(name, location, templates, _readers(tokens, until=""))


def _readers(tokens: Iterator[str], until: str) -> tuple[ArgumentReader, ...]:
    readers = []
    for token in tokens:
        if token == until:
            break
        kind, _, detail = token.partition(":")
        if kind in ("list", "array", "struct"):
            readers.append(_compound(kind, detail, _readers(tokens, until="end")))
        else:
            readers.append(_simple(kind, detail))
    return tuple(readers)


def _compound(kind: str, detail: str, members: tuple[ArgumentReader, ...]) -> ArgumentReader:
    def read(objects: Objects, *words: int) -> Value:
        values = _read_all(members, objects, words)
        if kind == "struct":
            names = (field.name for field in table.STRUCTS[detail].fields)
            return Struct(detail, dict(zip(names, values, strict=True)))
        return Items(tuple(values), _DTYPES.get(detail))

    return ArgumentReader(sum(member.words for member in members), read)


def _simple(kind: str, detail: str) -> ArgumentReader:
    if kind == "enum":
        return ArgumentReader(1, lambda objects, value: _enumerator(detail, value))
    if kind == "type":
        # A class that the model does not know can only stand for a type that is deduced anyway.
        named: Value = _DTYPES.get(detail) or (
            PLACEHOLDER_TYPES[0] if detail == "?" else CType(detail)
        )
        return ArgumentReader(0, lambda objects: named)
    if kind in _HANDLES:
        return _HANDLES[kind]
    if detail not in _DTYPES:
        return ArgumentReader(0, lambda objects: _refuse(detail))
    dtype = _DTYPES[detail]
    if kind in _TYPED:
        count, read = _TYPED[kind]
        return ArgumentReader(count, lambda objects, *words: read(objects, dtype, *words))
    return ArgumentReader(1, lambda objects, word: _number(dtype, word))


def _number(dtype: DType, word: int) -> Number:
    if dtype.is_float:
        return Number(dtype, word)
    # -1 is the usual way to write all ones, so a change of its sign is no surprise.
    value = wrap(word, dtype)
    return Number(dtype, value, value == -1)


def _refuse(type_name: str) -> Value:
    raise NotModelled("an argument of this class" if type_name == "?" else f"the type {type_name}")


def _enumerator(kind: str, value: int) -> Enumerator:
    members = table.ENUMS[kind].members
    if value >= len(members):
        raise NotModelled(f"the value {value} of {kind}")
    return Enumerator(kind, members[value])
