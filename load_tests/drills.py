"""Drills that start their own service on loopback, print figures, and fail on a wrong reply.

python -m load_tests.drills crowd|overload|soak|restart|limits
"""

import asyncio
import io
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import aiohttp
from PIL import Image

from load_tests import samples
from load_tests.samples import Sample
from tests.support.servers import Running, free_port, running, service

HERE = Path(__file__).parent
Figures = dict[str, Any]


class Crowd:
    """Sends samples, and counts the replies. Each must be the one that its sample gets alone."""

    def __init__(self, session: aiohttp.ClientSession, uploads: list[Sample]) -> None:
        self.session, self._uploads, self._rng = session, uploads, random.Random(0)
        self._alone: dict[Sample, object] = {}
        self.statuses = Counter[int]()

    async def learn(self) -> None:
        for sample in self._uploads:
            await self.send(sample)

    async def send(self, sample: Sample | None = None) -> int:
        sample = sample or self._rng.choice(self._uploads)
        async with self.session.post("/detect", data=io.BytesIO(sample.data)) as reply:
            body = await reply.json()
        self.statuses[reply.status] += 1
        if reply.status == 503:
            assert "Retry-After" in reply.headers
        else:
            answer = body["error"]["message"] if "error" in body else body
            assert reply.status == sample.status, (sample.name, body)
            assert self._alone.setdefault(sample, answer) == answer, sample.name
        return reply.status

    async def keep_sending(self, clients: int, going: Callable[[], bool]) -> None:
        async def client() -> None:
            while going():
                if await self.send() == 503:
                    await asyncio.sleep(self._rng.uniform(1, 1.5))

        await asyncio.gather(*(client() for _ in range(clients)))


@asynccontextmanager
async def crowd_at(server: Running, uploads: list[Sample]) -> AsyncIterator[Crowd]:
    async with aiohttp.ClientSession(
        server.url, connector=aiohttp.TCPConnector(limit=0)
    ) as session:
        people = Crowd(session, uploads)
        await people.learn()
        people.statuses.clear()
        yield people


def lasting(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() < end


async def crowd() -> Figures:
    """300 clients for 20 s, with damaged files mixed in."""
    with service() as server:
        async with crowd_at(server, samples.mixed() + samples.bad() * 4) as people:
            going, probes = lasting(20), []
            load = asyncio.create_task(people.keep_sending(300, going))
            await asyncio.sleep(0.5)  # Until this process has opened its own 300 connections.
            while going():
                began = time.perf_counter()
                async with people.session.get("/healthz", raise_for_status=True):
                    probes.append(time.perf_counter() - began)
                await asyncio.sleep(0.1)
            await load
        peak = round(server.megabytes("VmHWM"))
    return {
        "replies": people.statuses,
        "healthz_max_ms": round(1000 * max(probes)),
        "peak_mb": peak,
    }


async def overload(seconds: float = 15) -> Figures:
    """Requests arrive at three times the peak rate, whatever the replies are."""
    with service() as server:
        async with crowd_at(server, samples.signs()) as people:
            began = time.monotonic()
            await people.keep_sending(8, lasting(seconds))
            peak = people.statuses.pop(200) / (time.monotonic() - began)
            began, sent = time.monotonic(), []
            for number in range(round(3 * peak * seconds)):
                await asyncio.sleep(began + number / (3 * peak) - time.monotonic())
                sent.append(asyncio.create_task(people.send()))
            completed = people.statuses[200] / (time.monotonic() - began)
            await asyncio.gather(*sent)
    return {"peak_rate": round(peak, 1), "share_of_peak_under_overload": round(completed / peak, 3)}


async def soak(requests: int = 20_000) -> Figures:
    """Resident memory after each tenth of the requests. The first tenth is the warm-up."""
    with service() as server:
        async with crowd_at(server, samples.mixed()) as people:
            sizes = []
            for tenth in range(1, 11):
                end = tenth * requests // 10
                await people.keep_sending(4, lambda end=end: people.statuses.total() < end)
                sizes.append(round(server.megabytes()))
    growth = round(sizes[-1] / sizes[0] - 1, 3)
    return {"replies": people.statuses, "resident_mb": sizes, "growth": growth}


async def restart() -> Figures:
    """Each of two replicas is restarted in turn, behind nginx and under locust."""
    ports = {name: free_port() for name in ("PORT", "FIRST", "SECOND")}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        text = re.sub(
            "|".join(ports), lambda m: str(ports[m[0]]), (HERE / "nginx.conf").read_text()
        )
        (folder / "nginx.conf").write_text(text)
        replicas = [stack.enter_context(service(ports[n], threads=1)) for n in ("FIRST", "SECOND")]
        nginx = [shutil.which("nginx") or "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf"]
        proxy = stack.enter_context(running(nginx, ports["PORT"]))
        command = [sys.executable, "-m", "locust", "-f", HERE / "locustfile.py", "--headless"]
        command += ["--host", proxy.url, "--seconds", "40", "--json", "--stop-timeout", "10"]
        locust = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE)
        for replica in replicas:
            await asyncio.sleep(5)
            replica.process.terminate()
            replica.process.wait()
            stack.enter_context(service(replica.port, threads=1))
        assert locust.returncode is None, "the load ended before the restarts did"
        rows = json.loads((await locust.communicate())[0])
    figures = {name: sum(row[f"num_{name}"] for row in rows) for name in ("requests", "failures")}
    assert figures["requests"] > 0 == figures["failures"], figures
    return figures


async def limits() -> Figures:
    """Uploads past each limit, and large ones within them, with the service's memory capped."""

    def saved(image: Image.Image, kind: str, **options: Any) -> bytes:
        image.save(buffer := io.BytesIO(), kind, **options)
        return buffer.getvalue()

    rng, dot = random.Random(0), Image.new("1", (8, 8))
    photo = samples.sign(rng, 4000, 3000).data
    words = {"lexicon": "word\n" * 5_000_000}
    cases: dict[str, tuple[int, bytes, dict[str, str]]] = {
        "1.2 megapixels": (200, samples.sign(rng, 1265, 949).data, {}),
        "12 megapixels": (200, photo, {}),
        "120 megapixels": (200, samples.sign(rng, 12650, 9490).data, {}),
        "900 megapixels": (413, saved(Image.new("1", (30_000, 30_000)), "PNG"), {}),
        "200 MB": (413, bytes(200_000_000), {}),
        "1,000 pages": (413, saved(dot, "TIFF", save_all=True, append_images=[dot] * 999), {}),
        "scales 3,4 of 12 megapixels": (413, photo, {"scales": "3,4"}),
        "5 million lexicon words": (413, photo, words),
    }
    figures = {}
    with service(prefix=["prlimit", "--data=1500000000"]) as server:
        for name, (status, data, fields) in sorted(cases.items(), key=lambda case: -case[1][0]):
            reply = server.post("/detect", files={"file": data}, data=fields)
            assert reply.status_code == status, (name, reply.text)
            ms, peak = 1000 * reply.elapsed.total_seconds(), server.megabytes("VmHWM")
            figures[name] = {"status": status, "ms": round(ms), "peak_mb_so_far": round(peak)}
    return figures


if __name__ == "__main__":
    drills = {drill.__name__: drill for drill in (crowd, overload, soak, restart, limits)}
    for name in sys.argv[1:] or drills:
        print(json.dumps({name: asyncio.run(drills[name]())}), flush=True)
