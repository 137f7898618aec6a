"""Which copies each product has, and the ranges of their parameters."""

from __future__ import annotations

from ascend_opcheck.device.products import Arch, Product
from ascend_opcheck.device.rules import DeviceError, Rule, Unsupported
from ascend_opcheck.device.vector.support import Row, on, row
from ascend_opcheck.numerics.dtypes import ALL_DTYPES

MOST_ROWS = 4095
LONGEST_PADDED_ROW = 2**21 - 1
LONGEST_GLOBAL_STRIDE = 2**40 - 1
LONGEST_BUFFER_GAP = 2**16 - 1
MOST_PASSES = LONGEST_BUFFER_STRIDE = 2**21 - 1
EMPTY_COPY_IS_DOCUMENTED = (Arch.V3510, Arch.V2201)

# The pages list bool for Atlas 350 alone, but the vendor's code goes by an element's size.
_NARROW = "bool i8 u8 i16 u16 f16 i32 u32 f32"
_OLDEST = row(f"{_NARROW} i64 u64 f64")
_WITH_BFLOAT16 = _OLDEST | row("bf16")
_EVERY_TYPE: Row = row(" ".join(map(str, ALL_DTYPES)))

# Atlas 200I/500 A2 is missing from the pages on copies within the buffer, but its code has them.
WITHIN_BUFFER = {
    Arch.V3510: _EVERY_TYPE,
    **on(_WITH_BFLOAT16, Arch.V2201, Arch.V3002),
    **on(_OLDEST, Arch.V2002, Arch.V1001),
}
WHOLE_BLOCKS = WITHIN_BUFFER | {Arch.VECTOR_CORE: _OLDEST}
PAD_VALUE = {Arch.V3510: _EVERY_TYPE, Arch.V2201: _WITH_BFLOAT16}
PADDED = PAD_VALUE | {Arch.V3002: row(f"{_NARROW} bf16")}
SLICED = {
    Arch.V3510: _EVERY_TYPE,
    Arch.V2201: row(f"{_NARROW} bf16"),
    Arch.V2002: row(_NARROW),
}


def check_range(api: str, name: str, value: int, lowest: int, highest: int) -> None:
    if not lowest <= value <= highest:
        raise DeviceError(
            Rule.COPY_RANGE, f"{api}: {name} is {value}, outside {lowest} to {highest}"
        )


def require_3510(what: str, product: Product) -> None:
    if product.arch is not Arch.V3510:
        raise Unsupported(Rule.UNSUPPORTED_PRODUCT, f"{product} has no {what}", "use atlas-350")
