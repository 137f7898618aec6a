"""Members of a ZIP file, checked once and then read by position."""

from __future__ import annotations

import struct
import zlib
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ascend_opcheck.errors import OpcheckError, quote
from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.tensorfiles import limits
from ascend_opcheck.tensorfiles.records import damaged
from ascend_opcheck.tensorfiles.storage import ByteStore, DataFile

if TYPE_CHECKING:
    from zipfile import ZipInfo

BLOCK_BYTES = 4 << 20
_INPUT_BYTES = 1 << 14
_LOCAL_MAGIC = b"PK\x03\x04"
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_EMPTY_ARCHIVE = b"PK\x05\x06" + bytes(18)
_STORED, _DEFLATED = 0, 8


def is_zip(file: DataFile) -> bool:
    head = file.head
    if not head.startswith(_LOCAL_MAGIC):
        return head == _EMPTY_ARCHIVE
    # Raw data could start so by chance. In a ZIP, the version and the method are both below 256.
    return len(head) >= 10 and head[5] == 0 and head[9] == 0


def members(file: DataFile) -> list[Member]:
    import zipfile

    try:
        with zipfile.ZipFile(file.path) as archive:
            listed = archive.infolist()
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError, struct.error) as error:
        cause = f"its directory is cut off or damaged ({quote(str(error))})"
        raise damaged("ZIP", cause, file.location) from None
    limits.check_limit("the number of members", len(listed), limits.RECORDS, file.location)
    return [Member(file, info) for info in listed if not info.filename.endswith("/")]


class Member:
    def __init__(self, file: DataFile, info: ZipInfo) -> None:
        self.file = file
        self.info = info
        self.name = info.filename
        self.size = info.file_size

    def head(self, length: int) -> bytes:
        """The first bytes, without the cost of checking the rest."""
        length = min(length, self.size)
        if self.info.compress_type == _STORED:
            return self.file.read(self._start, length)
        return _Inflater(self, self._start).take(length)

    def read(self) -> bytes:
        store, offset = self.verified
        buffer = np.empty(self.size, np.uint8)
        store.fill(buffer, offset)
        return buffer.tobytes()

    @cached_property
    def verified(self) -> tuple[ByteStore, int]:
        """Where the content lies, once it has matched its checksum."""
        start = self._start
        located: tuple[ByteStore, int] = (self.file, start)
        checksum = 0
        if self.info.compress_type == _DEFLATED:
            inflated = _InflatedBytes(self, start)
            located, checksum = (inflated, 0), inflated.checksum
        elif self.info.CRC:  # torch can be told to write no checksums.
            for offset in range(0, self.size, BLOCK_BYTES):
                block = self.file.read(start + offset, min(BLOCK_BYTES, self.size - offset))
                checksum = zlib.crc32(block, checksum)
        if checksum != self.info.CRC:
            raise self.damage("does not match its checksum")
        return located

    @cached_property
    def _start(self) -> int:
        info = self.info
        if info.flag_bits & 1 or info.compress_type not in (_STORED, _DEFLATED):
            raise self.damage("is encrypted, or compressed by a method other than deflate")
        if not 0 <= info.header_offset <= self.file.size - _LOCAL_HEADER.size:
            raise self.damage("lies outside the file")
        magic, *lengths = _LOCAL_HEADER.unpack(
            self.file.read(info.header_offset, _LOCAL_HEADER.size)
        )
        start: int = info.header_offset + _LOCAL_HEADER.size + sum(lengths)
        stored_size = self.size if info.compress_type == _STORED else info.compress_size
        if magic != _LOCAL_MAGIC or start + stored_size > self.file.size:
            raise self.damage("is not where the directory says")
        return start

    def damage(self, cause: str) -> OpcheckError:
        return damaged("ZIP", f"its member {quote(self.name)} {cause}", self.file.location)


class _Inflater:
    """A position in a deflate stream."""

    def __init__(self, member: Member, offset: int) -> None:
        self.member = member
        self.offset = offset
        self.state = zlib.decompressobj(-zlib.MAX_WBITS)

    def copy(self) -> _Inflater:
        duplicate = _Inflater(self.member, self.offset)
        duplicate.state = self.state.copy()
        return duplicate

    def take(self, length: int) -> bytes:
        output = bytearray()
        while len(output) < length:
            compressed = self.member.file.read(self.offset, _INPUT_BYTES)
            try:
                piece = self.state.decompress(compressed, length - len(output))
            except zlib.error:
                raise self.member.damage("cannot be decompressed") from None
            output += piece
            self.offset += len(compressed) - len(self.state.unconsumed_tail)
            if len(output) < length and (self.state.eof or not (compressed or piece)):
                raise self.member.damage("is shorter than the directory says")
        return bytes(output)


class _InflatedBytes:
    """A compressed member. One pass keeps the decompressor's state at the start of each block."""

    def __init__(self, member: Member, start: int) -> None:
        self.size = member.size
        limits.check_limit(
            "the decompressed size in bytes", self.size, limits.INFLATED_BYTES, member.file.location
        )
        inflater = _Inflater(member, start)
        self.checkpoints: list[_Inflater] = []
        self.checksum = 0
        for offset in range(0, self.size, BLOCK_BYTES):
            self.checkpoints.append(inflater.copy())
            block = inflater.take(min(BLOCK_BYTES, self.size - offset))
            self.checksum = zlib.crc32(block, self.checksum)
        self._cached = (-1, b"")

    def fill(self, buffer: Array, offset: int) -> None:
        done = 0
        while done < buffer.size:
            index, within = divmod(offset + done, BLOCK_BYTES)
            piece = np.frombuffer(self._block(index), np.uint8)[within:][: buffer.size - done]
            buffer[done : done + piece.size] = piece
            done += piece.size

    def _block(self, index: int) -> bytes:
        cached = self._cached
        if cached[0] != index:
            length = min(BLOCK_BYTES, self.size - index * BLOCK_BYTES)
            cached = self._cached = (index, self.checkpoints[index].copy().take(length))
        return cached[1]
