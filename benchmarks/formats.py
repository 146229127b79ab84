"""The cost of writing each format beside that of reading, on one page and on a hundred.

python -m benchmarks.formats [PAGES]
"""

import resource
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pikepdf
import psutil
from PIL import Image

from quadtext.outputs import ndjson
from quadtext.outputs.pdf.writer import backdrop
from quadtext.reader import Reader
from tests.support import pdfs
from tests.support.pictures import dense_page, saved

A4_POINTS, A4_PIXELS = (595.2, 841.92), (2480, 3508)


def inputs(count: int) -> dict[str, bytes]:
    """A4 pages of about 600 words. The scans are at 300 dpi, and the colour one has grain."""
    page = dense_page(13, 46)[0].resize(A4_PIXELS, Image.Resampling.BICUBIC)
    bitonal = page.convert("1", dither=Image.Dither.NONE)
    scanned, typed = pikepdf.new(), pikepdf.new()
    line = "north river table house seven green north river table house seven green north"
    text = "".join(pdfs.text_at(line, 60, 60 + 16 * row, 12) for row in range(46))
    for _ in range(count):
        pdfs.add_page(typed, text, A4_POINTS)
        pdfs.add_page(scanned, size=A4_POINTS, scan=bitonal)
    tiff = partial(saved, kind="TIFF", dpi=(300, 300))
    files = {
        "scanned PDF": pdfs.written(scanned),
        "typed PDF": pdfs.written(typed),
        "bitonal TIFF": tiff(
            bitonal, compression="group4", save_all=True, append_images=[bitonal] * (count - 1)
        ),
    }
    if count == 1:
        grain = np.random.default_rng(0).integers(0, 8, (*A4_PIXELS[::-1], 3), np.uint8)
        colour = Image.fromarray(np.asarray(page) // 8 * 7 + 16 + grain)
        files |= {"colour TIFF": tiff(colour), "JPEG": saved(colour, "JPEG", dpi=(300, 300))}
        files["colour TIFF with LZW"] = tiff(colour, compression="tiff_lzw")
    return files


def processor_seconds() -> float:
    """With those of the child processes, living or ended."""
    ended, living = resource.getrusage(resource.RUSAGE_CHILDREN), psutil.Process().children()
    children = ended.ru_utime + ended.ru_stime + sum(sum(c.cpu_times()[:2]) for c in living)
    return time.process_time() + children


def timed(work: Callable[[], object]) -> tuple[object, float]:
    began = processor_seconds()
    return work(), processor_seconds() - began


def costs(reader: Reader, data: bytes) -> dict[str, float]:
    """In processor seconds."""
    task = reader.task()
    with reader.open(data, streamed=True) as document:
        pages, reading = timed(lambda: list(reader.pages(document, task)))
        seconds, grounds = {"reading": reading, "pdf": 0.0}, []
        for index in range(len(pages)):
            ground, took = timed(partial(backdrop, document.decode(index)))
            grounds.append(ground)
            seconds["pdf"] += took
        pages = [
            replace(page, backdrop=ground) for page, ground in zip(pages, grounds, strict=True)
        ]
        for kind in ("json", "text", "hocr", "alto", "pdf"):
            parts = reader.task(format=kind).write(pages, document)
            seconds[kind] = seconds.get(kind, 0) + timed(partial(b"".join, parts))[1]
        seconds["ndjson"] = timed(lambda: [ndjson.page_line(task.result([p])) for p in pages])[1]
    return seconds


def main(most: int) -> None:
    print("Processor time of reading, and of writing each format as a share of that.")
    with Reader() as reader:
        for count in (1, most):
            for name, data in inputs(count).items():
                if count == 1:  # Libraries are loaded, and child processes started, only once.
                    reader.read(data, format="pdf")
                seconds = costs(reader, data)
                reading = seconds.pop("reading")
                shares = ", ".join(f"{kind} {took / reading:.1%}" for kind, took in seconds.items())
                print(f"{count} of {name}: {reading:.2f} s; {shares}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
