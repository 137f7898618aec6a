"""A tiling key to the template arguments of its kernel, by its ASCENDC_TPL declarations."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.kernel.building.notes import notes_of
from ascend_opcheck.kernel.project.element_types import ELEMENT_TYPES

_MACRO = re.compile(r"ASCENDC_TPL_(\w+?)_(?:DECL|SEL)\s*\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)")
_BITS = {"BOOL": 1}
_LIST_FORM = 1
_CUBE_KERNEL_TYPES = {1, 5, 6, 7}
_MOST_VALUES = 1 << 16


@dataclass(frozen=True)
class Instance:
    """The instance of a kernel's template that one key stands for."""

    arguments: dict[str, str]
    """As C++, by the name of the parameter."""
    struct: str | None = None
    """The tiling struct, if this instance has one of its own."""


def instance_for(key: int, text: str) -> Instance | None:
    """`text` is the preprocessed kernel. None if it declares no template parameters."""
    declared = notes_of("parameters", text)
    if not declared:
        return None
    numbers, arguments, rest = {}, {}, key
    for kind, (name, *words) in _macros(declared[0]):
        bits = _number(words[0]) if kind == "UINT" else _BITS.get(kind, 8)
        rest, number = divmod(rest, 1 << bits)
        if kind == "UINT":
            values = _integers(words[1:])
            if number >= len(values):
                raise _no_such_instance(key)
            number = values[number]
        numbers[name], arguments[name] = number, str(number)
        if kind == "DATATYPE" and number in ELEMENT_TYPES:
            arguments[name] = ELEMENT_TYPES[number].in_kernel
    if rest:
        raise _no_such_instance(key)
    for selections in notes_of("selections", text):
        for selection in map(_macros, selections.split("ASCENDC_TPL_ARGS_SEL")[1:]):
            if all(_allows(kind, words, numbers) for kind, words in selection):
                return _selected(arguments, numbers, selection)
    raise _no_such_instance(key, ", ".join(f"{name} = {each}" for name, each in arguments.items()))


def _selected(
    arguments: dict[str, str], numbers: dict[str, int], selection: list[tuple[str, list[str]]]
) -> Instance:
    struct = None
    for kind, words in selection:
        if kind == "TILING_STRUCT":
            struct = ", ".join(words)
        elif kind.endswith("KERNEL_TYPE"):
            kernel_type = _number(words[0]) if kind == "KERNEL_TYPE" else numbers.get(words[0])
            if kernel_type in _CUBE_KERNEL_TYPES:
                raise NotModelled("this tiling key's kernel, which needs the Cube unit,")
    return Instance(arguments, struct)


def _allows(kind: str, words: Sequence[str], numbers: dict[str, int]) -> bool:
    name, *listed = words
    if name not in numbers:
        return True  # It is a setting of the selection, and no parameter.
    if kind == "UINT":
        return numbers[name] in _integers(listed)
    if any(word.startswith(("ASCENDC_TPL_INPUT", "ASCENDC_TPL_OUTPUT")) for word in listed):
        return True  # Whichever type or format that operand has.
    return numbers[name] in map(_number, listed)


def _macros(text: str) -> list[tuple[str, list[str]]]:
    """Each one's kind, such as UINT, and its arguments."""
    return [
        (kind, [word.strip() for word in inside.split(",") if word.strip()])
        for kind, inside in _MACRO.findall(text)
    ]


def _integers(words: Sequence[str]) -> list[int]:
    """After the form comes a list, or a number of ranges, their two ends, and any more values."""
    form, *numbers = map(_number, words)
    if form == _LIST_FORM or not numbers:
        return numbers
    ends, more = numbers[1 : 1 + 2 * numbers[0]], numbers[1 + 2 * numbers[0] :]
    ranges = [range(low, high + 1) for low, high in zip(ends[::2], ends[1::2], strict=False)]
    return [*(value for each in ranges for value in each[:_MOST_VALUES]), *more]


def _number(word: str) -> int:
    literal = {"false": "0", "true": "1"}.get(word, word.strip("() ").rstrip("uUlL"))
    try:
        return int(literal, 0)
    except ValueError:
        raise NotModelled(
            f"{word} as a value of a template's tiling key", "write a number, or a macro for one"
        ) from None


def _no_such_instance(key: int, meaning: str = "") -> DeviceError:
    described = f"the tiling key {key}" + (f" ({meaning})" if meaning else "")
    return DeviceError(
        Rule.TILING_FAILED,
        f"{described} is not among those of ASCENDC_TPL_SEL, so no kernel is built for it",
        "select that combination, or set the key with GET_TPL_TILING_KEY",
    )
