"""Child processes for PDF libraries, which are not thread-safe and may hang or crash.

The file goes to the child through a socket, so nothing is written to disk. The child is a new
interpreter that imports only what the call needs, so the caller's script needs no `__main__` guard.
"""

import atexit
import json
import os
import pickle
import selectors
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from quadtext import errors
from quadtext.errors import BadImageError, PageTooComplexError, QuadtextError
from quadtext.inputs import sandbox_child
from quadtext.inputs.sandbox_child import receive, send

CHILD_BYTES = 60_000_000
"""The resident size of a child with its libraries loaded."""
_MOST_IDLE = 4
_POLL_SECONDS = 0.01
# The limit is on processor time, which a busy machine does not use up. This one is a backstop.
_WALL_FACTOR = 8
_START = "import sys; sys.path[:] = sys.argv[2:]; import {0}; {0}.main(int(sys.argv[1]))"


class _Child:
    def __init__(self) -> None:
        self.socket, theirs = socket.socketpair()
        self.file: int | None = None
        start = _START.format(sandbox_child.__name__)
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", start, str(theirs.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={k: v for k, v in os.environ.items() if not k.startswith("QUADTEXT_")},
                # A signal to the parent's group, such as Ctrl-C, is the parent's to handle.
                start_new_session=True,
            )

    @property
    def resident_bytes(self) -> int:
        """Zero on a system without /proc, where memory is not limited."""
        with suppress(OSError):
            pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
            return int(pages) * os.sysconf("SC_PAGE_SIZE")
        return 0

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self.socket.close()


class _Pool:
    """The idle children. One ends by itself when its parent does, as its socket then closes."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._idle: list[_Child] = []
        self._lock = threading.Lock()

    def take(self, file: int) -> _Child:
        """A child that holds this file already, if there is one."""
        with self._lock:
            self._idle.sort(key=lambda child: (child.file == file, child.file is None))
            while self._idle:
                if (child := self._idle.pop()).process.poll() is None:
                    return child
                child.end()
        return _Child()

    def give_back(self, child: _Child) -> None:
        with self._lock:
            if len(self._idle) < _MOST_IDLE:
                self._idle.append(child)
                return
        child.end()

    def forget(self, file: int) -> None:
        with self._lock:
            for child in self._idle:
                if child.file == file:
                    child.file = None
                    with suppress(OSError):
                        send(child.socket, b"")

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().end()


_POOL, _FILES = _Pool(), count()
atexit.register(_POOL.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_POOL.reset)


class Sandbox:
    """Calls functions on one file, each call in a child of its own. Threads may share it."""

    def __init__(self, data: bytes) -> None:
        self.data, self._file, self._closed = data, next(_FILES), False

    def call(
        self, function: str, *arguments: object, seconds: float, memory: int
    ) -> tuple[Any, bytearray]:
        """Call `module:name` with an `OpenFile` and the arguments. It gives JSON and bytes.

        `memory` bounds the child's whole resident size.
        """
        self._check_open()
        child = _POOL.take(self._file)
        try:
            data = None if child.file == self._file else self.data
            send(child.socket, pickle.dumps((function, arguments, seconds, data is not None)))
            if data is not None:
                send(child.socket, data)
            child.file = self._file
            self._wait(child, seconds, memory)
            # A file may have taken the child over, so its answer is not unpickled.
            answer = json.loads(receive(child.socket, memory))
            payload = receive(child.socket, memory)
        except (OSError, EOFError, ValueError):
            child.end()
            if child.process.returncode == -signal.SIGPROF:
                raise _too_slow(seconds) from None
            raise BadImageError(
                "the PDF is damaged: it crashed the program that draws it"
            ) from None
        except BaseException:
            child.end()
            raise
        if child.resident_bytes > 2 * CHILD_BYTES + len(self.data) + len(payload):
            child.end()
        else:
            _POOL.give_back(child)
        if self._closed:
            _POOL.forget(self._file)
        if "error" in answer:
            raise errors.from_code(*answer["error"])
        return answer["value"], payload

    def _wait(self, child: _Child, seconds: float, memory: int) -> None:
        """The memory is watched from outside: under a ulimit, PDFium leaves images out unsaid."""
        end = time.monotonic() + _WALL_FACTOR * seconds + 30
        with selectors.DefaultSelector() as selector:
            selector.register(child.socket, selectors.EVENT_READ)
            while not selector.select(_POLL_SECONDS):
                self._check_open()
                if child.resident_bytes > memory:
                    raise PageTooComplexError(
                        f"the PDF takes over the limit of {memory / 1e6:,.0f} MB of memory to draw"
                    )
                if time.monotonic() > end:
                    raise _too_slow(seconds)

    def _check_open(self) -> None:
        if self._closed:
            raise QuadtextError("the document has been closed")

    def close(self) -> None:
        """Calls under way end with an error, and idle children drop the file."""
        self._closed = True
        _POOL.forget(self._file)


def _too_slow(seconds: float) -> PageTooComplexError:
    return PageTooComplexError(f"the PDF takes over the limit of {seconds:g} s to draw")
