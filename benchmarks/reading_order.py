"""`in_order` on pages that Chromium lays out: one less the word error rate of the whole text.

python -m benchmarks.reading_order [--pages 100] [--first-seed 1000] [--ocr]

Without --ocr, layout gets the browser's own word boxes, roughened like a detector's.
"""

import argparse
import io
import time
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from PIL import Image
from rapidfuzz.distance import Levenshtein

from benchmarks.typeset_pages import Page, typeset
from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.layout.order import arrange
from quadtext.reader import Reader


def roughened(page: Page, seed: int) -> tuple[Floats, list[str]]:
    """Shuffled, skewed and loose boxes. One word in fifty is missed, and one in 200 is a speck."""
    rng, boxes = np.random.default_rng(seed), page.boxes.copy()
    em = boxes[:, 3] - boxes[:, 1]
    boxes[:, 1] += (
        0.2 * em * [not any(c in "bdfhiklt" or c.isupper() for c in t) for t in page.texts]
    )
    boxes[:, 3] -= 0.15 * em * [set(text).isdisjoint("gjpqy,") for text in page.texts]
    boxes += em[:, None] * (0.07 * np.array([-1, -1, 1, 1]) + rng.normal(0, 0.05, boxes.shape))
    corners = rng.uniform(boxes[:, :2].min(0), boxes[:, 2:].max(0), (len(boxes) // 200, 2))
    specks = np.hstack([corners, corners + np.median(em) * rng.uniform(0.5, 1.5, corners.shape)])
    found = rng.random(len(boxes)) > 0.02
    texts = [text for text, kept in zip(page.texts, found, strict=True) if kept] + ["-"] * len(
        specks
    )
    angle, order = np.radians(rng.uniform(-3, 3)), rng.permutation(len(texts))
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    quads = geometry.corners(np.vstack([boxes[found], specks])) @ turn
    return quads[order].astype(np.float32), [texts[index] for index in order]


def words_of(text: str) -> list[str]:
    return [word.strip(",.:;!?\"'()[]*") for word in text.split() if any(map(str.isalnum, word))]


def ordered(quads: Floats, texts: Sequence[str], read: bool = True) -> str:
    blocks = arrange(quads, texts if read else [None] * len(texts))
    return " ".join(texts[i] for block in blocks for row in block for line in row for i in line)


def errors(truth: str, text: str) -> tuple[int, int]:
    """The word errors, and the number of true words."""
    expected = words_of(truth)
    return min(Levenshtein.distance(expected, words_of(text)), len(expected)), len(expected)


def main(pages: int, first_seed: int, ocr: bool) -> None:
    counts: dict[str, list[tuple[int, int]]] = defaultdict(list)
    reader, seconds, total = Reader() if ocr else None, 0.0, 0
    for seed, page in enumerate(typeset(range(first_seed, first_seed + pages), ocr), first_seed):
        truth = " ".join(page.texts)
        if reader and page.png:
            picture = Image.open(io.BytesIO(page.png)).convert("RGB")
            tilted = picture.rotate(seed % 7 / 2 - 1.5, Image.Resampling.BICUBIC, fillcolor="white")
            text = reader.read(np.array(tilted)).text
        else:
            quads, texts = roughened(page, seed)
            counts["all, by shape alone"].append(errors(truth, ordered(quads, texts, read=False)))
            start = time.process_time()
            text = ordered(quads, texts)
            seconds, total = seconds + time.process_time() - start, total + len(texts)
        for name in (page.kind, "all"):
            counts[name].append(errors(truth, text))
    for name, pairs in sorted(counts.items()):
        wrong, words = np.sum(pairs, 0)
        print(f"{name:20} {1 - wrong / words:.3f}")
    if total:
        print(f"{1e6 * seconds / total:.1f} ms for 1,000 words")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--ocr", action="store_true", help="read the pages' pictures")
    main(**vars(parser.parse_args()))
