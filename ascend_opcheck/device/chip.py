"""What the cores of one run share: the product, the settings, the journal and global memory."""

from __future__ import annotations

from collections.abc import Mapping

from ascend_opcheck.device.assumptions import Assumptions, check_assumption
from ascend_opcheck.device.journal import Journal
from ascend_opcheck.device.memory.races import Histories
from ascend_opcheck.device.memory.tensor import Allocation, Memory, Space
from ascend_opcheck.device.products import DEFAULT_PRODUCT, Product
from ascend_opcheck.device.scalar.cache import StoredLines
from ascend_opcheck.device.scalar.polling import SmallWrites
from ascend_opcheck.device.sync.waits import MeetingPlaces


class Launch:
    """One run of a kernel on all its blocks. Everything in it precedes the next launch."""

    def __init__(self, blocks: int, auto_sync: bool = True) -> None:
        self.blocks = blocks
        self.auto_sync = auto_sync
        self.histories = Histories()
        self.meeting_places = MeetingPlaces(blocks)
        self.stored_lines: StoredLines = {}
        self.small_writes = SmallWrites()


class Chip:
    def __init__(
        self,
        product: Product = DEFAULT_PRODUCT,
        assume: Mapping[str, str] | None = None,
        *,
        trace: bool = False,
        saturate: bool = False,
    ) -> None:
        for name, value in (assume or {}).items():
            check_assumption(name, value)
        self.product = product
        self.assume = Assumptions(product.arch, assume or {})
        self.journal = Journal(trace=trace)
        self.saturate = saturate
        """Whether each core starts with its saturation switch on."""
        self.launch: Launch | None = None
        """None for snippets, whose calls run one after another so that nothing can race."""

    def allocate(self, name: str, size: int) -> Allocation:
        """Global memory that has never been written."""
        return Allocation(name, Memory(size, Space.GLOBAL), 0, size, "GM")
