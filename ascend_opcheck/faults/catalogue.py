"""Every known fault.

The order breaks ties: of two faults that fit a failure equally well, the earlier is reported first.
So a specific fault, such as `tail-unwritten`, stands before a general one that can give the same
bytes, such as `chunk-missing`.
"""

from ascend_opcheck.faults import coverage, displacement, logic, numeric, reading
from ascend_opcheck.faults.fault import Fault

FAULTS: dict[str, Fault] = {
    known.name: known
    for known in (
        coverage.overrun,
        coverage.nothing_written,
        coverage.repeat_overflow,
        coverage.tail_unwritten,
        reading.wrong_dtype,
        reading.byte_order,
        reading.bit_order,
        logic.wrong_cmp_mode,
        logic.operands_swapped,
        logic.select_mask_reused,
        logic.assumption,
        numeric.zero_sign,
        numeric.flush_to_zero,
        logic.wrong_round_mode,
        logic.arithmetic_select,
        numeric.nan_handling,
        numeric.saturation,
        numeric.precision_lost,
        displacement.chunk_repeated,
        displacement.block_pattern,
        coverage.lanes_masked,
        coverage.chunk_missing,
        displacement.shifted,
    )
}
