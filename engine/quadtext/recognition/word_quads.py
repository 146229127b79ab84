"""Each word of a line that has been read gets a quad and a detection score."""

from bisect import bisect
from collections.abc import Sequence
from math import sumprod

import numpy as np

from quadtext.complex_quads import Quad, from_array
from quadtext.layout.lines import around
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


def locate(reading: Reading, spans: Sequence[Span]) -> list[tuple[Quad, float]]:
    """The detector's quad where it found the word, cut or stretched to what was read."""
    line, crop = reading.line, reading.line.crop_corners
    along, origin = crop.along or 1e-3, crop.a + crop.d
    unit = abs(crop.down) / abs(along)

    def extent(quad: Quad) -> tuple[float, float]:
        """Where a quad starts and ends, as fractions of the crop."""
        a, b, c, d = quad
        return ((a + d - origin) / along).real / 2, ((b + c - origin) / along).real / 2

    quads, scores = from_array(line.words.quads), line.words.scores.tolist()
    found, whole, places = list(map(extent, quads)), extent(line.corners), reading.places.tolist()
    lengths = [abs(end - start) + 1e-6 for start, end in found]
    line_score = sumprod(scores, lengths) / sum(lengths)
    characters = [[places[span.start + frame] for frame in span.path.frames] for span in spans]
    located = []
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
        base = around([quads[i] for i in members]) if members else line.corners
        start, end = extent(base)
        # A quad that holds a neighbour's characters too is cut.
        shares_start = not members or (index > 0 and characters[index - 1][-1] > start)
        shares_end = not members or (index + 1 < len(spans) and characters[index + 1][0] < end)
        low = first - _REACH * unit if shares_start else min(start, first - _LEAST_REACH * unit)
        high = last + _REACH * unit if shares_end else max(end, last + _LEAST_REACH * unit)
        length = max(end - start, 1e-6)
        quad = base.section((low - start) / length, (high - start) / length)
        inner = whole[0] < first and last < whole[1]
        lent = line_score * (_BETWEEN if inner else _BEYOND)
        located.append((quad, max([scores[i] for i in members], default=lent)))
    return located
