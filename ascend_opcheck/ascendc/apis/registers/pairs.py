"""RegTraitNumTwo: two registers that together hold 64 lanes of a 64-bit type.

The model keeps a pair as one register for two passes, so the usual handlers serve. Only the mask
differs: it has 4 bits for each lane, as if the lanes had 32 bits.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ascend_opcheck.ascendc.declarations import Arguments, Declaration, Handler, Overload
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.device.vector.registers import masks
from ascend_opcheck.device.vector.registers.contents import is_pair
from ascend_opcheck.device.vector.registers.instructions import REGISTER_INSTRUCTIONS

_BY_LANE = {
    *REGISTER_INSTRUCTIONS,
    *("Copy", "Mula", "FusedAbsSub", "Select", "Compare", "Compares", "CompareScalar", "Arange"),
}
_TRANSFERS = ("LoadAlign", "StoreAlign", "DataCopy")
_FIX = "use RegTraitNumOne, with twice the passes"


def taking_pairs(declaration: Declaration) -> Declaration:
    """Every call that takes a RegTensor must either handle a pair, or refuse it."""
    if isinstance(declaration, Overload) and "RegTensor<" in declaration.text:
        return replace(declaration, handler=partial(_call, declaration.handler))
    return declaration


def _call(handler: Handler, core: Core, args: Arguments) -> object:
    registers = [value for value in vars(args).values() if isinstance(value, Tensor)]
    if not any(map(is_pair, registers)):
        return handler(core, args)
    if any(is_pair(each) != (each.dtype.bits == 64) for each in registers):
        raise NotModelled(f"{args.api} on this mixture of types and RegTraits", _FIX)
    if args.api == "Reg::Cast":
        return handler(core, args)
    if not (_is_plain_transfer(args) or _is_by_lane(args, registers)):
        raise NotModelled(f"this form of {args.api} with RegTraitNumTwo", _FIX)
    # The arguments may be kept for the next call, so the caller's mask must stay as it is.
    for_pair = Arguments(**vars(args))
    if args.get("mask") is not None:
        for_pair.mask = masks.for_pair(args.mask)
    handler(core, for_pair)
    if args.api.startswith("Reg::Compare"):
        args.dst = masks.from_pair(for_pair.dst)
    for pointer in ("srcAddr", "dstAddr"):
        if args.get(pointer) is not None:
            setattr(args, pointer, getattr(for_pair, pointer))
    return None


def _is_plain_transfer(args: Arguments) -> bool:
    return args.api.removeprefix("Reg::") in _TRANSFERS and args.get("dist") == "DIST_NORM"


def _is_by_lane(args: Arguments, registers: list[Tensor]) -> bool:
    return args.api.removeprefix("Reg::") in _BY_LANE and all(map(is_pair, registers))
