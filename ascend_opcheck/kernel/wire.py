"""The bytes between a built program and the model. runtime/channel.cpp is the other end.

A message is a header, a description, 64-bit words, and any attached bytes. The description holds
the call's name, file and line, then a token for each value; `forms.py` reads it.

A reply is a header with the result and the state of the queues, a (position, word) pair for each
argument that the call changed, and any bytes. Only a message that asks for a reply gets one, so a
program can run ahead.
"""

from __future__ import annotations

import socket
import struct
import time
from collections.abc import Mapping
from typing import NamedTuple

HEADER = struct.Struct("<HHIQ")
"""Whether it wants a reply, then its characters, words and attached bytes."""
_REPLY = struct.Struct("<5Q")
_CHANGE = struct.Struct("<2Q")
_READ_BYTES = 1 << 16


class Closed(Exception):
    """The process at the other end has gone."""


class TimeUp(Exception):
    """`was_waiting` if the model had nothing to do, so that the program was in its own code."""

    def __init__(self, was_waiting: bool) -> None:
        super().__init__()
        self.was_waiting = was_waiting


class Reply(NamedTuple):
    word: int = 0
    length: int = 0
    changes: Mapping[int, int] = {}
    data: bytes = b""
    queue_state: int = 0
    """A number from `queue_states.py` after a call on a queue or TBuf, and otherwise 0."""

    def encode(self) -> bytes:
        header = _REPLY.pack(
            self.word, self.length, self.queue_state, len(self.changes), len(self.data)
        )
        if not self.changes and not self.data:
            return header
        return b"".join(
            [header, *(_CHANGE.pack(*each) for each in self.changes.items()), self.data]
        )


class Channel:
    def __init__(self, connection: socket.socket, deadline: float | None) -> None:
        self.connection = connection
        self.deadline = deadline
        self._received = b""
        self._at = 0
        # A timeout of Python's would cost a second system call for each message.
        quarter_second = struct.pack("ll", 0, 250_000)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, quarter_second)

    def next_message(self) -> bytes:
        """The whole of it, so that a repeated call can be recognised by its bytes."""
        if len(self._received) - self._at < HEADER.size:
            self._receive(HEADER.size)
        _, characters, words, attached = HEADER.unpack_from(self._received, self._at)
        size = HEADER.size + characters + 8 * words + attached
        if len(self._received) - self._at < size:
            self._receive(size)
        self._at += size
        return self._received[self._at - size : self._at]

    def reply(self, reply: Reply) -> None:
        try:
            self.connection.sendall(reply.encode())
        except ConnectionError:
            raise Closed from None

    def _receive(self, size: int) -> None:
        pieces = [self._received[self._at :]]
        missing, was_waiting = size - len(pieces[0]), False
        while missing > 0:
            if self.deadline is not None and time.monotonic() > self.deadline:
                self._received, self._at = b"".join(pieces), 0
                raise TimeUp(was_waiting)
            try:
                piece = self.connection.recv(_READ_BYTES)
            except BlockingIOError:
                was_waiting = True
                continue
            except ConnectionError:
                raise Closed from None
            if not piece:
                raise Closed
            pieces.append(piece)
            missing, was_waiting = missing - len(piece), False
        self._received, self._at = b"".join(pieces), 0
