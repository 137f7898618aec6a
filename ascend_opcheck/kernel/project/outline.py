"""A project's OpDef, read from its text for a starter. Nothing is built or run for this."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from ascend_opcheck.device.products import Product
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.kernel.project.definition import product_of_chip
from ascend_opcheck.kernel.project.element_types import ELEMENT_TYPES
from ascend_opcheck.kernel.project.layout import code_of, host_sources
from ascend_opcheck.numerics.dtypes import DType

_OP_ADD = re.compile(r"\bOP_ADD\s*\(\s*(\w+)")
# With `this->` or nothing before it. `config.Input(...)` is for one chip only.
_STATEMENT = re.compile(r'(?<![.\w])(Input|Output|Attr)\s*\(\s*"(\w+)"\s*\)([^;]*);')
_ATTRIBUTE = re.compile(r"\.\s*((?:List)*(?:Bool|Int|Float)|String)\s*\((.*?)\)", re.S)
_DTYPES = {each.name: each.dtype for each in ELEMENT_TYPES.values()}
_MOST_PARENTS = 4


@dataclass(frozen=True)
class OperandOutline:
    name: str
    is_optional: bool
    types: list[DType | None]
    """One for each combination, and None where no case can have it. Empty if it is not legible."""


@dataclass(frozen=True)
class AttributeOutline:
    name: str
    kind: str
    default: str
    """As C++, or empty."""


@dataclass(frozen=True)
class Outline:
    name: str
    has_other_operators: bool
    inputs: list[OperandOutline]
    outputs: list[OperandOutline]
    attributes: list[AttributeOutline]
    products: list[Product]
    auto_sync: bool
    include: list[Path]
    """The folders of headers that the projects of one repository share."""


def read_outline(project: Path) -> Outline:
    """Of the first operator, if the project has several."""
    codes = [code_of(file) for file in host_sources(project)]
    defining = [code for code in codes if _OP_ADD.search(code)]
    if not defining:
        raise OpcheckError(
            "no file here shows an OP_ADD",
            "register the OpDef with it; if a macro does that, write the case file by hand",
            Location(str(project / "op_host")),
        )
    code, name = _OP_ADD.split(defining[0])[:2]
    operands: dict[str, list[OperandOutline]] = {"Input": [], "Output": []}
    attributes = []
    for side, operand, settings in _STATEMENT.findall(code):
        if side != "Attr":
            types = _types(settings, code, operands["Input"])
            operands[side].append(OperandOutline(operand, _is_optional(settings), types))
        elif found := _ATTRIBUTE.search(settings):
            attributes.append(AttributeOutline(operand, found[1], " ".join(found[2].split())))
    chips = re.findall(r'AddConfig\s*\(\s*"(\w+)"', code)
    build_files = [*project.glob("CMakeLists.txt"), *project.glob("op_*/CMakeLists.txt")]
    return Outline(
        name,
        sum(len(_OP_ADD.findall(each)) for each in defining) > 1,
        operands["Input"],
        operands["Output"],
        attributes,
        list(dict.fromkeys(filter(None, map(product_of_chip, chips)))),
        not any(map(_turns_auto_sync_off, build_files)),
        _shared_headers(project),
    )


def _is_optional(settings: str) -> bool:
    return re.search(r"ParamType\s*\(\s*(?:\w+::)*OPTIONAL", settings) is not None


def _types(settings: str, code: str, inputs: list[OperandOutline]) -> list[DType | None]:
    if listed := re.search(r"\.\s*DataType(?:List)?\s*\(([^)]*)\)", settings):
        words = listed[1].strip()
        # The list may be a variable or a macro of the same file.
        if words.isidentifier() and (defined := re.search(rf"\b{words}\b[^;{{]*\{{[^}}]*", code)):
            words = defined[0]
        return [_DTYPES.get(name) for name in re.findall(r"\bDT_\w+", words)]
    followed = re.search(r'Follow\s*\(\s*"(\w+)"', settings)
    return next((each.types for each in inputs if followed and each.name == followed[1]), [])


def _turns_auto_sync_off(build_file: Path) -> bool:
    pattern = rb"^[^#\n]*(?:--cce-auto-sync=off|\bAUTO_SYNC\s+(?:false|FALSE|OFF))"
    return build_file.is_file() and re.search(pattern, build_file.read_bytes(), re.M) is not None


def _shared_headers(project: Path) -> list[Path]:
    for parent in list(project.resolve().parents)[:_MOST_PARENTS]:
        if (shared := parent / "common" / "inc").is_dir():
            return [folder for folder in (shared, shared / "op_host") if folder.is_dir()]
    return []
