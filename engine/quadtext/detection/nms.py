"""The cascaded NMS: a cheap pass over upright rectangles, then an exact one over quads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats, Indices

RECTANGLE_IOU = 0.5
QUAD_IOU = 0.2
# The width, in pixels, of the strips in which neighbours are sought.
_STRIP = 48


@dataclass(frozen=True, slots=True, eq=False)
class Detections:
    """N words found in one image.

    quads: (N, 4, 2), clockwise, in that image's pixels. scores: (N,), from 0 to 1.
    """

    quads: Floats
    scores: Floats

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, which: Indices | Flags) -> "Detections":
        return Detections(self.quads[which], self.scores[which])

    @staticmethod
    def joined(parts: Sequence["Detections"]) -> "Detections":
        return Detections(
            np.concatenate([np.zeros((0, 4, 2), np.float32), *(part.quads for part in parts)]),
            np.concatenate([np.zeros(0, np.float32), *(part.scores for part in parts)]),
        )


def cascaded_nms(quads: Floats, scores: Floats) -> Indices:
    """The indices of the quads to keep, best first. Of equal scores, the earlier wins."""
    order = np.argsort(-scores, kind="stable")
    order = order[_rectangle_pass(quads[order])]
    left = quads[order]

    def clash(better: int, other: int) -> bool:
        return geometry.iou(left[better], left[other]) > QUAD_IOU

    return order[geometry.survivors(left, clash, QUAD_IOU)]


def _rectangle_pass(quads: Floats) -> Indices:
    """Drop a quad whose rectangle overlaps a better one's and whose centre lies in that quad.

    Rectangles alone would not do: those of two neighbouring diagonal lines nearly coincide.
    """
    if len(quads) < 2:
        return np.arange(len(quads))
    boxes = geometry.bounds(quads)
    left, top, right, bottom = np.ascontiguousarray(boxes.T)
    x, y, areas = (left + right) / 2, (top + bottom) / 2, (right - left) * (bottom - top)
    # Rectangles with an IoU over a half each hold the other's centre.
    better, other = geometry.spans_within((x, x, y), (left, top, right, bottom), _STRIP)
    ranked = better < other
    better, other = better[ranked], other[ranked]
    shared = geometry.shared_areas(boxes.take(better, 0), boxes.take(other, 0))
    close = shared > RECTANGLE_IOU * (areas[better] + areas[other] - shared)
    better, other = better[close], other[close]
    # Greedy suppression, in rounds: a quad that no undecided one outranks is kept, and drops those
    # that it covers. The exact test is thus made only for kept quads.
    alive, centres = np.ones(len(quads), bool), geometry.centres(quads)
    while len(better):
        outranked = np.zeros(len(quads), bool)
        outranked[other] = True
        decided = ~outranked[better]
        first, second = better[decided], other[decided]
        alive[second[geometry.contains(quads.take(first, 0), centres.take(second, 0))]] = False
        open_ = ~decided & alive[better] & alive[other]
        better, other = better[open_], other[open_]
    return alive.nonzero()[0]
