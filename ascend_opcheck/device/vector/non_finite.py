"""What becomes of the infinities and NaNs that an instruction computes."""

from __future__ import annotations

from ascend_opcheck.device.vector.instruction import LaneContext
from ascend_opcheck.numerics.dtypes import Bits


def settle_non_finite(context: LaneContext, result: Bits, doubt: str | None = None) -> Bits:
    """Saturate if the switch is on; else give computed NaNs the device's one pattern.

    `doubt` names an assumption under which the instruction may not saturate after all.
    """
    dtype = context.result
    magnitude = result & dtype.magnitude_mask
    if magnitude.max() < dtype.infinity:
        return result
    result = result.copy()
    nan = magnitude > dtype.infinity
    if context.saturate and not (doubt and context.assume.rely_on(doubt) == "pass"):
        result -= magnitude == dtype.infinity
        result[nan] = 0
    elif nan.any():
        quiet = context.assume.rely_on("nan_payload") == "quiet"
        result[nan] = dtype.quiet_nan if quiet else dtype.magnitude_mask
    return result
