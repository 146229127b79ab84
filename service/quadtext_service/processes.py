"""Several serving processes on one port, for machines where one Python cannot use every core."""

import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from multiprocessing.connection import wait

from quadtext.errors import BackendError, QuadtextError
from quadtext.runtime.cpu.cores import usable_cores
from quadtext_service import server
from quadtext_service.settings import Settings
from quadtext_service.telemetry import SHARED_METRICS

# About a quarter of a request's time holds the interpreter's lock.
_CORES_A_PROCESS = 4
# Each process has its own copy of the models, and on a GPU its own context.
_MOST_BY_DEFAULT = 4


def serve(settings: Settings) -> None:
    """Serve until told to stop. If one process fails, all drain, so that the whole is restarted."""
    cores = settings.threads or usable_cores()
    count = settings.processes or min(max(cores // _CORES_A_PROCESS, 1), _MOST_BY_DEFAULT)
    listeners = server.bind(settings)
    if count == 1:
        server.serve(settings, listeners)
        return
    with tempfile.TemporaryDirectory() as metrics:
        os.environ[SHARED_METRICS] = metrics
        own = settings.model_copy(update={"threads": -(-cores // count)})
        spawn = multiprocessing.get_context("spawn")
        children = [spawn.Process(target=_child, args=(own, listeners)) for _ in range(count)]

        def stop(*_: object) -> None:
            for child in children:
                child.terminate()

        for child in children:
            child.start()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
        wait([child.sentinel for child in children])
        stop()
        for child in children:
            child.join()
    if any(child.exitcode not in (0, -signal.SIGTERM, -signal.SIGINT) for child in children):
        raise BackendError("a serving process has failed")


def _child(settings: Settings, listeners: list[socket.socket]) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        server.serve(settings, listeners)
    except QuadtextError as error:
        sys.exit(f"quadtext: {error}")
    except KeyboardInterrupt:
        return


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
