"""A sample's source files, with their own main() and launches, to one program."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.kernel.building.program import Settings, build, preprocess
from ascend_opcheck.kernel.building.source_text import find_entries

_MAIN = re.compile(r"\bmain\s*\(")


def build_sample(files: Sequence[Path], settings: Settings) -> Path:
    for folder in settings.include:
        if not folder.is_dir():
            raise OpcheckError(
                "-I names this, but it is not a folder", "correct the path", Location(str(folder))
            )
    # A shell's pattern may well name one file twice.
    distinct = {file.resolve(): file for file in files}.values()
    texts = [preprocess(file, settings) for file in distinct]
    place = Location(str(files[0]))
    if not any(map(_MAIN.search, texts)):
        raise OpcheckError(
            "there is no main()",
            "name the host's source too, or test the kernel alone with `opcheck run --kernel`",
            place,
        )
    for text in texts:
        for entry in find_entries(text):
            if entry.uses_cube:
                what = f"{entry.name}, which uses the Cube unit,"
                raise NotModelled(what, location=entry.location)
    return build(texts, place)
