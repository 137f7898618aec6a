"""A message's description, parsed once into the way to read every message that has it."""

from __future__ import annotations

import os
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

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

Reader: TypeAlias = Callable[[Objects, Iterator[int]], Value]
"""Takes one value's words from a message."""
_DTYPES = {dtype.name: dtype for dtype in DEVICE_DTYPES}


@dataclass(frozen=True)
class Form:
    name: str
    """An API's, or with a leading dot, that of a request to the front end."""
    location: Location | None
    """None for a call that our own header makes."""
    templates: tuple[Reader, ...]
    arguments: tuple[Reader, ...]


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


def read_request(form: Form, message: bytes, objects: Objects) -> Request:
    _, characters, count, _ = HEADER.unpack_from(message)
    start = HEADER.size + characters
    words = iter(struct.unpack_from(f"<{count}Q", message, start))
    return Request(
        form.name,
        [read(objects, words) for read in form.templates],
        [read(objects, words) for read in form.arguments],
        message[start + 8 * count :],
    )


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


def _readers(tokens: Iterator[str], until: str) -> tuple[Reader, ...]:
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


def _compound(kind: str, detail: str, members: tuple[Reader, ...]) -> Reader:
    if kind == "struct":
        names = [field.name for field in table.STRUCTS[detail].fields]
        fields = list(zip(names, members, strict=True))
        return lambda objects, words: Struct(
            detail, {name: read(objects, words) for name, read in fields}
        )
    element = _DTYPES.get(detail)
    return lambda objects, words: Items(tuple(read(objects, words) for read in members), element)


def _simple(kind: str, detail: str) -> Reader:
    if kind == "enum":
        return lambda objects, words: _enumerator(detail, next(words))
    if kind == "type":
        # A class that the model does not know can only stand for a type that is deduced anyway.
        named: Value = _DTYPES.get(detail) or (
            PLACEHOLDER_TYPES[0] if detail == "?" else CType(detail)
        )
        return lambda objects, words: named
    if kind == "mask":
        return lambda objects, words: objects.mask(next(words))
    if kind == "TPipe":
        return lambda objects, words: objects.pool(next(words))
    if kind == "TQue":
        return lambda objects, words: objects.queue(
            next(words), next(words), next(words), next(words)
        )
    if kind == "TBuf":
        return lambda objects, words: objects.buffer(next(words), next(words))
    if detail not in _DTYPES:
        return _refusing(detail)
    return _typed(kind, _DTYPES[detail])


def _typed(kind: str, dtype: DType) -> Reader:
    if kind == "local":
        return lambda objects, words: objects.local_tensor(dtype, next(words), next(words))
    if kind == "global":
        return lambda objects, words: objects.global_tensor(dtype, next(words), next(words))
    if kind == "pointer":
        return lambda objects, words: objects.pointer(dtype, next(words))
    if kind == "register":
        return lambda objects, words: objects.register(dtype, next(words))
    if dtype.is_float:
        return lambda objects, words: Number(dtype, next(words))
    # -1 is the usual way to write all ones, so a change of its sign is no surprise.
    return lambda objects, words: Number(dtype, raw := wrap(next(words), dtype), raw == -1)


def _refusing(type_name: str) -> Reader:
    def refuse(objects: Objects, words: Iterator[int]) -> Value:
        raise NotModelled(
            "an argument of this class" if type_name == "?" else f"the type {type_name}"
        )

    return refuse


def _enumerator(kind: str, value: int) -> Enumerator:
    members = table.ENUMS[kind].members
    if value >= len(members):
        raise NotModelled(f"the value {value} of {kind}")
    return Enumerator(kind, members[value])
