"""The types of the Reg API's calls, which only arch 3510 has.

They differ from those of the tensor calls of the same names: Reg::Adds takes uint16, for example,
and Reg::Muls does not take bfloat16. A call that is missing here, such as Rsqrt or Subs, has no
Reg form.
"""

from ascend_opcheck.device.vector.support import Row, row
from ascend_opcheck.numerics.modes import CmpMode, RoundMode

_WIDER_INTEGERS = "i16 u16 i32 u32 i64 u64"
_INTEGERS = f"i8 u8 {_WIDER_INTEGERS}"
_NUMBERS = f"f16 bf16 f32 {_INTEGERS}"
_TRUNCATE_MODES = (
    RoundMode.NONE,
    RoundMode.RINT,
    RoundMode.FLOOR,
    RoundMode.CEIL,
    RoundMode.ROUND,
    RoundMode.TRUNC,
)

REGISTER_TYPES: dict[str, Row] = {
    "Add": row(_NUMBERS),
    "Sub": row(_NUMBERS),
    "Mul": row(f"f16 bf16 f32 {_WIDER_INTEGERS}"),
    "Div": row(f"f16 f32 {_WIDER_INTEGERS}"),
    "Max": row(_NUMBERS),
    "Min": row(_NUMBERS),
    "Adds": row(_NUMBERS),
    "Muls": row(f"f16 f32 {_WIDER_INTEGERS}"),
    "Maxs": row(_NUMBERS),
    "Mins": row(_NUMBERS),
    "Abs": row("f16 f32 i8 i16 i32 i64"),
    "Relu": row("f16 f32 i32 i64"),
    "Sqrt": row("f16 f32"),
    "Exp": row("f16 f32"),
    "Ln": row("f16 f32"),
    "And": row(f"{_INTEGERS} bool"),
    "Or": row(f"{_INTEGERS} bool"),
    "Xor": row(f"{_INTEGERS} bool"),
    "Not": row(f"f16 f32 {_INTEGERS}"),
    # The amounts are a register of signed integers; with a final s, they are one int16 scalar.
    "ShiftLeft": row(_INTEGERS),
    "ShiftRight": row(_INTEGERS),
    "ShiftLefts": row(_INTEGERS),
    "ShiftRights": row(_INTEGERS),
    "Duplicate": row(f"{_NUMBERS} bool"),
    "Truncate": row("f16 bf16 f32", modes=_TRUNCATE_MODES),
    "Compare": row(_NUMBERS, "u8", CmpMode),
    "Compares": row(_NUMBERS, "u8", CmpMode),
    "Select": row(f"{_NUMBERS} bool"),
}

# The calls that take MaskMergeMode::MERGING. With any other, it does not compile.
MERGING_CALLS = frozenset({"Add", "Max", "Min", "Duplicate"})
