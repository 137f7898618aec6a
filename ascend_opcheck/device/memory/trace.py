"""The watcher that turns operations into the steps that `--trace` prints."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.memory.access import Access, Operation
from ascend_opcheck.device.memory.tensor import Space
from ascend_opcheck.numerics.spans import Spans


def reads_and_writes(operation: Operation) -> tuple[tuple[str, ...], str]:
    """Each operand that is read, and all that is written, in words."""
    touched = [access for access in operation.accesses if access.reach]
    reads = tuple(_describe(access) for access in touched if not access.is_write)
    return reads, "; ".join(_describe(access) for access in touched if access.is_write)


def _describe(access: Access) -> str:
    tensor = access.tensor
    if tensor.memory.space is Space.REGISTER:
        return tensor.name
    if access.elements is None:
        return f"{tensor.name} bytes {Spans(((tensor.address, access.stop),))}"
    used = np.zeros(access.stop - tensor.address, bool)
    used[access.addresses() - tensor.address] = True
    return f"{tensor.name} bytes {Spans.of(used, tensor.address)}"
