"""Files written by torch.save, read without torch: a ZIP of one pickle and raw storages."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ascend_opcheck.errors import Location, OpcheckError, quote
from ascend_opcheck.numerics.dtypes import DType, find_dtype
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.tensorfiles import limits
from ascend_opcheck.tensorfiles.archive import Member, is_zip, members
from ascend_opcheck.tensorfiles.formats.pt import inert_pickle, metadata
from ascend_opcheck.tensorfiles.formats.pt.inert_pickle import (
    PersistentId,
    PickledCall,
    PickledName,
    PickleError,
)
from ascend_opcheck.tensorfiles.records import Entry, UnknownType, damaged
from ascend_opcheck.tensorfiles.storage import DataFile, StoredElements
from ascend_opcheck.tensorfiles.strided import arranged, span

_LEGACY_MAGIC = b"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"
_PICKLE = "data.pkl"
_TENSOR_V2 = "torch._utils._rebuild_tensor_v2"
_TENSOR_V3 = "torch._utils._rebuild_tensor_v3"
_NPU_TENSOR = "torch_npu.utils.storage._rebuild_npu_tensor"
_TENSORS = (_TENSOR_V2, _TENSOR_V3, _NPU_TENSOR)
_PARAMETERS = ("torch._utils._rebuild_parameter", "torch._utils._rebuild_parameter_with_state")
_WITH_ATTRIBUTES = "torch._tensor._rebuild_from_type_v2"
_MAPPINGS = ("dict", "collections.OrderedDict")
_ALLOWED = (
    *(*_TENSORS, *_PARAMETERS, _WITH_ATTRIBUTES, *_MAPPINGS, metadata.NPU_FORMAT_CLASS),
    *("torch.Tensor", "torch.Size", "torch.device", "torch.storage.UntypedStorage"),
    *("_codecs.encode", "__builtin__.set", "builtins.set"),
)
_TYPE_NAMES = r"torch\.(\w+Storage|bool|(b?float|q?u?int|complex|bits)[0-9]\w*)"
_C_NAMES = {"Byte": "uint8", "Char": "int8", "Short": "int16", "Int": "int32", "Long": "int64"}
_LONGEST_NAME = 1000
_SAVE_PLAINLY = "save a CPU tensor, or a dict or list of them: torch.save(x.detach().cpu(), path)"


def recognises(file: DataFile) -> bool:
    return _is_legacy(file) or (is_zip(file) and _find_pickle(members(file)) is not None)


def entries(file: DataFile) -> list[Entry]:
    location = file.location
    if _is_legacy(file):
        raise OpcheckError(
            "this is torch.save's legacy format, from before torch 1.6, which is not read",
            "load it and save it again with a newer torch, in the default ZIP format",
            location,
        )
    listed = members(file)
    pickled = _find_pickle(listed)
    if pickled is None:
        raise damaged(".pt", f"it has no {_PICKLE}", location)
    limits.check_limit("the pickle's size in bytes", pickled.size, limits.PICKLE_BYTES, location)
    folder = pickled.name.removesuffix(_PICKLE)
    by_name = {member.name.removeprefix(folder): member for member in listed}
    try:
        root = inert_pickle.load(pickled.read(), partial(_check_name, location=location))
    except PickleError as error:
        raise damaged(".pt", str(error), location) from None
    big_endian = _is_big_endian(by_name.get("byteorder"))
    tensors = list(_tensors(root, pickled.size, location))
    limits.check_limit("the number of tensors", len(tensors), limits.RECORDS, location)
    found = [_entry(name, call, by_name, big_endian, location) for name, call in tensors]
    if not found:
        raise OpcheckError("this .pt file holds no tensors", _SAVE_PLAINLY, location)
    return found


def _is_legacy(file: DataFile) -> bool:
    return file.head.startswith(b"\x80") and _LEGACY_MAGIC in file.head[:32]


def _find_pickle(listed: list[Member]) -> Member | None:
    return next((member for member in listed if member.name.partition("/")[2] == _PICKLE), None)


def _is_big_endian(member: Member | None) -> bool:
    if member is None:
        return False
    order = member.head(16)
    if order not in (b"little", b"big"):
        raise member.damage("says neither little nor big")
    return order == b"big"


def _check_name(path: str, location: Location) -> None:
    if path not in _ALLOWED and not re.fullmatch(_TYPE_NAMES, path):
        raise OpcheckError(
            f"this .pt file needs {quote(path)}, and code named by a file is never run",
            _SAVE_PLAINLY,
            location,
        )


def _tensors(
    root: Any, pickle_size: int, location: Location
) -> Iterator[tuple[str | None, PickledCall]]:
    """Each tensor with its dotted path, which is None for a tensor saved on its own."""
    # A tree has fewer nodes than its pickle has bytes; only cycles and heavy sharing have more.
    budget = pickle_size + 10_000
    pending: list[tuple[str | None, Any]] = [(None, root)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, PickledCall) and value.function in _TENSORS:
            yield path, value
            continue
        children = _children(value)
        budget -= len(children)
        if budget < 0 or len(path or "") > _LONGEST_NAME:
            raise damaged(".pt", "its containers are circular or nested too deeply", location)
        pending.extend(
            (_extend(path, key), child)
            for key, child in reversed(children)
            if isinstance(child, PickledCall | list | tuple)
        )


def _extend(path: str | None, key: str | None) -> str | None:
    if key is None:
        return path
    return key if path is None else f"{path}.{key}"


def _children(value: Any) -> list[tuple[str | None, Any]]:
    """A container's keys and values, or a wrapper's one tensor under no key."""
    match value:
        case list() | tuple():
            return [(str(index), child) for index, child in enumerate(value)]
        case PickledCall(function, _, items) if function in _MAPPINGS:
            return list(zip(map(_key_text, items[::2]), items[1::2], strict=False))
        case PickledCall(function, (tensor, *_)) if function in _PARAMETERS:
            return [(None, tensor)]
        case PickledCall(function, (PickledName(rebuild), _, tuple(inner), _)) if (
            function == _WITH_ATTRIBUTES
        ):
            return [(None, PickledCall(rebuild, inner))]
    return []


def _key_text(key: Any) -> str:
    return str(key)[:_LONGEST_NAME] if isinstance(key, str | int | float) else "?"


def _entry(
    name: str | None,
    call: PickledCall,
    by_name: Mapping[str, Member],
    big_endian: bool,
    location: Location,
) -> Entry:
    match call.arguments:
        case (
            PersistentId(("storage", PickledName(type_path), str(key), _device, _size)),
            offset,
            tuple(shape),
            tuple(strides),
            _requires_grad,
            _hooks,
            *extras,
        ) if _is_layout(offset, shape, strides) and f"data/{key}" in by_name:
            member = by_name[f"data/{key}"]
        case _:
            raise damaged(".pt", "a tensor has no valid storage, shape or strides", location)
    if call.function == _TENSOR_V3 and extras and isinstance(extras[0], PickledName):
        type_path = extras.pop(0).path

    def load(dtype: DType) -> Source:
        metadata.check(extras, location)
        extent = span(shape, strides)
        if extent and (offset + extent) * dtype.size > member.size:
            raise member.damage(f"is too short for a tensor of shape {list(shape)}")
        most = max(extent, limits.REPEATED_ELEMENTS)
        limits.check_limit("the expanded tensor's element count", math.prod(shape), most, location)
        store, start = member.verified
        if extent:  # An empty tensor's offset may lie past its storage.
            start += offset * dtype.size
        stored = StoredElements(store, start, extent, dtype, big_endian=big_endian)
        return arranged(stored, shape, strides)

    return Entry(location, _stored_type(type_path), load, {} if name is None else {"name": name})


def _is_layout(offset: Any, shape: tuple[Any, ...], strides: tuple[Any, ...]) -> bool:
    return len(shape) == len(strides) <= limits.RANK and all(
        type(number) is int and 0 <= number < 1 << 63 for number in (offset, *shape, *strides)
    )


def _stored_type(type_path: str) -> DType | UnknownType:
    name = type_path.rpartition(".")[2].removesuffix("Storage")
    return find_dtype(_C_NAMES.get(name, name)) or UnknownType(name)
