"""The modes, parameter structs and constants that several families of APIs share."""

from __future__ import annotations

from ascend_opcheck.ascendc.declarations import Arguments, Constant, Declaration, StructType, enum
from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.ascendc.values import Enumerator, Struct
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.memory.tensor import Tensor, TensorOrScalar
from ascend_opcheck.device.products import BLOCK_BYTES, MAX_REPEATS, REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.masks import Extent, FirstN, Mask, Strided
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import INT32, UINT8, UINT16, UINT32, UINT64, DType
from ascend_opcheck.numerics.modes import CmpMode, Mode, RoundMode, SelMode

_MODE_KINDS: dict[type, str] = {RoundMode: "RoundMode", CmpMode: "CMPMODE", SelMode: "SELMODE"}

# The endings of a strided call's parameters, by how many sources it has.
UNARY_STRIDES = "MASK, uint8_t repeatTime, UnaryRepeatParams repeatParams"
BINARY_STRIDES = "MASK, uint8_t repeatTime, BinaryRepeatParams repeatParams"
SET_MASK = "bool isSetMask = true"
SCALAR_SIDE = "BinaryConfig config = DEFAULT_BINARY_CONFIG"
_STRIDE_FIELDS = (
    *("dstBlkStride", "srcBlkStride", "src0BlkStride", "src1BlkStride"),
    *("dstRepStride", "srcRepStride", "src0RepStride", "src1RepStride"),
)


def enumerator_of(mode: Mode) -> Enumerator:
    prefix = "CAST_" if isinstance(mode, RoundMode) else ""
    return Enumerator(_MODE_KINDS[type(mode)], prefix + mode.name)


MODES: dict[Enumerator, Mode] = {
    enumerator_of(mode): mode for mode in (*RoundMode, *CmpMode, *SelMode)
}


def _members(kind: str) -> list[str]:
    return [each.name for each in MODES if each.kind == kind]


def extent_of(args: Arguments, dtype: DType) -> Extent:
    """The lanes of a first-n call, or of one that ends in UNARY_STRIDES or BINARY_STRIDES."""
    set_mask = args.get("isSetMask", True)
    if args.get("mask") is None:
        return FirstN(args.count, set_mask)
    return Strided(mask_of(args, dtype), args.repeatTime, strides_of(args.repeatParams), set_mask)


def strides_of(params: Arguments) -> tuple[int, ...]:
    """The block strides, then the repeat strides."""
    for field in ("repeatStrideMode", "strideSizeMode", "halfBlock"):
        if params.get(field):
            raise OpcheckError(f"the repeat parameter {field} is not modelled", "leave it false")
    fields = vars(params)
    return tuple(fields[name] for name in _STRIDE_FIELDS if name in fields)


def mask_of(args: Arguments, dtype: DType) -> Mask:
    if isinstance(args.mask, int):
        return args.mask
    # A device reads two words whatever the array's length, but only 16-bit lanes use the second.
    if len(args.mask) < (2 if dtype.size <= 2 else 1):
        raise DeviceError(
            Rule.MASK_RANGE,
            f"{args.api}: the mask array is too short, so lanes 64 to 127 follow whatever lies "
            "after it",
            "give the array two words: {low, high}",
        )
    return args.mask[0], args.mask[1] if len(args.mask) > 1 else 0


def with_scalar_from_tensor(core: Core, args: Arguments) -> list[TensorOrScalar]:
    """src0 and src1, where arch 3510 lets the first element of a tensor stand for the scalar."""
    sources: list[TensorOrScalar] = [args.src0, args.src1]
    if all(isinstance(each, Tensor) for each in sources) and core.product.arch is Arch.V3510:
        side = args.config.scalarTensorIndex
        if side not in (0, 1):
            raise OpcheckError(
                f"{args.api} has no source {side}", "set scalarTensorIndex to 0 or 1"
            )
        sources[side] = core.get_value((args.src0, args.src1)[side], 0, Pipe.V)
    return sources


def either_side(dtype: str) -> list[str]:
    """The three ways in which src0 and src1 can be a tensor and a scalar."""
    tensor = f"LocalTensor<{dtype}>"
    pairs = ((tensor, dtype), (dtype, tensor), (tensor, tensor))
    return [f"{first} src0, {second} src1" for first, second in pairs]


def _numbers(dtype: DType, **values: int) -> list[Constant]:
    return [Constant(name, Number(dtype, value)) for name, value in values.items()]


_UNUSED_FIELDS = (
    "uint32_t blockNumber = 8, bool repeatStrideMode = false, bool strideSizeMode = false"
)

DECLARATIONS: list[Declaration] = [
    # UNKNOWN is for the CastTrait of a conversion that does not round.
    enum("RoundMode", [*_members("RoundMode"), "UNKNOWN"]),
    enum("CMPMODE", _members("CMPMODE")),
    enum("SELMODE", _members("SELMODE")),
    StructType(
        "UnaryRepeatParams",
        "uint16_t dstBlkStride = 1, uint16_t srcBlkStride = 1, uint8_t dstRepStride = 8, "
        f"uint8_t srcRepStride = 8, bool halfBlock = false, {_UNUSED_FIELDS}",
        constructors=(4, 5),
    ),
    StructType(
        "BinaryRepeatParams",
        "uint8_t dstBlkStride = 1, uint8_t src0BlkStride = 1, uint8_t src1BlkStride = 1, "
        "uint8_t dstRepStride = 8, uint8_t src0RepStride = 8, uint8_t src1RepStride = 8, "
        + _UNUSED_FIELDS,
        constructors=(6,),
    ),
    StructType("BinaryConfig", "int8_t scalarTensorIndex = 1"),
    Constant("DEFAULT_BINARY_CONFIG", Struct("BinaryConfig", {})),
    *_numbers(UINT64, MASK_PLACEHOLDER=0, FULL_MASK=UINT64.highest),
    *_numbers(UINT16, ONE_BLK_SIZE=BLOCK_BYTES, ONE_REPEAT_BYTE_SIZE=REPEAT_BYTES),
    *_numbers(UINT32, VECTOR_REG_WIDTH=REPEAT_BYTES),
    *_numbers(UINT8, MAX_REPEAT_TIMES=MAX_REPEATS, DEFAULT_BLK_STRIDE=1, DEFAULT_REPEAT_STRIDE=8),
    *_numbers(
        INT32,
        DEFAULT_BLK_NUM=8,
        DEFAULT_C0_SIZE=32,
        BLOCK_CUBE=16,
        ONE_BYTE_BIT_SIZE=8,
        HALF_DEFAULT_REPEAT_STRIDE=4,
        ONE_FOURTH_DEFAULT_REPEAT_STRIDE=2,
        B8_DATA_NUM_PER_BLOCK=32,
        B16_DATA_NUM_PER_BLOCK=16,
        B32_DATA_NUM_PER_BLOCK=8,
        B16_DATA_NUM_PER_REPEAT=128,
        B32_DATA_NUM_PER_REPEAT=64,
        B16_BYTE_SIZE=2,
        B32_BYTE_SIZE=4,
        ONE_BLK_FLOAT_NUM=8,
        ONE_BLK_HALF_NUM=16,
        ONE_REPEAT_FLOAT_SIZE=64,
        ONE_REPEAT_HALF_SIZE=128,
    ),
]
