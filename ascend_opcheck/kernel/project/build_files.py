"""What a starter can learn of a project's build from its CMake files and its repository."""

from __future__ import annotations

import re
from pathlib import Path

from ascend_opcheck.errors import file_error
from ascend_opcheck.kernel.project.layout import code_of, host_sources

_MOST_PARENTS = 4
_AUTO_SYNC_OFF = re.compile(r"--cce-auto-sync=off|\bAUTO_SYNC\s+(?:false|FALSE|OFF)")
_BELOW_COMMON = re.compile(r"\$\{(?:OP_COMMON_DIR\}|CMAKE_SOURCE_DIR\}/src/common)/([\w/.-]+)")
_INCLUDED_PATH = re.compile(r'#\s*include\s*"(\w[^"\n]*/op_(?:host|kernel)/[^"\n]+)"')


def turns_auto_sync_off(project: Path) -> bool:
    return _AUTO_SYNC_OFF.search(_cmake_text(project)) is not None


def shared_files(project: Path) -> tuple[list[Path], list[Path]]:
    """The folders of headers, and the host sources, that the project takes from its repository."""
    parents = list(project.resolve().parents)[:_MOST_PARENTS]
    paths = []
    common = next((each / "common" for each in parents if (each / "common/inc").is_dir()), None)
    if common:
        named = _BELOW_COMMON.findall(_cmake_text(project))
        paths += [common / path for path in ("inc", "inc/op_host", *named)]
    # Some include their own headers by the path from the repository's root.
    for file in host_sources(project):
        for header in _INCLUDED_PATH.findall(code_of(file)):
            paths += [parent for parent in parents if (parent / header).is_file()]
    paths = list(dict.fromkeys(paths))
    folders = [path for path in paths if path.is_dir()]
    return folders, [path for path in paths if path.suffix == ".cpp" and path.is_file()]


def _cmake_text(project: Path) -> str:
    """That of all its CMake files, without comments."""
    texts = []
    for file in (project / "CMakeLists.txt", *project.glob("op_*/CMakeLists.txt")):
        if file.is_file():
            try:
                texts.append(file.read_text("utf-8", "replace"))
            except OSError as error:
                raise file_error(error, file) from None
    return re.sub("#.*", "", "\n".join(texts))
