"""A sample's source files, with their own main() and launches, to one program."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.kernel.building.cache import cached, digest_of
from ascend_opcheck.kernel.building.program import MOST_SOURCE_BYTES, Settings, build, preprocess
from ascend_opcheck.kernel.building.source_text import find_entries
from ascend_opcheck.kernel.places import CASE_MAIN

_MAIN = re.compile(r"\bmain\s*\(")
_STUB_HEADER = re.compile(rb"aclrtlaunch_(\w{1,200})\.h")


def build_sample(files: Sequence[Path], settings: Settings) -> Path:
    for folder in settings.include:
        if not folder.is_dir():
            raise OpcheckError(
                "-I names this, but it is not a folder", "correct the path", Location(str(folder))
            )
    # A shell's pattern may well name one file twice.
    files = list({file.resolve(): file for file in files}.values())
    if stub_names := _stub_names(files):
        # First, as a folder of the vendor's build may hold headers of the same names.
        settings = replace(settings, include=(_stub_folder(stub_names), *settings.include))
    texts = [preprocess(file, settings) for file in files]
    place = Location(str(files[0]))
    if not any(map(_MAIN.search, texts)):
        raise OpcheckError(
            "there is no main()",
            "name the host's source too, or test the kernel alone with `opcheck run --kernel`",
            place,
        )
    # Where each kernel is last declared. The host's file may declare it too, which does as well.
    text_of_kernel = {}
    for index, text in enumerate(texts):
        for entry in find_entries(text):
            if entry.uses_cube:
                what = f"{entry.name}, which uses the Cube unit,"
                raise NotModelled(what, location=entry.location)
            text_of_kernel[entry.name] = index
    for name in stub_names:
        if name in text_of_kernel:
            texts[text_of_kernel[name]] += _stub_definition(name)
        elif any(f"opcheckStub_{name}(" in text for text in texts):
            raise OpcheckError(
                f"aclrtlaunch_{name}.h is included, but no file defines the kernel {name}",
                "name the kernel's source too",
                place,
            )
    return build(texts, place)


def _stub_names(files: Sequence[Path]) -> list[str]:
    """The kernels for which the vendor's build would write a header aclrtlaunch_NAME.h."""
    names: set[bytes] = set()
    for file in filter(Path.is_file, files):
        # The preprocessing reports a file that cannot be read.
        with suppress(OSError), file.open("rb") as stream:
            names.update(_STUB_HEADER.findall(stream.read(MOST_SOURCE_BYTES)))
    return sorted(name.decode() for name in names)


def _stub_folder(names: Sequence[str]) -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        for name in names:
            (folder / f"aclrtlaunch_{name}.h").write_text(
                f'#pragma once\n#include "opcheck/launch_stubs.h"\nOPCHECK_DECLARE_STUB({name})\n',
                encoding="utf-8",
            )

    return cached(f"include-{digest_of('launch stubs', *names)}", write)


def _stub_definition(name: str) -> str:
    return (
        f'\n# 1 "{CASE_MAIN}"\n'
        f"void opcheckStub_{name}(uint32_t blocks, opcheck::UntypedValues arguments) "
        f"{{ opcheck::LaunchFromStub(&::{name}, blocks, arguments); }}\n"
    )
