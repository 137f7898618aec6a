"""The name under which a case file appears in reports and in trees of goldens.

It is the file's stem. Namesakes, which are files with one stem, add as many of their folders as
tell them apart: `ops/add/cases.yaml` and `ops/sub/cases.yaml` are `cases@add` and `cases@sub`.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, count
from pathlib import Path

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.layout import fold

_LONGEST_NAME = 255


def stems_of(cases: Iterable[Case]) -> dict[Path, str]:
    """The stem of each case file, by the file's real path."""
    return {case.real_file: case.file.stem for case in cases}


def is_name_for(name: str, stem: str) -> bool:
    """Whether a file with this stem could have this name, letter case aside."""
    return fold(name) == fold(stem) or fold(name).startswith(fold(f"{stem}@"))


def possible_names(file: Path, stem: str) -> Iterator[str]:
    """Shortest first: `cases`, `cases@add`, `cases@ops.add`."""
    yield stem
    folders = file.parent.parts[1:]
    for depth in range(1, len(folders) + 1):
        name = f"{stem}@{'.'.join(folders[-depth:])}"
        if len(os.fsencode(name)) <= _LONGEST_NAME:
            yield name


def distinct_names(
    stems: Mapping[Path, str],
    settled: Mapping[Path, str] | None = None,
    taken: Collection[str] = (),
) -> dict[Path, str]:
    """A name for each file. Those in `settled` keep theirs, and no other gets one of `taken`."""
    names = dict(settled or {})
    used = {fold(name) for name in (*taken, *names.values())}
    claims = Counter(
        fold(name) for file, stem in stems.items() for name in possible_names(file, stem)
    )
    for file, stem in sorted(stems.items()):
        if file in names:
            continue
        own = (name for name in possible_names(file, stem) if claims[fold(name)] == 1)
        # No folder tells `add.yaml` from the `add.yml` beside it.
        numbered = (f"{stem}@{number}" for number in count(1))
        names[file] = next(name for name in chain(own, numbered) if fold(name) not in used)
        used.add(fold(names[file]))
    return names
