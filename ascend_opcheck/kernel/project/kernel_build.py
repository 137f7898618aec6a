"""A project's kernel, built as the framework builds it: for one set of types and one tiling key."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ascend_opcheck.device.products import Arch, Product
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.errors import Location
from ascend_opcheck.kernel.building.notes import note, notes_of
from ascend_opcheck.kernel.building.program import BuildOptions, build, preprocess
from ascend_opcheck.kernel.building.source_text import KernelFunction, find_entries
from ascend_opcheck.kernel.case_run import choose_entry
from ascend_opcheck.kernel.places import CASE_MAIN
from ascend_opcheck.kernel.project.call import OperatorCall
from ascend_opcheck.kernel.project.element_types import FORMATS, NUMBERS
from ascend_opcheck.kernel.project.layout import kernel_source, plain_name
from ascend_opcheck.kernel.project.library_tilings import LIBRARY_TILINGS, with_definitions
from ascend_opcheck.kernel.project.template_keys import instance_for
from ascend_opcheck.kernel.request import KernelSource, Word


@dataclass(frozen=True)
class BuiltKernel:
    program: Path
    template_arguments: Mapping[str, str]


def operand_macros(call: OperatorCall) -> tuple[tuple[str, Word], ...]:
    macros: dict[str, Word] = {}
    for operand in (*call.inputs, *call.outputs):
        name = re.sub(r"\W", "_", operand.declared.name.upper())
        macros[f"DTYPE_{name}"] = operand.type.in_kernel
        macros[f"ORIG_DTYPE_{name}"] = operand.type.name
        macros[f"FORMAT_{name}"] = f"FORMAT_{FORMATS.get(operand.format, 'ND')}"
    # An output that has an input's name also goes by that name and `_REF`.
    inputs = {each.declared.name for each in call.inputs}
    for operand in call.outputs:
        if operand.declared.name in inputs:
            macros[f"DTYPE_{operand.declared.name.upper()}_REF"] = operand.type.in_kernel
    return tuple(macros.items())


def build_kernel(
    source: KernelSource, product: Product, call: OperatorCall, key: int, structs: Mapping[str, Any]
) -> BuiltKernel:
    """`structs` are those of BEGIN_TILING_DATA_DEF, by the name that they are registered under."""
    project, definition = source.file, call.definition
    names = [definition.file, definition.name]
    if product.arch is Arch.V3510:
        names.insert(1, f"{definition.name}_apt")
    file = kernel_source(project, product.arch, names)
    defines = {
        **dict(operand_macros(call)),
        **NUMBERS,
        "TILING_KEY_VAR": f"{key}UL",
        **dict(source.defines),
    }
    # The vendor's build has an `impl_mode`, which is high_performance unless a project changes it.
    if "HIGH_PRECISION" not in defines:
        defines.setdefault("HIGH_PERFORMANCE", 1)
    folders = (project / "op_kernel", *source.include)
    text = preprocess(file, BuildOptions(product, tuple(defines.items()), folders))
    entry = _entry(replace(source, file=file), find_entries(text), call)
    if not notes_of("default_struct", text):
        text = with_definitions(text, _generated_structs(structs, definition.name, key))

    instance = instance_for(key, text) if entry.is_template else None
    if instance is None:
        _check_key_is_tested(key, text, entry.location)
    arguments = instance.arguments if instance else {}
    if instance and instance.struct:
        text += "\n" + note("default_struct", instance.struct)
    # The framework renames it too, which lets a kernel be called `abs` or `cos`.
    short_name = entry.name.rpartition("::")[2]
    text = re.sub(rf"__global__\b[^;{{]*?\b{short_name}(?=\s*\()", r"\g<0>_kernel", text)
    # A wrapper with `<<<>>>` is host code, which the framework never builds.
    text = re.sub(r"\b\w+ *(?:<[^;()\n]*> *)?<<<[^;\n]*>>>", "(void)", text)
    callee = f"{entry.name}_kernel"
    if entry.is_template:
        callee += f"<{', '.join(arguments.values())}>"
    workspace = len(call.inputs) + len(call.outputs)
    main = (
        f'\n# 1 "{CASE_MAIN}"\n'
        f"int main() {{ auto kernel = &{callee}; opcheck::systemWorkspace = "
        f"opcheck::CaseValue<uint8_t*>({workspace}) - AscendC::RESERVED_WORKSPACE; "
        "opcheck::RunCase(kernel); }\n"
    )
    return BuiltKernel(build([text + main], entry.location), arguments)


def _check_key_is_tested(key: int, text: str, place: Location) -> None:
    """The vendor's build makes one kernel for each number that TILING_KEY_IS names, and no other.

    It finds them in the preprocessed text, as is done here, where TILING_KEY_VAR is this `key`.
    """
    words = re.findall(rf"\b{key}UL == \(([^)]*)", text)
    for listed in re.findall(rf"\bIsAmong\({key}UL,([^)]*)", text):  # From TILING_KEY_LIST.
        words += listed.split(",")
    numbers = [re.fullmatch(r"\s*(\d+)[uUlL]*\s*", word) for word in words]
    if not numbers or not all(numbers):
        return  # The kernel has no keys, or some that only its compiler can work out.
    tested = sorted({int(number[1]) for number in numbers if number})
    if key not in tested:
        raise DeviceError(
            Rule.TILING_FAILED,
            f"the tiling key is {key}, but the kernel has TILING_KEY_IS only for "
            f"{', '.join(map(str, tested))}, so no kernel is built for it",
            "pass one of those to SetTilingKey, or add a branch for this key; a plain `else` "
            "does not count",
            place=place,
        )


def _entry(
    source: KernelSource, entries: Sequence[KernelFunction], call: OperatorCall
) -> KernelFunction:
    wanted = plain_name(call.definition.entry or call.definition.name)
    named = [each for each in entries if plain_name(each.name) == wanted]
    candidates = named or entries
    # Its template arguments come from the key, so the case need not give them.
    chosen = candidates[0].name if len(candidates) == 1 else source.entry
    return choose_entry(replace(source, entry=chosen), candidates, Location(str(source.file)))


def _generated_structs(structs: Mapping[str, Any], operator: str, key: int) -> str:
    """The kernel includes no header for these, as the framework writes one from the host's."""
    definitions: dict[str, str] = {}

    def define(struct: Mapping[str, Any]) -> str:
        if struct["name"] in LIBRARY_TILINGS:
            return f"alignas(8) AscendC::tiling::{struct['name']}"
        members = []
        for field in struct["fields"]:
            type_name = field["type"] if isinstance(field["type"], str) else define(field["type"])
            length = f"[{field['length']}]" if field["length"] else ""
            members.append(f"{type_name} {field['name']}{length} = {{}};")
        name: str = struct["name"]
        definitions[name] = f"struct alignas(8) {name} {{ {' '.join(members)} }};"
        return name

    names = {owner: define(struct) for owner, struct in structs.items()}
    lines = [f'# 1 "{CASE_MAIN}"', *definitions.values()]
    if default := names.get(f"{operator}_{key}", names.get(operator)):
        lines.append(note("default_struct", f"::{default}"))
    return "\n".join(lines) + "\n"
