"""Several serving processes on one port, for machines where one Python cannot use every core.

With a GPU, their parent alone opens it, and runs the networks for them all. Contexts of their own
would each take gigabytes, and would have the GPU only in turns.
"""

import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import cast

from quadtext.errors import BackendError, QuadtextError
from quadtext.runtime.choice import takes_gpu
from quadtext.runtime.cpu.cores import usable_cores
from quadtext.runtime.cuda.backend import Access, GpuBackend, GpuOwner
from quadtext_service import server
from quadtext_service.settings import Settings
from quadtext_service.telemetry import SHARED_METRICS, configure_logs

# On a CPU, about a quarter of a request's time holds the interpreter's lock, and each process has
# its own copy of the models.
_CORES_A_PROCESS, _MOST_ON_A_CPU = 4, 4
# With a GPU, nearly all of it does. One core in so many is left to the parent.
_CORES_A_SPARE, _MOST_ON_A_GPU = 8, 16


def default_count(cores: int, *, gpu: bool) -> int:
    if gpu:
        return min(cores - cores // _CORES_A_SPARE, _MOST_ON_A_GPU)
    return min(max(cores // _CORES_A_PROCESS, 1), _MOST_ON_A_CPU)


def serve(settings: Settings) -> None:
    """Serve until told to stop. If one process fails, all drain, so that the whole is restarted."""
    listeners, uses_gpu = server.bind(settings), takes_gpu(settings.backend)
    count = settings.processes or default_count(settings.threads or usable_cores(), gpu=uses_gpu)
    if count == 1:
        server.serve(settings, listeners)
        return
    for listener in listeners:  # They have shown early that the ports are free.
        listener.close()
    with ExitStack() as stack:
        gpu = None
        if uses_gpu:
            configure_logs(settings.log_level)
            reader = settings.model_copy(update={"recognizers": []}).ready_reader()
            gpu = cast("GpuOwner", stack.enter_context(reader).backend)
        children = stack.enter_context(started(settings, count, gpu))
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: _stop(children))
        wait([child.sentinel for child in children])
    if any(child.exitcode not in (0, -signal.SIGTERM, -signal.SIGINT) for child in children):
        raise BackendError("a serving process has failed")


@contextmanager
def started(settings: Settings, count: int, gpu: GpuOwner | None) -> Iterator[list[BaseProcess]]:
    """Serving processes, which are drained and waited for when the block ends."""
    own = settings.model_copy(update={"threads": -(-(settings.threads or usable_cores()) // count)})
    spawn, children = multiprocessing.get_context("spawn"), list[BaseProcess]()
    with tempfile.TemporaryDirectory() as metrics, ExitStack() as stack:
        # Unlike their twins, these cannot be bound where another service listens.
        bound = list(map(stack.enter_context, server.bind(settings)))
        os.environ[SHARED_METRICS] = metrics
        try:
            for _ in range(count):
                listeners, access = list(map(_twin, bound)), gpu.share() if gpu else None
                (child := spawn.Process(target=_child, args=(own, listeners, access))).start()
                children.append(child)
                for sent in listeners + (access.sockets if access else []):
                    sent.close()
            yield children
        finally:
            _stop(children)
            for each in children:
                each.join()


def _twin(listener: socket.socket) -> socket.socket:
    """A socket for the same address. Linux spreads connections over such sockets.

    Of processes that accept from one socket, the first to wake takes most of them.
    """
    if sys.platform != "linux":
        return listener.dup()
    twin = socket.socket(listener.family)
    for option in (socket.SO_REUSEADDR, socket.SO_REUSEPORT):
        twin.setsockopt(socket.SOL_SOCKET, option, 1)
    twin.bind(listener.getsockname())
    return twin


def _stop(children: list[BaseProcess]) -> None:
    for child in children:
        child.terminate()


def _child(settings: Settings, listeners: list[socket.socket], access: Access | None) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        server.serve(settings, listeners, GpuBackend(access) if access else None)
    except QuadtextError as error:
        sys.exit(f"quadtext: {error}")
    except KeyboardInterrupt:
        return


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
