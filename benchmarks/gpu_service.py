"""The service on a GPU, over HTTP: its rate, latency, accuracy and memory, and where time goes.

python -m benchmarks.gpu_service FOLDER [--backend cuda] [--trials 14:1:8:112 ...] [--profile]

A trial is processes, batches at once in each, pages a batch, and clients. The GPU is warmed once,
and each trial has new serving processes. `--backend replay` needs no GPU. FOLDER holds pictures, or
is a labelled set.
"""

import argparse
import cProfile
import multiprocessing
import os
import pstats
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.beside_peer import end_to_end_f, pictures_in, post_all
from benchmarks.steady_load import post_steadily
from quadtext.models.manifest import ModelFolder
from quadtext.reader import Reader
from quadtext.runtime.cpu.cores import usable_cores
from quadtext.runtime.cuda import buckets
from quadtext.runtime.cuda.dispatcher import Dispatcher, Runner
from quadtext.runtime.cuda.records import Size
from quadtext_service import processes
from quadtext_service.settings import Settings
from tests.support.servers import Running, eventually, free_port


class Timed:
    """A runner that notes, for each size, its batches, their inputs and their seconds."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self._running = runner, dict[int, tuple[Size, float]]()
        self.totals: defaultdict[Size, Counter[str]] = defaultdict(Counter)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._runner, name)

    def start(self, size: Size, addresses: Sequence[int]) -> None:
        began, total = time.perf_counter(), self.totals[size]
        self._runner.start(size, addresses)
        self._running[buckets.LANE_OF[size]] = size, began
        total["batches"] += 1
        total["inputs"] += len(addresses)
        total["launching"] += time.perf_counter() - began

    def is_idle(self, lane: int) -> bool:
        if idle := self._runner.is_idle(lane):
            size, began = self._running.pop(lane)
            self.totals[size]["flying"] += time.perf_counter() - began
        return idle


def metrics(server: Running) -> Counter[str]:
    """By name, or by stage for the seconds of one."""
    totals = Counter[str]()
    for family in text_string_to_metric_families(server.get("/metrics").text):
        for sample in family.samples:
            name = sample.name.removeprefix("quadtext_")
            totals[sample.labels["stage"] if name == "stage_seconds_sum" else name] += sample.value
    return totals


@contextmanager
def serving(settings: Settings, count: int, reader: Reader) -> Iterator[tuple[Running, list[Any]]]:
    """The server and its processes. Their log, a line for each request, is shown after an error."""
    settings = settings.model_copy(update={"port": free_port()})
    with ExitStack() as stack:
        log = stack.enter_context(tempfile.NamedTemporaryFile())
        server, stderr = Running(None, settings.port, Path(log.name)), os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            children = stack.enter_context(processes.started(settings, count, reader.backend))
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
        try:
            eventually(lambda: server.log.count('"ready"') == count or "Traceback" in server.log)
            yield server, [psutil.Process(child.pid) for child in children]
        except BaseException:
            print(server.log[-5000:], file=sys.stderr)
            raise


def under_load(
    server: Running,
    children: list[Any],
    dispatcher: Dispatcher,
    clients: int,
    options: argparse.Namespace,
) -> None:
    def counts() -> tuple[Counter[str], np.ndarray]:
        times = [sum(each.cpu_times()[:2]) for each in (psutil.Process(), *children)]
        return metrics(server) + Counter(calls=dispatcher.calls), np.array(times)

    seconds, lead, timed = options.seconds, options.seconds / 2, dispatcher.runner
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(post_steadily, server.port, [], 0, 0, 0).result()
        timed.totals.clear()
        before, times_before = counts()
        load = pool.submit(
            post_steadily, server.port, options.paths, clients, lead, seconds
        ).result()
        after, times_after = counts()
    counted, times = after - before, times_after - times_before
    photos, total = counted["request_seconds_count"], sum(timed.totals.values(), Counter())
    low, middle, high = 1000 * np.percentile(load.seconds, [10, 50, 99])
    print(
        f"  clients {clients}: {len(load.seconds) / seconds:.0f} photos/s, {load.refused} refused;"
        f" ms: p10 {low:.1f}, p50 {middle:.1f}, p99 {high:.1f}"
    )
    each_ms = 1000 / photos
    print(
        f"    core-ms a photo: serving {times[1:].sum() * each_ms:.2f},"
        f" dispatcher {times[0] * each_ms:.2f},"
        f" clients {1000 * load.processor_seconds / len(load.seconds):.2f};"
        f" serving processes' load from {times[1:].min() / (lead + seconds):.2f}"
        f" to {times[1:].max() / (lead + seconds):.2f} cores"
    )
    stages = ("decode", "queue_wait_seconds_sum", "detect", "recognize", "host")
    shares = (f"{name.partition('_')[0]} {counted[name] * each_ms:.2f}" for name in stages)
    print(
        f"    ms a photo: {', '.join(shares)};"
        f" {counted['batch_size_sum'] / counted['batch_size_count']:.1f} pages and"
        f" {counted['calls'] / counted['batch_size_count']:.2f} waits a batch,"
        f" {total['batches'] / photos:.2f} launches a photo"
    )
    if options.profile and clients == options.trials[0][-1]:
        print_sizes(timed, lead + seconds)


def print_sizes(timed: Timed, seconds: float) -> None:
    print("    size        lane  batches/s  inputs a batch  launch, ms  in flight, ms  lane's time")
    for size, total in sorted(timed.totals.items(), key=lambda pair: -pair[1]["flying"])[:12]:
        batches = total["batches"]
        print(
            f"    {size.width:4} x {size.height:<4} {buckets.LANE_OF[size]:4}"
            f" {batches / seconds:10.0f} {total['inputs'] / batches:15.1f}"
            f" {1000 * total['launching'] / batches:11.3f} {1000 * total['flying'] / batches:14.2f}"
            f" {total['flying'] / seconds:12.0%}"
        )


def print_profiles(reader: Reader, paths: list[Path], on_gpu: bool) -> None:
    """Of photos read one at a time: the host's functions, and the GPU's kernels."""
    files = [path.read_bytes() for path in paths[:100]]
    with cProfile.Profile() as profiler:
        list(map(reader.read, files))
    print(f"The host, over {len(files)} photos:")
    pstats.Stats(profiler).strip_dirs().sort_stats("tottime").print_stats(25)
    if on_gpu:
        from torch.profiler import ProfilerActivity, profile

        with profile(activities=[ProfilerActivity.CUDA]) as kernels:
            list(map(reader.read, files[:20]))
        print("The GPU's kernels, a photo: microseconds, launches")
        rows = [(k.device_time_total / 20, k.count / 20, k.key) for k in kernels.key_averages()]
        rows = sorted((row for row in rows if row[0]), reverse=True)
        whole = sum(row[0] for row in rows), sum(row[1] for row in rows), "all"
        for microseconds, launches, name in [whole, *rows[:16]]:
            print(f"  {microseconds:7.0f} {launches:6.1f}  {name[:130]}")


def main(options: argparse.Namespace) -> None:
    on_gpu, began = options.backend != "replay", time.perf_counter()
    options.paths = pictures_in(options.folder)[: options.photos]
    settings = Settings(model_dir=options.model_dir, backend=options.backend if on_gpu else "cuda")
    stand_in = None
    if not on_gpu:
        from benchmarks.replay import open_replay

        stand_in = open_replay(ModelFolder.open(settings.model_dir, settings.model))
    with settings.ready_reader(stand_in) as reader:
        print(f"{reader.backend.info.device}: warm after {time.perf_counter() - began:.0f} s")
        eventually(lambda: not any(map(psutil.pid_exists, options.after)), 3600)
        dispatcher = reader.backend.dispatcher
        dispatcher.runner = Timed(dispatcher.runner)
        for number, (count, batches, size, clients) in enumerate(options.trials):
            print(f"{count} processes, each with {batches} at a time of up to {size} pages:")
            reader.backend.info = replace(reader.backend.info, batches=batches)
            own = settings.model_copy(update={"batch_size": size})
            with serving(own, count, reader) as (server, children):
                if not on_gpu:
                    post_all(server, options.paths, 1)
                under_load(server, children, dispatcher, clients, options)
                if number == 0:
                    under_load(server, children, dispatcher, 1, options)
                    print_memory(children, on_gpu)
                    if on_gpu and (options.folder / "labels").is_dir():
                        print(f"  end-to-end F: {end_to_end_f(server, options.folder):.4f}")
        if options.profile:
            print_profiles(reader, options.paths, on_gpu)


def print_memory(children: list[Any], on_gpu: bool) -> None:
    parent, *others = (each.memory_full_info().pss / 1e6 for each in (psutil.Process(), *children))
    print(f"  MB of the host: the parent {parent:.0f}, the serving processes {sum(others):.0f}")
    if on_gpu:
        import torch

        free, total = torch.cuda.mem_get_info()
        tensors = torch.cuda.memory_reserved()
        print(f"  MB of the GPU: {(total - free) / 1e6:.0f}, with {tensors / 1e6:.0f} for tensors")


def default_trials() -> list[tuple[int, ...]]:
    """The service's own settings, and then each changed in turn."""
    cores = usable_cores()
    usual, fewer = processes.default_count(cores, gpu=True), max(cores * 3 // 4, 1)
    plans = [(usual, 1, 8, 8), (cores, 1, 8, 8), (usual, 2, 8, 8), (usual, 1, 16, 24)]
    plans += [(usual, 1, 8, 3), (fewer, 1, 8, 8)]
    return [(*plan, plan[0] * clients) for *plan, clients in plans]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--backend", choices=["cuda", "tensorrt", "replay"], default="cuda")
    parser.add_argument("--model-dir", type=Path)
    parser.add_argument(
        "--trials",
        nargs="+",
        type=lambda t: tuple(map(int, t.split(":"))),
        default=default_trials(),
    )
    parser.add_argument("--photos", type=int, default=500, help="the most that are posted")
    parser.add_argument("--seconds", type=float, default=6, help="of each measurement")
    parser.add_argument(
        "--after", nargs="+", type=int, default=[], help="processes to wait for, once it is warm"
    )
    parser.add_argument("--profile", action="store_true")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # For the serving processes, as in `serve`.
    sys.stdout.reconfigure(line_buffering=True)
    main(parser.parse_args())
