"""One word for each place, from the views of several tiles and scales."""

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats
from quadtext.detection.nms import Detections, cascaded_nms

# A word with this share of its area inside a better one is a fragment of it.
_CONTAINED = 0.7
# Two words stand apart if they share no more than this of the smaller.
_APART = 0.25
# A weaker quad of so many times the area is a block of text mistaken for a word.
_BLOCK = 8
# Two scales see the same word from this IoU. The other's score counts by this share, and where no
# other sees the word, it is taken to be this.
_SAME_IOU, _SECOND, _UNSEEN = 0.5, 0.45, 0.22


def merge(words: Detections, cut: Flags) -> Detections:
    """`cut` marks the words that an edge of their tile may have cut short."""
    words, cut = _mended(words, cut)
    # A whole view of a word goes before a cut one.
    words = words.take(cascaded_nms(words.quads, words.scores * np.where(cut, 0.6, 1)))
    words = words.take(geometry.survivors(words.quads, _is_fragment))
    return words.take(np.argsort(-words.scores, kind="stable"))


def filled_in(words: Detections, spares: Detections) -> Detections:
    """The words, and those of the spares that stand where no word does."""
    if not len(spares):
        return words
    both = Detections.joined([words, spares.take(np.argsort(-spares.scores, kind="stable"))])
    free = np.ones(len(both), bool)
    for first, spare in geometry.touching_pairs(both.quads):
        if spare >= len(words) and free[first] and free[spare]:
            area, other, shared = geometry.overlap(both.quads[first], both.quads[spare])
            outdone = area > _BLOCK * other and both.scores[first] < both.scores[spare]
            free[spare] = outdone or shared <= _APART * min(area, other)
    both = both.take(free)
    return both.take(np.argsort(-both.scores, kind="stable"))


def seconded(views: list[Detections]) -> list[Detections]:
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


def _is_fragment(better: Floats, other: Floats) -> bool:
    _, area, shared = geometry.overlap(better, other)
    return shared >= _CONTAINED * area


def _mended(words: Detections, cut: Flags) -> tuple[Detections, Flags]:
    """Join the two parts of each word that is longer than the overlap of the tiles it crosses."""
    quads, cut, alive = words.quads.copy(), cut.copy(), np.ones(len(words), bool)
    parts = np.flatnonzero(cut)
    for first, second in parts[np.array(geometry.touching_pairs(quads[parts]), int).reshape(-1, 2)]:
        whole = _joined(quads[first], quads[second]) if alive[first] and alive[second] else None
        if whole is not None:
            quads[second], cut[second], alive[first] = whole, False, False
    return Detections(quads, words.scores).take(alive), cut[alive]


def _joined(first: Floats, second: Floats) -> Floats | None:
    """The quad around both, if they lie on one line and share some letters."""
    vectors, sides = geometry.axes(first), geometry.sides(first)
    whole = geometry.enclosing(np.concatenate([first, second]), vectors[sides.argmax()])
    thinner = min(sides.min(), geometry.sides(second).min())
    in_line = geometry.sides(whole)[1] < 1.5 * thinner
    return whole if in_line and geometry.overlap(first, second)[2] > thinner**2 else None
