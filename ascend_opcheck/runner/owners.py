"""Which folder of a tree of goldens or dumps belongs to which case file.

Two case files may have one stem, and may be given in separate commands. So the files at hand
cannot settle the names alone (cases/names.py), and the tree has the first word:

1. A folder belongs to the file that its record names.
2. A folder whose record names no existing file, or that has no record because release 0.1.0 or
   the user made it, goes to the namesake whose cases fit its contents best.
3. A file that has no folder then gets a new name.

Case files are known by their real paths throughout, so the current folder does not matter.
"""

from __future__ import annotations

import filecmp
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.layout import fold
from ascend_opcheck.cases.load import load_file
from ascend_opcheck.cases.names import distinct_names, is_name_for, possible_names, stems_of
from ascend_opcheck.cases.recognise import may_be_case_file
from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.folders import has_case_suffix, real_path, require_utf8_names
from ascend_opcheck.golden.manifest import MANIFEST, read_manifest
from ascend_opcheck.golden.record import claim_folder, read_record, recorded_file
from ascend_opcheck.golden.render import case_files
from ascend_opcheck.runner.one_case import confirm_goldens
from ascend_opcheck.subjects.subject import WorkOptions

_MOST_FOLDERS_SEARCHED = 10_000


def folder_names(tree: Path, cases: Sequence[Case]) -> dict[Path, str]:
    """The name of each case file's folder in the tree, and of its namesakes' folders too."""
    check_folder_names(cases)
    given: dict[Path, list[Case]] = defaultdict(list)
    for case in cases:
        given[case.real_file].append(case)
    stems = stems_of(own[0] for own in given.values())
    owners: dict[str, Path] = {}
    taken = []
    for stem, files in _by_stem(stems).items():
        folders = folders_for(tree, stem)
        owners |= _recorded_owners(folders, files)
        homeless = {file: given[file] for file in files if file not in owners.values()}
        unowned = [folder for folder in folders if folder.name not in owners]
        if homeless and unowned:
            namesakes = _namesakes(min(homeless), stem, tree) - {*stems, *owners.values()}
            owners |= _best_fits(unowned, stem, homeless, namesakes)
        taken += [folder.name for folder in folders if folder.name in owners or folder.name == stem]
    # Should a file own two folders, the one that was found first is its own.
    settled = {file: name for name, file in reversed(owners.items())}
    others = {file: name.partition("@")[0] for file, name in settled.items()}
    return distinct_names(others | stems, settled, taken)


def claim_contested(folders: Mapping[Path, Path]) -> None:
    """Record the case file of each folder that a namesake could take for its own.

    The other folders of `--keep` hold nothing but their cases, which scripts rely on.
    """
    for file, folder in folders.items():
        if folder.name != file.stem or _namesakes(file, file.stem, folder.parent) - {file}:
            try:
                claim_folder(folder, file)
            except OSError as error:
                raise file_error(error, error.filename or folder, "write") from None


def folder_to_check(tree: Path, name: str, file: Path) -> str:
    """`name`, unless there is no such folder and the file is from a second checkout.

    That is an exact copy of a file that has a folder, and lies outside the project that holds that
    file and the tree. Both give the same goldens, but not the same dumps.
    """
    if os.path.isdir(tree / name):
        return name
    for folder in folders_for(tree, file.stem):
        owner = recorded_file(folder)
        if owner and filecmp.cmp(owner, file, shallow=False):
            project = next(filter(real_path(tree).is_relative_to, owner.parents), owner.anchor)
            if not file.is_relative_to(project):
                return folder.name
    return name


def check_folder_names(cases: Sequence[Case]) -> None:
    require_utf8_names(case.id for case in cases)
    for file in dict.fromkeys(case.file for case in cases):
        if file.stem.startswith("."):
            raise OpcheckError(
                "a stem that starts with '.' cannot name a folder of goldens",
                "rename the file",
                Location(str(file)),
            )


def _by_stem(stems: Mapping[Path, str]) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for file, stem in sorted(stems.items()):
        files[stem].append(file)
    return files


def folders_for(tree: Path, stem: str) -> list[Path]:
    """The folders of the tree that could belong to a case file with this stem."""
    return [tree / name for name in _subfolders(tree) if is_name_for(name, stem)]


def _subfolders(folder: Path) -> list[str]:
    """Empty if it cannot be read. Whoever goes on to use the folder reports that."""
    _, names, _ = next(os.walk(folder), ("", [], []))
    return sorted(name for name in names if not name.startswith("."))


def _recorded_owners(folders: list[Path], files: list[Path]) -> dict[str, Path]:
    """By folder name. A tree that was moved away from its case files still finds them."""
    owners = {folder.name: file for folder in folders if (file := recorded_file(folder))}
    # With the leading `..` taken off, a record is a path from some folder above the case files.
    tails = {}
    for folder in folders:
        if folder.name not in owners and (record := read_record(folder)):
            parts = PurePosixPath(record.case_file).parts
            tails[folder.name] = [part for part in parts if part != ".."]
    above = sorted({parent for file in files for parent in file.parents})
    for name in sorted(tails, key=lambda name: -len(tails[name])):
        candidates = (parent.joinpath(*tails[name]) for parent in above)
        found = next(filter(os.path.isfile, candidates), None)
        if found and real_path(found) not in owners.values():
            owners[name] = real_path(found)
    return owners


def _namesakes(file: Path, stem: str, tree: Path) -> set[Path]:
    """The case files with this stem that lie nearby, whether or not the command names them."""
    found = set()
    for folder, names in islice(_nearby_folders(file, tree), _MOST_FOLDERS_SEARCHED):
        for path in (Path(folder, name) for name in names if fold(name).startswith(fold(stem))):
            is_namesake = path.stem == stem and has_case_suffix(path)
            if is_namesake and os.path.isfile(path) and may_be_case_file(path):
                found.add(real_path(path))
    return found


def _nearby_folders(file: Path, tree: Path) -> Iterator[tuple[str, list[str]]]:
    """With their files, nearest first, up to the folder that holds the tree or a repository."""
    searched = None
    for top in file.parents[:-1]:
        for folder, subfolders, names in os.walk(top):
            yield folder, names
            if MANIFEST in names and folder != str(top):
                subfolders.clear()
            subfolders[:] = sorted(
                name
                for name in subfolders
                if not name.startswith(".") and Path(folder, name) != searched
            )
        if real_path(tree).is_relative_to(top) or os.path.lexists(top / ".git"):
            return
        searched = top


def _best_fits(
    folders: list[Path], stem: str, given: Mapping[Path, list[Case]], namesakes: set[Path]
) -> dict[str, Path]:
    """Give each folder to the file that has the most of its digests, or else of its case ids."""
    files = [*given, *sorted(namesakes)]
    folders = [each for each in folders if each.name == stem or each.name.startswith(f"{stem}@")]
    if len(files) == 1 and [folder.name for folder in folders] == [stem]:
        return {stem: files[0]}  # However much the file has changed, there is no other.
    # The command may have only some of a file's cases, or have them for another product.
    cases = {
        file: {case.id: case for case in (*_cases_in(file), *given.get(file, ()))} for file in files
    }
    stored = {folder.name: _stored_digests(folder) for folder in folders}
    shared = {
        (name, file): ids
        for name in stored
        for file in files
        if (ids := stored[name].keys() & cases[file].keys())
    }
    # A digest costs as much as the golden itself, so compute only those that can decide.
    claims = Counter(case_id for ids in shared.values() for case_id in ids)
    digests: dict[Case, str | None] = {}

    def has_stored_digest(name: str, case: Case) -> bool:
        if claims[case.id] == 1:
            return True
        if stored[name][case.id] is None:
            return False
        if case not in digests:
            digests[case] = _digest(case)
        return digests[case] == stored[name][case.id]

    def fit(pair: tuple[str, Path]) -> tuple[bool, int, int, int]:
        name, file = pair
        is_named_after_it = name != stem and name in possible_names(file, stem)
        equal = sum(has_stored_digest(name, cases[file][case_id]) for case_id in shared[pair])
        # Among equals, a file with no further cases fits better.
        return is_named_after_it, equal, len(shared[pair]), -len(cases[file])

    owners: dict[str, Path] = {}
    for name, file in sorted(shared, key=fit, reverse=True):
        if name not in owners and file not in owners.values():
            owners[name] = file
    return owners


def _cases_in(file: Path) -> tuple[Case, ...]:
    """Empty if it does not load: a namesake may need a plugin that this command was not given."""
    try:
        return load_file(file).cases
    except OpcheckError:
        return ()


def _stored_digests(folder: Path) -> dict[str, str | None]:
    """By case id. A folder without a sound manifest tells only the ids."""
    with suppress(OpcheckError):
        if manifest := read_manifest(folder):
            return {case_id: manifest.digest_of(case_id) for case_id in manifest.ids}
    return dict.fromkeys(_subfolders(folder))


def _digest(case: Case) -> str | None:
    """None for a case that has no golden."""
    if case.skip_reason or case.expect_error:
        return None
    try:
        with case_files(case, None) as files:
            confirmed = confirm_goldens(case, WorkOptions(), files)
            return None if confirmed.failure else files.finish(confirmed.expected).digest
    except OpcheckError:
        return None
