"""Everything that the vendor's headers declare and the model knows, by name."""

from __future__ import annotations

from ascend_opcheck.ascendc.apis import (
    arithmetic,
    common,
    compound,
    control,
    copies,
    cores,
    debug,
    high_level,
    high_level_maths,
    high_level_reordering,
    high_level_rows,
    high_level_shapes,
    intrinsics,
    moves,
    queues,
    random_numbers,
    reductions,
    registers,
    scalar,
    scalar_memory,
    scalar_unit,
    selection,
    sorting,
    synchronisation,
    tensors,
    transposes,
)
from ascend_opcheck.ascendc.declarations import (
    Constant,
    Declaration,
    EnumType,
    Overload,
    StructType,
    unqualified,
)

FAMILIES = (
    common,
    arithmetic,
    selection,
    high_level,
    high_level_maths,
    high_level_shapes,
    random_numbers,
    control,
    compound,
    reductions,
    moves,
    transposes,
    sorting,
    high_level_rows,
    high_level_reordering,
    intrinsics,
    registers,
    scalar,
    scalar_unit,
    tensors,
    copies,
    queues,
    synchronisation,
    cores,
    debug,
    scalar_memory,
)
DECLARATIONS: list[Declaration] = [each for family in FAMILIES for each in family.DECLARATIONS]

ENUMS = {unqualified(each.name): each for each in DECLARATIONS if isinstance(each, EnumType)}
STRUCTS = {unqualified(each.name): each for each in DECLARATIONS if isinstance(each, StructType)}
CONSTANTS = {unqualified(each.name): each for each in DECLARATIONS if isinstance(each, Constant)}
FUNCTIONS: dict[str, list[Overload]] = {}
for _declaration in DECLARATIONS:
    if isinstance(_declaration, Overload):
        FUNCTIONS.setdefault(_declaration.name.removeprefix("::"), []).append(_declaration)
