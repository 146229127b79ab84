"""The lines to read: detected words in straight runs."""

from dataclasses import dataclass
from functools import cached_property

from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.complex_quads import Quad, from_array, to_array
from quadtext.detection.nms import Detections
from quadtext.layout.lines import Run, along_lines, straight_runs
from quadtext.thresholds import Thresholds

# In heights: the widest gap within a line, and within a word.
_LINE_GAP, _WORD_GAP = 1.8, -0.1


@dataclass(frozen=True, eq=False)
class TextLine:
    """`quad` encloses `words`, which run the same way. `margins` are in its heights."""

    quad: Floats
    words: Detections
    margins: tuple[float, float]

    @cached_property
    def corners(self) -> Quad:
        return from_array(self.quad)[0]

    @cached_property
    def aspect(self) -> float:
        """Its length in heights, without the margins."""
        return abs(self.corners.along) / max(abs(self.corners.down), 1e-3)

    @cached_property
    def crop_corners(self) -> Quad:
        quad, (before, after) = self.corners, self.margins
        unit = abs(quad.down) / max(abs(quad.along), 1)
        return quad.section(-before * unit, 1 + after * unit)

    @property
    def crop(self) -> Floats:
        return self.crop_corners.array()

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
    scores, margin = words.scores.tolist(), thresholds.margin
    worth = [
        run
        for run in straight_runs(along_lines(words.quads), _LINE_GAP if reads_lines else _WORD_GAP)
        if max([scores[index] for index in run.indices]) >= thresholds.readable
    ]
    return [
        TextLine(quad.array(), Detections(to_array(own), words.scores[indices]), (margin, margin))
        for indices, own, quad in map(_rightwards, worth)
    ]


def _rightwards(run: Run) -> Run:
    """A lone word is first read the way that is nearest to rightwards."""
    along, down = run.quad.along, run.quad.down
    if len(run.indices) > 1 or along.real * abs(down) >= abs(down.real) * abs(along):
        return run
    words = from_array(geometry.upright(to_array(run.words)))
    return Run(run.indices, words, words[0])
