"""The types and the parts of prototypes that several groups of Reg calls share."""

from __future__ import annotations

from ascend_opcheck.ascendc.declarations import Constant, Declaration, StructType, enum
from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.ascendc.values import Struct
from ascend_opcheck.numerics.dtypes import INT32

MERGE = "MaskMergeMode mode = ZEROING"
UNARY = "RegTensor<T> dstReg, RegTensor<T> srcReg"
CONVERTING = "RegTensor<T> dstReg, RegTensor<U> srcReg"
BINARY = "RegTensor<T> dstReg, RegTensor<T> srcReg0, RegTensor<T> srcReg1, MaskReg mask"


def in_reg(names: str) -> str:
    return " ".join(f"Reg::{name}" for name in names.split())


DECLARATIONS: list[Declaration] = [
    enum("Reg::MaskMergeMode", "UNKNOWN MERGING ZEROING"),
    enum("Reg::HighLowPart", "LOWEST HIGHEST"),
    StructType("Reg::RegTrait", "int32_t REG_NUM = 1"),
    Constant("Reg::RegTraitNumOne", Struct("RegTrait", {})),
    Constant("Reg::RegTraitNumTwo", Struct("RegTrait", {"REG_NUM": Number(INT32, 2)})),
]
