"""Bytes on disk, read by position, and the sources that serve them as elements."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from io import BufferedReader
from pathlib import Path
from typing import Protocol

import numpy as np

from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.folders import require_utf8_names
from ascend_opcheck.numerics.dtypes import Array, Bits, DType
from ascend_opcheck.numerics.sources import Source

_HEAD_BYTES = 1 << 16


class ByteStore(Protocol):
    def fill(self, buffer: Array, offset: int) -> None:
        """Fill a uint8 array with the bytes that start at `offset`."""


class DataFile:
    """A regular file. Each read opens it anew, so no descriptor is held or shared by a fork."""

    def __init__(self, path: Path) -> None:
        self.location = Location(str(path))
        try:
            self.path = Path(path).absolute()
            status = self.path.stat()
        except OSError as error:
            raise file_error(error, path) from None
        except ValueError:
            require_utf8_names([str(path)])
            raise OpcheckError("this is not a valid path", "check it", self.location) from None
        if stat.S_ISDIR(status.st_mode):
            raise OpcheckError(
                "this is a folder, not a tensor file",
                "name a file in it, or a folder written by show_kernel_debug_data",
                self.location,
            )
        if not stat.S_ISREG(status.st_mode):
            raise OpcheckError(
                "this is a pipe or a device, and tensors are read by position",
                "save the data to a file and name that",
                self.location,
            )
        self.size = status.st_size

    @cached_property
    def head(self) -> bytes:
        """The first bytes, by which the format is recognised."""
        return self.read(0, _HEAD_BYTES)

    def read(self, offset: int, length: int) -> bytes:
        """Up to `length` bytes; fewer at the end of the file."""
        length = max(0, min(length, self.size - offset))
        with self._opened_at(offset) as stream:
            data = stream.read(length)
            self._check_unchanged(stream, is_short=len(data) < length)
        return data

    def fill(self, buffer: Array, offset: int) -> None:
        with self._opened_at(offset) as stream:
            length = stream.readinto(buffer.data)
            self._check_unchanged(stream, is_short=length < buffer.size)

    @contextmanager
    def _opened_at(self, offset: int) -> Iterator[BufferedReader]:
        try:
            with self.path.open("rb") as stream:
                stream.seek(min(offset, self.size))
                yield stream
        except OSError as error:
            raise file_error(error, self.location.file) from None

    def _check_unchanged(self, stream: BufferedReader, is_short: bool) -> None:
        size_now = os.fstat(stream.fileno()).st_size
        if is_short or size_now != self.size:
            raise OpcheckError(
                f"the file changed while it was read: it had {self.size} bytes and has {size_now}",
                "wait until its writer has finished, and run again",
                self.location,
            )


class StoredElements(Source):
    """Elements that lie back to back in a store."""

    def __init__(
        self, store: ByteStore, offset: int, count: int, dtype: DType, *, big_endian: bool = False
    ) -> None:
        self.store = store
        self.offset = offset
        self.count = count
        self.dtype = dtype
        self.big_endian = big_endian

    def read(self, start: int, stop: int) -> Bits:
        bits = np.empty(max(0, min(stop, self.count) - start), self.dtype.storage)
        self.store.fill(bits.view(np.uint8), self.offset + start * self.dtype.size)
        return bits.byteswap(inplace=True) if self.big_endian else bits
