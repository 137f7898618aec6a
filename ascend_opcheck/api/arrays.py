"""NumPy, ml_dtypes and torch arrays as sources, without importing the last two."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import DType, dtype_named
from ascend_opcheck.numerics.sources import ArraySource


def _is_torch(array: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def dtype_of(array: Any) -> DType | None:
    """None for NumPy's void type, which only has a width."""
    if _is_torch(array):
        return dtype_named(str(array.dtype))
    own = np.asarray(array).dtype
    return None if own.name.startswith("void") and not own.names else dtype_named(own.name)


def array_source(array: Any, dtype: DType | None = None) -> ArraySource:
    """`dtype` may name the type whose bits an integer or void array of its width holds."""
    own = dtype_of(array)
    if _is_torch(array):
        torch = sys.modules["torch"]
        flat = torch.empty(array.numel(), dtype=array.dtype)
        flat.copy_(array.detach().reshape(-1))
        shape, size = tuple(array.shape), array.element_size()
        raw = flat.view(torch.uint8).numpy() if flat.numel() else np.empty(0, np.uint8)
    else:
        if np.ma.is_masked(array):
            raise OpcheckError(
                "a masked array hides elements from the comparison", "pass array.compressed()"
            )
        values = np.asarray(array)
        if values.dtype.byteorder == ">":
            values = values.astype(values.dtype.newbyteorder("<"))
        shape, size = values.shape, values.itemsize
        raw = values.ravel().view(np.uint8)
    chosen = dtype or own
    if chosen is None:
        raise OpcheckError(
            "a void array does not say what type it holds", 'pass dtype, as in dtype="bfloat16"'
        )
    if chosen is not own and not (own.can_carry(chosen) if own else chosen.size == size):
        raise OpcheckError(
            f"the array is {own or 'void'}, not {chosen}", "convert it, or leave out dtype"
        )
    return ArraySource(raw.view(chosen.storage), chosen, shape)
