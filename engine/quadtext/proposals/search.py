"""FAST's four strategies, and reading words from their proposals."""

import math
from itertools import compress

import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.detection.heat import HeatMap
from quadtext.detection.levels import combined_heat
from quadtext.detection.nms import Detections
from quadtext.detection.packing import Box, area_of, tiles
from quadtext.detection.pyramid import boxes_around, search
from quadtext.proposals import ranking
from quadtext.proposals.features import group_features, heat_features
from quadtext.proposals.grouping import Groups, distinct, hierarchy
from quadtext.proposals.ranking import Rankers
from quadtext.proposals.regions import Regions, find_regions
from quadtext.recognition.words import FoundWord
from quadtext.schema import ProposalOptions
from quadtext.steps import Steps, YieldPoint
from quadtext.thresholds import Thresholds

SUPPRESSION = 0.14
# The heat that earns a closer look, and a search for regions. Recall counts here, so it is low.
_WARM = 0.08
# Where there is more than this to search for regions, it is reduced to this.
_MOST_PIXELS = 3_000_000
# End to end: the score from which a proposal is read, and the paper's confidence and overlap.
_READABLE, _MOST_READ = 0.006, 5000
_CONFIDENT, _NMS_IOU = 0.4, 0.3


def heat_map(page: Pixels, thresholds: Thresholds) -> Steps[HeatMap]:
    levels = yield from search(page, thresholds.model_copy(update={"heat": _WARM, "zoom": 1}))
    return combined_heat(levels)


def find_groups(page: Pixels, pruning: HeatMap | None) -> Steps[Groups]:
    """With `pruning`, regions are sought only where that map is warm, and kept where it is hot."""
    height, width = page.shape[:2]
    boxes: list[Box] = [(0, 0, width, height)]
    if pruning:
        boxes = boxes_around(pruning.values > _WARM, pruning.cell, width, height)
    zoom, parts = min(math.sqrt(_MOST_PIXELS / max(area_of(boxes), 1)), 1), []
    for box in boxes:
        left, top, right, bottom = (round(edge * zoom) for edge in box)
        for tile in tiles((left, top, right, bottom)):
            left, top, right, bottom = (round(edge / zoom) for edge in tile)
            pixels = page[top:bottom, left:right]
            for found in find_regions(pixels, (left, top), zoom, width * height):
                parts.append(found)
                yield YieldPoint(round(pixels.size * zoom**2 / 3))
    regions, hierarchies = Regions.joined(parts), []
    if pruning:
        regions = regions.take(pruning.means(regions.boxes) >= SUPPRESSION)
    for cue in range(regions.cues.shape[1]):
        hierarchies.append(hierarchy(regions, cue))
        yield YieldPoint(200 * len(regions))
    return distinct(hierarchies)


def propose(
    page: Pixels, options: ProposalOptions, rankers: Rankers, thresholds: Thresholds
) -> Steps[tuple[Groups, Floats]]:
    """Groups and their scores, best first."""
    heat = None
    if options.strategy != "baseline" or options.ranker == "heatmap":
        heat = yield from heat_map(page, thresholds)
    groups = yield from find_groups(page, heat if options.strategy == "early_pruning" else None)
    return ranked(groups, heat, options, rankers)


def ranked(
    groups: Groups, heat: HeatMap | None, options: ProposalOptions, rankers: Rankers
) -> tuple[Groups, Floats]:
    if heat and options.strategy == "late_suppression":
        groups = groups.take(heat.means(groups.boxes) >= SUPPRESSION)
    if heat and options.strategy == "mean_probability":
        scores = heat.means(groups.boxes)
    elif heat and options.ranker == "heatmap":
        scores = ranking.without_repeats(groups.boxes, _heat_scores(groups, heat, rankers))
    else:
        scores = ranking.scores(rankers.paper, group_features(groups))
    order = np.argsort(-scores, kind="stable")[: options.most]
    return groups.take(order), scores[order]


def worth_reading(page: Pixels, rankers: Rankers, thresholds: Thresholds) -> Steps[Detections]:
    """The best of early pruning. A repeat keeps its own score, since it may be read better."""
    heat = yield from heat_map(page, thresholds)
    groups = yield from find_groups(page, heat)
    scores = _heat_scores(groups, heat, rankers)
    demoted = ranking.without_repeats(groups.boxes, scores)
    best = np.argsort(-demoted, kind="stable")[: min((demoted > _READABLE).sum(), _MOST_READ)]
    return Detections(groups.take(best).quads(), scores[best])


def _heat_scores(groups: Groups, heat: HeatMap, rankers: Rankers) -> Floats:
    features = np.vstack([group_features(groups), heat_features(groups, heat)])
    return ranking.scores(rankers.heatmap, features)


def not_yet_found(words: list[FoundWord], found: list[FoundWord]) -> list[FoundWord]:
    quads = np.array([word.quad for word in found + words], np.float32).reshape(-1, 4, 2)
    known = {
        new
        for old, new in geometry.touching_pairs(quads)
        if old < len(found) <= new and geometry.iou(quads[old], quads[new]) > 0.1
    }
    return [word for index, word in enumerate(words, len(found)) if index not in known]


def confident_and_apart(words: list[FoundWord]) -> list[FoundWord]:
    """The paper's confidence filter and NMS. A part of a better word goes too, whatever its IoU."""
    words = [w for w in words if w.recognition is None or w.listed or w.recognition >= _CONFIDENT]
    words.sort(key=lambda word: -word.score - 0.2 * word.listed - 0.02 * len(word.text or ""))
    quads = np.array([word.quad for word in words], np.float32).reshape(-1, 4, 2)
    apart = geometry.survivors(quads, lambda a, b: _same_place(quads[a], quads[b]))
    return list(compress(words, apart))


def _same_place(better: Floats, other: Floats) -> bool:
    first, second, shared = geometry.overlap(better, other)
    return shared > min(_NMS_IOU * (first + second - shared), 0.6 * min(first, second))
