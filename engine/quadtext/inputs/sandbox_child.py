"""The child's side of `sandbox`, and the messages that both sides send."""

import gc
import json
import os
import pickle
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from quadtext.errors import BadImageError, QuadtextError


@dataclass(slots=True)
class OpenFile:
    """A file's bytes, and what a function keeps of them from one call to the next."""

    data: bytes
    parsed: Any = None
    uses: int = 0


def send(peer: socket.socket, message: bytes | memoryview) -> None:
    peer.sendall(len(message).to_bytes(8))
    if message:
        peer.sendall(message)


def receive(peer: socket.socket, most: int = sys.maxsize) -> bytearray:
    size = int.from_bytes(_exactly(peer, 8))
    if size > most:
        raise ValueError("the message is too long")
    return _exactly(peer, size)


def _exactly(peer: socket.socket, size: int) -> bytearray:
    message = bytearray(size)
    rest = memoryview(message)
    while rest:
        if not (count := peer.recv_into(rest)):
            raise EOFError
        rest = rest[count:]
    return message


def main(descriptor: int) -> None:
    """Answer calls until the parent goes. An empty message says to drop the file."""
    import resource

    # A core dump would put the file on disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # If the machine runs out of memory, the kernel should end this process before its parent.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    parent, file = socket.socket(fileno=descriptor), OpenFile(b"")
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            if not (message := receive(parent)):
                file = OpenFile(b"")
                gc.collect()
                continue
            name, arguments, seconds, file_follows = pickle.loads(message)
            if file_follows:
                file = OpenFile(b"")
                with parent.makefile("rb") as stream:  # It makes `bytes` without a second copy.
                    file.data = stream.read(int.from_bytes(stream.read(8)))
            _answer(parent, resolve_name(name), (file, *arguments), seconds)


def _end_with_parent(parent: int) -> None:
    """While a page is being drawn, nothing else would notice that the parent has gone."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


def _answer(
    parent: socket.socket, function: Any, arguments: tuple[Any, ...], seconds: float
) -> None:
    # The signal's default action ends the process, even inside a library.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        value, payload = function(*arguments)
        answer = {"value": value}
    except QuadtextError as error:
        answer, payload = {"error": (error.code, str(error))}, b""
    except Exception as error:  # The libraries raise errors of many kinds for a damaged file.
        answer, payload = {"error": (BadImageError.code, f"the PDF is damaged: {error}")}, b""
    signal.setitimer(signal.ITIMER_PROF, 0)
    send(parent, json.dumps(answer).encode())
    send(parent, payload)
