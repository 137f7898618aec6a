"""The last step of every floating-point reference: one rounding, then NaN and infinity."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.modes import RoundMode
from ascend_opcheck.numerics.rounding import encode
from ascend_opcheck.operators.definition import Settings
from ascend_opcheck.operators.instructions.saturation import saturated, saturates


def float_result(
    settings: Settings,
    values: Array,
    mode: RoundMode = RoundMode.RINT,
    *,
    may_saturate: bool = True,
) -> Bits:
    dtype = settings.dst_dtype
    bits = encode(values, dtype, mode)
    if may_saturate and saturates(settings):
        return saturated(bits, dtype)
    nan = np.isnan(values)
    if nan.any():
        quiet = settings.assumptions()["nan_payload"] == "quiet"
        bits = bits.copy()
        bits[nan] = dtype.quiet_nan if quiet else dtype.magnitude_mask
    return bits
