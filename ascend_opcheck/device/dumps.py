"""What DumpTensor and its kind print, in the form of the vendor's newest printer."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Access, Operation, Pipe
from ascend_opcheck.device.memory.bounds import check_bounds
from ascend_opcheck.device.memory.tensor import Space, Tensor
from ascend_opcheck.device.rules import Rule
from ascend_opcheck.numerics.dtypes import BFLOAT16, FLOAT, HALF, Array

_MOST_BYTES = 30 * 1024
_MOST_CELLS = 1 << 20
_VALUES_PER_LINE = 30
_POSITIONS = {Space.BUFFER: "UB", Space.GLOBAL: "GM", Space.REGISTER: "REG"}
_TYPE_NAMES = {HALF: "float16", FLOAT: "float32"}


def dump(core: Core, api: str, tensor: Tensor, desc: int, shape: Sequence[int] = ()) -> str:
    """All of `tensor`. Looking at never-written bytes, or at another core's, is no fault."""
    if tensor.size > _MOST_BYTES or math.prod(shape) > _MOST_CELLS:
        core.journal.warn(
            Rule.NO_OP,
            f"{api} prints nothing: a device prints at most {_MOST_BYTES} bytes in one call",
            "dump it in pieces",
        )
        return ""
    operation = Operation(api, Pipe.S, [Access(tensor, tensor.length)], core.journal.location)
    check_bounds(operation, core.journal)
    header = (
        f"[AIV Block {core.index}] DumpTensor: desc={desc}, addr={tensor.address:#x}, "
        f"data_type={_TYPE_NAMES.get(tensor.dtype, tensor.dtype.name)}, "
        f"position={_POSITIONS[tensor.memory.space]}, dump_size={tensor.length}"
    )
    cells = _cells(tensor)
    body = _shaped(cells, shape) if shape and all(shape) else _flat(cells)
    return f"{header}\n{body}\n"


def _cells(tensor: Tensor) -> list[str]:
    dtype, bits = tensor.dtype, tensor.bits
    if not dtype.is_float:
        letter = "i" if dtype.kind == "signed" else "u"
        return list(bits.view(f"{letter}{dtype.size}").astype(str))
    if dtype is BFLOAT16:
        values: Array = (bits.astype(np.uint32) << 16).view(np.float32)
    else:
        values = bits.view(f"f{dtype.size}")
    # C prints the sign of a NaN, and Python does not.
    return list(np.where(np.isnan(values) & np.signbit(values), "-nan", np.char.mod("%f", values)))


def _flat(cells: list[str]) -> str:
    """The first line holds one value more than the others."""
    starts = [0, *range(_VALUES_PER_LINE + 1, len(cells), _VALUES_PER_LINE)]
    stops = [*starts[1:], len(cells)]
    lines = [", ".join(cells[start:stop]) for start, stop in zip(starts, stops, strict=True)]
    return "[" + ", \n".join(lines) + "]"


def _shaped(cells: list[str], shape: Sequence[int]) -> str:
    """A row to a line. Surplus values are left out, and a dash stands for each missing one."""
    size = math.prod(shape)
    remark = ""
    if size != len(cells):
        why = "data is not enough" if size > len(cells) else "dumpSize is greater than shapeSize"
        remark = f"shape is {list(shape)}, dumpSize is {len(cells)}, {why}.\n"
    groups = cells[:size] + ["-"] * (size - len(cells))
    separator = ","
    for length in reversed(shape):
        starts = range(0, len(groups), length)
        groups = ["[" + separator.join(groups[start : start + length]) + "]" for start in starts]
        separator = ",\n"
    return remark + groups[0]
