"""Selectors: which records of a file are meant, and in what order they join."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ascend_opcheck.errors import Location, OpcheckError, quote, suggest
from ascend_opcheck.tensorfiles.records import Entry, WrongSize

_KEYS = ("desc", "kind", "core", "loop")
_JOINABLE = ("core", "loop")
_ALL = range(1 << 64)
_MOST_LISTED = 12

_Terms = Mapping[str, str | range]
"""What each key must be: one value, or a range of numbers to join."""


@dataclass(frozen=True)
class ChosenEntries:
    """The entries that make up one tensor, in order."""

    entries: Sequence[Entry]
    notes: tuple[str, ...] = ()


def matching(entries: Sequence[Entry], selector: str | None, location: Location) -> list[Entry]:
    return _filter(entries, _parse(selector, entries, location), selector, location)


def choose(entries: Sequence[Entry], selector: str | None, location: Location) -> ChosenEntries:
    """The one record that the selector means, or the records that it joins."""
    terms = _parse(selector, entries, location)
    found = _filter(entries, terms, selector, location)
    joined = {key: wanted for key, wanted in terms.items() if isinstance(wanted, range)}
    unsettled = [
        key
        for key in found[0].keys
        if key not in joined and len({entry.keys.get(key) for entry in found}) > 1
    ]
    if unsettled:
        raise _ambiguous_selector(found, unsettled, selector, location)
    if len({entry.label for entry in found}) < len(found):
        raise OpcheckError(
            f"it holds several records called {quote(found[0].label)}",
            "save them under different names",
            location,
        )
    if not joined:
        return ChosenEntries(found)
    found.sort(key=lambda entry: [_number(entry, key) for key in _JOINABLE])
    return ChosenEntries(found, _check_join(found, entries, joined, location))


def _parse(selector: str | None, entries: Sequence[Entry], location: Location) -> _Terms:
    if not selector:
        return {}
    if not entries[0].keys:
        raise OpcheckError(
            f"the file holds one tensor, so there is no record {quote(selector)} to select",
            "leave the selector out",
            location,
        )
    if "name" in entries[0].keys:
        return {"name": selector.removeprefix("name=")}
    terms: dict[str, str | range] = {}
    for term in re.sub(r"\s*=\s*", "=", selector.lower()).replace(",", " ").split():
        key, _, value = term.partition("=")
        if key not in _KEYS or not value or key in terms:
            mistyped = value and key not in _KEYS
            raise OpcheckError(
                f"{quote(term)} in the selector is not understood",
                suggest(key, _KEYS) if mistyped else f"give each key once: {entries[0].label}",
                location,
            )
        if key == "core" and (named := re.fullmatch(r"(aiv|aic|simt)[-_]?(.+)", value)):
            kind, value = named.groups()
            if terms.setdefault("kind", kind) != kind:
                raise OpcheckError("the selector names two kinds of core", "give one", location)
        terms[key] = _parse_value(key, value, location)
    return terms


def _parse_value(key: str, value: str, location: Location) -> str | range:
    if re.fullmatch(r"[0-9]{1,18}", value):
        return str(int(value))
    if value in ("all", "*"):
        wanted = _ALL
    elif bounds := re.fullmatch(r"([0-9]{1,18})-([0-9]{1,18})", value):
        wanted = range(int(bounds[1]), int(bounds[2]) + 1)
    else:
        return value
    if key not in _JOINABLE:
        raise OpcheckError(
            f"only cores and loops can be joined, not {key}", f"give one {key}", location
        )
    return wanted


def _filter(
    entries: Sequence[Entry], terms: _Terms, selector: str | None, location: Location
) -> list[Entry]:
    found = [
        entry
        for entry in entries
        if all(_accepts(entry, key, wanted) for key, wanted in terms.items())
    ]
    if not found:
        raise OpcheckError(
            f"no record matches {quote(selector or '')}; the file has:{_listing(entries)}",
            "select one of those",
            location,
        )
    return found


def _accepts(entry: Entry, key: str, wanted: str | range) -> bool:
    if isinstance(wanted, range):
        return wanted is _ALL or _number(entry, key) in wanted
    return entry.keys.get(key, entry.details.get(key)) == wanted


def _number(entry: Entry, key: str) -> int:
    """The entry's core or loop; -1 when the file does not tell."""
    value = entry.keys.get(key, "")
    return int(value) if value.isdigit() else -1


def _listing(entries: Sequence[Entry]) -> str:
    labels = [quote(entry.label, 120)[1:-1] for entry in entries[:_MOST_LISTED]]
    if len(entries) > _MOST_LISTED:
        labels.append(f"and {len(entries) - _MOST_LISTED} more, which `opcheck show` lists")
    return "".join(f"\n    {label}" for label in labels)


def _ambiguous_selector(
    found: Sequence[Entry], unsettled: Sequence[str], selector: str | None, location: Location
) -> OpcheckError:
    subject = f"{quote(selector)} matches" if selector else "the file has"
    fix = f"choose one with --record, as in --record {quote(found[0].label, 120)}"
    if joinable := [f"{key}=all" for key in unsettled if key in _JOINABLE]:
        fix += f", or join them with {','.join(joinable)}"
    return OpcheckError(f"{subject} {len(found)} records:{_listing(found)}", fix, location)


def _check_join(
    found: Sequence[Entry],
    entries: Sequence[Entry],
    joined: Mapping[str, range],
    location: Location,
) -> tuple[str, ...]:
    """Refuse a missing core or loop. Return notes on what may be legal, such as unequal loops."""
    notes = []
    if len(found) > 1:
        notes.append(f"{len(found)} records were joined, {found[0].label} to {found[-1].label}")
    loops: dict[int, list[int]] = {}
    for entry in found:
        loops.setdefault(_number(entry, "core"), []).append(_number(entry, "loop"))
    if "core" in joined and "core" in found[0].keys:
        if -1 in loops:
            raise OpcheckError(
                f"the record {found[0].label} names no core, so its place is not known",
                "keep the DumpHead lines in the log, or give a range such as core=0-7",
                found[0].location,
            )
        last = max(_number(entry, "core") for entry in entries if _same_tensor(entry, found[0]))
        _refuse_gap("core", loops, joined["core"], last, "", location)
        launched = found[0].launched_cores or 0
        if joined["core"] is _ALL and launched > len(loops):
            notes.append(f"only {len(loops)} of the {launched} cores launched have this record")
    if "loop" in joined:
        for core, numbers in loops.items():
            owner = f" of core {core}" if core >= 0 else ""
            _refuse_gap("loop", numbers, joined["loop"], numbers[-1], owner, location)
        lengths = [len(numbers) for numbers in loops.values()]
        if short := [core for core, numbers in loops.items() if len(numbers) < max(lengths)]:
            notes.append(
                f"the cores have unequal numbers of loops: core {short[0]} has "
                f"{len(loops[short[0]])} where others have {max(lengths)}"
            )
    return tuple(notes)


def _same_tensor(entry: Entry, other: Entry) -> bool:
    return all(entry.keys.get(key) == other.keys.get(key) for key in ("desc", "kind"))


def _refuse_gap(
    key: str, present: Iterable[int], wanted: range, last: int, owner: str, location: Location
) -> None:
    numbers = set(present)
    expected = range(last + 1) if wanted is _ALL else wanted
    missing = next((number for number in expected if number not in numbers), None)
    if missing is not None:
        raise WrongSize(
            f"the records to join have a gap: {key} {missing}{owner} is missing",
            f"dump it too, or give a range of {key}s that leaves it out",
            location,
        )
