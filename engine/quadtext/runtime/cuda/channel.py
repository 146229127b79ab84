"""A line from one caller at a time to the dispatcher, in this process or another.

It is a socket and a block of shared memory. A call writes records into the block, sends their
places, and waits for one reply, by when their outputs have been written beside their inputs.
"""

import ctypes
import mmap
import os
import socket
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadtext.errors import DeviceLostError
from quadtext.runtime.cuda.records import Size

Place = tuple[Size, int]
"""A record's size, and its offset in the block."""

MOST_RECORDS = 1024
_PLACE = struct.Struct("3q")
_DONE = b"."
# An error crosses as the number of the first of these that it is, and its message.
_ERRORS = (DeviceLostError, MemoryError, RuntimeError)
_MOST_REPLY_BYTES = 2000
_CLOEXEC = 1


class Channel:
    """The caller's end."""

    def __init__(self, end: socket.socket) -> None:
        self._socket, self._unanswered = end, False
        end.setblocking(True)
        _, (file,), _, _ = socket.recv_fds(end, 1, 1)
        self._block = mmap.mmap(file, 0)
        os.close(file)
        self.nbytes = len(self._block)

    def record(self, kind: np.dtype[np.void], offset: int) -> NDArray[Any]:
        if self._unanswered:  # The last call was interrupted, and the GPU may still be writing.
            self._reply()
        return np.ndarray((), kind, self._block, offset)

    def call(self, places: Iterable[Place]) -> None:
        try:
            self._socket.send(b"".join([_PLACE.pack(*size, offset) for size, offset in places]))
            self._unanswered = True
            reply = self._reply()
        except ConnectionError:
            reply = b""
        if not reply:
            raise DeviceLostError("the GPU is lost: its dispatcher has ended")
        if reply != _DONE:
            raise _ERRORS[reply[0]](reply[1:].decode(errors="replace"))

    def _reply(self) -> bytes:
        reply = self._socket.recv(_MOST_REPLY_BYTES)
        self._unanswered = False
        return reply

    def close(self) -> None:
        self._socket.close()

    __del__ = close


class Link:
    """The dispatcher's end."""

    def __init__(self, end: socket.socket, block: mmap.mmap) -> None:
        self.socket, self.block = end, np.frombuffer(block, np.uint8)
        self.unfinished = 0
        self._error: Exception | None = None

    @staticmethod
    def pair(nbytes: int) -> tuple["Link", "socket.socket"]:
        """A link, and the socket for its Channel, which can be sent to another process."""
        near, far = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        # Unlike a named block, this takes no room in /dev/shm, and cannot outlive its processes.
        # Some builds of Python lack `os.memfd_create`.
        if (file := ctypes.CDLL(None, use_errno=True).memfd_create(b"quadtext", _CLOEXEC)) < 0:
            raise OSError(ctypes.get_errno(), "cannot make a block of shared memory")
        try:
            os.ftruncate(file, nbytes)
            socket.send_fds(near, [_DONE], [file])
            return Link(near, mmap.mmap(file, nbytes)), far
        finally:
            os.close(file)

    def receive(self) -> Iterator[Place] | None:
        """The records of a call. None if the caller has gone."""
        try:
            message = self.socket.recv(MOST_RECORDS * _PLACE.size)
        except ConnectionError:
            return None
        if not message:
            return None
        self.unfinished, self._error = len(message) // _PLACE.size, None
        return ((Size(tall, wide), offset) for tall, wide, offset in _PLACE.iter_unpack(message))

    def finish_one(self, error: Exception | None) -> None:
        """The reply follows a call's last record, so that nothing is written after it."""
        self.unfinished, self._error = self.unfinished - 1, self._error or error
        if self.unfinished:
            return
        reply = _DONE
        if self._error:
            kinds = (n for n, kind in enumerate(_ERRORS) if isinstance(self._error, kind))
            reply = bytes([next(kinds, len(_ERRORS) - 1)]) + str(self._error).encode()
        with suppress(ConnectionError):
            self.socket.send(reply[:_MOST_REPLY_BYTES])
