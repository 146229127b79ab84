"""The service beside the peer and another checkout, on the same cores, in alternating rounds.

python -m benchmarks.beside_peer FOLDER... [--peer PYTHON] [--checkout FOLDER] [--json FILE]

The servers start afresh for each folder, and have one untimed round. A ratio is the median, over
the rounds, of two servers' rates on the same pictures. It needs Linux.
"""

import argparse
import json
import os
import random
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median
from typing import Any

import httpx
import numpy as np
from prometheus_client.parser import text_string_to_metric_families
from rich.console import Console
from rich.table import Table

from quadtext.datasets import labelled
from quadtext.errors import DatasetError
from quadtext.evaluation import icdar2015
from quadtext.evaluation.counts import Counts
from quadtext.runtime.cpu.cores import usable_cores
from tests.support.servers import Running, free_port, running

HERE = Path(__file__).resolve().parents[1]
# What both quadtext and the peer read.
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
RUNTIMES = ("openvino", "onnxruntime")
Row = dict[str, Any]


@dataclass(frozen=True)
class Round:
    """Pictures a second, and each picture's seconds and words."""

    rate: float
    seconds: list[float]
    words: list[list[dict[str, Any]]]


def peer(python: Path, runtime: str) -> AbstractContextManager[Running]:
    port = free_port()
    return running([python, HERE / "benchmarks/peer_server.py", port, runtime], port)


def checkout(folder: Path, model: str) -> AbstractContextManager[Running]:
    """A checkout's service. Another checkout runs in its own .venv, if it has one."""
    own, port = folder / ".venv/bin/python", free_port()
    python = own if folder != HERE and own.exists() else sys.executable
    code = os.pathsep.join(str(folder / part) for part in ("engine", "service"))
    command = [python, "-c", "import quadtext_service.cli as cli; cli.main()", "serve"]
    flags = ["--host", "127.0.0.1", "--port", port, "--model", model]
    return running([*command, *flags], port, env=os.environ | {"PYTHONPATH": code})


def pictures_in(folder: Path) -> list[Path]:
    """Those of its subfolders too, in a fixed random order."""
    paths = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in SUFFIXES)
    random.Random(0).shuffle(paths)
    return paths


def post_all(server: Running, paths: list[Path], clients: int) -> Round:
    """Bodies are made, and replies parsed, outside the timing. A refusal ends the run."""
    forms = [httpx.Request("POST", server.url, files={"file": path.read_bytes()}) for path in paths]
    requests = [(form.read(), dict(form.headers)) for form in forms]

    def post(path: Path, request: tuple[bytes, dict[str, str]]) -> tuple[float, bytes]:
        connection, began = HTTPConnection("127.0.0.1", server.port, 600), time.perf_counter()
        connection.request("POST", "/detect", *request)
        reply = connection.getresponse()
        body = reply.read()
        connection.close()
        if reply.status != 200:
            sys.exit(f"{path}: a server answered {reply.status}: {body.decode()}")
        return time.perf_counter() - began, body

    with ThreadPoolExecutor(clients) as pool:
        began = time.perf_counter()
        seconds, bodies = zip(*pool.map(post, paths, requests), strict=True)
        rate = len(paths) / (time.perf_counter() - began)
    return Round(rate, list(seconds), [json.loads(body)["words"] for body in bodies])


def end_to_end_f(server: Running, folder: Path) -> float:
    photos, total = labelled.read_photos(folder), Counts()
    replies = post_all(server, [photo.path for photo in photos], 4).words
    for photo, words in zip(photos, replies, strict=True):
        quads, texts = [np.array(word["quad"]) for word in words], [word["text"] for word in words]
        total += icdar2015.count(photo.labels, quads, texts)
    return total.figures()["end_to_end"]["f"]


def stage_ms(server: Running) -> dict[str, float]:
    families = text_string_to_metric_families(server.get("/metrics").text)
    samples = next(family for family in families if family.name == "quadtext_stage_seconds").samples
    sums = {s.labels["stage"]: s.value for s in samples if s.name.endswith("_sum")}
    pages = max(sample.value for sample in samples if sample.name.endswith("_count"))
    return {stage: round(1000 * seconds / pages, 1) for stage, seconds in sums.items()}


def try_runtimes(python: Path, paths: list[Path]) -> dict[str, float]:
    """The peer's pictures a second on each runtime."""
    rates = {}
    for runtime in RUNTIMES:
        with peer(python, runtime) as server:
            post_all(server, paths[-4:], 4)
            rates[runtime] = round(post_all(server, paths[:10], 4).rate, 2)
    return rates


def race(servers: dict[str, Running], rounds: list[list[Path]], clients: int) -> list[Row]:
    """Every other round goes in reverse order, so that a drift in speed favours no server."""
    results = defaultdict[str, list[Round]](list)
    for number, paths in enumerate(rounds):
        for name in list(servers)[:: (-1) ** number]:
            results[name].append(post_all(servers[name], paths, clients))
    rates, rows = {name: [each.rate for each in own] for name, own in results.items()}, []
    for name, own in results.items():
        row: Row = {"clients": clients, "server": name, "per_second": round(median(rates[name]), 2)}
        for column, other in (("times_peer", "peer"), ("times_checkout", f"checkout {name}")):
            if other in rates and other != name:
                ratios = np.divide(rates[name], rates[other]).round(2).tolist()
                row[column] = {"median": round(median(ratios), 2), "rounds": ratios}
        seconds = [value for each in own for value in each.seconds]
        row |= {f"p{share}_ms": round(1000 * np.percentile(seconds, share)) for share in (50, 95)}
        row["words"] = round(mean(len(words) for each in own for words in each.words), 1)
        rows.append(row)
    return rows


def measure(folder: Path, options: argparse.Namespace) -> dict[str, list[Row]]:
    starts = {"peer": peer(options.peer, options.peer_runtime)} if options.peer else {}
    for model in options.models:
        starts[model] = checkout(HERE, model)
        if options.checkout:
            starts[f"checkout {model}"] = checkout(options.checkout.resolve(), model)
    paths, rates, rows = cycle(pictures_in(folder)), [], []
    with ExitStack() as stack:
        servers = {name: stack.enter_context(start) for name, start in starts.items()}
        race(servers, [list(islice(paths, options.images))], max(options.clients))
        for clients in options.clients:
            count = options.images if clients > 1 else -(-options.images // 2)
            rounds = [list(islice(paths, count)) for _ in range(options.rounds)]
            rates += race(servers, rounds, clients)
        for name, server in servers.items():
            row: Row = {
                "server": name,
                "ready_s": round(server.ready_seconds, 1),
                "peak_mb": round(server.megabytes("VmHWM")),
            }
            if name == "peer":
                row["runs_on"] = options.peer_runtime
            else:
                row["runs_on"] = "{backend} {precision}".format(**server.get("/info").json())
                row["stage_ms"] = stage_ms(server)
            if options.accuracy:
                row["end_to_end_f"] = end_to_end_f(server, folder)
            rows.append(row)
    return {"rates": rates, "servers": rows}


def table(title: str, rows: list[Row]) -> Table:
    def cell(value: Any) -> str:
        if not isinstance(value, dict):
            return str(value)
        if "rounds" in value:
            return f"{value['median']} ({min(value['rounds'])} to {max(value['rounds'])})"
        return ", ".join(f"{name} {each}" for name, each in value.items())

    columns = list(max(rows, key=len))
    made = Table(*(column.replace("_", " ") for column in columns), title=title)
    for row in rows:
        made.add_row(*(cell(row.get(column, "")) for column in columns))
    return made


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folders", nargs="+", type=Path, help="of pictures; each is measured by itself")
    add("--peer", type=Path, metavar="PYTHON", help="a Python that has RapidOCR")
    add("--peer-runtime", choices=RUNTIMES, help="by default the faster, after a short trial")
    add("--checkout", type=Path, metavar="FOLDER", help="another checkout of quadtext")
    add("--models", nargs="+", default=["default", "fast"])
    add("--clients", nargs="+", type=int, default=[4, 1])
    add("--rounds", type=int, default=3)
    add("--images", type=int, default=40, help="in a round; one client sends half as many")
    add("--avx2", action="store_true", help="cap OpenVINO's instruction set")
    add("--accuracy", action="store_true", help="also score each folder, as a labelled set")
    add("--json", type=Path, metavar="FILE", help="also write the figures to this file")
    options = parser.parse_args()
    if min(options.rounds, options.images, *options.clients) < 1:
        parser.error("rounds, images and clients must be at least 1")
    if options.checkout and not (options.checkout / "service/quadtext_service").is_dir():
        parser.error(f"{options.checkout} is not a checkout of quadtext")
    for folder in options.folders:
        if not pictures_in(folder):
            parser.error(f"{folder} holds no pictures ({', '.join(SUFFIXES)})")
        if options.accuracy:
            try:
                labelled.read_photos(folder)
            except DatasetError as error:
                parser.error(str(error))
    return options


def main() -> None:
    options, console = parse_options(), Console(width=130, markup=False)
    if options.avx2:
        os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    from quadtext.runtime.cpu.network import device_name

    flags = Path("/proc/cpuinfo").read_text().split()
    machine: Row = {
        "processor": device_name(),
        "cores": usable_cores(),
        "has": [flag for flag in ("avx2", "avx512f", "avx512_bf16", "amx_tile") if flag in flags],
    }
    if options.peer and not options.peer_runtime:
        machine["peer_trial"] = rates = try_runtimes(options.peer, pictures_in(options.folders[0]))
        options.peer_runtime = max(rates, key=rates.__getitem__)
    console.print(machine)
    report: Row = {"machine": machine, "options": vars(options), "folders": {}}
    for folder in options.folders:
        report["folders"][str(folder)] = figures = measure(folder, options)
        console.print(table(str(folder), figures["rates"]), table("", figures["servers"]))
        if options.json:
            options.json.write_text(json.dumps(report, indent=1, default=str))


if __name__ == "__main__":
    main()
