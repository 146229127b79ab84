"""From 1280 by 720 JPEG bytes to words through the batcher, without HTTP, on any back end.

python -m benchmarks.batching [--backend cuda] [--processes 4] [--images FOLDER] [--profile]
"""

import argparse
import asyncio
import cProfile
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from threading import Barrier

from load_tests import samples
from quadtext import self_check
from quadtext.reader import Reader
from quadtext.runtime.choice import make_ready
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
    reader, figures, loop = settings.open_reader(), {}, asyncio.Runner()
    make_ready(reader, self_check.check, auto=settings.backend == "auto")
    on_cpu = reader.backend.info.name == "cpu"
    for size in (1, 2, 4, 8) if on_cpu else (1, 4, 16):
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
        if not on_cpu:
            figures |= gpu_figures(reader, images)
    together.wait()
    loop.close()
    return figures


def gpu_figures(reader: Reader, images: list[bytes]) -> dict[str, float]:
    """The memory in use, and whether the GPU would decode JPEG files faster than a core."""
    import torch
    from torchvision.io import decode_jpeg

    free, total = torch.cuda.mem_get_info()
    figures, batch = {"GPU memory, MB": (total - free) / 1e6}, list(islice(cycle(images), 16))
    encoded = [torch.frombuffer(bytearray(image), dtype=torch.uint8) for image in batch]
    for name, decode in {
        "JPEG on a core, ms": lambda: [
            reader.backend.upload(reader.open(x).page(0)) for x in batch
        ],
        "JPEG on the GPU, ms": lambda: decode_jpeg(encoded, device="cuda"),
    }.items():
        for _ in range(3):
            began = time.perf_counter()
            decode()
            torch.cuda.synchronize()
            figures[name] = 1000 * (time.perf_counter() - began) / len(batch)
    return figures


def main(backend: str, processes: int, images: Path | None, seconds: float, profile: bool) -> None:
    files = [path.read_bytes() for path in sorted(images.iterdir())[:100]] if images else []
    files = files or [sample.data for sample in samples.signs()]
    settings = Settings(backend=backend, threads=max(usable_cores() // processes, 1))
    spawn = multiprocessing.get_context("spawn")
    with spawn.Manager() as manager, ProcessPoolExecutor(processes, spawn) as pool:
        together = manager.Barrier(processes, timeout=300)
        futures = [
            pool.submit(one_process, settings, files, seconds, together) for _ in range(processes)
        ]
        results = [future.result() for future in futures]
    for name in max(results, key=len):
        print(f"{backend}: {name}: {sum(result.get(name, 0) for result in results):.1f}")
    if profile:
        reader = settings.open_reader()
        for _ in range(2):
            with cProfile.Profile() as profiler:
                list(map(reader.read, files))
        profiler.print_stats("tottime")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--images", type=Path)
    parser.add_argument("--seconds", type=float, default=6)
    parser.add_argument("--profile", action="store_true")
    main(**vars(parser.parse_args()))
