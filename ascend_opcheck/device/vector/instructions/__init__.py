"""Every element-wise instruction, by the vendor's name."""

from ascend_opcheck.device.vector.instruction import Instruction
from ascend_opcheck.device.vector.instructions import (
    approximate,
    arithmetic,
    bitwise,
    compound,
    conversion,
    selection,
)

INSTRUCTIONS: dict[str, Instruction] = {
    instruction.name: instruction
    for family in (selection, arithmetic, approximate, bitwise, conversion, compound)
    for instruction in family.INSTRUCTIONS
}
