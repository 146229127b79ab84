"""Finding a page's words from coarse to fine.

The whole page is seen at a reduced scale. That settles the large words, and its heat map shows
where smaller ones may be. Only those places are seen again at twice the scale, and so on.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats, Pixels
from quadtext.detection.canvases import GRID, Box, area_of
from quadtext.detection.heat import HeatMap
from quadtext.detection.levels import Level, combined_heat, detect_level, scaled_size
from quadtext.detection.marks import is_nearly_blank, marked_cells
from quadtext.detection.merging import filled_in, merge, voted
from quadtext.detection.nms import Detections
from quadtext.detection.seams import is_cut, stitched
from quadtext.steps import Steps
from quadtext.thresholds import Thresholds

# A page of up to this many pixels is first seen at full size, and a larger one at half,
_SMALL_PIXELS = 120_000
# or at a quarter if its shorter side is over this.
_LARGE_SIDE = 2200
# Thin words are seen at twice their size on a page of up to this many pixels, and on a nearly blank
# one where they take no more than that.
_ENLARGED_PIXELS = 600_000
# In the detector's pixels: the longest word that it outlines well,
_LONGEST_WORD = 700
# the thickness from which a confident word needs no closer look, and from which none does,
_SETTLED_THICKNESS, _SETTLED_SCORE, _THICK = 18, 0.6, 40
# and the thickness under which a finer scale's view of a word is taken instead.
_TRUSTED_THICKNESS = 12
# From this score, a thin view still stands in for a word that the finer scale missed.
_SPARE_SCORE = 0.48
# Cells of context kept around a hot cell, at the scale that found it.
_CONTEXT = 1
# Heat within this share of its thickness belongs to a settled word.
_HALO = 0.25
_SURE = 0.6


def search(page: Pixels, thresholds: Thresholds) -> Steps[list[Level]]:
    """The levels of a page, coarsest first."""
    height, width = page.shape[:2]
    level = (
        1 if height * width <= _SMALL_PIXELS else 0.25 if min(height, width) > _LARGE_SIDE else 0.5
    )
    levels = [(yield from detect_level(page, level * thresholds.zoom))]
    while _may_hold_larger_words(page, levels[0].scale):
        levels.insert(0, (yield from detect_level(page, levels[0].scale / 3)))
    blank = is_nearly_blank(page)
    while level < (2 if blank or height * width <= _ENLARGED_PIXELS else 1):
        level *= 2
        scale = level * thresholds.zoom
        last = levels[-1]
        # Enlarging adds no detail, so it is worth less than a look at more of the page's own.
        hot = last.heat > (thresholds.heat if level <= 1 else _SURE)
        if blank:
            hot |= marked_cells(page, last)
        hot = _unsettled(levels, hot) if level <= 1 else _too_thin(last, hot)
        boxes = boxes_around(hot, 2 * GRID, *scaled_size(page, scale))
        if not boxes or (level > 1 and area_of(boxes) > (scale**2) * _ENLARGED_PIXELS):
            break
        levels.append((yield from detect_level(page, scale, boxes)))
    return levels


def find(
    page: Pixels, thresholds: Thresholds, scales: Sequence[float] | None
) -> Steps[tuple[Detections, HeatMap]]:
    """With `scales`, the whole page is seen at each of them instead."""
    if not scales:
        levels = yield from search(page, thresholds)
        return merged(levels), combined_heat(levels)
    levels = []
    for scale in sorted(set(scales)):
        levels.append((yield from detect_level(page, scale)))
    views = voted([seen.words for seen in levels])
    agreed = [replace(seen, words=words) for seen, words in zip(levels, views, strict=True)]
    return merged(agreed), combined_heat(levels)


def merged(levels: list[Level]) -> Detections:
    """One word for each place, from levels in order of rising scale."""
    words, windows, thin = [], [], []
    for seen in levels:
        trusted = (_thickness(seen) >= _TRUSTED_THICKNESS) | (seen is levels[-1])
        words.append(seen.words.take(trusted))
        windows.append(seen.windows[trusted])
        spare = ~trusted & (seen.words.scores >= _SPARE_SCORE)
        thin.append(seen.words.take(spare & ~is_cut(seen.words.quads, seen.windows)))
    whole, cut = stitched(Detections.joined(words), np.concatenate(windows))
    return filled_in(merge(whole, cut), Detections.joined(thin))


def _may_hold_larger_words(page: Pixels, scale: float) -> bool:
    short, long = sorted(scaled_size(page, scale))
    return min(long, 4 * short) > _LONGEST_WORD


def _thickness(seen: Level) -> Floats:
    return np.asarray(geometry.sides(seen.words.quads).min(1) * seen.scale)


def _draw(cells: Pixels, scale: float, quads: Floats, value: int) -> None:
    geometry.fill(cells, quads * (scale / GRID), value)


def _unsettled(levels: list[Level], likely: Flags) -> Flags:
    """The last level's cells that are likely text or hold a word, and lie in no settled word."""
    last = levels[-1]
    hot = likely.astype(np.uint8)
    cut = is_cut(last.words.quads, last.windows)
    # Drawn first, so that a fragment is erased with the settled word that it is part of.
    _draw(hot, last.scale, last.words.quads[cut], 1)
    for seen in levels:
        needed = np.where(seen.words.scores >= _SETTLED_SCORE, _SETTLED_THICKNESS, _THICK)
        settled = (_thickness(seen) >= needed) & ~is_cut(seen.words.quads, seen.windows)
        _draw(hot, last.scale, geometry.grown(seen.words.quads[settled], _HALO), 0)
    _draw(hot, last.scale, last.words.quads[~settled & ~cut], 1)
    return hot > 0


def _too_thin(last: Level, likely: Flags) -> Flags:
    """The cells of thin words, and those that are likely text and lie in no word."""
    hot, thin = likely.astype(np.uint8), _thickness(last) < _TRUSTED_THICKNESS
    _draw(hot, last.scale, geometry.grown(last.words.quads[~thin], 1), 0)
    _draw(hot, last.scale, last.words.quads[thin], 1)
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
