"""A row-wise operator. From this folder: opcheck golden softmax.yaml --plugin softmax.py"""

import numpy as np
from numpy.typing import NDArray

from ascend_opcheck import Tolerance, operator

Values = NDArray[np.float64]


@operator(
    "RowSoftmax",
    shapes={"src": (-1, "columns")},
    tolerance={
        "half": Tolerance(ulp=2),
        "bfloat16": Tolerance(ulp=2),
        "float": Tolerance(rtol=1e-5, atol=1e-30),
    },
)
def row_softmax(src: Values, *, columns: int) -> Values:
    """exp(src) divided by its sum along each row"""
    powers: Values = np.exp(src - src.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
