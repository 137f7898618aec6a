"""The calls that set and read a core's state: the vector mask and the saturation switches."""

from __future__ import annotations

from ascend_opcheck.ascendc.declarations import Arguments, Declaration, enum, overloads
from ascend_opcheck.device.core import Core
from ascend_opcheck.errors import OpcheckError

_BITS = "<int8_t startBit, int8_t endBit>"


def _set_mask_length(core: Core, args: Arguments) -> None:
    core.masks.set_length(args.T, args.len, counter=args.mode == "COUNTER")


def _control_bits(args: Arguments) -> range:
    if not 0 <= args.startBit <= args.endBit < 64:
        raise OpcheckError(
            f"{args.api} has no bits {args.startBit} to {args.endBit}",
            f"write {args.api}<48, 48>, or another range of bits",
        )
    return range(args.startBit, args.endBit + 1)


def _set_control(core: Core, args: Arguments) -> None:
    for place, bit in enumerate(_control_bits(args)):
        core.control.set_bit(bit, args.value >> place)


def _get_control(core: Core, args: Arguments) -> int:
    return sum(core.control.get_bit(bit) << place for place, bit in enumerate(_control_bits(args)))


def _reset_control(core: Core, args: Arguments) -> None:
    for bit in _control_bits(args):
        core.control.reset_bit(bit)


DECLARATIONS: list[Declaration] = [
    enum("MaskMode", "NORMAL COUNTER"),
    *overloads("SetMaskNorm", lambda core, args: core.masks.set_norm(), "()"),
    *overloads("SetMaskCount", lambda core, args: core.masks.set_count(), "()"),
    *overloads("ResetMask", lambda core, args: core.masks.reset(), "()"),
    *overloads(
        "SetVectorMask", _set_mask_length, "<typename T, MaskMode mode = NORMAL>(int32_t len)"
    ),
    *overloads(
        "SetVectorMask",
        lambda core, args: core.masks.set_words(args.maskHigh, args.maskLow),
        "<typename T, MaskMode mode = NORMAL>(uint64_t maskHigh, uint64_t maskLow)",
    ),
    *overloads("SetCtrlSpr", _set_control, f"{_BITS}(int64_t value)"),
    *overloads("GetCtrlSpr", _get_control, f"int64_t {_BITS}()"),
    *overloads("ResetCtrlSpr", _reset_control, f"{_BITS}()"),
    enum("SaturationMode", "FLOAT CAST"),
    *overloads(
        "SetSaturationFlag",
        lambda core, args: core.control.set_flag(args.mode, args.enableSat),
        "<SaturationMode mode>(bool enableSat)",
    ),
    *overloads(
        "GetSaturationFlag",
        lambda core, args: core.control.get_flag(args.mode),
        "bool <SaturationMode mode>()",
    ),
]
