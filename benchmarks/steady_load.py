"""Clients that post pictures to loopback without pause, at a small cost to the machine.

Requests are made beforehand, and replies are not parsed, so the cores are left to the server.
"""

import asyncio
import random
import re
import time
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import uvloop

_LENGTH = re.compile(rb"content-length: (\d+)", re.I)


@dataclass
class Load:
    """Of the time measured: each answered request's seconds, and the clients' processor time."""

    seconds: list[float] = field(default_factory=list)
    refused: int = 0
    processor_seconds: float = 0


def post_steadily(port: int, paths: list[Path], clients: int, lead: float, seconds: float) -> Load:
    """The clients join over the first half of `lead` seconds, which are not measured."""
    return uvloop.run(_load(port, list(map(_request, paths)), clients, lead, seconds))


def _request(path: Path) -> bytes:
    form = httpx.Request("POST", "http://127.0.0.1/detect", files={"file": path.read_bytes()})
    head = "".join(f"{name}: {value}\r\n" for name, value in form.headers.items())
    return f"POST /detect HTTP/1.1\r\n{head}\r\n".encode() + form.read()


async def _load(
    port: int, requests: list[bytes], clients: int, lead: float, seconds: float
) -> Load:
    load, start = Load(), time.perf_counter() + lead

    async def client(number: int) -> None:
        await asyncio.sleep(lead / 2 * number / clients)
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        rng = random.Random(number)
        while (began := time.perf_counter()) < start + seconds:
            writer.write(rng.choice(requests))
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(_LENGTH.findall(head)[0]))
            if not head.startswith(b"HTTP/1.1 200"):
                load.refused += 1
            elif start <= (ended := time.perf_counter()) < start + seconds:
                load.seconds.append(ended - began)
        writer.close()

    async def clock() -> None:
        await asyncio.sleep(lead)
        began = time.process_time()
        await asyncio.sleep(seconds)
        load.processor_seconds = time.process_time() - began

    async with asyncio.timeout(lead + seconds + 60):
        await asyncio.gather(clock(), *map(client, range(clients)))
    return load
