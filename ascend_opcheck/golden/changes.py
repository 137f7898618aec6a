"""What differs between a case's stored goldens and those that it gives now."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from ascend_opcheck.golden.manifest import Manifest, ManifestEntry, to_json

_PARTS = ("inputs", "golden", "tolerance")


class Change(NamedTuple):
    parts: tuple[str, ...]
    """Of "inputs", "golden" and "tolerance"; else "settings"; or none, if that is not known."""
    detail: str


def _contents(entry: ManifestEntry) -> dict[str, Any]:
    """All that the digest covers, divided into the parts."""
    inputs: dict[str, Any] = {}
    goldens: dict[str, Any] = {}
    own_tolerances = {}
    for path, file in entry.files.items():
        part = goldens if file.role == "golden" else inputs
        part[path] = [file.dtype, file.shape, file.sha256, file.judged, file.packed]
        if file.tolerance is not None:
            own_tolerances[file.name] = file.tolerance
    return {"inputs": inputs, "golden": goldens, "tolerance": [entry.tolerance, own_tolerances]}


def _fingerprint(entry: ManifestEntry) -> list[str]:
    """A short hash of each part. It only explains a digest that differs, and judges nothing."""
    contents = _contents(entry)
    return [hashlib.sha256(to_json(contents[part]).encode()).hexdigest()[:8] for part in _PARTS]


def _key(digest: str) -> str:
    """Not the case's id: a fingerprint must not outlive its digest, whoever rewrites that."""
    return digest[:12]


def fingerprints(
    manifest: Manifest, written: Mapping[str, ManifestEntry], earlier: Mapping[str, str]
) -> dict[str, str]:
    """For the digests of a new manifest. The cases that were not written keep their own."""
    found = {}
    for case_id, digest in sorted(manifest.digests.items()):
        if case_id in written:
            found[_key(digest)] = " ".join(_fingerprint(written[case_id]))
        elif _key(digest) in earlier:
            found[_key(digest)] = earlier[_key(digest)]
    return found


def change_from_digest(digest: str, stored: Mapping[str, str], entry: ManifestEntry) -> Change:
    old = stored.get(_key(digest), "").split()
    parts = []
    if len(old) == len(_PARTS):
        compared = zip(_PARTS, old, _fingerprint(entry), strict=True)
        parts = [part for part, before, now in compared if before != now]
    if not parts:
        return Change(
            (), "the inputs, the golden or the tolerance changed; only a digest is stored"
        )
    return Change(tuple(parts), _sentence([f"the {part}" for part in parts]))


def change_from_entry(old: ManifestEntry, new: ManifestEntry) -> Change:
    before, now = _contents(old), _contents(new)
    phrases = {}
    for part in ("inputs", "golden"):
        if paths := _differing_keys(before[part], now[part]):
            files = old.files | new.files
            phrases[part] = f"the {part} ({', '.join(files[path].name for path in paths)})"
    if to_json(before["tolerance"]) != to_json(now["tolerance"]):
        phrases["tolerance"] = f"the tolerance (from {_tolerance(old)} to {_tolerance(new)})"
    if phrases:
        return Change(tuple(phrases), _sentence(list(phrases.values())))
    names = _differing_keys(_settings(old), _settings(new))
    return Change(("settings",), f"only the settings ({', '.join(names)}) changed")


def _settings(entry: ManifestEntry) -> dict[str, Any]:
    """What the manifest holds beyond the digest."""
    files = {path: [file.role, file.name, file.device_path] for path, file in entry.files.items()}
    return {"op": entry.op, **entry.settings, **entry.assumptions, "files": files}


def _differing_keys(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [key for key in sorted({*old, *new}) if old.get(key) != new.get(key)]


def _tolerance(entry: ManifestEntry) -> str:
    def spelled(keys: Mapping[str, Any]) -> str:
        return ", ".join(f"{key} {value}" for key, value in sorted(keys.items())) or "exact"

    own = sorted(
        f"{file.name}: {spelled(file.tolerance)}"
        for file in entry.files.values()
        if file.tolerance is not None
    )
    return "; ".join([spelled(entry.tolerance), *own])


def _sentence(phrases: list[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} and {last} changed" if others else f"{last} changed"
