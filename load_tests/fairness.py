"""Drills that time a photo alone, and then beside long requests."""

import asyncio
import io
import random
import statistics
import time

import aiohttp

from load_tests import samples
from load_tests.measuring import Figures, metric, session_at
from tests.support.servers import service

_MOST_SLOWDOWN = 10


async def _timed(session: aiohttp.ClientSession, data: bytes, **fields: str) -> tuple[float, str]:
    form, began = aiohttp.FormData({"file": io.BytesIO(data), **fields}), time.perf_counter()
    async with session.post("/detect", data=form) as reply:
        body = await reply.read()
        seconds = time.perf_counter() - began
        assert reply.status == 200, body
    return seconds, body.decode()


async def _beside(size: tuple[int, int], long: bytes, callers: int, **fields: str) -> Figures:
    """The photo is sent again and again until every long request has been answered."""
    photo = samples.sign(random.Random(0), *size).data
    # The deadline is not on trial here, and a busy machine would pass it.
    with service(deadline_seconds=600) as server:
        async with session_at(server) as session:
            lone = [await _timed(session, photo) for _ in range(8)]
            jobs = asyncio.gather(*(_timed(session, long, **fields) for _ in range(callers)))
            times, depths = [], []
            while not jobs.done():
                await asyncio.sleep(0.2)
                seconds, body = await _timed(session, photo)
                assert body == lone[0][1]
                times.append(seconds)
                async with session.get("/metrics") as reply:
                    depths.append(metric(await reply.text(), "queue_depth"))
            long_seconds = max(seconds for seconds, _ in await jobs)
    alone = statistics.median(seconds for seconds, _ in lone)
    figures = {
        "alone_ms": round(1000 * alone),
        "median_ms": round(1000 * statistics.median(times)),
        "worst_ms": round(1000 * max(times)),
        "worst_slowdown": round(max(times) / alone, 1),
        "photos": len(times),
        "long_seconds": round(long_seconds, 1),
        "mean_queue_depth": round(statistics.mean(depths), 1),
    }
    assert max(times) <= _MOST_SLOWDOWN * alone, figures
    return figures


async def fair_pages() -> Figures:
    """A 720p photo beside four TIFFs of 20 dense pages at 200 dpi. Their wait must be seen."""
    figures = await _beside((1280, 720), samples.document("TIFF", 20, 200), 4)
    assert figures["mean_queue_depth"] > 2, figures
    return figures


async def fair_scan() -> Figures:
    """A 12-megapixel photo beside a dense scan of 70 megapixels."""
    return await _beside((4000, 3000), samples.saved(samples.page(0, 300, (24, 32.4)), "JPEG"), 1)


async def fair_lexicon() -> Figures:
    """A 720p photo beside a TIFF of 3 dense pages with a lexicon of 200,000 words."""
    lexicon = samples.lexicon(200_000, 8)
    return await _beside((1280, 720), samples.document("TIFF", 3, 200), 1, lexicon=lexicon)
