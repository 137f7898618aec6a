"""NumPy, ml_dtypes and torch arrays to sources and back. The last two are optional."""

from __future__ import annotations

import importlib
import sys
from typing import Any, NamedTuple

import numpy as np

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import BOOL, Array, DType, dtype_named
from ascend_opcheck.numerics.sources import ArraySource, Source


def _is_torch(array: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) or _is_torch(value)


def to_numpy(source: Source, shape: tuple[int, ...] | None = None) -> Array:
    """A copy, which its receiver may change. The shape defaults to the source's."""
    values = source.read(0, source.count).copy().view(numpy_type(source.dtype))
    return values.reshape(source.shape if shape is None else shape)


def numpy_type(dtype: DType) -> np.dtype[Any]:
    """NumPy has no bfloat16. Its bits as integers would be taken for values, so ml_dtypes it is."""
    if dtype is BOOL:
        return np.dtype(bool)
    if dtype.native is not None:
        return dtype.native
    try:
        ml_dtypes = importlib.import_module("ml_dtypes")
    except ImportError:
        raise OpcheckError(
            f"NumPy has no {dtype} by itself",
            "run `pip install ml_dtypes`; or with --call, take torch tensors through --torch cpu",
        ) from None
    extended: np.dtype[Any] = np.dtype(getattr(ml_dtypes, dtype.name))
    return extended


def to_torch(source: Source, device: str) -> Any:
    """A copy on the device. torch must have been imported."""
    torch = sys.modules["torch"]
    # Through signed integers, which every release of torch has in every width.
    bits = source.read(0, source.count).view(source.dtype.signed_storage).copy()
    tensor = torch.from_numpy(bits).view(getattr(torch, source.dtype.name))
    return tensor.reshape(source.shape).to(device)


def dtype_of(array: Any) -> DType | None:
    """None for NumPy's void type, which only has a width."""
    if _is_torch(array):
        return dtype_named(str(array.dtype))
    own = np.asarray(array).dtype
    return None if own.name.startswith("void") and not own.names else dtype_named(own.name)


def array_source(array: Any, dtype: DType | None = None) -> ArraySource:
    """`dtype` may name the type whose bits an integer or void array of its width holds."""
    own = dtype_of(array)
    elements = _torch_elements(array) if _is_torch(array) else _numpy_elements(array)
    chosen = dtype or own
    if chosen is None:
        raise OpcheckError(
            "a void array does not say what type it holds", 'pass dtype, as in dtype="bfloat16"'
        )
    holds_its_bits = own.can_carry(chosen) if own else chosen.size == elements.size
    if chosen is not own and not holds_its_bits:
        raise OpcheckError(
            f"the array is {own or 'void'}, not {chosen}", "convert it, or leave out dtype"
        )
    return ArraySource(elements.data.view(chosen.storage), chosen, elements.shape)


class _Elements(NamedTuple):
    data: Array
    """Their bytes, little-endian and in row-major order."""
    shape: tuple[int, ...]
    size: int
    """Bytes in one element."""


def _torch_elements(tensor: Any) -> _Elements:
    # Through bytes on the CPU, as NumPy has neither bfloat16 nor the 8-bit floats.
    torch = sys.modules["torch"]
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype, device="cpu")
    flat.copy_(tensor.detach().reshape(-1))
    data = flat.view(torch.uint8).numpy() if flat.numel() else np.empty(0, np.uint8)
    return _Elements(data, tuple(tensor.shape), tensor.element_size())


def _numpy_elements(array: Any) -> _Elements:
    if np.ma.is_masked(array):
        raise OpcheckError(
            "a masked array hides elements from the comparison", "pass array.compressed()"
        )
    values = np.asarray(array)
    if isinstance(array, list | tuple) and values.dtype == np.float64:
        # NumPy makes floats of a list that no integer type holds, and two integers may then match.
        large = np.abs(values) >= 2**53
        if large.any() and (np.asarray(array, object)[large] != values[large].astype(object)).any():
            raise OpcheckError(
                "as an array, this list would round its large integers",
                "pass a NumPy array of the type that you mean",
            )
    if values.dtype.byteorder == ">":
        values = values.astype(values.dtype.newbyteorder("<"))
    return _Elements(values.ravel().view(np.uint8), values.shape, values.itemsize)
