"""The tiling structs of the high-level APIs, as the host's code declares them."""

from __future__ import annotations

from ascend_opcheck.ascendc import table

LIBRARY_TILINGS = {
    name: struct for name, struct in table.STRUCTS.items() if struct.name.startswith("tiling::")
}
_DECLARED = "struct OpcheckTilingsAreDeclared;"


def with_definitions(kernel: str, definitions: str) -> str:
    """A project's structs go first in its preprocessed kernel, or else after those they hold."""
    if "AscendC::tiling::" in definitions:
        return kernel.replace(_DECLARED, f"\n{definitions}", 1)
    return definitions + kernel


def tiling_data_header() -> str:
    """Each as a class of tiling data, for TILING_DATA_FIELD_DEF_STRUCT."""
    lines = ["#pragma once", '#include "opcheck/tiling_data.h"', "namespace optiling {"]
    for name, struct in LIBRARY_TILINGS.items():
        lines.append(f"BEGIN_TILING_DATA_DEF({name})")
        lines += [f"TILING_DATA_FIELD_DEF({each.type}, {each.name})" for each in struct.fields]
        lines.append("END_TILING_DATA_DEF")
    return "\n".join([*lines, "}", ""])


def kernel_tiling_header() -> str:
    """Each as a plain struct, for a header that the host's code shares with the kernel."""
    patterns = ", ".join(table.ENUMS["ReducePattern"].members)
    lines = ["#pragma once", "#include <cstdint>"]
    lines.append(f"namespace AscendC {{ enum class ReducePattern {{ {patterns} }}; }}")
    lines.append(
        "namespace AscendC { enum class SortType { RADIX_SORT, MERGE_SORT }; "
        "struct SortConfig { SortType type = SortType::RADIX_SORT; "
        "bool isDescend = false, hasSrcIndex = false, hasDstIndex = false; }; }"
    )
    for name, struct in LIBRARY_TILINGS.items():
        members = " ".join(f"{each.type} {each.name} = 0;" for each in struct.fields)
        lines.append(f"namespace AscendC::tiling {{ struct {name} {{ {members} }}; }}")
        lines.append(f"using AscendC::tiling::{name};")
    return "\n".join([*lines, ""])
