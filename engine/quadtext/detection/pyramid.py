"""Finding a page's words from coarse to fine, on an image pyramid.

The whole page is first seen at a reduced scale. A word that is thick and confident there is
settled. The places of the other words, and those that the heat map marks as text, are seen again at
a finer level, and so on. A word's thickness is its shorter side in the detector's pixels.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats, Pixels
from quadtext.detection.canvases import GRID
from quadtext.detection.heat import HeatMap
from quadtext.detection.levels import Level, combined_heat, detect_level, scaled_size
from quadtext.detection.marks import is_nearly_blank, marked_cells
from quadtext.detection.merging import merge, voted
from quadtext.detection.nms import Detections
from quadtext.detection.packing import Box, area_of
from quadtext.detection.seams import stitched
from quadtext.steps import Steps
from quadtext.thresholds import Thresholds

# The first level is at full size for a page of up to this many pixels, at a quarter for one whose
# shorter side is over this, and otherwise at half.
_SMALL_PIXELS, _LARGE_SIDE = 120_000, 2200
# Thin words are upscaled twofold on a page of up to this many pixels, and on a nearly blank page
# if they cover no more than that.
_ENLARGED_PIXELS = 600_000
# The longest word that the detector outlines well, in its own pixels.
_LONGEST_WORD = 700
# A word is settled from this thickness if it has this score, and from `_THICK` with any score.
# Under the first it is thin: its quad is too rough, and gives way to the finer level's.
_SETTLED_THICKNESS, _SETTLED_SCORE, _THICK = 18, 0.6, 40
# A level with this many confident words shows a document. Print is easier than scene text, so it
# is resolved once three quarters of those words have `_PRINT_THICKNESS`.
_DOCUMENT_WORDS, _PRINT_THICKNESS = 30, 11.5
# Thinner print is next seen at the scale that gives it this thickness, well clear of that bound.
_AIMED_THICKNESS = 15
# A level above this is not worth resizing the page for, and becomes the full size.
_NEARLY_FULL = 0.8
# At a resolved level, the thickness from which a word is settled and trusted, whatever its score.
_RESOLVED_THICKNESS = 8
# Among resolved print, fainter heat than this is the fringe of words that are found already.
_PRINT_HEAT = 0.2
# Cells of context kept around a hot cell, at the level that found it.
_CONTEXT = 1
# Heat within this share of its thickness around a settled word belongs to that word.
_HALO = 0.25
# The heat-map probability above which a cell is surely text.
_SURE = 0.6
# A page with a larger share of such cells is not nearly blank, however white its paper.
_SPARSE = 0.08


def search(page: Pixels, thresholds: Thresholds) -> Steps[list[Level]]:
    """The levels of a page, coarsest first."""
    height, width = page.shape[:2]
    level = (
        1 if height * width <= _SMALL_PIXELS else 0.25 if min(height, width) > _LARGE_SIDE else 0.5
    )
    levels = [(yield from detect_level(page, level * thresholds.zoom))]
    while _may_hold_larger_words(page, levels[0]):
        levels.insert(0, (yield from detect_level(page, levels[0].scale / 3)))
    blank = (levels[-1].heat > _SURE).mean() < _SPARSE and is_nearly_blank(page)
    while level < (2 if blank or height * width <= _ENLARGED_PIXELS else 1):
        last = levels[-1]
        level = _finer(level, last)
        scale = level * thresholds.zoom
        faintest = max(thresholds.heat, _PRINT_HEAT * _is_resolved(last))
        # Upscaling adds no detail, so it takes surer heat than a look at the page's own pixels.
        hot = last.heat > (faintest if level <= 1 else _SURE)
        if blank:
            hot |= marked_cells(page, last, whole_page=level <= 1)
        hot = _unsettled(levels, hot) if level <= 1 else _too_thin(last, hot)
        boxes = boxes_around(hot, GRID * scale / last.scale, *scaled_size(page, scale))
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
    words, windows, spares = [], [], []
    for seen in levels:
        least = _RESOLVED_THICKNESS if _is_resolved(seen) else _SETTLED_THICKNESS
        trusted = (seen.thickness >= least) | (seen is levels[-1])
        words.append(seen.words.take(trusted))
        windows.append(seen.windows[trusted])
        # A thin word still stands where the finer levels find none.
        legible = seen.thickness >= _RESOLVED_THICKNESS
        spares.append(seen.words.take(legible & ~trusted & ~seen.cut))
    whole, cut = stitched(Detections.joined(words), np.concatenate(windows))
    every = Detections.joined([whole, *spares])
    return merge(every, np.append(cut, np.ones(len(every) - len(whole), bool)))


def _may_hold_larger_words(page: Pixels, seen: Level) -> bool:
    """A document is taken to have none unless some of its words are large already."""
    short, long = sorted(scaled_size(page, seen.scale))
    if min(long, 4 * short) <= _LONGEST_WORD:
        return False
    return not _print_thickness(seen) or bool(seen.thickness.max() >= _THICK)


def _print_thickness(seen: Level) -> float:
    """The lower quartile of the confident words' thickness, or 0 if the page is no document."""
    confident = seen.words.scores >= _SETTLED_SCORE
    if np.count_nonzero(confident) < _DOCUMENT_WORDS:
        return 0
    thickness = np.sort(seen.thickness[confident])
    return float(thickness[len(thickness) // 4])


def _is_resolved(seen: Level) -> bool:
    return _print_thickness(seen) >= _PRINT_THICKNESS


def _finer(level: float, last: Level) -> float:
    """The next level: twice this one, or just enough to resolve a document's print."""
    if level >= 1:
        return 2
    thickness = _print_thickness(last)
    level *= min(_AIMED_THICKNESS / thickness, 2) if 0 < thickness < _PRINT_THICKNESS else 2
    return level if level < _NEARLY_FULL else 1


def _draw(cells: Pixels, scale: float, quads: Floats, value: int) -> None:
    if len(quads):
        geometry.fill(cells, quads * (scale / GRID), value)


def _unsettled(levels: list[Level], likely: Flags) -> Flags:
    """The last level's cells that are likely text or hold a word, and lie in no settled word."""
    last = levels[-1]
    hot = likely.astype(np.uint8)
    # Drawn first, so that a fragment is erased with the settled word that it is part of.
    _draw(hot, last.scale, last.words.quads[last.cut], 1)
    for seen in levels:
        needed = np.where(seen.words.scores >= _SETTLED_SCORE, _SETTLED_THICKNESS, _THICK)
        halo = _HALO
        if _is_resolved(seen):
            needed[:], halo = _RESOLVED_THICKNESS, 2 * _HALO
        settled = (seen.thickness >= needed) & ~seen.cut
        _draw(hot, last.scale, geometry.grown(seen.words.quads[settled], halo), 0)
    _draw(hot, last.scale, last.words.quads[~settled & ~last.cut], 1)
    return hot > 0


def _too_thin(last: Level, likely: Flags) -> Flags:
    """The cells of thin words, and those that are likely text and lie in no word."""
    least = _PRINT_THICKNESS if _is_resolved(last) else _SETTLED_THICKNESS
    hot, thin = likely.astype(np.uint8), last.thickness < least
    _draw(hot, last.scale, geometry.grown(last.words.quads[~thin], 1), 0)
    _draw(hot, last.scale, last.words.quads[thin], 1)
    return hot > 0


def boxes_around(hot: Flags, cell: float, width: int, height: int) -> list[Box]:
    """Disjoint boxes around the hot cells, in an image where a cell is `cell` pixels wide."""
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
        # One box costs less than many that nearly fill it.
        stats = np.array([cv2.boundingRect(mask)])
    boxes = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:]])
    return [
        (x, y, min(right, width), min(bottom, height))
        for x, y, right, bottom in np.rint(boxes * cell).astype(int).tolist()
        if x < width and y < height
    ]
