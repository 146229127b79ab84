"""The lines to read: detected words in straight runs."""

from dataclasses import dataclass

import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.detection.nms import Detections
from quadtext.layout.lines import aligned, along_lines, line_quad, straight_runs
from quadtext.thresholds import Thresholds

# In heights: the widest gap within a line, and within a word.
_LINE_GAP, _WORD_GAP = 1.8, -0.1
# A run with this share of its area inside a longer one is read as a part of that.
_COVERED = 0.6


@dataclass(frozen=True, slots=True, eq=False)
class TextLine:
    """`quad` encloses `words`, which run the same way. `margins` are in its heights."""

    quad: Floats
    words: Detections
    margins: tuple[float, float]

    @property
    def crop(self) -> Floats:
        length, height = geometry.sides(self.quad).tolist()
        before, after = (margin * height / max(length, 1) for margin in self.margins)
        return geometry.section(self.quad, -before, 1 + after)

    def turned(self, quarters: int) -> "TextLine":
        if not quarters:
            return self
        words = Detections(geometry.turned(self.words.quads, quarters), self.words.scores)
        margins = self.margins[::-1] if quarters == 2 else (min(self.margins),) * 2
        return TextLine(geometry.turned(self.quad, quarters), words, margins)


def lone_words(words: Detections, margin: float) -> list[TextLine]:
    """Each word as a line of one."""
    quads = geometry.upright(words.quads)
    return [
        TextLine(quad, Detections(quad[None], score[None]), (margin, margin))
        for quad, score in zip(quads, words.scores, strict=True)
    ]


def joined_words(words: Detections, thresholds: Thresholds, *, reads_lines: bool) -> list[TextLine]:
    """The straight runs that have a word worth reading.

    For a recogniser that knows only words, a run is the overlapping parts of one.
    """
    quads, lines, margin = along_lines(words.quads), [], thresholds.margin
    for run in straight_runs(quads, _LINE_GAP if reads_lines else _WORD_GAP):
        if words.scores[run].max() >= thresholds.readable:
            own = aligned(quads[run]) if len(run) > 1 else geometry.upright(quads[run])
            lines.append(
                TextLine(line_quad(own), Detections(own, words.scores[run]), (margin, margin))
            )
    lines.sort(key=lambda line: -len(line.words))

    def covers(better: int, other: int) -> bool:
        if len(lines[better].words) == 1:
            return False
        _, area, shared = geometry.overlap(lines[better].quad, lines[other].quad)
        return shared > _COVERED * area

    apart = geometry.survivors(np.array([line.quad for line in lines]), covers)
    return [line for line, kept in zip(lines, apart, strict=True) if kept]
