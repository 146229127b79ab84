"""One word for each place, from the views of several tiles and scales."""

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats
from quadtext.detection.nms import Detections, cascaded_nms

# A word with this share of its area inside a better one is a fragment of it.
_CONTAINED = 0.7
# Two words stand apart if they share no more than this of the smaller.
_APART = 0.25
# A weaker quad around a word, so many times as large and as thick, is a block of several lines.
_BLOCK_AREA, _BLOCK_THICKNESS = 6, 2.5
# Two scales see the same word from this IoU. The other's score counts by this share, and where no
# other sees the word, it is taken to be this.
_SAME_IOU, _SECOND, _UNSEEN = 0.5, 0.45, 0.22


def merge(words: Detections, cut: Flags) -> Detections:
    """`cut` marks the words that an edge of their tile may have cut short."""
    # A whole view of a word goes before a cut one.
    words = words.take(cascaded_nms(words.quads, words.scores * np.where(cut, 0.6, 1)))
    quads = words.quads
    alive = geometry.survivors(quads, lambda a, b: _yields(quads[a], quads[b]), _CONTAINED - 0.01)
    return _ranked(words.take(alive))


def filled_in(words: Detections, spares: Detections) -> Detections:
    """The words, and those of the spares that stand where no word does."""
    if not len(spares):
        return words
    if len(words):
        # Most spares are second views of a word, which their centres show cheaply.
        centres = geometry.centres(spares.quads)
        x, y = centres.T
        left, top, right, bottom = geometry.bounds(words.quads).T
        width = float((right - left).mean())
        word, spare = geometry.spans_within((x, x, y), (left, top, right, bottom), width)
        is_new = np.ones(len(spares), bool)
        is_new[spare[geometry.contains(words.quads[word], centres[spare])]] = False
        if not is_new.any():
            return words
        spares = spares.take(is_new)
    both = Detections.joined([words, _ranked(spares)])

    def covers(first: int, spare: int) -> bool:
        if spare < len(words):
            return False
        area, other, shared = geometry.overlap(both.quads[first], both.quads[spare])
        return shared > _APART * min(area, other)

    return _ranked(both.take(geometry.survivors(both.quads, covers, _APART)))


def _ranked(words: Detections) -> Detections:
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
    scores = np.split(words.scores + _SECOND * (others - words.scores), np.cumsum(counts)[:-1])
    return [Detections(view.quads, each) for view, each in zip(views, scores, strict=True)]


def _yields(better: Floats, other: Floats) -> bool:
    """Whether the other is a fragment of the better word, or a block of text around it."""
    own, area, shared = geometry.overlap(better, other)
    if shared >= _CONTAINED * area:
        return True
    if shared < _CONTAINED * own or area < _BLOCK_AREA * own:
        return False
    return bool(geometry.sides(other).min() > _BLOCK_THICKNESS * geometry.sides(better).min())
