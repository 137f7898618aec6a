"""An element-wise fused operator. From this folder: opcheck run fused.yaml --plugin fused.py"""

import numpy as np
from numpy.typing import NDArray

from ascend_opcheck import Tolerance, operator

Values = NDArray[np.float64]


# A kernel rounds twice, to float and then to the result's type; the golden is rounded once.
@operator("ScaleAddRelu", dtypes=["half", "bfloat16"], tolerance=Tolerance(ulp=1))
def scale_add_relu(x: Values, y: Values, *, scale: float = 1.0) -> Values:
    """max(scale * x + y, 0)"""
    return np.maximum(scale * x + y, 0)
