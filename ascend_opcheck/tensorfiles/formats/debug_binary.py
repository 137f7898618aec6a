"""Recognises the runtime's kernel debug binaries, so that none is taken for a raw tensor."""

from __future__ import annotations

import struct

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.tensorfiles.records import RAW_HINT
from ascend_opcheck.tensorfiles.storage import DataFile

_FIFO_HEADER = struct.Struct("<4xII4xHH36x")
_WORKSPACE_HEADER = struct.Struct("<4xII4xI12x")
_FIFO_MAGIC = 0xAE86
_WORKSPACE_MAGIC = 0x5AA5BCCD
_FIFO_KINDS = 3
_MOST_CORES = 1 << 16
_HIGHEST_TAG = 255


def refuse(file: DataFile) -> None:
    if _is_fifo(file.head) or _is_workspace(file.head):
        raise OpcheckError(
            "this is a kernel debug binary, which holds records rather than one tensor",
            "run show_kernel_debug_data on it and name the PARSER_... folder that it writes; "
            + RAW_HINT,
            file.location,
        )


def _is_fifo(head: bytes) -> bool:
    if len(head) < _FIFO_HEADER.size:
        return False
    core, cores, magic, kind = _FIFO_HEADER.unpack_from(head)
    # Sixteen bits of magic are too few, so the other fields and the first tag must fit too.
    first_tag = int.from_bytes(head[_FIFO_HEADER.size :][:4], "little")
    return bool(
        magic == _FIFO_MAGIC
        and kind < _FIFO_KINDS
        and max(core, cores) < _MOST_CORES
        and first_tag <= _HIGHEST_TAG
    )


def _is_workspace(head: bytes) -> bool:
    if len(head) < _WORKSPACE_HEADER.size:
        return False
    core, cores, magic = _WORKSPACE_HEADER.unpack_from(head)
    return bool(magic == _WORKSPACE_MAGIC and max(core, cores) < _MOST_CORES)
