"""Drills with large, oversized and damaged uploads."""

import asyncio
import base64
import io
import json
import random
from collections import Counter
from pathlib import Path

import aiohttp
import yaml
from PIL import Image

from load_tests import samples
from load_tests.measuring import Figures, peak_memory, session_at
from load_tests.samples import saved
from tests.support.servers import service


async def limits() -> Figures:
    """Uploads past each limit, and large ones within them, with the service's memory capped."""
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


def _pod_limit_mb() -> float:
    overlay = Path(__file__).parents[1] / "k8s/overlays/cpu/kustomization.yaml"
    [patch] = yaml.safe_load(yaml.safe_load(overlay.read_text())["patches"][0]["patch"])
    return float(patch["value"]["limits"]["memory"].removesuffix("Gi")) * 2**30 / 1e6


async def memory() -> Figures:
    """A cut-short 200-megapixel JPEG three times, and then the costliest uploads all at once."""
    rng = random.Random(0)
    photo, huge = samples.sign(rng, 1280, 720).data, samples.sign(rng, 16_300, 12_270).data
    blank = Image.new("RGB", (15_748, 15_748), "white")
    padded = base64.b64encode(photo + bytes(60_000_000)).decode()
    lexicons = {"50 MB": samples.lexicon(200_000, 249), "wide": samples.lexicon(200_000, 40, "é😀")}
    lexicons["plain"] = samples.lexicon(200_000, 9)
    # How many are sent, the statuses that they may get beside 503, the file, and its options.
    uploads: dict[str, tuple[int, set[int], bytes, dict[str, str]]] = {
        "cut-short JPEG": (2, {400}, huge[: len(huge) * 9 // 10], {}),
        "248-megapixel WebP": (
            1,
            {200, 413},
            saved(blank, "WEBP", lossless=True, method=0, quality=0),
            {},
        ),
        "248-megapixel PNG": (1, {200}, saved(blank, "PNG", compress_level=1), {}),
        "12-megapixel photo": (8, {200}, samples.sign(rng, 4000, 3000).data, {}),
        "PDF": (3, {200}, samples.document("PDF", 2, 300), {}),
        "60 MB of JSON": (1, {200}, json.dumps({"image": padded}).encode(), {}),
        **{
            f"{name} lexicon": (4, {200, 413, 422}, photo, {"lexicon": text})
            for name, text in lexicons.items()
        },
    }
    del blank, padded
    statuses = {name: Counter[int]() for name in uploads}

    async def send(session: aiohttp.ClientSession, name: str) -> None:
        """Until it is admitted."""
        _, expected, data, fields = uploads[name]
        status = 503
        while status == 503:
            form = aiohttp.FormData({"file": io.BytesIO(data), **fields})
            body = io.BytesIO(data) if "JSON" in name else form
            headers = {"Content-Type": "application/json"} if "JSON" in name else {}
            async with session.post("/detect", data=body, headers=headers) as reply:
                status = reply.status
                assert status in {*expected, 503}, (name, await reply.text())
            statuses[name][status] += 1
            await asyncio.sleep(status == 503)

    # The deadline is not on trial here, and a busy machine would pass it.
    with service(deadline_seconds=600) as server, peak_memory(server) as peak:
        async with session_at(server) as session:
            await send(session, "12-megapixel photo")
            before = server.megabytes()
            for _ in range(3):
                await send(session, "cut-short JPEG")
            left = round(server.megabytes() - before)
            names = [name for name, (count, *_) in uploads.items() for _ in range(count)]
            await asyncio.gather(*(send(session, name) for name in names))
        figures = {
            "left_by_damaged_mb": left,
            "peak_mb": peak(),
            "after_mb": round(server.megabytes()),
        }
    figures |= {"bound_mb": round(0.75 * _pod_limit_mb()), "replies": statuses}
    assert left < 100, figures
    assert figures["peak_mb"] < figures["bound_mb"], figures
    return figures
