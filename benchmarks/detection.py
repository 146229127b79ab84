"""Detection alone on a folder of pictures: one core's time, and how often a pixel is looked at.

python -m benchmarks.detection FOLDER [--every 1]
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from PIL import Image

from quadtext.arrays import Pixels
from quadtext.detection.canvases import Canvas
from quadtext.detection.pyramid import find
from quadtext.reader import Reader
from quadtext.runtime.scheduler import run
from quadtext.steps import Plan


def main(folder: Path, every: int) -> None:
    reader, paths = Reader(backend="cpu", threads=1), sorted(folder.iterdir())[::every]
    detect, thresholds = reader.backend.detect, reader.model.manifest.thresholds
    seconds, pixels, seen, words = 0.0, 0, 0, 0

    def counted(canvases: Sequence[tuple[Pixels, Canvas]]) -> Any:
        nonlocal seen
        seen += sum(canvas.height * canvas.width for _, canvas in canvases)
        return detect(canvases)

    for path in paths:
        page = np.array(Image.open(path).convert("RGB"))
        # The first pass also compiles the kernels for this page's canvases.
        with patch.object(reader.backend, "detect", counted):
            run(reader.backend, Plan(page, find(page, thresholds, None)))
        start = time.process_time()
        words += len(run(reader.backend, Plan(page, find(page, thresholds, None)))[0])
        seconds, pixels = seconds + time.process_time() - start, pixels + page.size // 3
    print(
        f"{len(paths)} pictures: {1000 * seconds / len(paths):.1f} core-ms and "
        f"{words / len(paths):.0f} candidates each; {seen / pixels:.2f} detector pixels a pixel"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take one picture in so many")
    main(**vars(parser.parse_args()))
