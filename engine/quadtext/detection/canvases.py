"""Detector inputs. A canvas holds parts of one page, scaled and packed side by side."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from quadtext.arrays import Floats, Pixels

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in whole pixels."""
Sheet = list[tuple[Box, Box]]
"""The boxes on one canvas, each with its place there."""

# Canvases come in few sizes: for each, a CPU thread spends some 15 ms and 5 MB on kernels.
_HEIGHTS_BY_WIDTH = {
    256: (64, 128, 192, 256, 320, 448),
    448: (192, 256, 320, 448, 640, 896, 1280),
    512: (288,),
    640: (128, 256, 384, 512, 896, 1280),
    896: (256, 640, 896, 1280),
    1280: (128, 384, 768, 1024, 1280),
}
SIZES = sorted(((h, w) for w, heights in _HEIGHTS_BY_WIDTH.items() for h in heights), key=math.prod)
SHORTEST_SIDE, LONGEST_SIDE = 64, 1280
# Pieces start on this grid, so that their heat maps line up with the page's.
GRID = 8
# Enough to show any word's thickness whole in one tile. `seams` joins words that are longer.
_TILE_OVERLAP = 96
# The widths and heights of tiles that are tried for a box too large for one canvas.
_TILE_SIZES = ((1280, 1280), (896, 1280), (1280, 1024), (1280, 768), (896, 896))
# A part of this many pixels that fills this share of a canvas is not packed with others.
_LARGE_PART, _FULL = 200_000, 0.88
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

    def to_page(self, points: Floats) -> Floats:
        (left, top, right, bottom), (x, y, x_end, y_end) = self.source, self.target
        zoom = np.array([(right - left) / (x_end - x), (bottom - top) / (y_end - y)], np.float32)
        return np.asarray(
            (points - np.array([x, y], np.float32)) * zoom + np.array([left, top], np.float32)
        )


@dataclass(frozen=True, slots=True)
class Canvas:
    """What no piece covers has the colour `fill`."""

    height: int
    width: int
    pieces: tuple[Piece, ...]
    fill: tuple[int, int, int]


def area_of(boxes: Iterable[Box]) -> int:
    return sum((right - left) * (bottom - top) for left, top, right, bottom in boxes)


def _on_grid(length: float) -> int:
    return math.ceil(length / GRID) * GRID


def _spans(start: int, end: int, length: int) -> list[tuple[int, int]]:
    """Overlapping spans of `length`, which fill a canvas, and a shorter one for what is left."""
    firsts = range(start, max(end - _TILE_OVERLAP, start + 1), length - _TILE_OVERLAP)
    return [(first, min(first + length, end)) for first in firsts]


def tiles(box: Box, size: tuple[int, int] = _TILE_SIZES[0]) -> list[Box]:
    """A side that fits on a canvas stays whole. `size` is the width and height of a tile."""
    xs, ys = (
        [(start, end)] if end - start <= LONGEST_SIDE else _spans(start, end, length)
        for start, end, length in zip(box[:2], box[2:], size, strict=True)
    )
    return [(x, y, x_end, y_end) for y, y_end in ys for x, x_end in xs]


@cache
def _fitting_size(cells_tall: int, cells_wide: int) -> tuple[int, int]:
    return next(s for s in SIZES if s[0] >= cells_tall * GRID and s[1] >= cells_wide * GRID)


def _size(sheet: Sheet) -> tuple[int, int]:
    """The height and width of the smallest canvas that holds the sheet."""
    tall, wide = max([to[3] for _, to in sheet]), max([to[2] for _, to in sheet])
    return _fitting_size(math.ceil(tall / GRID), math.ceil(wide / GRID))


def _area(sheets: list[Sheet]) -> int:
    return sum([math.prod(_size(sheet)) for sheet in sheets])


def _packed(parts: list[Box]) -> list[Sheet]:
    """A part that nearly fills a canvas gets its own. The others share those of the best width."""
    sheets, rest = [], []
    for box in parts:
        alone = [(box, (0, 0, box[2] - box[0], box[3] - box[1]))]
        if area_of([box]) >= max(_FULL * _area([alone]), _LARGE_PART):
            sheets.append(alone)
        else:
            rest.append(box)
    if not rest:
        return sheets
    widest = max([box[2] - box[0] for box in rest])
    widths = [width for width in _HEIGHTS_BY_WIDTH if width >= widest]
    return sheets + min((_shelved(rest, width) for width in widths), key=_area)


def _shelved(boxes: list[Box], width: int) -> list[Sheet]:
    """Pair each box with its place on one of as many canvases as it takes, in rows by height."""
    sheets: list[Sheet] = [[]]
    shelves: list[list[int]] = []  # The next free x and the y of each row of the last canvas.
    floor = 0
    for box in sorted(boxes, key=lambda box: box[1] - box[3]):
        wide, tall = box[2] - box[0], box[3] - box[1]
        shelf = next((shelf for shelf in shelves if shelf[0] + wide <= width), None)
        if shelf is None:
            if floor + tall > LONGEST_SIDE:
                sheets.append([])
                shelves, floor = [], 0
            shelves.append(shelf := [0, floor])
            floor += _on_grid(tall) + GRID
        sheets[-1].append((box, (shelf[0], shelf[1], shelf[0] + wide, shelf[1] + tall)))
        shelf[0] += _on_grid(wide) + GRID
    return sheets


def lay_out(boxes: Iterable[Box], scale: float, page: Pixels) -> list[Canvas]:
    """The canvases that show these boxes of the page once it is resized by `scale`."""
    boxes = list(boxes)
    if not boxes:
        return []
    rows, columns = page.shape[:2]
    corners = page[:: max(rows - 1, 1), :: max(columns - 1, 1)].reshape(-1, 3).tolist()
    red, green, blue = sorted(corners, key=sum)[len(corners) // 2]

    def piece(box: Box, target: Box) -> Piece:
        left, top = min(round(box[0] / scale), columns - 1), min(round(box[1] / scale), rows - 1)
        right, bottom = min(round(box[2] / scale), columns), min(round(box[3] / scale), rows)
        return Piece((left, top, max(right, left + 1), max(bottom, top + 1)), target)

    fits = all(max(box[2] - box[0], box[3] - box[1]) <= LONGEST_SIDE for box in boxes)
    sizes = _TILE_SIZES[:1] if fits else _TILE_SIZES
    tilings = {tuple(tile for box in boxes for tile in tiles(box, size)) for size in sizes}
    sheets = min((_packed(list(parts)) for parts in sorted(tilings)), key=_area)
    return [
        Canvas(*_size(sheet), tuple(piece(*pair) for pair in sheet), (red, green, blue))
        for sheet in sheets
    ]


def paint(canvas: Canvas, page: Pixels) -> Pixels:
    pixels = np.empty((canvas.height, canvas.width, 3), np.uint8)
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
