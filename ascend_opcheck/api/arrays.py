"""NumPy, ml_dtypes and torch arrays as sources, without importing the last two."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import DType, dtype_named, find_dtype
from ascend_opcheck.numerics.sources import ArraySource


def array_source(array: Any, dtype: DType | None = None) -> ArraySource:
    """`dtype` may name the float type whose bits an integer or void array of its width holds."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(array, torch.Tensor):
        own: DType | None = dtype_named(str(array.dtype))
        flat = array.detach().cpu().resolve_neg().reshape(-1).contiguous()
        shape, size = tuple(array.shape), array.element_size()
        raw = flat.view(torch.uint8).numpy() if flat.numel() else np.empty(0, np.uint8)
    else:
        if np.ma.is_masked(array):
            raise OpcheckError(
                "a masked array hides elements from the comparison", "pass array.compressed()"
            )
        values = np.asarray(array)
        is_void = values.dtype.name.startswith("void") and not values.dtype.names
        own = (
            None
            if is_void and dtype
            else find_dtype(values.dtype.name) or dtype_named(values.dtype.name)
        )
        if values.dtype.byteorder == ">":
            values = values.astype(values.dtype.newbyteorder("<"))
        shape, size = values.shape, values.itemsize
        raw = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
    chosen = dtype or own
    assert chosen
    holds_bits = chosen.is_float and chosen.size == size and not (own and own.is_float)
    if chosen is not own and not holds_bits:
        raise OpcheckError(
            f"the array is {own or 'void'}, not {chosen}", "convert it, or leave out dtype"
        )
    return ArraySource(raw.view(chosen.storage), chosen, shape)
