"""The service beside the peer, on the same cores and images, in alternating rounds.

python -m benchmarks.beside_peer SHARED PEER_PYTHON [--rounds 3] [--images 40] [--avx2] [--accuracy]
"""

import argparse
import os
import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import httpx
import numpy as np
from prometheus_client.parser import text_string_to_metric_families
from pydantic_core import from_json
from rich.console import Console
from rich.table import Table

from quadtext.datasets import labelled
from quadtext.evaluation import icdar2015
from quadtext.evaluation.counts import Counts
from quadtext.models.manifest import ModelFolder
from quadtext.runtime.cpu.network import Network, device_name
from tests.support.servers import Running, free_port, running, service

MODELS = ("default", "fast")


def peer(shared: Path, python: Path, runtime: str) -> AbstractContextManager[Running]:
    port = free_port()
    return running([python, shared / "referee/peer.py", port, runtime], port)


def post_all(
    server: Running, paths: list[Path], clients: int
) -> tuple[float, list[float], list[bytes]]:
    """Images a second, each one's seconds, and the replies. The bodies are made beforehand."""
    forms = [httpx.Request("POST", server.url, files={"file": path.read_bytes()}) for path in paths]
    requests = [(form.read(), dict(form.headers)) for form in forms]

    def post(request: tuple[bytes, dict[str, str]]) -> tuple[float, bytes]:
        connection, began = HTTPConnection("127.0.0.1", server.port), time.perf_counter()
        connection.request("POST", "/detect", *request)
        reply = connection.getresponse()
        body = reply.read()
        connection.close()
        assert reply.status == 200, body
        return time.perf_counter() - began, body

    with ThreadPoolExecutor(clients) as pool:
        began = time.perf_counter()
        seconds, bodies = zip(*pool.map(post, requests), strict=True)
    return len(paths) / (time.perf_counter() - began), list(seconds), list(bodies)


def end_to_end_f(server: Running, folder: Path) -> float:
    photos, total = labelled.read_photos(folder), Counts()
    for photo, body in zip(photos, post_all(server, [p.path for p in photos], 4)[2], strict=True):
        words = from_json(body)["words"]
        quads, texts = [np.array(word["quad"]) for word in words], [word["text"] for word in words]
        total += icdar2015.count(photo.labels, quads, texts)
    return total.figures()["end_to_end"]["f"]


def stage_ms(server: Running) -> dict[str, float]:
    families = text_string_to_metric_families(server.get("/metrics").text)
    samples = next(family for family in families if family.name == "quadtext_stage_seconds").samples
    sums = {s.labels["stage"]: s.value for s in samples if s.name.endswith("_sum")}
    pages = max(sample.value for sample in samples if sample.name.endswith("_count"))
    return {stage: round(1000 * seconds / pages, 1) for stage, seconds in sums.items()}


def bare_ms(suffix: str) -> dict[str, float]:
    """On one core: a 1280 by 720 photo's first look, and four words."""
    times = {}
    for name, shape in (("detector", (1, 384, 640, 3)), ("recognizer", (4, 32, 96, 3))):
        network, seconds = Network(ModelFolder.open().file(name + suffix), 1, batch=shape[0]), []
        for _ in range(20):
            began = time.perf_counter()
            with network.run(np.zeros(shape, np.uint8)):
                seconds.append(time.perf_counter() - began)
        times[f"{name} {shape[:3]}"] = round(1000 * median(seconds), 1)
    return times


def main(shared: Path, peer_python: Path, rounds: int, images: int, accuracy: bool) -> None:
    data, console = shared / "data", Console(width=120)
    street = sorted((data / "ic15/test/images").iterdir())
    mixed = [
        path
        for name in ("total_text", "born_digital")
        for path in sorted((data / name / "train/images").iterdir())[:200]
    ]
    for paths in (street, mixed):
        random.Random(0).shuffle(paths)
    loads = {
        "ic15/test, 4 clients": (street, 4),
        "ic15/test, 1 client": (street, 1),
        "mixed, 4 clients": (mixed, 4),
    }
    trials = {}
    for runtime in ("openvino", "onnxruntime"):
        with peer(shared, peer_python, runtime) as server:
            trials[runtime] = [post_all(server, street[:n], 4)[0] for n in (4, 10)][1]
    runtime = max(trials, key=trials.__getitem__)
    console.print(f"{device_name()}; the peer's faster runtime is {runtime}", trials)

    with ExitStack() as stack:
        servers = {"peer": stack.enter_context(peer(shared, peer_python, runtime))}
        servers |= {name: stack.enter_context(service(model=name)) for name in MODELS}
        for name, server in servers.items():
            post_all(server, street[-4 if name == "peer" else -100 :], 4)
        table = Table("Load", "Server", "Images/s", "Times the peer", "p50 ms", "p95 ms", "p99 ms")
        for load, (paths, clients) in loads.items():
            rates, seconds, count = (
                defaultdict(list),
                defaultdict(list),
                images * (clients + 2) // 6,
            )
            for number in range(rounds):
                for name, server in servers.items():
                    rate, each, _ = post_all(server, paths[number * count :][:count], clients)
                    rates[name].append(rate)
                    seconds[name] += each
            for name in servers:
                ratios = np.divide(rates[name], rates["peer"])
                spread = f"{median(ratios):.1f} ({ratios.min():.1f} to {ratios.max():.1f})"
                latencies = (f"{1000 * v:.0f}" for v in np.percentile(seconds[name], [50, 95, 99]))
                table.add_row(load, name, f"{median(rates[name]):.1f}", spread, *latencies)
        console.print(table)
        for name, server in servers.items():
            figures = {
                "ready_s": round(server.ready_seconds, 1),
                "peak_mb": round(server.megabytes("VmHWM")),
            }
            if name in MODELS:
                figures["stage_ms"] = stage_ms(server)
            if accuracy:
                figures["end_to_end_f"] = end_to_end_f(server, data / "ic15/test")
            console.print(name, str(figures))
        quantised = servers["default"].get("/info").json()["precision"] == "int8"
    console.print("bare networks, ms", bare_ms(".int8.onnx" if quantised else ".onnx"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="a folder with data/ and referee/peer.py")
    parser.add_argument("peer_python", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--images", type=int, default=40, help="in a round with four clients")
    parser.add_argument("--avx2", action="store_true", help="cap OpenVINO's instruction set")
    parser.add_argument("--accuracy", action=argparse.BooleanOptionalAction, default=True)
    arguments = vars(parser.parse_args())
    if arguments.pop("avx2"):
        os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    main(**arguments)
