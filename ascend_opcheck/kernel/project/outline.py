"""A project's OpDef, read from its text for a starter. None of its code is run for this."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from ascend_opcheck.device.products import Product
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.kernel.places import is_users_file
from ascend_opcheck.kernel.project.build_files import shared_files, turns_auto_sync_off
from ascend_opcheck.kernel.project.definition import product_of_chip
from ascend_opcheck.kernel.project.element_types import ELEMENT_TYPES
from ascend_opcheck.kernel.project.host_build import preprocess_host_file
from ascend_opcheck.kernel.project.layout import code_of, host_sources
from ascend_opcheck.kernel.request import KernelSource
from ascend_opcheck.numerics.dtypes import DType

# As it is written, or as op_def.h expands it.
_OP_ADD = re.compile(r"\b(?:OP_ADD\s*\(\s*|opcheckHas)(\w+)")
_OP_DEF = re.compile(r"\b(?:class|struct)\s+\w+\s*(?:final\s*)?:\s*(?:public\s+)?(?:ops::)?OpDef\b")
_MACRO_AS_STATEMENT = re.compile(r"^\s*[A-Z][A-Z0-9_]{2,}\s*[(;\n]", re.M)
# With `this->` or nothing before it. `config.Input(...)` is for one chip only.
_STATEMENT = re.compile(r'(?<![.\w])(Input|Output|Attr)\s*\(\s*"(\w+)"\s*\)([^;]*);')
_ATTRIBUTE = re.compile(r"\.\s*((?:List)*(?:Bool|Int|Float)|String)\s*\((.*?)\)", re.S)
_DTYPES = {each.name: each.dtype for each in ELEMENT_TYPES.values()}


@dataclass(frozen=True)
class OperandOutline:
    name: str
    is_optional: bool
    is_list: bool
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
    host_files: list[Path]


def read_outline(project: Path) -> Outline:
    """Of the first operator, if the project has several."""
    files = host_sources(project)
    include, host_files = shared_files(project)
    defining = _defining_code(KernelSource(project, include=tuple(include)), files)
    if not defining:
        raise OpcheckError(
            "no file here has an OpDef",
            "register one with OP_ADD",
            Location(str(project / "op_host")),
        )
    code, name = _OP_ADD.split(defining[0])[:2]
    operands: dict[str, list[OperandOutline]] = {"Input": [], "Output": []}
    attributes = []
    for side, operand, settings in _STATEMENT.findall(code):
        if side != "Attr":
            types = _types(settings, code, operands["Input"])
            option = _param_type(settings)
            operands[side].append(
                OperandOutline(operand, option == "OPTIONAL", option == "DYNAMIC", types)
            )
        elif found := _ATTRIBUTE.search(settings):
            attributes.append(AttributeOutline(operand, found[1], " ".join(found[2].split())))
    chips = re.findall(r'AddConfig\s*\(\s*"(\w+)"', code)
    return Outline(
        name,
        sum(len(_OP_ADD.findall(each)) for each in defining) > 1,
        operands["Input"],
        operands["Output"],
        attributes,
        list(dict.fromkeys(filter(None, map(product_of_chip, chips)))),
        not turns_auto_sync_off(project),
        include,
        host_files,
    )


def _defining_code(source: KernelSource, files: list[Path]) -> list[str]:
    """The code of each file that registers an OpDef.

    The preprocessor is asked only where macros write the OpDef, as it needs every header.
    """
    codes = {file: code_of(file) for file in files}
    defining = [file for file in files if _OP_ADD.search(codes[file])]
    if defining and not _is_written_by_macros(codes[defining[0]]):
        return [codes[file] for file in defining]
    expanded = (_users_lines(preprocess_host_file(source, file)) for file in defining or files)
    return [code for code in expanded if _OP_ADD.search(code)]


def _is_written_by_macros(code: str) -> bool:
    before_op_add = _OP_ADD.split(code)[0]
    start = _OP_DEF.search(before_op_add)
    return start is None or _MACRO_AS_STATEMENT.search(before_op_add, start.end()) is not None


def _users_lines(preprocessed: str) -> str:
    """Without what the standard headers and ours brought in, and without the line markers."""
    _, *pieces = re.split(r'^# \d+ "(.*)".*$', preprocessed, flags=re.M)
    files, texts = pieces[::2], pieces[1::2]
    return "".join(text for file, text in zip(files, texts, strict=True) if is_users_file(file))


def _param_type(settings: str) -> str:
    found = re.search(r"ParamType\s*\(\s*(?:\w+::)*(\w+)", settings)
    return found[1] if found else "REQUIRED"


def _types(settings: str, code: str, inputs: list[OperandOutline]) -> list[DType | None]:
    if listed := re.search(r"\.\s*DataType(?:List)?\s*\(([^)]*)\)", settings):
        words = listed[1].strip()
        # The list may be a variable or a macro of the same file, or a copy of such a variable.
        copy = rf"\b{words}\s*[=({{]\s*(?!DT_)(\w+)\s*[)}}]?\s*;"
        if words.isidentifier() and (copied := re.search(copy, code)):
            words = copied[1]
        if words.isidentifier() and (defined := re.search(rf"\b{words}\b[^;{{]*\{{[^}}]*", code)):
            words = defined[0]
        return [_DTYPES.get(name) for name in re.findall(r"\bDT_\w+", words)]
    followed = re.search(r'Follow\s*\(\s*"(\w+)"', settings)
    return next((each.types for each in inputs if followed and each.name == followed[1]), [])
