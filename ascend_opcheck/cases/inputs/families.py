"""An operator's own default inputs, as a stream."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.cases.inputs import draws
from ascend_opcheck.cases.inputs.streams import ReadElements
from ascend_opcheck.numerics.dtypes import DOUBLE, Bits, DType
from ascend_opcheck.numerics.rounding import encode, encode_integers
from ascend_opcheck.operators.definition import Draw, Fill, Settings, Shape


def filled(fill: Fill, key: int, settings: Settings, dtype: DType, shape: Shape) -> ReadElements:
    noise = draws.uniform_floats(key, DOUBLE, -1.0, 1.0)
    normal = draws.normal(key, DOUBLE, 0.0, 1.0)

    def read(start: int, stop: int) -> Bits:
        draw = Draw(
            settings,
            dtype,
            shape,
            index=np.arange(start, stop, dtype=np.int64),
            noise=noise(start, stop).view(np.float64),
            normal_noise=lambda: normal(start, stop).view(np.float64),
        )
        values = fill(draw)
        return encode(values, dtype) if dtype.is_float else encode_integers(np.rint(values), dtype)

    return read
