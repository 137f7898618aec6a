"""NumPy's .npz files: a ZIP of .npy files, stored or compressed."""

from __future__ import annotations

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.tensorfiles.archive import Member, is_zip, members
from ascend_opcheck.tensorfiles.formats import npy
from ascend_opcheck.tensorfiles.records import RAW_HINT, Entry
from ascend_opcheck.tensorfiles.storage import DataFile


def recognises(file: DataFile) -> bool:
    return is_zip(file)


def entries(file: DataFile) -> list[Entry]:
    arrays = [member for member in members(file) if member.name.endswith(".npy")]
    if not arrays:
        raise OpcheckError(
            "this ZIP file holds no .npy arrays and no torch.save data",
            f"unpack it and name the tensor file; {RAW_HINT}",
            file.location,
        )
    return [_entry(member) for member in arrays]


def _entry(member: Member) -> Entry:
    head = member.head(npy.LONGEST_PREAMBLE)
    keys = {"name": member.name.removesuffix(".npy")}
    return npy.array_entry(head, member.size, lambda: member.verified, member.file.location, keys)
