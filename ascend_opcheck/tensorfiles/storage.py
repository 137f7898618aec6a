"""Bytes on disk, read by position, and the sources that serve them as elements."""

from __future__ import annotations

import os
import stat
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from ascend_opcheck.errors import Location, OpcheckError, file_error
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
        buffer = np.empty(max(0, min(length, self.size - offset)), np.uint8)
        self.fill(buffer, offset)
        return buffer.tobytes()

    def fill(self, buffer: Array, offset: int) -> None:
        try:
            descriptor = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                done = 0
                while done < buffer.size and (
                    got := os.preadv(descriptor, [buffer[done:].data], offset + done)
                ):
                    done += got
                size_now = os.fstat(descriptor).st_size
            finally:
                os.close(descriptor)
        except OSError as error:
            raise file_error(error, self.location.file) from None
        if done < buffer.size or size_now != self.size:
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
