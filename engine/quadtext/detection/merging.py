"""Merging the detections of several tiles and pyramid levels into one for each word."""

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats
from quadtext.detection.nms import Detections, cascaded_nms

# A word with this share of its area inside a better one is a fragment of it.
_CONTAINED = 0.7
# The factor on a rough word's score in the NMS.
_ROUGH_PENALTY = 0.6
# A weaker quad around a word is a block of several lines if its area and its thickness are these
# multiples of the word's.
_BLOCK_AREA, _BLOCK_THICKNESS = 6, 2.5
# Multi-scale voting: the IoU from which two scales' detections are one word, the weight of the
# other scale's score, and the score that stands in for it if no other scale found the word.
_SAME_IOU, _VOTE_WEIGHT, _UNSEEN = 0.5, 0.45, 0.22


def merge(words: Detections, rough: Flags) -> Detections:
    """`rough` marks the words that were seen too small, or that a tile's edge may have cut."""
    ranks = words.scores * np.where(rough, _ROUGH_PENALTY, 1)
    words = words.take(cascaded_nms(words.quads, ranks))
    quads = words.quads
    alive = geometry.survivors(
        quads, lambda a, b: _is_redundant(quads[a], quads[b]), _CONTAINED - 0.01
    )
    words = words.take(alive)
    return words.take(np.argsort(-words.scores, kind="stable"))


def voted(views: list[Detections]) -> list[Detections]:
    """Each scale's words, with their scores moved towards the best that another scale gives them.

    Every scale adds false words and fragments of its own, but true words are found again.
    """
    if len(views) < 2:
        return views
    words, counts = Detections.joined(views), [len(view) for view in views]
    source, others = np.repeat(range(len(views)), counts), np.full(len(words), _UNSEEN, np.float32)
    for pair in geometry.touching_pairs(words.quads):
        if source[pair[0]] != source[pair[1]] and geometry.iou(*words.quads[pair]) > _SAME_IOU:
            others[pair] = np.maximum(others[pair], words.scores[pair[::-1]])
    scores = np.split(words.scores + _VOTE_WEIGHT * (others - words.scores), np.cumsum(counts)[:-1])
    return [Detections(view.quads, each) for view, each in zip(views, scores, strict=True)]


def _is_redundant(better: Floats, other: Floats) -> bool:
    """Whether the other is a fragment of the better word, or a block of text around it."""
    own, area, shared = geometry.overlap(better, other)
    if shared >= _CONTAINED * area:
        return True
    if shared < _CONTAINED * own or area < _BLOCK_AREA * own:
        return False
    return bool(geometry.sides(other).min() > _BLOCK_THICKNESS * geometry.sides(better).min())
