"""The forms in which a case file gives values."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from fractions import Fraction

from ascend_opcheck.cases.file.nodes import Node
from ascend_opcheck.cases.inputs import draws, streams
from ascend_opcheck.errors import OpcheckError, one_of, quote, suggest
from ascend_opcheck.numerics.dtypes import DOUBLE, Bits, DType
from ascend_opcheck.numerics.literals import (
    is_value_name,
    parse_number,
    parse_value,
    round_fraction,
)
from ascend_opcheck.numerics.rounding import decode, largest_value
from ascend_opcheck.numerics.sources import ArraySource, Source

WORD_FORMS = ("random_bits", "exhaustive")
KEYED_FORMS = {
    "scalar": (),
    "cycle": (),
    "start": ("step",),
    "bits": (),
    "file": ("record", "raw"),
    "uniform": (),
    "normal": (),
}
"""The key that names each form, and the keys that may go with it."""
RANDOM_FORMS = ("mixed", "uniform", "normal", "random_bits")


@dataclass(eq=False)
class Values:
    """An input or an `expect` as written. It gets its elements once the dtype is known."""

    form: str
    node: Node
    """What the form's key holds."""
    options: dict[str, Node] = field(default_factory=dict)
    _stored: dict[DType, Source] = field(default_factory=dict)

    @classmethod
    def parse(cls, node: Node) -> Values:
        if isinstance(node.value, list):
            return cls("list", node)
        if isinstance(node.value, str):
            word = node.text.lower()
            if word[0].isalpha() and word not in WORD_FORMS and not is_value_name(word):
                raise node.error(f"unknown form of values {quote(word)}", _suggest_form(word))
            return cls(word if word in WORD_FORMS else "scalar", node)
        given = node.mapping([key for form, extra in KEYED_FORMS.items() for key in (form, *extra)])
        forms = [key for key in given if key in KEYED_FORMS]
        if len(forms) != 1:
            raise node.error(
                f"{len(forms)} forms of values, where one is needed", one_of(KEYED_FORMS)
            )
        node.mapping((forms[0], *KEYED_FORMS[forms[0]]), f"key for `{forms[0]}`:")
        return cls(forms[0], given[forms[0]], given)

    @property
    def is_random(self) -> bool:
        return self.form in RANDOM_FORMS

    def stored(self, dtype: DType) -> Source | None:
        """The elements of a list or a file, which have a length of their own."""
        if self.form not in ("list", "bits", "file"):
            return None
        if dtype not in self._stored:
            if self.form == "file":
                self._stored[dtype] = self._open(dtype)
            else:
                self._stored[dtype] = ArraySource(self._listed(dtype), dtype)
        return self._stored[dtype]

    def check_packed(self, name: str) -> None:
        if self.form not in ("list", "cycle"):
            return
        for item in self.node.items():
            if item.is_word("true") or item.is_word("false"):
                raise item.error(
                    f"{name} is packed: each value is a byte of eight lanes, not one truth value",
                    "give bytes, lane 0 in the lowest bit: 0b0101 enables lanes 0 and 2",
                )

    def reader(
        self, dtype: DType, length: int, key: int = 0, hold: int = 1
    ) -> streams.ReadElements:
        """A function that reads any range of the elements.

        A ramp is checked to stay within the dtype for `length` elements. `key` seeds the random
        forms. `exhaustive` repeats each pattern `hold` times.
        """
        if stored := self.stored(dtype):
            return streams.padded(stored)
        match self.form:
            case "scalar":
                return streams.cycle(dtype.array(_pattern(self.node, dtype)))
            case "cycle":
                return streams.cycle(self._listed(dtype))
            case "start":
                return self._ramp(dtype, length)
            case "exhaustive":
                return streams.exhaustive(dtype, hold)
            case "uniform":
                return self._uniform(dtype, key)
            case "normal":
                return self._normal(dtype, key)
            case "random_bits":
                return draws.random_bits(key, dtype)
        return draws.mixed(key, dtype)

    def _listed(self, dtype: DType) -> Bits:
        if self.form == "bits":
            return dtype.array([item.integer(0, dtype.all_ones) for item in self.node.items()])
        return dtype.array([_pattern(item, dtype) for item in self.node.items()])

    def _open(self, dtype: DType) -> Source:
        from ascend_opcheck.tensorfiles import open_tensor

        record, raw = self.options.get("record"), self.options.get("raw")
        path = self.node.source.path.parent / self.node.text
        try:
            return open_tensor(
                path,
                dtype=dtype,
                record=record.text if record else None,
                file_format="raw" if raw and raw.boolean() else None,
            )
        except OpcheckError as error:
            fix = error.fix.replace("--raw", "`raw: true`").replace("--record", "`record:`")
            raise self.node.error(f"{error.location or path}: {error.cause}", fix) from None

    def _ramp(self, dtype: DType, length: int) -> streams.ReadElements:
        first = _exact(self.node, dtype)
        step_node = self.options.get("step")
        step = _exact(step_node, dtype, bounded=False) if step_node else Fraction(1)
        last = first + step * max(length - 1, 0)
        if dtype.is_float:
            # Half a step must be finite too: a whole one may span from -max to max.
            fits = (
                max(round_fraction(abs(end), dtype) for end in (last, step / 2)) <= dtype.max_finite
            )
        else:
            fits = step.denominator == 1 and dtype.lowest <= last <= dtype.highest
        if not fits:
            raise self.node.error(
                f"{length} steps of {step} from {first} leave the values of {dtype}",
                "use another step or a smaller count, or {cycle: [...]}",
            )
        return streams.ramp(first, step, dtype)

    def _pair(self, names: str) -> list[Node]:
        if len(self.node.items()) != 2:
            raise self.node.error(
                f"`{self.form}` takes two values", f"write {self.form}: [{names}]"
            )
        return self.node.items()

    def _uniform(self, dtype: DType, key: int) -> streams.ReadElements:
        bounds = dtype.array([_pattern(node, dtype) for node in self._pair("LOW, HIGH")])
        low, high = decode(bounds, dtype).tolist()
        if not (math.isfinite(low) and math.isfinite(high) and low <= high):
            raise self.node.error(
                f"{low} to {high} is not a range", "give two finite values, the lower first"
            )
        if dtype.is_float:
            return draws.uniform_floats(key, dtype, low, high)
        return draws.uniform_integers(key, dtype, low, high)

    def _normal(self, dtype: DType, key: int) -> streams.ReadElements:
        mean, deviation = (node.parse(parse_number) for node in self._pair("MEAN, SD"))
        limit = largest_value(dtype) if dtype.is_float else dtype.highest
        if not (0 <= deviation <= limit and abs(mean) <= limit):
            raise self.node.error(
                f"this mean and deviation do not suit {dtype}",
                "use values in its range, and a deviation of 0 or more",
            )
        return draws.normal(key, dtype, float(mean), float(deviation))


def _pattern(node: Node, dtype: DType) -> int:
    return node.parse(lambda text: parse_value(text, dtype))


def _exact(node: Node, dtype: DType, *, bounded: bool = True) -> Fraction:
    """A finite value without any rounding."""
    if not is_value_name(node.text):
        if bounded:
            _pattern(node, dtype)  # Refuses a value outside the dtype's range.
        return node.parse(parse_number)
    value = decode(dtype.array(_pattern(node, dtype)), dtype).item()
    if not math.isfinite(value):
        raise node.error(f"{quote(node.text)} is not finite", "use a finite value")
    return Fraction(value)


def _suggest_form(word: str) -> str:
    forms = f"use a list, {', '.join(WORD_FORMS)}, or a map with one of: {', '.join(KEYED_FORMS)}"
    return suggest(word, WORD_FORMS, forms)


def number(node: Node) -> float:
    _pattern(node, DOUBLE)
    return float(node.parse(parse_number))
