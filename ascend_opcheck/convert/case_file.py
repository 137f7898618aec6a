"""A whole foreign file as a case file, with an account of what was not carried over."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from ascend_opcheck.cases.file.nodes import read_tree
from ascend_opcheck.cases.file.text import MAX_FILE_BYTES, CaseText
from ascend_opcheck.cases.layout import fold
from ascend_opcheck.cases.load import load_text
from ascend_opcheck.convert import msopst, ttk
from ascend_opcheck.convert.entry import ConvertedEntry
from ascend_opcheck.convert.foreign import ForeignCase, ForeignFile, Place, too_large
from ascend_opcheck.convert.yaml_text import comment_lines, entry_lines, flow
from ascend_opcheck.device.products import Product
from ascend_opcheck.errors import Location, OpcheckError, quote
from ascend_opcheck.operators.definition import Operator
from ascend_opcheck.operators.registry import operator_for

_PLACES_IN_A_SUMMARY = 3
_LONGEST_NAME_BYTES = 110
"""A case's name may have 120, and a repeated one gets a number."""


def read_foreign(path: Path) -> ForeignFile:
    if path.suffix.lower() == ".xlsx":
        raise OpcheckError(
            "a workbook is not read", 'save the sheet as "CSV UTF-8"', Location(str(path))
        )
    file = msopst.read_cases(path) if path.suffix.lower() == ".json" else ttk.read_table(path)
    if not file.cases and not file.unread:
        raise OpcheckError("the file holds no case", "add one", Location(str(path)))
    return file


def operator_called(name: str) -> Operator | None:
    operator = operator_for(name)
    # A framework's Select takes a tensor of truth values, and Ascend C's a packed mask.
    if operator and operator.name == "Select" and operator.defined_at is None:
        return operator_for("Where")
    return operator


@dataclass
class Conversion:
    path: Path
    tool: str
    product: Product
    entries: list[list[str]] = field(default_factory=list)
    operators: dict[str, Operator] = field(default_factory=dict)
    """By the name that the foreign file uses."""
    left_out: dict[str, list[Place]] = field(default_factory=lambda: defaultdict(list))
    """Each reason, with the places of the cases."""
    notes: dict[str, list[Place]] = field(default_factory=lambda: defaultdict(list))

    def account(self, *, every_place: bool = False) -> list[str]:
        """Sentences on what was converted, and on what was not. Details start with a dash."""
        total = len(self.entries) + sum(map(len, self.left_out.values()))
        lines = [f"Converted {len(self.entries):,} of {total:,} {self.tool} cases."]
        for name, operator in self.operators.items():
            lines.append(f"{quote(name)} is tested as {operator.name}: {operator.summary}")
        if self.left_out:
            lines.append("These cases are not carried over:")
            lines += self.left_out_lines(every_place=every_place)
            lines.append("If the operator lacks a type or a parameter, see --plugin-starter.")
        if self.notes:
            lines.append("The converted cases differ from the originals, or need a look:")
        for note, places in self.notes.items():
            where = "all" if len(places) == len(self.entries) else _listed(places, every_place)
            lines.append(f"- {where}: {note}")
        return lines

    def left_out_lines(self, *, every_place: bool = False) -> list[str]:
        """In the file's order, whether a case could not be read or could not be converted."""
        in_order = sorted((sorted(places), reason) for reason, places in self.left_out.items())
        return [f"- {_listed(places, every_place)}: {reason}" for places, reason in in_order]

    def lines(self) -> list[str]:
        """The case file."""
        command = "opcheck run FILE"
        if any(each.defined_at for each in self.operators.values()):
            command += " --plugin PLUGIN"
        lines = comment_lines(f"From {self.path.name}. Run it with `{command}`.")
        if any(each.instruction is None for each in self.operators.values()):
            lines.append(
                "# Name what to test: add `kernel: FILE`, or run with --call, --exec or --dumps."
            )
        for sentence in self.account(every_place=True):
            lines += comment_lines(sentence, later="#   ")
        lines += ["version: 1", f"product: {self.product}", "cases:"]
        return lines + [line for entry in self.entries for line in entry]


def _listed(places: list[Place], every_place: bool) -> str:
    """For example "lines 2, 3, 5 and 9 more"."""
    noun = places[0].noun + ("s" if len(places) > 1 else "")
    shown = places if every_place else places[:_PLACES_IN_A_SUMMARY]
    text = f"{noun} {', '.join(place.label for place in shown)}"
    if len(shown) < len(places):
        text += f" and {len(places) - len(shown):,} more"
    return text


def convert(path: Path, operator: Operator | None, product: Product) -> Conversion:
    """`operator` takes the place of the one that the file names."""
    file = read_foreign(path)
    operators = _operators(path, file, operator)
    conversion = Conversion(path, file.tool, product)
    for place, reason in file.unread:
        conversion.left_out[reason].append(place)
    uses: dict[str, int] = {}
    for foreign in file.cases:
        try:
            _add(conversion, foreign, operators[foreign.op], uses)
        except OpcheckError as error:
            reason = f"{error.cause}; {error.fix}" if error.fix else error.cause
            conversion.left_out[reason].append(foreign.place)
    if not conversion.entries:
        raise OpcheckError(
            "\n".join(["no case can be carried over:", *conversion.left_out_lines()]),
            "mend the file. If the operator lacks a type or a parameter, write a plugin; "
            "--plugin-starter prints one",
            Location(str(path)),
        )
    _check_whole(conversion)
    return conversion


def _check_whole(conversion: Conversion) -> None:
    """Entries that each load may together pass a limit of case files."""
    text = "\n".join(conversion.lines())
    if len(text.encode()) >= MAX_FILE_BYTES:
        raise too_large(conversion.path, "as a case file, this")
    try:
        read_tree(CaseText(conversion.path, text))
    except OpcheckError as error:
        raise OpcheckError(error.cause, "split it", Location(str(conversion.path))) from None


def _operators(path: Path, file: ForeignFile, given: Operator | None) -> dict[str, Operator | None]:
    names = list(dict.fromkeys(case.op for case in file.cases))
    if given and len(names) > 1:
        raise OpcheckError(
            f"--op names one operator, but the file has both {quote(names[0])} and "
            f"{quote(names[1])}",
            "split the file, or leave out --op",
            Location(str(path)),
        )
    operators = {name: given or operator_called(name) for name in names}
    if names and not any(operators.values()):
        raise OpcheckError(
            f"no operator is named like {quote(names[0])}",
            "if `opcheck list` has it under another name, give that with --op. If not, "
            "--plugin-starter prints a plugin for it: fill in the formula, and convert the file "
            "with --plugin",
            Location(str(path)),
        )
    return operators


def _add(
    conversion: Conversion, foreign: ForeignCase, operator: Operator | None, uses: dict[str, int]
) -> None:
    """Each entry is loaded by itself, so that one that cannot run never spoils the file."""
    if operator is None:
        raise OpcheckError(f"no operator is named like {quote(foreign.op)}")
    entry = ConvertedEntry(foreign, operator, conversion.product)
    name = _unused_name(foreign.name, uses)
    if name != foreign.name:
        entry.notes.append("The name was repeated or too long, and has been changed.")
    lines = entry_lines({"name": name, "op": operator.name, **entry.keys})
    text = "\n".join([f"product: {flow(conversion.product)}", "cases:", *lines])
    for case in load_text(CaseText(Path(f"{conversion.path.stem}.yaml"), text)).cases:
        entry.check_loaded(case)
    conversion.entries.append(comment_lines(foreign.remark, "  # ", "  # ") + lines)
    conversion.operators[foreign.op] = operator
    for note in dict.fromkeys(entry.notes):
        conversion.notes[note].append(foreign.place)


def _unused_name(wanted: str, uses: dict[str, int]) -> str:
    """Ids must differ, and they keep neither the letter case nor the punctuation of a name."""

    def key(name: str) -> str:
        return re.sub(r"\W", "_", fold(name))

    stem = wanted.encode(errors="replace")[:_LONGEST_NAME_BYTES].decode(errors="ignore")
    name = stem
    while key(name) in uses:
        uses[key(stem)] += 1
        name = f"{stem}-{uses[key(stem)]}"
    uses[key(name)] = 1
    return name
