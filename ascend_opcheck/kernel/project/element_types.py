"""The framework's numbers for element types and formats, and the headers that spell them."""

from __future__ import annotations

from dataclasses import dataclass

from ascend_opcheck.numerics import dtypes
from ascend_opcheck.numerics.dtypes import DType


@dataclass(frozen=True)
class ElementType:
    number: int
    name: str
    bits: int
    in_kernel: str = "void"
    """Its C++ name there."""
    dtype: DType | None = None
    """None if no case can have it."""

    def __str__(self) -> str:
        return str(self.dtype or self.name)


ELEMENT_TYPES = {
    each.number: each
    for each in (
        ElementType(0, "DT_FLOAT", 32, "float", dtypes.FLOAT),
        ElementType(1, "DT_FLOAT16", 16, "half", dtypes.HALF),
        ElementType(2, "DT_INT8", 8, "int8_t", dtypes.INT8),
        ElementType(3, "DT_INT32", 32, "int32_t", dtypes.INT32),
        ElementType(4, "DT_UINT8", 8, "uint8_t", dtypes.UINT8),
        ElementType(6, "DT_INT16", 16, "int16_t", dtypes.INT16),
        ElementType(7, "DT_UINT16", 16, "uint16_t", dtypes.UINT16),
        ElementType(8, "DT_UINT32", 32, "uint32_t", dtypes.UINT32),
        ElementType(9, "DT_INT64", 64, "int64_t", dtypes.INT64),
        ElementType(10, "DT_UINT64", 64, "uint64_t", dtypes.UINT64),
        ElementType(11, "DT_DOUBLE", 64, "double", dtypes.DOUBLE),
        ElementType(12, "DT_BOOL", 8, "bool", dtypes.BOOL),
        ElementType(13, "DT_STRING", 0),
        ElementType(16, "DT_COMPLEX64", 64, "AscendC::complex64"),
        ElementType(17, "DT_COMPLEX128", 128),
        ElementType(18, "DT_QINT8", 8),
        ElementType(19, "DT_QINT16", 16),
        ElementType(20, "DT_QINT32", 32),
        ElementType(21, "DT_QUINT8", 8),
        ElementType(22, "DT_QUINT16", 16),
        ElementType(27, "DT_BF16", 16, "bfloat16_t", dtypes.BFLOAT16),
        ElementType(28, "DT_UNDEFINED", 0),
        ElementType(29, "DT_INT4", 4, "AscendC::int4b_t"),
        ElementType(30, "DT_UINT1", 1),
        ElementType(31, "DT_INT2", 2),
        ElementType(33, "DT_COMPLEX32", 32, "AscendC::complex32"),
        ElementType(34, "DT_HIFLOAT8", 8, "hifloat8_t"),
        ElementType(35, "DT_FLOAT8_E5M2", 8, "fp8_e5m2_t", dtypes.E5M2),
        ElementType(36, "DT_FLOAT8_E4M3FN", 8, "fp8_e4m3fn_t", dtypes.E4M3FN),
        ElementType(37, "DT_FLOAT8_E8M0", 8, "fp8_e8m0_t"),
        ElementType(40, "DT_FLOAT4_E2M1", 4, "fp4x2_e2m1_t"),
        ElementType(41, "DT_FLOAT4_E1M2", 4, "fp4x2_e1m2_t"),
        ElementType(42, "DT_MAX", 0),
    )
}
NUMBER_OF_DTYPE = {each.dtype: number for number, each in ELEMENT_TYPES.items() if each.dtype}
ND = 2
FORMATS = {
    **dict(enumerate(("NCHW", "NHWC", "ND", "NC1HWC0", "FRACTAL_Z"))),
    14: "CHWN",
    16: "HWCN",
    27: "NDHWC",
    29: "FRACTAL_NZ",
    30: "NCDHW",
    31: "DHWCN",
    32: "NDC1HWC0",
    33: "FRACTAL_Z_3D",
    35: "NC",
    40: "RESERVED",
    42: "NULL",
    47: "NCL",
}
NUMBER_OF_FORMAT = {
    name: number for number, name in FORMATS.items() if name not in ("RESERVED", "NULL")
}
"""The formats that a case can give."""
TILED_FORMATS = {
    NUMBER_OF_FORMAT[name]
    for name in ("NC1HWC0", "NDC1HWC0", "FRACTAL_Z", "FRACTAL_Z_3D", "FRACTAL_NZ")
}
"""These rearrange the elements. The others only name the axes, so an OpDef's ND takes them."""
NUMBERS = {
    **{each.name: number for number, each in ELEMENT_TYPES.items()},
    **{f"FORMAT_{name}": number for number, name in FORMATS.items()},
}
"""By the names that host code has as enumerators, and a kernel as macros."""


def c_types_header() -> str:
    return "".join(f"#define C_{name} {number}\n" for name, number in NUMBERS.items())


def enums_header() -> str:
    types = ELEMENT_TYPES.values()
    type_members = ", ".join(f"{each.name} = {each.number}" for each in types)
    format_members = ", ".join(f"FORMAT_{name} = {number}" for number, name in FORMATS.items())
    type_rows = ", ".join(f'{{ge::{each.name}, "{each.name}", {each.bits}}}' for each in types)
    format_rows = ", ".join(f'{{ge::FORMAT_{name}, "{name}"}}' for name in FORMATS.values())
    return f"""#pragma once
namespace ge {{
enum DataType {{ {type_members} }};
enum Format {{ {format_members} }};
}}
namespace opcheck {{
constexpr struct {{ ge::DataType type; const char* name; int bits; }} ELEMENT_TYPES[] = {{
    {type_rows} }};
constexpr struct {{ ge::Format format; const char* name; }} FORMATS[] = {{ {format_rows} }};
}}
"""
