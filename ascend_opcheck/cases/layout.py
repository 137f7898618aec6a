"""Where a case's files lie in its folder."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from ascend_opcheck.errors import OpcheckError, quote

if TYPE_CHECKING:
    from ascend_opcheck.cases.case import Case

CASE_JSON = "case.json"


def fold(name: str) -> str:
    """Equal for names that some file system cannot tell apart."""
    return unicodedata.normalize("NFKC", name).casefold()


def inner_path(text: str) -> str:
    """A path that stays inside a case's folder on every system."""
    parts = PurePosixPath(text).parts
    unsafe = re.search(r"[\\:\x00-\x1f\ud800-\udfff]", text) or any(
        len(part.encode()) > 200 for part in parts
    )
    if not parts or parts[0].startswith("/") or ".." in parts or unsafe:
        raise OpcheckError(
            f"{quote(text)} is not a path inside the case's folder",
            "give a relative path with '/' and no '..', such as input/x.bin",
        )
    return "/".join(parts)


def input_path(case: Case, name: str, outputs: Sequence[str]) -> str:
    """An output's entry in `files` names what the device writes, not its starting contents."""
    default = f"input/input_{name}.bin"
    return default if name in outputs else case.files.get(name, default)


def golden_path(name: str, outputs: Sequence[str]) -> str:
    return f"output/golden_{name}.bin" if len(outputs) > 1 else "output/golden.bin"


def device_path(case: Case, name: str, outputs: Sequence[str]) -> str:
    default = f"output/output_{name}.bin" if len(outputs) > 1 else "output/output.bin"
    return case.files.get(name, default)


def check_paths(case: Case, outputs: Sequence[str] | None = None) -> None:
    outputs = outputs or case.outputs or ()
    paths = [
        CASE_JSON,
        *case.extra_files,
        *(
            input_path(case, name, outputs)
            for name, tensor in case.tensors.items()
            if tensor.values
        ),
        *(golden_path(name, outputs) for name in outputs),
        *(device_path(case, name, outputs) for name in outputs),
    ]
    folded = [fold(inner_path(path)) for path in paths]
    folders = {str(parent) for path in folded for parent in PurePosixPath(path).parents}
    for path, key in zip(paths, folded, strict=True):
        if folded.count(key) > 1 or key in folders:
            raise OpcheckError(
                f"two files would have the path {quote(path)}, ignoring case",
                "give each file a path of its own",
            )
