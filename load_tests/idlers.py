"""The drill of connections that make no progress."""

import asyncio
import resource
import socket
import time
from contextlib import ExitStack

import psutil

from load_tests import samples
from load_tests.measuring import Figures, session_at
from tests.support.servers import service

_POST = (
    b"POST /proposals?limit=0&strategy=baseline HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n"
)


async def idlers(count: int = 1050) -> Figures:
    """Silent and half-sent requests, and two unread replies, at a service with 1,024 files."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    page = samples.saved(samples.page(0, 100, (8.5, 5)), "PNG")
    halves = [b"", b"POST /detect HTTP/1.1\r\nHo", _POST % 1000 + b"half"]
    with service(prefix=["prlimit", "--nofile=1024"]) as server, ExitStack() as stack:
        process = psutil.Process(server.process.pid)
        files, probes = process.num_fds(), []

        def connect(data: bytes) -> socket.socket:
            client = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            client.sendall(data)
            return client

        for deaf in [connect(_POST % len(page) + page) for _ in range(2)]:
            deaf.recv(1, socket.MSG_PEEK)
        began = time.monotonic()
        for number in range(count):
            connect(halves[number % len(halves)])
        while process.num_fds() > files + 1 and time.monotonic() < began + 30:
            asked = time.monotonic()
            async with (
                session_at(server) as session,
                session.get("/healthz", raise_for_status=True),
            ):
                probes.append(time.monotonic() - asked)
            await asyncio.sleep(0.25)
        seconds = time.monotonic() - began
        await asyncio.sleep(1)
        drops = {
            line.split('"')[1]: round(float(line.split()[1]))
            for line in server.get("/metrics").text.splitlines()
            if line.startswith("quadtext_drops_total") and not line.endswith(" 0.0")
        }
        assert "connections dropped" in server.log
    figures = {
        "all_dropped_seconds": round(seconds, 1),
        "healthz_max_ms": round(1000 * max(probes)),
        "drops": drops,
    }
    assert seconds < 20, figures
    assert drops["unread_reply"] == 2, figures
    return figures
