"""Drills that stop a service under load."""

import asyncio
import io
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from PIL import Image

from load_tests import samples
from load_tests.measuring import Figures, session_at
from tests.support.servers import free_port, running, service

HERE = Path(__file__).parent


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


async def download(seconds: float = 8) -> Figures:
    """SIGTERM comes as a slow client begins to download a large reply."""
    grain = Image.frombytes("RGB", (2000, 1800), random.Random(0).randbytes(2000 * 1800 * 3))
    page = samples.saved(grain.point(lambda level: 240 + level // 16), "PNG", compress_level=1)
    with service() as server:
        async with (
            session_at(server) as session,
            session.post("/detect?format=pdf", data=io.BytesIO(page)) as reply,
        ):
            server.process.terminate()
            taken = 0
            async for chunk in reply.content.iter_chunked(65_536):
                taken += len(chunk)
                await asyncio.sleep(seconds * len(chunk) / reply.content_length)
        server.process.wait(10)
    assert taken == reply.content_length > 6_000_000, taken
    return {"reply_mb": round(taken / 1e6, 1), "download_seconds": seconds}
