"""The calls that work on one scalar: counting its bits, converting it, and the cycle counter."""

from __future__ import annotations

from ascend_opcheck.ascendc.declarations import Arguments, Declaration, Use, overloads
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Scalar
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import DeviceError, Rule, Unsupported
from ascend_opcheck.device.vector.softfloat import float_to_integer, narrow, widen
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, INT32, UINT64
from ascend_opcheck.numerics.modes import RoundMode

_NEWER_ARCHS = (Arch.V3510, Arch.V2201)
_ARCHS = (*_NEWER_ARCHS, Arch.V2002)
_CAST_MODES = {
    HALF: (RoundMode.ODD,),
    INT32: (RoundMode.ROUND, RoundMode.CEIL, RoundMode.FLOOR, RoundMode.RINT),
}


def _require(core: Core, api: str, archs: tuple[Arch, ...] = _ARCHS) -> None:
    if core.product.arch not in archs:
        raise Unsupported(
            Rule.UNSUPPORTED_PRODUCT, f"{core.product} has no {api}", "use atlas-a2 or atlas-350"
        )


def _count_leading_zeros(core: Core, args: Arguments) -> int:
    _require(core, args.api)
    return 64 - int(args.valueIn).bit_length()


def _count_like_sign(core: Core, args: Arguments) -> int:
    """The sign bit itself is not counted, and a value whose bits are all alike gives -1."""
    _require(core, args.api)
    differing = int(~args.valueIn if args.valueIn < 0 else args.valueIn)
    return 63 - differing.bit_length() if differing else -1


def _sought_bits(core: Core, args: Arguments) -> int:
    """A 1 wherever the value has the bit `countValue`."""
    _require(core, args.api)
    if args.countValue not in (0, 1):
        message = f"{args.api}: countValue is {args.countValue}"
        raise DeviceError(Rule.UNSUPPORTED_MODE, message, "use 0 or 1")
    return int(args.valueIn if args.countValue else args.valueIn ^ UINT64.all_ones)


def _find_first(core: Core, args: Arguments) -> int:
    bits = _sought_bits(core, args)
    lowest = bits & -bits
    return lowest.bit_length() - 1


def _cast(core: Core, args: Arguments) -> Scalar:
    _require(core, args.api)
    target, mode = args.U, args.roundMode
    if args.T is not FLOAT or mode not in _CAST_MODES.get(target, ()):
        raise Unsupported(
            Rule.UNSUPPORTED_MODE,
            f"a scalar Cast does not convert {args.T} to {target} with CAST_{mode.name}",
            "convert float to half with CAST_ODD, or to int32_t with CAST_ROUND, CAST_CEIL, "
            "CAST_FLOOR or CAST_RINT",
        )
    value = widen(FLOAT.array(args.valueIn.pattern), FLOAT)
    if target is HALF:
        bits, _ = narrow(value, HALF, mode)
    else:
        bits = float_to_integer(value, INT32, mode, clamp=True)
    return Scalar(target, int(bits[0]))


def _system_cycle(core: Core, args: Arguments) -> int:
    _require(core, args.api, _NEWER_ARCHS)
    if core.assume.rely_on("system_cycle") == "count":
        core.cycles += 1
    return core.cycles


_BIT_SEARCH = "int64_t <int32_t countValue>(uint64_t valueIn)"

DECLARATIONS: list[Declaration] = [
    *overloads(
        "CountLeadingZero ScalarCountLeadingZero",
        _count_leading_zeros,
        "int64_t (uint64_t valueIn)",
    ),
    *overloads("CountBitsCntSameAsSignBit", _count_like_sign, "int64_t (int64_t valueIn)"),
    *overloads(
        "GetBitCount ScalarGetCountOfValue",
        lambda core, args: _sought_bits(core, args).bit_count(),
        _BIT_SEARCH,
    ),
    *overloads("GetSFFValue ScalarGetSFFValue", _find_first, _BIT_SEARCH),
    # The header makes this one of the forms of Cast too.
    *overloads("ScalarCast", _cast, "U <typename T, typename U, RoundMode roundMode>(T valueIn)"),
    *overloads("GetSystemCycle", _system_cycle, "int64_t ()", use=Use.KERNELS),
]
