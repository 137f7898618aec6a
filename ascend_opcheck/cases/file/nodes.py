"""YAML as a tree of text with positions.

Scalars stay text until a key says what they are, so `no`, `010` and `1e-5` are never guessed at.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

import yaml

from ascend_opcheck.cases.file.commas import rejoin
from ascend_opcheck.cases.file.text import UNDECODED, CaseText
from ascend_opcheck.errors import Location, OpcheckError, quote, suggest
from ascend_opcheck.numerics.literals import parse_number

Parsed = TypeVar("Parsed")

MAX_DEPTH = 32
MAX_NODES = 2_000_000
_PLAIN_TAGS = {
    None,
    "!",
    *(f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "float", "bool", "seq", "map")),
}
_COMMON_MISTAKES = {
    r" *\t": "indent with spaces, not tabs",
    r"[ -]*\w+:[^ :]": "put a space after the ':'",
}
"""A pattern for the start of a line that YAML cannot read, and the fix."""
_LAYOUT_FIX = "see `opcheck new OP` for the layout"
_Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(slots=True, eq=False)
class Node:
    value: str | list[Node] | dict[str, Node]
    source: CaseText
    line: int
    column: int
    weight: int = 1
    """The number of nodes below it once aliases are spelled out."""
    keys: dict[str, Node] = field(default_factory=dict)
    """For a mapping, the node of each key, so that an error can point at the key."""
    style: str = ""
    """For a scalar, the quote or the `|` or `>` that starts it, if any."""

    @property
    def location(self) -> Location:
        return self.source.location(self.line, self.column)

    def error(self, cause: str, fix: str) -> OpcheckError:
        return OpcheckError(cause, fix, self.location)

    @property
    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self._wrong_kind("one value")
        if not self.value.strip():
            raise self._wrong_kind("a value")
        if UNDECODED in self.value:
            raise self.error(
                "this text is not UTF-8; the file may be in GBK or another local encoding",
                "save the file as UTF-8",
            )
        return self.value.strip()

    def parse(self, parser: Callable[[str], Parsed]) -> Parsed:
        """The text through a parser whose errors then point here."""
        try:
            return parser(self.text)
        except OpcheckError as error:
            raise error.at(self.location) from None

    def integer(self, low: int, high: int) -> int:
        if not re.search("[0-9]", self.text):
            raise self.error(f"{quote(self.text)} is not an integer", "give one, or remove the key")
        number = self.parse(parse_number)
        if number.denominator != 1 or not low <= number <= high:
            raise self.error(
                f"{quote(self.text)} is not an integer from {low} to {high}", "correct it"
            )
        return int(number)

    def choice(self, choices: Collection[str], what: str) -> str:
        for choice in choices:
            if choice.lower() == self.text.lower():
                return choice
        raise self.error(f"unknown {what} {quote(self.text)}", suggest(self.text, choices))

    def boolean(self) -> bool:
        word = self.choice(("true", "false", "yes", "no", "on", "off"), "truth value")
        return word in ("true", "yes", "on")

    def is_word(self, word: str) -> bool:
        return isinstance(self.value, str) and self.value.strip().lower() == word

    def items(self) -> list[Node]:
        """A list that is not empty; one value stands for a list of one."""
        if isinstance(self.value, dict):
            raise self._wrong_kind("a list")
        if self.value == []:
            raise self.error("this list is empty", "give it a value, or remove the key")
        return self.value if isinstance(self.value, list) else [self]

    def mapping(self, allowed: Collection[str] | None = None, what: str = "key") -> dict[str, Node]:
        if not isinstance(self.value, dict):
            raise self._wrong_kind("`key: value` pairs")
        for name in self.value:
            if allowed is not None and name not in allowed:
                raise self.keys[name].error(f"unknown {what} {quote(name)}", suggest(name, allowed))
        return self.value

    def _wrong_kind(self, wanted: str) -> OpcheckError:
        fix = _LAYOUT_FIX
        if isinstance(self.value, list):
            found = "a list"
        elif isinstance(self.value, dict):
            found = "`key: value` pairs"
        else:
            found = quote(self.value) if self.value else "nothing"
            if ":" in self.value:
                fix = "put a space after the ':'"
        return self.error(f"expected {wanted}, found {found}", fix)

    def locator(self) -> Callable[[int], Location]:
        """A function from an offset in this scalar's value to its place in the file."""
        places = cache(self._places_of_characters)

        @cache
        def locate(offset: int) -> Location:
            line, column = places()[min(offset, len(self.value))]
            return self.source.location(line, column)

        return locate

    def _places_of_characters(self) -> list[tuple[int, int]]:
        """The line and column of each character of the value, and one more for its end.

        YAML says only where a scalar starts, and its value differs from the file's text in
        quotes, indentation and line breaks. But the visible characters keep their order, so
        each is looked for after the one before it. White space takes the place of the last
        visible character.
        """
        if self.style in ("|", ">"):
            first_line, first_column = self.line + 1, 0
        elif self.style:
            first_line, first_column = self.line, self.column + 1  # Past the opening quote.
        else:
            first_line, first_column = self.line, self.column
        lines = self.source.lines
        unread = (
            (line, column, character)
            for line in range(first_line, len(lines))
            for column, character in enumerate(lines[line])
            if line > first_line or column >= first_column
        )
        places = []
        place = (first_line, self.column)
        for wanted in str(self.value):
            if not wanted.isspace():
                for line, column, character in unread:
                    if character == wanted:
                        place = (line, column)
                        break
            places.append(place)
        return [*places, place]


def read_tree(source: CaseText) -> Node:
    try:
        return _Composer(source).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(source, error) from None
    except yaml.reader.ReaderError as error:
        index = 0
        if isinstance(error.character, int) and error.character >= 0:
            index = max(source.text.find(chr(error.character)), 0)
        raise OpcheckError(
            "this is not text: it holds a control character",
            "name a YAML case file",
            source.location_of(index),
        ) from None


def _syntax_error(source: CaseText, error: yaml.MarkedYAMLError) -> OpcheckError:
    cause = f"not valid YAML: {error.problem}"
    if error.context:
        cause += f" {error.context}"
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
    lines = [mark.line for mark in marks] or [0]
    # The mistake often lies a line above the place where YAML gives up.
    for line in (*lines, lines[0] - 1):
        if not 0 <= line < len(source.lines):
            continue
        plain = OpcheckError(cause, "", source.location(line, 0))
        if (blamed := source.blame_lookalike(plain)) is not plain:
            return blamed
        for pattern, fix in _COMMON_MISTAKES.items():
            if re.match(pattern, source.lines[line]):
                return OpcheckError(cause, fix, plain.location)
    fix = "check the indentation, brackets and quotes; put `program:` text in a `|` block"
    return OpcheckError(cause, fix, source.location(lines[0], marks[0].column if marks else 0))


class _Composer:
    """Builds the tree from YAML's events, with limits on its depth and size."""

    def __init__(self, source: CaseText) -> None:
        self._source = source
        self._events: Iterator[Any] = iter(yaml.parse(source.text, _Loader))
        self._anchors: dict[str, Node] = {}

    def document(self) -> Node:
        roots = [
            self._node(next(self._events), 0)
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        roots = [root for root in roots if root.value != ""]
        if not roots:
            raise OpcheckError(
                "the file holds no case",
                "start from `opcheck new IsInf`",
                self._source.location(0, 0),
            )
        if len(roots) > 1:
            raise roots[1].error(
                "the file holds a second YAML document", "list the cases under `cases:`"
            )
        return roots[0]

    def _node(self, event: Any, depth: int) -> Node:
        node = Node("", self._source, event.start_mark.line, event.start_mark.column)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise node.error(
                    f"no earlier anchor is named {quote(str(event.anchor))}",
                    "define it above, as &name",
                )
            return self._anchors[str(event.anchor)]
        if event.tag not in _PLAIN_TAGS:
            raise node.error(
                f"the tag {quote(event.tag)} is not read: a case file is data", "remove it"
            )
        if depth > MAX_DEPTH:
            raise node.error(
                f"the values are nested more than {MAX_DEPTH} deep", "check the brackets"
            )
        if isinstance(event, yaml.ScalarEvent):
            node.value, node.style = event.value, event.style or ""
        elif isinstance(event, yaml.SequenceStartEvent):
            node.value = rejoin(list(self._children(node, depth)), is_mapping=False)
        else:
            children = rejoin(list(self._children(node, depth)), is_mapping=True)
            self._fill_mapping(node, iter(children))
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _children(self, parent: Node, depth: int) -> Iterator[Node]:
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            child = self._node(event, depth + 1)
            parent.weight += child.weight
            if parent.weight > MAX_NODES:
                raise child.error(
                    f"the file has over {MAX_NODES:,} values once its aliases are spelled out",
                    "keep long inputs in files of their own, as {file: PATH}",
                )
            yield child

    def _fill_mapping(self, node: Node, children: Iterator[Node]) -> None:
        values: dict[str, Node] = {}
        for key in children:
            name, value = key.text, next(children)
            if name in node.keys:
                raise key.error(
                    f"the key {quote(name)} is given twice, on lines {node.keys[name].line + 1} "
                    f"and {key.line + 1}",
                    "remove one",
                )
            if ":" in name and value.value == "":
                raise key.error(f"{quote(name)} is read as one word", "put a space after the ':'")
            values[name], node.keys[name] = value, key
        # YAML's merge key, `<<: *name` or `<<: [*first, *second]`. The mapping's own keys win,
        # and then those of the earlier parent.
        merged = values.pop("<<", None)
        if merged is not None:
            parents = [merged] if isinstance(merged.value, dict) else merged.items()
            for parent in parents:
                values = parent.mapping() | values
                node.keys = parent.keys | node.keys
        node.value = values
