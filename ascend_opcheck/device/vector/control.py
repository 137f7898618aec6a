"""The bits of the CTRL register that govern saturation."""

from __future__ import annotations

from ascend_opcheck.device.assumptions import Assumptions
from ascend_opcheck.device.products import SATURATING_ARCHS, Arch, Product
from ascend_opcheck.device.rules import DeviceError, Rule, Unsupported
from ascend_opcheck.numerics.dtypes import HALF, DType

# The bits' numbers, each named for what a 1 in it means.
KEEP_NON_FINITE = 48
CLAMP_INTEGERS = 53
WRAP_CASTS = 59
GLOBAL_SWITCH = 60

_RESET_VALUES = {KEEP_NON_FINITE: 0, CLAMP_INTEGERS: 0, WRAP_CASTS: 0, GLOBAL_SWITCH: 1}
# The bits that SetCtrlSpr and GetCtrlSpr reach.
_EXPOSED = {Arch.V3510: tuple(_RESET_VALUES), Arch.V2201: (KEEP_NON_FINITE,)}
_FLAG_BITS = {"FLOAT": KEEP_NON_FINITE, "CAST": WRAP_CASTS}


def check_switch(product: Product, *, integers: bool = False) -> None:
    """Refuse a request to saturate that the product cannot meet."""
    if integers and CLAMP_INTEGERS not in _EXPOSED.get(product.arch, ()):
        raise Unsupported(
            Rule.UNSUPPORTED_MODE,
            f"{product} has no saturation switch for integers",
            "set saturation: false",
        )
    if product.arch not in SATURATING_ARCHS:
        check_has_choice(product)


def check_has_choice(product: Product) -> None:
    """Refuse a product on which saturation cannot be both on and off."""
    if product.arch not in _EXPOSED:
        raise Unsupported(
            Rule.UNSUPPORTED_MODE, f"{product} has no saturation switch", "set saturation: false"
        )


class Control:
    def __init__(self, product: Product, assume: Assumptions | None = None) -> None:
        self._product = product
        self._assume = assume or Assumptions(product.arch, {})
        # Bit 48 resets to "saturate", but the documents call non-saturating the default.
        self._bits = _RESET_VALUES | {KEEP_NON_FINITE: 1}

    def saturate(self) -> None:
        """Turn on every kind of saturation that the product has, as a launcher may."""
        check_switch(self._product)
        self._bits[KEEP_NON_FINITE] = 0
        if CLAMP_INTEGERS in _EXPOSED.get(self._product.arch, ()):
            self._bits[CLAMP_INTEGERS] = 1

    def saturates(self, dtype: DType) -> bool:
        """Whether results of this type saturate, in an instruction that can saturate them."""
        if not dtype.is_float:
            return bool(self._bits[CLAMP_INTEGERS])
        if not self._bits[KEEP_NON_FINITE]:
            return True
        return dtype is HALF and self._assume.rely_on("half_overflow") == "saturate"

    @property
    def wraps_casts(self) -> bool:
        return bool(self._bits[WRAP_CASTS])

    @property
    def has_global_switch(self) -> bool:
        """Whether these bits govern Reg::Cast too, in place of each call's own SatMode."""
        return bool(self._bits[GLOBAL_SWITCH])

    def get_bit(self, bit: int) -> int:
        """GetCtrlSpr."""
        return self._bits[self._exposed("GetCtrlSpr", bit)]

    def set_bit(self, bit: int, value: int) -> None:
        """SetCtrlSpr."""
        self._bits[self._exposed("SetCtrlSpr", bit)] = value & 1

    def reset_bit(self, bit: int) -> None:
        """ResetCtrlSpr. Resetting bit 48 turns saturation on."""
        self._require("ResetCtrlSpr", Arch.V3510)
        self._bits[bit] = _RESET_VALUES[self._exposed("ResetCtrlSpr", bit)]

    def get_flag(self, kind: str) -> bool:
        """GetSaturationFlag, for FLOAT or CAST."""
        self._require("GetSaturationFlag", Arch.V2201)
        return not self._bits[_FLAG_BITS[kind]]

    def set_flag(self, kind: str, saturate: bool) -> None:
        """SetSaturationFlag, for FLOAT or CAST."""
        self._require("SetSaturationFlag", Arch.V2201)
        self._bits[_FLAG_BITS[kind]] = int(not saturate)

    def _require(self, api: str, *archs: Arch) -> None:
        if self._product.arch not in archs:
            raise Unsupported(
                Rule.UNSUPPORTED_PRODUCT,
                f"{self._product} has no {api}",
                "use SetCtrlSpr on atlas-350, and SetSaturationFlag on atlas-a2 and atlas-a3",
            )

    def _exposed(self, api: str, bit: int) -> int:
        self._require(api, *_EXPOSED)
        exposed = _EXPOSED[self._product.arch]
        if bit not in exposed:
            # `all` leaves out a product that lacks a known bit. Any other bit is a mistake.
            refusal = Unsupported if bit in _RESET_VALUES else DeviceError
            raise refusal(
                Rule.UNSUPPORTED_MODE,
                f"{api} on {self._product} does not model CTRL bit {bit}",
                f"use bit {', '.join(map(str, exposed))}",
            )
        return bit
