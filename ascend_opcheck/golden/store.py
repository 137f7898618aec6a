"""Checking golden folders against what they should hold, and the disk for room."""

from __future__ import annotations

import shutil
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.golden.changes import change_from_digest, change_from_entry
from ascend_opcheck.golden.manifest import MANIFEST, Manifest, ManifestEntry, NotOurs, read_manifest
from ascend_opcheck.golden.record import read_record, recorded_file
from ascend_opcheck.golden.render import file_sha256


@dataclass(frozen=True)
class Defect:
    kind: Literal["stale", "missing", "damaged", "orphaned"]
    path: str
    detail: str
    changed: tuple[str, ...] = ()
    """For a stale case, the parts that differ; see `Change`."""


def check_room(folder: Path, size: int, files: int) -> None:
    existing = next(
        parent for parent in (folder.absolute(), *folder.absolute().parents) if parent.exists()
    )
    needed, free = size + 4096 * files, shutil.disk_usage(existing).free
    if needed > free:
        raise OpcheckError(
            f"the files would take {needed / 2**20:,.0f} MiB, but the disk has {free / 2**20:,.0f} "
            "MiB free",
            "lower the counts, choose cases with -k, or use `golden --digests-only`",
            Location(str(folder)),
        )


def check_folder(
    folder: Path,
    entries: Mapping[str, ManifestEntry],
    *,
    digests_only: bool,
    known_ids: Collection[str] | None,
) -> list[Defect]:
    """Compare a folder with what it should hold. Without `known_ids`, look for no orphans."""
    try:
        stored = read_manifest(folder)
    except NotOurs as error:
        return [Defect("damaged", str(folder / MANIFEST), error.cause)]
    if stored is None:
        if not entries:
            return []
        return [Defect("missing", str(folder / MANIFEST), "no goldens have been written")]
    record = read_record(folder)
    fingerprints = record.fingerprints if record else {}
    defects = [
        defect
        for case_id, entry in entries.items()
        for defect in _check_case(folder / case_id, entry, stored, fingerprints, digests_only)
    ]
    if known_ids is not None:
        on_disk = {
            path.relative_to(folder).parts[0]
            for pattern in ("*/output/golden*.bin", "*/input/input_*.bin")
            for path in folder.glob(pattern)
        }
        orphans = sorted((set(stored.ids) | on_disk) - set(known_ids))
        for name in orphans:
            detail = "no case has this id"
            if name not in stored.ids:
                detail += "; the manifest does not list it, so delete it by hand"
            defects.append(Defect("orphaned", str(folder / name), detail))
    return defects


def _check_case(
    folder: Path,
    entry: ManifestEntry,
    stored: Manifest,
    fingerprints: Mapping[str, str],
    digests_only: bool,
) -> Iterator[Defect]:
    digest, recorded = stored.digest_of(folder.name), stored.cases.get(folder.name)
    if digest is None:
        yield Defect("missing", str(folder), "the manifest does not list this case")
    elif digest != entry.digest or recorded not in (None, entry):
        if recorded is None:
            change = change_from_digest(digest, fingerprints, entry)
        else:
            change = change_from_entry(recorded, entry)
        yield Defect("stale", str(folder), change.detail, change.parts)
    elif recorded is None and not digests_only:
        yield Defect(
            "missing", str(folder), "only its digest is stored; check it with --digests-only"
        )
    elif not digests_only:
        for path, file in entry.files.items():
            found = file_sha256(folder / path) if (folder / path).is_file() else None
            if found is None:
                yield Defect("missing", str(folder / path), "the manifest lists this file")
            elif found != file.sha256:
                yield Defect(
                    "damaged", str(folder / path), "its SHA-256 differs from the manifest's"
                )


def orphaned_folders(root: Path, owned: Collection[str]) -> Iterator[Defect]:
    """Golden folders whose case file is gone."""
    for manifest in sorted(root.glob(f"*/{MANIFEST}")):
        folder = manifest.parent
        if folder.name in owned or folder.name.startswith("."):
            continue
        try:
            if read_manifest(folder) and not recorded_file(folder):
                yield Defect(
                    "orphaned", str(folder), "no case file has this name; delete the folder by hand"
                )
        except NotOurs:
            continue
