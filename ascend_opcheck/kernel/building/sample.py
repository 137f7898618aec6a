"""A sample's source files, with their own main() and launches, to one program."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ascend_opcheck.device.products import Product
from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.kernel.building.compiler import CompilerFailed, find_compiler
from ascend_opcheck.kernel.building.diagnostics import explain
from ascend_opcheck.kernel.building.program import (
    MOST_SOURCE_BYTES,
    BuildOptions,
    build,
    folder_of_headers,
    preprocess,
)
from ascend_opcheck.kernel.building.source_text import find_entries
from ascend_opcheck.kernel.places import CASE_MAIN
from ascend_opcheck.kernel.project.host_build import (
    host_runtime,
    platform_numbers,
    sample_include_folders,
)

_MAIN = re.compile(r"\bmain\s*\(")
# The preprocessor's line markers show which of the toolkit's headers a file has included.
_TILING_CLASSES, _PLATFORM = "/op_host/opcheck/types.h", "/op_host/opcheck/platform.h"
_STUB_HEADER = re.compile(rb"aclrtlaunch_(\w{1,200})\.h")


def build_sample(files: Sequence[Path], settings: BuildOptions) -> Path:
    for folder in settings.include:
        if not folder.is_dir():
            raise OpcheckError(
                "-I names this, but it is not a folder", "correct the path", Location(str(folder))
            )
    # A shell's pattern may well name one file twice.
    files = list({file.resolve(): file for file in files}.values())
    stub_names = _stub_names(files)
    # The stubs come first, as a folder of the vendor's build may hold headers of the same names.
    folders = (_stub_folder(stub_names), *settings.include, *sample_include_folders())
    texts = [preprocess(file, replace(settings, include=folders)) for file in files]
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
    _add_stubs(texts, stub_names, place)
    if not any(_TILING_CLASSES in text for text in texts):
        return build(texts, place)
    for index, text in enumerate(texts):
        if _PLATFORM in text:
            texts[index] += _platform_definition(settings.product)
    try:
        return build(texts, place, [host_runtime(find_compiler())])
    except CompilerFailed as failure:
        raise explain(failure.messages, place) from None


def _add_stubs(texts: list[str], stub_names: Sequence[str], place: Location) -> None:
    """Each goes at the end of a file that declares its kernel."""
    text_of_kernel = {
        entry.name: index for index, text in enumerate(texts) for entry in find_entries(text)
    }
    for name in stub_names:
        if name in text_of_kernel:
            texts[text_of_kernel[name]] += _stub_definition(name)
        elif any(f"opcheckStub_{name}(" in text for text in texts):
            raise OpcheckError(
                f"aclrtlaunch_{name}.h is included, but no file defines the kernel {name}",
                "name the kernel's source too",
                place,
            )


def _stub_names(files: Sequence[Path]) -> list[str]:
    """The kernels for which the vendor's build would write a header aclrtlaunch_NAME.h."""
    names: set[bytes] = set()
    for file in filter(Path.is_file, files):
        # The preprocessing reports a file that cannot be read.
        with suppress(OSError), file.open("rb") as stream:
            names.update(_STUB_HEADER.findall(stream.read(MOST_SOURCE_BYTES)))
    return sorted(name.decode() for name in names)


def _stub_folder(names: Sequence[str]) -> Path:
    start = '#pragma once\n#include "opcheck/launch_stubs.h"\n'
    return folder_of_headers(
        {f"aclrtlaunch_{name}.h": f"{start}OPCHECK_DECLARE_STUB({name})\n" for name in names}
    )


def _stub_definition(name: str) -> str:
    return (
        f'\n# 1 "{CASE_MAIN}"\n'
        f"void opcheckStub_{name}(uint32_t blocks, opcheck::UntypedValues arguments) "
        f"{{ opcheck::LaunchFromStub(&::{name}, blocks, arguments); }}\n"
    )


def _platform_definition(product: Product) -> str:
    """It runs before the sample's own static objects are made."""
    arch, *sizes = platform_numbers(product)
    return (
        f'\n# 1 "{CASE_MAIN}"\n'
        "__attribute__((constructor(102))) static void opcheckSetPlatform() "
        f"{{ opcheck::Platform() = {{NpuArch({arch}), {', '.join(map(str, sizes))}}}; }}\n"
    )
