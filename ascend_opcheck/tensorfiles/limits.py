"""Bounds on what a file may claim or hold. docs/dumps.md lists them."""

from __future__ import annotations

from ascend_opcheck.errors import Location, OpcheckError

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30

NPY_HEADER_BYTES = 10 * KIB
SAFETENSORS_HEADER_BYTES = 16 * MIB
PICKLE_BYTES = 4 * MIB
DTYPE_TABLE_BYTES = 16 * MIB
INFLATED_BYTES = 4 * GIB
TEXT_BYTES = 256 * MIB
RANK = 32
RECORDS = 200_000
REPEATED_ELEMENTS = 1 << 28


def check_limit(what: str, amount: int, limit: int, location: Location, fix: str = "") -> None:
    if amount > limit:
        shown = f"{amount:,}" if amount < 1 << 80 else "astronomical"
        raise OpcheckError(
            f"{what} is {shown}, over the limit of {limit:,}",
            fix or "save the tensor on its own, as a raw or .npy file",
            location,
        )
