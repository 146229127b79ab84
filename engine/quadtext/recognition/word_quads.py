"""Each word of a line that has been read gets a quad and a detection score."""

from bisect import bisect
from collections.abc import Sequence

import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.detection.nms import Detections
from quadtext.layout.lines import line_quad
from quadtext.recognition.alphabet import UNKNOWN
from quadtext.recognition.spans import Span
from quadtext.recognition.transcriber import Reading

# In heights of the line: how far a word reaches beyond the frames of its outer characters, at
# least, and where no quad of the detector's says.
_LEAST_REACH, _REACH = 0.08, 0.33
# A quad with this share of a word's characters is that word's own.
_OWN = 0.7
# The share of its line's detection score that a word has without a quad: between two that have
# one, and beyond them.
_BETWEEN, _BEYOND = 0.9, 0.6


def locate(reading: Reading, spans: Sequence[Span]) -> Detections:
    """The detector's quad where it found the word, cut or stretched to what was read."""
    line, crop = reading.line, reading.line.crop
    along = geometry.axes(crop)[0]
    length, height = geometry.sides(crop).tolist()
    unit, origin = height / max(length, 1e-3), (crop[0] + crop[3]) / 2

    def extents(quads: Floats) -> list[list[float]]:
        """Where quads start and end, as fractions of the crop."""
        middles = (quads[:, :2] + quads[:, [3, 2]]) / 2
        return ((middles - origin) @ along / max(length**2, 1e-6)).tolist()  # type: ignore[no-any-return]

    found, scores = extents(line.words.quads), line.words.scores.tolist()
    [whole], places = extents(line.quad[None]), reading.places.tolist()
    line_score = float(np.average(scores, weights=[abs(b - a) + 1e-6 for a, b in found]))
    characters = [[places[span.start + frame] for frame in span.path.frames] for span in spans]
    bases, shares, word_scores = [], [], []
    for index, (span, own) in enumerate(zip(spans, characters, strict=True)):
        first, last = own[0], own[-1]
        if UNKNOWN in span.text:  # One frame stands for the whole word.
            first = max(places[span.start] + _REACH * unit, whole[0])
            last = min(places[span.start + span.posteriors.shape[0] - 1] - _REACH * unit, whole[1])
            own = np.linspace(min(first, own[0]), max(last, own[-1]), 9).tolist()
            first, last = own[0], own[-1]
        counts = [bisect(own, end) - bisect(own, start) for start, end in found]
        members = [i for i, count in enumerate(counts) if count >= _OWN * len(own)]
        members = sorted(members, key=scores.__getitem__)[-1:] or [
            i
            for i, (a, b) in enumerate(found)
            if counts[i] >= 0.3 * len(own) or first < (a + b) / 2 < last
        ]
        if len(members) == 1:
            base, (start, end) = line.words.quads[members[0]], found[members[0]]
        elif members:
            base = line_quad(line.words.quads[members])
            [(start, end)] = extents(base[None])
        else:
            base, (start, end) = line.quad, whole
        # A quad that holds a neighbour's characters too is cut.
        shares_start = not members or (index > 0 and characters[index - 1][-1] > start)
        shares_end = not members or (index + 1 < len(spans) and characters[index + 1][0] < end)
        low = first - _REACH * unit if shares_start else min(start, first - _LEAST_REACH * unit)
        high = last + _REACH * unit if shares_end else max(end, last + _LEAST_REACH * unit)
        bases.append(base)
        shares.append([(each - start) / max(end - start, 1e-6) for each in (low, high)])
        inner = whole[0] < first and last < whole[1]
        lent = line_score * (_BETWEEN if inner else _BEYOND)
        word_scores.append(max(scores[i] for i in members) if members else lent)
    quads = np.array(bases, np.float32).reshape(-1, 4, 2)
    fractions = np.array(shares, np.float32).reshape(-1, 2)[:, [0, 1, 1, 0], None]
    starts, ends = quads[:, [0, 0, 3, 3]], quads[:, [1, 1, 2, 2]]
    return Detections(starts + fractions * (ends - starts), np.array(word_scores, np.float32))
