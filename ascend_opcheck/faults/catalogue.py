"""Every known fault.

The order breaks ties: of two faults that fit a failure equally well, the earlier is reported first.
So a specific fault, such as `tail-unwritten`, stands before a general one that can give the same
bytes, such as `chunk-missing`.
"""

from ascend_opcheck.faults import coverage, displacement, factors, logic, numeric, reading, rows
from ascend_opcheck.faults.fault import Fault

FAULTS: dict[str, Fault] = {
    known.name: known
    for known in (
        coverage.overrun,
        coverage.nothing_written,
        coverage.repeat_overflow,
        coverage.tail_unwritten,
        rows.row_tail,
        coverage.core_remainder,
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
        factors.added_to_old,
        factors.scale_factor,
        rows.row_pitch,
        displacement.chunk_repeated,
        displacement.block_pattern,
        coverage.lanes_masked,
        coverage.chunk_missing,
        displacement.shifted,
    )
}

MAY_LEAVE_ONLY_ZEROS = (
    coverage.overrun,
    coverage.nothing_written,
    coverage.repeat_overflow,
    coverage.tail_unwritten,
    coverage.core_remainder,
    logic.wrong_cmp_mode,
    logic.operands_swapped,
    logic.assumption,
    numeric.zero_sign,
    numeric.flush_to_zero,
    logic.wrong_round_mode,
    numeric.nan_handling,
    numeric.saturation,
)
"""The faults to try on an output of zeros. The others move or garble values, of which zeros show
no trace: nearly any way of garbling the inputs makes IsInf false throughout."""

MOVE_OR_GARBLE = (
    reading.wrong_dtype,
    reading.byte_order,
    numeric.precision_lost,
    factors.added_to_old,
    factors.scale_factor,
    displacement.chunk_repeated,
    displacement.shifted,
)
"""One value in place of many shows no trace of these. They are slow to try, so they are passed over
once another fault explains such a failure in full."""
