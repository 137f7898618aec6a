"""The Reg API, which older kernels call MicroAPI. Older spellings follow the present name."""

from ascend_opcheck.ascendc.apis.registers import arithmetic, common, masks, shuffles, transfers
from ascend_opcheck.ascendc.apis.registers.pairs import taking_pairs

DECLARATIONS = [
    taking_pairs(declaration)
    for part in (common, arithmetic, shuffles, transfers, masks)
    for declaration in part.DECLARATIONS
]
