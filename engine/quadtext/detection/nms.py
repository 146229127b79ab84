"""The cascaded NMS: a cheap pass over upright rectangles, then an exact one over quads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats, Indices

RECTANGLE_IOU = 0.5
QUAD_IOU = 0.2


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
    return order[geometry.survivors(left, lambda a, b: geometry.iou(left[a], left[b]) > QUAD_IOU)]


def _rectangle_pass(quads: Floats) -> Indices:
    """Drop a quad whose rectangle overlaps a better one's and whose centre lies in that quad.

    Rectangles alone would not do: those of two neighbouring diagonal lines nearly coincide.
    """
    left, top, right, bottom = np.ascontiguousarray(geometry.bounds(quads).T)
    areas, centres = (right - left) * (bottom - top), quads.mean(1)
    along, down = geometry.axes(quads).transpose(1, 0, 2)
    # A centre is inside when its offset, crossed with each axis, is under half of the quad's area.
    normals = np.stack([along[:, ::-1], down[:, ::-1]], -1) * np.array([[1], [-1]], np.float32)
    half_areas = np.abs(geometry.signed_areas(quads)) / 2
    alive, kept = np.ones(len(quads), bool), []
    for best in range(len(quads)):
        if not alive[best]:
            continue
        kept.append(best)
        near = (
            (top < bottom[best])
            & (bottom > top[best])
            & (left < right[best])
            & (right > left[best])
        ).nonzero()[0]
        shared = (np.minimum(right[near], right[best]) - np.maximum(left[near], left[best])) * (
            np.minimum(bottom[near], bottom[best]) - np.maximum(top[near], top[best])
        )
        inside = np.abs((centres[near] - centres[best]) @ normals[best]).max(1) <= half_areas[best]
        alive[near[inside & (shared > RECTANGLE_IOU * (areas[near] + areas[best] - shared))]] = (
            False
        )
    return np.array(kept, np.intp)
