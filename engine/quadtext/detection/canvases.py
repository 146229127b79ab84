"""Detector inputs. A canvas holds parts of one page, scaled and packed side by side."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from quadtext.arrays import Floats, Indices, Pixels
from quadtext.detection.packing import LONGEST_SIDE, SHORTEST_SIDE, SIZES, Box, area_of, packed

__all__ = [
    "GRID",
    "LONGEST_SIDE",
    "SHORTEST_SIDE",
    "SIZES",
    "Box",
    "Canvas",
    "Piece",
    "lay_out",
    "paint",
]

# The side of a cell of the heat map.
GRID = 8
# A piece that is resized by this factor or less is averaged, not interpolated.
_INTERPOLATED = 0.55


@dataclass(frozen=True, slots=True)
class Piece:
    """The page's `source` box, resized to fill the canvas's `target` box."""

    source: Box
    target: Box

    @property
    def averaged(self) -> bool:
        """Whether it shrinks so much that interpolation would skip pixels."""
        return self.target[2] - self.target[0] <= _INTERPOLATED * (self.source[2] - self.source[0])


@dataclass(frozen=True, slots=True)
class Canvas:
    """What no piece covers has the colour `fill`."""

    height: int
    width: int
    pieces: tuple[Piece, ...]
    fill: tuple[int, int, int]

    def to_page(self, quads: Floats, owners: Indices) -> Floats:
        """(N, 4, 2) quads of the canvas, each in the piece with that number, on the page."""
        boxes = np.array([(piece.source, piece.target) for piece in self.pieces], np.float32)
        source, target = boxes[owners, None].transpose(2, 0, 1, 3)
        zoom = (source[..., 2:] - source[..., :2]) / (target[..., 2:] - target[..., :2])
        return np.asarray((quads - target[..., :2]) * zoom + source[..., :2])


def lay_out(boxes: Iterable[Box], scale: float, page: Pixels) -> list[Canvas]:
    """The canvases that show these boxes of the page once it is resized by about `scale`."""
    rows, columns = page.shape[:2]
    corners = page[:: max(rows - 1, 1), :: max(columns - 1, 1)].reshape(-1, 3).tolist()
    red, green, blue = sorted(corners, key=sum)[len(corners) // 2]

    def piece(box: Box, target: Box) -> Piece:
        left, top = min(round(box[0] / scale), columns - 1), min(round(box[1] / scale), rows - 1)
        right, bottom = min(round(box[2] / scale), columns), min(round(box[3] / scale), rows)
        return Piece((left, top, max(right, left + 1), max(bottom, top + 1)), target)

    return [
        Canvas(height, width, tuple(piece(*pair) for pair in places), (red, green, blue))
        for height, width, places in packed(boxes)
    ]


def paint(canvas: Canvas, page: Pixels) -> Pixels:
    pixels = np.empty((canvas.height, canvas.width, 3), np.uint8)
    if area_of(piece.target for piece in canvas.pieces) < canvas.height * canvas.width:
        pixels[:] = np.tile(np.array(canvas.fill, np.uint8), (canvas.width, 1))
    for piece in canvas.pieces:
        (left, top, right, bottom), (x, y, x_end, y_end) = piece.source, piece.target
        source, size = page[top:bottom, left:right], (x_end - x, y_end - y)
        # OpenCV averages by exact halves some ten times as fast as by any other factor.
        while size[0] <= _INTERPOLATED * source.shape[1] and len(source) > 1:
            rows, columns = len(source) // 2, source.shape[1] // 2
            even = source[: 2 * rows, : 2 * columns]
            source = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
        cv2.resize(source, size, pixels[y:y_end, x:x_end])
    return pixels
