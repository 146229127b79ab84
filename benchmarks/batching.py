"""From 1280 by 720 JPEG bytes to words through the batcher, without HTTP, on the CPU.

python -m benchmarks.batching [--processes 4] [--images FOLDER] [--profile]
"""

import argparse
import asyncio
import cProfile
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from threading import Barrier

from load_tests import samples
from quadtext.runtime.cpu.cores import usable_cores
from quadtext_service import costs
from quadtext_service.batcher import Usage
from quadtext_service.processing import Processor
from quadtext_service.settings import Settings
from quadtext_service.telemetry import Metrics


async def load(
    processor: Processor, images: list[bytes], clients: int, seconds: float
) -> list[float]:
    """How long each image took."""
    waiting, taken, end = cycle(images), [], time.perf_counter() + seconds

    async def read(image: bytes) -> None:
        task, document = processor.reader.task(), processor.reader.open(image)
        memory = document.pages[0].peak_bytes, costs.reading(document.pages[0])
        page = await processor.run_page(lambda: task.plan(document.decode(0)), Usage(), *memory)
        task.result([page])

    async def client() -> None:
        while (began := time.perf_counter()) < end:
            await read(next(waiting))
            taken.append(time.perf_counter() - began)

    await asyncio.gather(*(client() for _ in range(clients)))
    return taken


def one_process(
    settings: Settings, images: list[bytes], seconds: float, together: Barrier
) -> dict[str, float]:
    reader, figures, loop = settings.ready_reader(), {}, asyncio.Runner()
    for size in (1, 2, 4, 8):
        processor = Processor(reader, settings.model_copy(update={"batch_size": size}), Metrics())
        run = partial(load, processor, images, 2 * size * reader.backend.info.workers)
        loop.run(run(seconds / 2))
        together.wait()
        began = time.perf_counter()
        figures[f"images/s, batches of {size}"] = len(loop.run(run(seconds))) / (
            time.perf_counter() - began
        )
    if together.wait() == 0:
        figures["lone image, ms"] = 1000 * median(loop.run(load(processor, images, 1, seconds)))
    together.wait()
    loop.close()
    return figures


def main(processes: int, images: Path | None, seconds: float, profile: bool) -> None:
    files = [path.read_bytes() for path in sorted(images.iterdir())[:100]] if images else []
    files = files or [sample.data for sample in samples.signs()]
    settings = Settings(backend="cpu", threads=max(usable_cores() // processes, 1))
    spawn = multiprocessing.get_context("spawn")
    with spawn.Manager() as manager, ProcessPoolExecutor(processes, spawn) as pool:
        together = manager.Barrier(processes, timeout=300)
        futures = [
            pool.submit(one_process, settings, files, seconds, together) for _ in range(processes)
        ]
        results = [future.result() for future in futures]
    for name in max(results, key=len):
        print(f"{name}: {sum(result.get(name, 0) for result in results):.1f}")
    if profile:
        reader = settings.open_reader()
        for _ in range(2):
            with cProfile.Profile() as profiler:
                list(map(reader.read, files))
        profiler.print_stats("tottime")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--images", type=Path)
    parser.add_argument("--seconds", type=float, default=6)
    parser.add_argument("--profile", action="store_true")
    main(**vars(parser.parse_args()))
