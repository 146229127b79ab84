"""Drills with many like requests."""

import asyncio
import io
import random
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import aiohttp

from load_tests import samples
from load_tests.measuring import Figures, lasting, session_at
from load_tests.samples import Sample
from tests.support.servers import Running, service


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
    async with session_at(server) as session:
        people = Crowd(session, uploads)
        await people.learn()
        people.statuses.clear()
        yield people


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
