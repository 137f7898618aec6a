"""The types, enumerations, structs and constants that a kernel's headers declare."""

from __future__ import annotations

from collections.abc import Iterable

from ascend_opcheck.device.memory.tensor import POSITIONS
from ascend_opcheck.device.products import BLOCK_BYTES, MAX_REPEATS, REPEAT_BYTES
from ascend_opcheck.device.vector.instructions.approximate import ALGORITHMS_BY_API
from ascend_opcheck.device.vector.registers import MASK_PATTERNS
from ascend_opcheck.errors import OpcheckError, nearest, quote, suggest
from ascend_opcheck.numerics import dtypes
from ascend_opcheck.numerics.dtypes import FLOAT, INT8, INT32, UINT8, UINT16, UINT64, DType
from ascend_opcheck.numerics.modes import MODE_AXES, CmpMode, Mode, RoundMode, SelMode
from ascend_opcheck.snippet.interpreter.arithmetic import Number, boolean
from ascend_opcheck.snippet.interpreter.values import CType, Enumerator, Type, Value

SCALAR_TYPES: dict[str, DType] = {
    **{f"{dtype}_t": dtype for dtype in (*dtypes.INTEGERS, dtypes.BFLOAT16)},
    **{str(dtype): dtype for dtype in (dtypes.HALF, FLOAT, dtypes.DOUBLE, dtypes.BOOL)},
    "float16_t": dtypes.HALF,
    "float32_t": FLOAT,
    "size_t": UINT64,
    "uintptr_t": UINT64,
    "event_t": INT32,
    "TEventID": INT8,
}
CONTAINERS = ("LocalTensor", "RegTensor", "numeric_limits")
"""The types that take an element type."""
POOLS = ("TPipe", "TQue", "TQueBind", "TBuf", "LocalMemAllocator")
SAME_TYPE_TESTS = ("is_same", "is_same_v", "IsSameType")

MODE_KINDS: dict[type, str] = {RoundMode: "RoundMode", CmpMode: "CMPMODE", SelMode: "SELMODE"}


def enumerator_of(mode: Mode) -> Enumerator:
    return Enumerator(MODE_KINDS[type(mode)], "CAST_" * isinstance(mode, RoundMode) + mode.name)


MODES: dict[Enumerator, Mode] = {
    enumerator_of(mode): mode for kind in MODE_AXES.values() for mode in kind
}

_PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX")
ENUMS: dict[str, tuple[str, ...]] = {
    **{
        kind: tuple(mode.name for mode in MODES if mode.kind == kind)
        for kind in MODE_KINDS.values()
    },
    **{f"{api}Algo": names for api, names in ALGORITHMS_BY_API.items()},
    "MaskMode": ("NORMAL", "COUNTER"),
    "SaturationMode": ("FLOAT", "CAST"),
    "TPosition": POSITIONS,
    "Hardware": ("UB",),
    "MaskPattern": MASK_PATTERNS,
    "MaskMergeMode": ("ZEROING", "MERGING"),
    "PostLiteral": ("POST_MODE_NORMAL", "POST_MODE_UPDATE"),
    "LoadDist": ("DIST_NORM",),
    "StoreDist": ("DIST_NORM", "DIST_NORM_B8", "DIST_NORM_B16", "DIST_NORM_B32"),
    "MaskDist": ("DIST_NORM",),
    "RegTrait": ("RegTraitNumOne",),
    "HardEvent": tuple(f"{first}_{second}" for first in _PIPES for second in _PIPES),
    "MemType": ("VEC_STORE", "VEC_LOAD", "SCALAR_STORE", "SCALAR_LOAD", "VEC_ALL", "SCALAR_ALL"),
    "pipe_t": tuple(f"PIPE_{pipe}" for pipe in (*_PIPES, "ALL")),
}


def _strides(operands: str, block_type: DType) -> dict[str, Value]:
    fields = (("BlkStride", Number(block_type, 1)), ("RepStride", Number(UINT8, 8)))
    return {name + suffix: default for suffix, default in fields for name in operands.split()}


def _algorithm(api: str) -> dict[str, Value]:
    return {"algo": Enumerator(f"{api}Algo", "INTRINSIC")}


_MERGE_MODE: dict[str, Value] = {"mrgMode": Enumerator("MaskMergeMode", "ZEROING")}
STRUCTS: dict[str, dict[str, Value]] = {
    "UnaryRepeatParams": _strides("dst src", UINT16),
    "BinaryRepeatParams": _strides("dst src0 src1", UINT8),
    "BinaryConfig": {"scalarTensorIndex": Number(INT8, 1)},
    **{f"{api}Config": {"isReuseSource": boolean(False)} for api in ("IsInf", "IsNan", "Rint")},
    **{f"{api}Config": _algorithm(api) for api in ALGORITHMS_BY_API},
    **{f"{api}SpecificMode": _MERGE_MODE | _algorithm(api) for api in ("Exp", "Ln")},
    **{
        f"{api}SpecificMode": _MERGE_MODE | {"precisionMode": boolean(False)} | _algorithm(api)
        for api in ("Div", "Sqrt")
    },
}
"""Each struct's fields in the vendor's order, with their defaults."""

PLACEHOLDER_TYPES = (CType("DefaultType"), CType("BinaryDefaultType"))
TYPES: dict[str, Type] = {
    **SCALAR_TYPES,
    **{name: CType(name) for name in ("auto", "void", "MaskReg", *CONTAINERS, *ENUMS, *STRUCTS)},
    **{placeholder.name: placeholder for placeholder in PLACEHOLDER_TYPES},
    **dict.fromkeys(POOLS, CType("TQue")),
    "QuePosition": CType("TPosition"),
}


def _integer_limits() -> Iterable[tuple[str, Number]]:
    for dtype in dtypes.INTEGERS:
        promoted = dtype if dtype.bits >= 32 else INT32
        yield f"{dtype.name.upper()}_MAX", Number(promoted, dtype.highest, dtype.lowest == 0)
        if dtype.lowest:
            yield f"{dtype.name.upper()}_MIN", Number(promoted, dtype.lowest)


CONSTANTS: dict[str, Value] = {
    **{f"{kind}::{name}": Enumerator(kind, name) for kind in ENUMS for name in ENUMS[kind]},
    **{f"QuePosition::{name}": Enumerator("TPosition", name) for name in POSITIONS},
    **{name: Enumerator(kind, name) for kind in ("pipe_t", "RegTrait") for name in ENUMS[kind]},
    **{f"EVENT_ID{number}": Number(INT32, number) for number in range(8)},
    **dict(_integer_limits()),
    "true": boolean(True),
    "false": boolean(False),
    "INFINITY": Number(FLOAT, FLOAT.infinity),
    "NAN": Number(FLOAT, FLOAT.quiet_nan),
    "FLT_MAX": Number(FLOAT, FLOAT.max_finite),
    "FLT_MIN": Number(FLOAT, FLOAT.min_normal),
    "MASK_PLACEHOLDER": Number(UINT64, 0),
    "ONE_BLK_SIZE": Number(UINT16, BLOCK_BYTES),
    "ONE_REPEAT_BYTE_SIZE": Number(UINT16, REPEAT_BYTES),
    "VECTOR_REG_WIDTH": Number(dtypes.UINT32, REPEAT_BYTES),
    "MAX_REPEAT_TIMES": Number(UINT8, MAX_REPEATS),
    "DEFAULT_BLK_STRIDE": Number(UINT8, 1),
    "DEFAULT_REPEAT_STRIDE": Number(UINT8, 8),
}
DEFAULT_CONFIGS = {
    f"DEFAULT_{name.removesuffix('Config').replace('Is', 'Is_').upper()}_CONFIG": CType(name)
    for name in STRUCTS
    if name.endswith("Config")
}
NAMES = frozenset((*TYPES, *CONSTANTS, *DEFAULT_CONFIGS, *SAME_TYPE_TESTS))

_GLOBAL_MEMORY = "remove it: the case puts inputs in their tensors and reads the outputs from there"
_ADVICE = {
    "DataCopy": _GLOBAL_MEMORY + "; Adds with 0 copies between tensors",
    "DataCopyPad": _GLOBAL_MEMORY,
    "DataCopyParams": _GLOBAL_MEMORY,
    "DataCopyExtParams": _GLOBAL_MEMORY,
    "DataCopyPadExtParams": _GLOBAL_MEMORY,
    "GlobalTensor": _GLOBAL_MEMORY,
    "Reg::DataCopy": "use its newer names, Reg::LoadAlign and Reg::StoreAlign",
    "GetBlockIdx": "the model has one core: write 0, or a name given under `bind`",
    "GetBlockNum": "the model has one core: write 1, or a name given under `bind`",
    "RegTraitNumTwo": "use RegTraitNumOne, with twice the passes",
    "AddrReg": "add the offset to the address",
    "DataCopyMode": "load and store whole vectors",
}


def plain(name: str) -> str:
    """Without `Reg::`, which only functions need in order to be told apart."""
    return name.removeprefix("Reg::")


def is_type_name(name: str) -> bool:
    return plain(name) in TYPES


def unknown(name: str, what: str, choices: Iterable[str], otherwise: str) -> OpcheckError:
    """The refusal of a name, with the most useful fix that is known for it."""
    kind, _, member = plain(name).rpartition("::")
    if dtypes.is_unmodelled_dtype(name) and len(name) > 3:
        return OpcheckError(
            f"the type {quote(name)} is not modelled: complex, 4-bit and 8-bit float types are not",
            "use a type of 8 to 64 bits, such as half, float or int8_t",
        )
    if advice := _ADVICE.get(name) or _ADVICE.get(kind or member):
        return OpcheckError(f"{quote(name)} is not supported", advice)
    if kind in ENUMS:
        return OpcheckError(f"{quote(name)} is not modelled", suggest(member, ENUMS[kind]))
    scoped = [full for full in CONSTANTS if full.endswith(f"::{name}")]
    meant = scoped[0] if scoped else nearest(name, choices)
    return OpcheckError(
        f"the {what} {quote(name)} is unknown or not supported",
        f"did you mean {meant!r}? If not, {otherwise}" if meant else otherwise,
    )
