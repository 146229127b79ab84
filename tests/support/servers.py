"""Real processes on loopback."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

QUADTEXT = os.environ.get("QUADTEXT_COMMAND") or str(Path(sys.executable).with_name("quadtext"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@dataclass
class Running:
    process: subprocess.Popen
    port: int
    log_path: Path
    ready_seconds: float = 0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self.log_path.read_text()

    def get(self, path, **options):
        return httpx.get(self.url + path, trust_env=False, timeout=60, **options)

    def post(self, path, **options):
        return httpx.post(self.url + path, trust_env=False, timeout=120, **options)

    def megabytes(self, field="VmRSS", children=True):
        """Resident memory; VmHWM gives its peak."""
        own, total = psutil.Process(self.process.pid), 0
        for process in [own, *(own.children(recursive=True) if children else [])]:
            with suppress(OSError, IndexError):  # A child has just ended.
                status = Path(f"/proc/{process.pid}/status").read_text()
                total += int(status.partition(field + ":")[2].split()[0])
        return total * 1024 / 1e6


def eventually(check, seconds=60):
    end = time.monotonic() + seconds
    while True:
        with suppress(httpx.TransportError):
            if value := check():
                return value
        assert time.monotonic() < end, "gave up waiting"
        time.sleep(0.05)


@contextmanager
def running(command, port, ready="/readyz", **options):
    """`ready` is a path that answers 200, or a function."""
    with tempfile.NamedTemporaryFile() as log:
        began = time.monotonic()
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, **options)
        server = Running(process, port, Path(log.name))

        def is_ready():
            assert process.poll() is None, server.log[-4000:]
            if callable(ready):
                return ready()
            with socket.socket() as probe:
                listening = probe.connect_ex(("127.0.0.1", port)) == 0
            return listening and server.get(ready).status_code == 200

        try:
            eventually(is_ready, 120)
            server.ready_seconds = time.monotonic() - began
            yield server
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(40)
            process.kill()
            process.wait()


def service(port=None, prefix=(), environment=(), **settings):
    """`quadtext serve`, with settings by their names."""
    port = port or free_port()
    variables = {f"QUADTEXT_{name.upper()}": str(value) for name, value in settings.items()}
    command = [*prefix, QUADTEXT, "serve", "--port", port]
    return running(command, port, env=os.environ | variables | dict(environment))
