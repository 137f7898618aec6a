"""What the cores of one run share: the product, the settings, the journal and global memory."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ascend_opcheck.device.assumptions import Assumptions, check_assumption
from ascend_opcheck.device.journal import Journal
from ascend_opcheck.device.memory.races import Histories
from ascend_opcheck.device.memory.tensor import Allocation, Memory, Space
from ascend_opcheck.device.products import DEFAULT_PRODUCT, Product


@dataclass
class Launch:
    """One run of a kernel on all its blocks. Everything in it precedes the next launch."""

    blocks: int
    auto_sync: bool = True
    histories: Histories = field(default_factory=Histories)


class Chip:
    def __init__(
        self,
        product: Product = DEFAULT_PRODUCT,
        assume: Mapping[str, str] | None = None,
        *,
        trace: bool = False,
    ) -> None:
        for name, value in (assume or {}).items():
            check_assumption(name, value)
        self.product = product
        self.assume = Assumptions(product.arch, assume or {})
        self.journal = Journal(trace=trace)
        self.launch: Launch | None = None
        """None for snippets, whose calls run one after another so that nothing can race."""

    def allocate(self, name: str, size: int) -> Allocation:
        """Global memory that has never been written."""
        return Allocation(name, Memory(size, Space.GLOBAL), 0, size, "GM")
