"""The vendor's mode enumerations, with the vendor's values."""

from __future__ import annotations

from enum import Enum
from typing import TypeAlias


class _Mode(Enum):
    def __str__(self) -> str:
        """The short spelling used in case files and ids."""
        return self.name.lower()


class RoundMode(_Mode):
    NONE = 0
    RINT = 1
    FLOOR = 2
    CEIL = 3
    ROUND = 4
    TRUNC = 5
    ODD = 6
    HYBRID = 7


class CmpMode(_Mode):
    LT = 0
    GT = 1
    EQ = 2
    LE = 3
    GE = 4
    NE = 5


class SelMode(_Mode):
    VSEL_CMPMASK_SPR = 0
    VSEL_TENSOR_SCALAR_MODE = 1
    VSEL_TENSOR_TENSOR_MODE = 2

    def __str__(self) -> str:
        return str(self.value)


Mode: TypeAlias = RoundMode | CmpMode | SelMode

MODE_AXES: dict[str, type[Mode]] = {
    "round_mode": RoundMode,
    "cmp_mode": CmpMode,
    "sel_mode": SelMode,
}


def find_mode(kind: type[Mode], text: str) -> Mode | None:
    """The mode spelled `rint`, `CAST_RINT`, `AscendC::CMPMODE::LT`, `0` and so on."""
    word = text.rpartition("::")[2].lower().removeprefix("cast_")
    return next((mode for mode in kind if word in (str(mode), mode.name.lower())), None)
