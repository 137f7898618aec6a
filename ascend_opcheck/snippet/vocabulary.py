"""The names that a snippet may use without declaring them: the API table's, and a few of C's."""

from __future__ import annotations

from collections.abc import Iterable

from ascend_opcheck.ascendc import table
from ascend_opcheck.ascendc.conversion import default_of
from ascend_opcheck.ascendc.declarations import SCALAR_TYPES, Use
from ascend_opcheck.ascendc.numbers import Number, boolean
from ascend_opcheck.ascendc.values import (
    PLACEHOLDER_TYPES,
    REDUCE_PATTERNS,
    UNALIGN_REG,
    CType,
    Enumerator,
    Struct,
    Type,
)
from ascend_opcheck.errors import OpcheckError, nearest, quote, suggest
from ascend_opcheck.numerics import dtypes
from ascend_opcheck.numerics.dtypes import FLOAT, INT32

CONTAINERS = ("LocalTensor", "RegTensor", "numeric_limits")
"""The types that take an element type."""
POOLS = ("TPipe", "TQue", "TQueBind", "TBuf", "LocalMemAllocator")
SAME_TYPE_TESTS = ("is_same", "is_same_v", "IsSameType")
_FOR_GLOBAL_MEMORY = ("DataCopyParams", "DataCopyExtParams", "DataCopyPadExtParams")
_STRUCTS = [name for name in table.STRUCTS if name not in _FOR_GLOBAL_MEMORY]
TYPES: dict[str, Type] = {
    **SCALAR_TYPES,
    **{
        name: CType(name)
        for name in ("auto", "void", "MaskReg", *CONTAINERS, *table.ENUMS, *_STRUCTS)
    },
    **{placeholder.name: placeholder for placeholder in PLACEHOLDER_TYPES},
    **{pattern.name: pattern for pattern in REDUCE_PATTERNS},
    **dict.fromkeys(POOLS, CType("TQue")),
    **dict.fromkeys(("UnalignReg", "UnalignRegForLoad", "UnalignRegForStore"), UNALIGN_REG),
    "QuePosition": CType("TPosition"),
}


def struct_defaults(name: str) -> dict[str, Number | Enumerator]:
    """A struct's fields in the order that its constructors take them, with their defaults."""
    defaults = {field.name: default_of(field) for field in table.STRUCTS[name].fields}
    return {
        name: value for name, value in defaults.items() if isinstance(value, Number | Enumerator)
    }


def _enumerators() -> Iterable[tuple[str, Enumerator]]:
    for kind, declared in table.ENUMS.items():
        for name, member in (
            *zip(declared.members, declared.members, strict=True),
            *declared.aliases,
        ):
            enumerator = Enumerator(kind, member)
            yield f"{kind}::{name}", enumerator
            if not declared.is_scoped:
                yield name, enumerator
            if kind == "TPosition":
                yield f"QuePosition::{name}", enumerator


def _integer_limits() -> Iterable[tuple[str, Number]]:
    for dtype in dtypes.INTEGERS:
        promoted = dtype if dtype.bits >= 32 else INT32
        yield f"{dtype.name.upper()}_MAX", Number(promoted, dtype.highest, dtype.lowest == 0)
        if dtype.lowest:
            yield f"{dtype.name.upper()}_MIN", Number(promoted, dtype.lowest)


CONSTANTS: dict[str, Number | Enumerator] = {
    **dict(_enumerators()),
    **{
        name: each.value for name, each in table.CONSTANTS.items() if isinstance(each.value, Number)
    },
    **dict(_integer_limits()),
    "true": boolean(True),
    "false": boolean(False),
    "INFINITY": Number(FLOAT, FLOAT.infinity),
    "NAN": Number(FLOAT, FLOAT.quiet_nan),
    "FLT_MAX": Number(FLOAT, FLOAT.max_finite),
    "FLT_MIN": Number(FLOAT, FLOAT.min_normal),
}
STRUCT_CONSTANTS = {
    name: each.value for name, each in table.CONSTANTS.items() if isinstance(each.value, Struct)
}
NAMES = frozenset((*TYPES, *CONSTANTS, *STRUCT_CONSTANTS, *SAME_TYPE_TESTS))

_USE_A_KERNEL = "test the whole kernel file with `kernel:`"
_GLOBAL_MEMORY = (
    f"remove it, as the case puts inputs in their tensors and reads outputs from there; or "
    f"{_USE_A_KERNEL}"
)
_ADVICE = {
    **{
        name: _USE_A_KERNEL
        for name, overloads in table.FUNCTIONS.items()
        if overloads[0].use is Use.KERNELS
    },
    **dict.fromkeys(("DataCopyPad", "GlobalTensor", *_FOR_GLOBAL_MEMORY), _GLOBAL_MEMORY),
    "DataCopy": f"{_GLOBAL_MEMORY}. Muls with 1 copies between tensors",
    **dict.fromkeys(("printf", "PRINTF"), f"remove it, or {_USE_A_KERNEL}"),
    "GetBlockIdx": f"write 0 or a name given under `bind`, or {_USE_A_KERNEL}",
    "GetBlockNum": f"write 1 or a name given under `bind`, or {_USE_A_KERNEL}",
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
            f"the type {quote(name)} is not modelled, nor is any complex, 4-bit or "
            "8-bit float type",
            "use a type of 8 to 64 bits, such as half, float or int8_t",
        )
    if advice := _ADVICE.get(name) or _ADVICE.get(kind or member):
        return OpcheckError(f"{quote(name)} is not supported", advice)
    if kind in table.ENUMS:
        return OpcheckError(
            f"{quote(name)} is not modelled", suggest(member, table.ENUMS[kind].members)
        )
    scoped = [full for full in CONSTANTS if full.endswith(f"::{name}")]
    meant = scoped[0] if scoped else nearest(name, choices)
    return OpcheckError(
        f"the {what} {quote(name)} is unknown or not supported",
        f"did you mean {meant!r}? If not, {otherwise}" if meant else otherwise,
    )
