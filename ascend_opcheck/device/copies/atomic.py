"""The atomic mode, in which a copy to global memory combines with what is there already."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.chip import Chip
from ascend_opcheck.device.memory.access import Access, Undefined
from ascend_opcheck.device.memory.door import Door
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector.instruction import LaneContext
from ascend_opcheck.device.vector.instructions.arithmetic import add, maximum, minimum
from ascend_opcheck.device.vector.support import find_support, on, row
from ascend_opcheck.numerics.dtypes import FLOAT, DType

_COMPARING = on(row("i8 i16 i32 f16 bf16 f32"), Arch.V3510, Arch.V2201)
_TYPED = _COMPARING | {Arch.V3002: row("i16 i32 f16 f32"), Arch.V2002: row("i16 f16 f32")}
_SUPPORT = {
    "SetAtomicAdd": _TYPED | {Arch.V1001: row("f32")},
    "SetAtomicMax": _COMPARING,
    "SetAtomicMin": _COMPARING,
    "SetAtomicType": _TYPED,
}
_ARITHMETIC = {"SetAtomicAdd": add, "SetAtomicMax": maximum, "SetAtomicMin": minimum}


class AtomicMode:
    def __init__(self, chip: Chip, door: Door) -> None:
        self._chip = chip
        self._door = door
        self.switch: str | None = None
        """The API that switched the mode on."""
        self.location = chip.journal.location
        """Where it was called."""
        self.dtype = FLOAT
        """What the bytes are taken for, whatever the type of the tensors."""

    def switch_on(self, api: str, dtype: DType) -> None:
        self.set_type(api, dtype)
        self.switch, self.location = api, self._chip.journal.location

    def switch_off(self) -> None:
        self.switch = None

    def set_type(self, api: str, dtype: DType) -> None:
        find_support(api, _SUPPORT[api], self._chip.product, dtype, dtype, None)
        self.dtype = dtype

    def combine(self, api: str, read: Access, write: Access) -> None:
        """Carry out a declared copy, whose tensors have the mode's type."""
        assert self.switch
        dtype, chip = self.dtype, self._chip
        new, new_undefined = self._door.read(api, read)
        old, old_undefined = self._door.read(api, write)
        with np.errstate(all="ignore"):
            context = LaneContext(dtype, dtype, chip.product.arch, chip.assume)
            result = _ARITHMETIC[self.switch](context, old, new)
        if dtype.is_float:
            nan = (result & dtype.magnitude_mask) > dtype.infinity
            if nan.any():
                is_quiet = chip.assume.rely_on("nan_payload") == "quiet"
                result[nan] = dtype.quiet_nan if is_quiet else dtype.magnitude_mask
        first_reads = [each.first_read for each in (new_undefined, old_undefined) if each]
        if not first_reads:
            self._door.write(write, result)
            return
        first_read = np.maximum.reduce(first_reads)
        spoilt = (first_read != 0) * dtype.storage.type(dtype.all_ones)
        self._door.write(write, result, Undefined(spoilt, first_read))
