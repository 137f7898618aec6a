"""Which files of a project's folder are built. Its CMake files are not run."""

from __future__ import annotations

import re
from pathlib import Path

from ascend_opcheck.device.products import Arch
from ascend_opcheck.errors import Location, OpcheckError, file_error

_SUFFIXES = (".cpp", ".cc", ".asc")
_COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')|//[^\n]*|/\*.*?\*/""", re.S)
# op_host/ also holds the aclnn wrappers and a graph's prototypes. Neither has a part in a launch.
_NOT_TILING = re.compile(
    r'#\s*include\s*["<](?:aclnn/)?(?:opdev/(?:make_op_executor|op_executor|op_dfx)|aclnn_base)\.h'
    r"|\bREG_OP\s*\("
)
_IS_FOR_LAUNCH = re.compile(r"\b(?:OP_ADD|IMPL_OP\w*)\s*\(")
_OTHER_FOLDERS = {"op_api", "tests", "test", "build", "build_out", "CMakeFiles"}
_ARCH_FOLDERS = {"arch35": Arch.V3510, "arch32": Arch.V2201, "arch22": Arch.V2201}


def plain_name(name: str) -> str:
    """The same for AddCustom, the operator, and add_custom, its file and its kernel."""
    return name.replace("_", "").lower()


def code_of(file: Path) -> str:
    """Its text without comments. Many projects have comments in GBK."""
    try:
        text = file.read_bytes().decode("utf-8", "replace")
    except OSError as error:
        raise file_error(error, file) from None
    return _COMMENT.sub(lambda found: found[1] or " ", text)


def check_folder(project: Path) -> None:
    for name in ("op_host", "op_kernel"):
        if not (project / name).is_dir():
            raise OpcheckError(
                f"this folder has no {name}/, so it is not an operator project",
                "name the folder that holds op_host/ and op_kernel/, or a kernel's source file",
                Location(str(project)),
            )


def _sources(folder: Path, arch: Arch | None) -> list[Path]:
    def is_wanted(file: Path) -> bool:
        parts = file.relative_to(folder).parts
        if any(part in _OTHER_FOLDERS or part.startswith(".") for part in parts):
            return False
        return arch is None or all(_ARCH_FOLDERS.get(part, arch) is arch for part in parts)

    files = (file for file in folder.rglob("*") if file.suffix in _SUFFIXES and file.is_file())
    return sorted(filter(is_wanted, files))


def host_sources(project: Path, arch: Arch | None = None) -> list[Path]:
    check_folder(project)

    def is_wanted(file: Path) -> bool:
        code = code_of(file)
        if _IS_FOR_LAUNCH.search(code):
            return True
        return not (file.name.startswith("aclnn_") or _NOT_TILING.search(code))

    return list(filter(is_wanted, _sources(project / "op_host", arch)))


def kernel_source(project: Path, arch: Arch, names: list[str]) -> Path:
    """The file with the `__global__` function. `names` are what it may be called, best first."""
    folder = project / "op_kernel"
    files = [file for file in _sources(folder, arch) if "__global__" in code_of(file)]
    if len(files) == 1:
        return files[0]
    if not files:
        raise OpcheckError(
            "no source file here has a __global__ function",
            "put the kernel in a .cpp file in this folder",
            Location(str(folder)),
        )
    for name in names:
        for file in files:
            if plain_name(file.stem) == plain_name(name):
                return file
    raise OpcheckError(
        f"no file here is named after {names[-1]} and has a __global__ function",
        "name the kernel's file after its operator, as in add_custom.cpp for AddCustom",
        Location(str(folder)),
    )
