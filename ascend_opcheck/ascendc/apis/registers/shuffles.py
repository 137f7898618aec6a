"""The Reg calls that move lanes within and between registers."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis.registers.common import CONVERTING, UNARY
from ascend_opcheck.ascendc.declarations import Arguments, Declaration, overloads
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.vector.registers import shuffles


def _pack(core: Core, args: Arguments) -> None:
    shuffles.pack(core.unit, args.dstReg, args.srcReg, args.part == "HIGHEST")


def _unpack(core: Core, args: Arguments) -> None:
    shuffles.unpack(core.unit, args.dstReg, args.srcReg, args.part == "HIGHEST")


def _interleave(core: Core, args: Arguments) -> None:
    shuffles.interleave(core.unit, (args.dstReg0, args.dstReg1), (args.srcReg0, args.srcReg1))


def _deinterleave(core: Core, args: Arguments) -> None:
    shuffles.deinterleave(core.unit, (args.dstReg0, args.dstReg1), (args.srcReg0, args.srcReg1))


def _gather(core: Core, args: Arguments) -> None:
    shuffles.gather(core.unit, args.dstReg, args.srcReg, args.indexReg)


_BY_HALVES = f"<typename T, typename U, HighLowPart part = LOWEST>({CONVERTING})"
_IN_PAIRS = (
    "<typename T>(RegTensor<T> dstReg0, RegTensor<T> dstReg1, RegTensor<T> srcReg0, "
    "RegTensor<T> srcReg1)"
)

DECLARATIONS: list[Declaration] = [
    *overloads("Reg::Pack", _pack, _BY_HALVES),
    *overloads("Reg::UnPack", _unpack, _BY_HALVES),
    *overloads("Reg::Interleave", _interleave, _IN_PAIRS),
    *overloads("Reg::DeInterleave", _deinterleave, _IN_PAIRS),
    *overloads("Reg::Gather", _gather, f"<typename T, typename U>({UNARY}, RegTensor<U> indexReg)"),
]
