"""The places that surely hold text, and for which no word is returned."""

import numpy as np

from quadtext import geometry
from quadtext.detection.nms import Detections
from quadtext.layout.lines import along_lines, straight_runs
from quadtext.recognition.alphabet import UNKNOWN
from quadtext.recognition.words import FoundWord
from quadtext.thresholds import Thresholds

# A place is accounted for if words cover this share of it.
_COVERED = 0.4
# The recogniser says with this probability that a word is in a script that it does not know.
_SURELY_UNKNOWN = 0.5


def unread_places(
    found: Detections, free: list[FoundWord], returned: list[FoundWord], thresholds: Thresholds
) -> list[FoundWord]:
    """Text of another script, and sure detections that were not read well. Neighbours are joined.

    A word that was read well, and that only `min_score` or the lexicon leaves out, is not unread.
    """
    unknown = [word for word in free if UNKNOWN in (word.text or "")]
    counted = {*returned, *unknown}
    left_out = (word for word in free if word not in counted)
    read = returned + [word for word in left_out if word.score >= thresholds.fused]
    unknown = [
        word
        for word in unknown
        if max(word.peaks) > _SURELY_UNKNOWN and word.score >= thresholds.fused
    ]
    sure = found.take(found.scores >= thresholds.unread)
    others = np.array([word.quad for word in unknown + read], np.float32).reshape(-1, 4, 2)
    quads = np.concatenate([sure.quads, others])
    scores = np.append(sure.scores, [word.detection for word in unknown])
    pairs = geometry.touching(quads)
    # Most detections are a word's own quad, which spares the exact test.
    place, word = pairs[(pairs[:, 0] < len(scores)) & (pairs[:, 1] >= len(scores))].T
    apart = np.abs(geometry.centres(quads[place] - quads[word])).max(1)
    covered = np.zeros(len(scores))
    covered[place[apart < 0.25 * geometry.sides(quads[place]).min(1)]] = 1
    doubtful = covered[place] == 0
    for index, other in zip(place[doubtful].tolist(), word[doubtful].tolist(), strict=True):
        area, _, shared = geometry.overlap(quads[index], quads[other])
        covered[index] += shared / max(area, 1e-6)
    left = np.flatnonzero(covered < _COVERED)
    if not len(left):
        return []
    quads, scores = along_lines(quads[left]), scores[left]
    return [
        FoundWord(run.quad.array(), float(scores[run.indices].max()))
        for run in straight_runs(quads, widest_gap=1)
    ]
