"""Finding a page's words from coarse to fine.

The whole page is seen at a reduced scale. That settles the large words, and its heat map shows
where smaller ones may be. Only those places are seen again at twice the scale, and so on.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats, Pixels
from quadtext.detection.heat import HeatMap
from quadtext.detection.nms import Detections
from quadtext.imaging.canvases import GRID, Box
from quadtext.manifest import Thresholds
from quadtext.search.merging import merge
from quadtext.search.steps import Steps
from quadtext.search.sweeping import Sweep, combined_heat, scaled_size, sweep

# A page of up to this many pixels is first seen at full size; one four times as large, at half.
_FIRST_LOOK_PIXELS = 230_000
# A page whose shorter side is over this is first seen at a quarter.
_LARGE_SIDE = 2200
# In the detector's pixels: the longest word that it outlines well,
_LONGEST_WORD = 700
# the thickness from which a confident word needs no closer look,
_SETTLED_THICKNESS = 18
_SETTLED_SCORE = 0.6
# and the thickness under which a finer scale's view of a word is taken instead.
_TRUSTED_THICKNESS = 12
# Cells of context kept around a hot cell, at the scale that found it.
_CONTEXT = 1


def first_scale(page: Pixels) -> float:
    height, width = page.shape[:2]
    if min(height, width) > _LARGE_SIDE:
        return 0.25
    return min(max(math.sqrt(_FIRST_LOOK_PIXELS / (height * width)), 0.5), 1)


def search(page: Pixels, thresholds: Thresholds) -> Steps[list[Sweep]]:
    """The sweeps of a page, coarsest first."""
    scale = first_scale(page)
    finest = max(2 * scale, 1)
    sweeps = [(yield from sweep(page, scale))]
    while _may_hold_larger_words(page, sweeps[0].scale):
        sweeps.insert(0, (yield from sweep(page, sweeps[0].scale / 3)))
    while scale < finest:
        scale *= 2
        hot = _unsettled(sweeps, thresholds.heat)
        boxes = boxes_around(hot, 2 * GRID, *scaled_size(page, scale))
        sweeps.append((yield from sweep(page, scale, boxes)))
    return sweeps


def find(
    page: Pixels, thresholds: Thresholds, scales: Sequence[float] | None
) -> Steps[tuple[Detections, HeatMap]]:
    """With `scales`, the whole page is seen at each of them instead."""
    sweeps = []
    if scales:
        for scale in sorted(set(scales)):
            sweeps.append((yield from sweep(page, scale)))  # noqa: PERF401
    else:
        sweeps = yield from search(page, thresholds)
    return merged(sweeps), combined_heat(sweeps)


def merged(sweeps: list[Sweep]) -> Detections:
    """One word for each place, from sweeps in order of rising scale."""
    words, cut = [], []
    for seen in sweeps:
        trusted = (_thickness(seen) >= _TRUSTED_THICKNESS) | (seen is sweeps[-1])
        words.append(seen.words.take(trusted))
        cut.append(seen.cut[trusted])
    return merge(Detections.joined(words), np.concatenate(cut))


def _may_hold_larger_words(page: Pixels, scale: float) -> bool:
    short, long = sorted(scaled_size(page, scale))
    return min(long, 4 * short) > _LONGEST_WORD


def _thickness(seen: Sweep) -> Floats:
    return np.asarray(geometry.sides(seen.words.quads).min(1) * seen.scale)


def _unsettled(sweeps: list[Sweep], threshold: float) -> Flags:
    """The cells of the last sweep that are hot, or hold a word, and lie in no settled word."""
    last = sweeps[-1]
    hot = (last.heat > threshold).astype(np.uint8)

    def draw(quads: Floats, value: int) -> None:
        for corners in ((quads * (last.scale / GRID) - 0.5) * 16).astype(np.int32):
            cv2.fillConvexPoly(hot, corners, (value,), shift=4)

    settled = [
        (_thickness(seen) >= _SETTLED_THICKNESS) & (seen.words.scores >= _SETTLED_SCORE) & ~seen.cut
        for seen in sweeps
    ]
    for seen, which in zip(sweeps, settled, strict=True):
        draw(geometry.grown(seen.words.quads[which], 0.15), 0)
    draw(last.words.quads[~settled[-1]], 1)
    return hot > 0


def boxes_around(hot: Flags, cell: float, width: int, height: int) -> list[Box]:
    """Boxes around the hot cells that do not overlap, in an image where a cell is so wide."""
    reach = np.ones((2 * _CONTEXT + 1,) * 2, np.uint8)
    mask, count = cv2.dilate(hot.astype(np.uint8), reach), -1
    while True:
        stats = cv2.connectedComponentsWithStats(mask, connectivity=4)[2][1:, :4]
        if len(stats) == count:
            break
        count = len(stats)
        for x, y, wide, tall in stats:
            mask[y : y + tall, x : x + wide] = 1
    if mask.mean() > 0.7:
        return [(0, 0, width, height)]
    return [
        (x, y, min(x + wide, width), min(y + tall, height))
        for x, y, wide, tall in (stats * cell).astype(int).tolist()
        if x < width and y < height
    ]
