"""Running the detector over a page, or over parts of it, at one scale."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats, Indices, Pixels
from quadtext.detection.canvases import GRID, Box, Canvas, Piece, lay_out
from quadtext.detection.heat import HeatMap
from quadtext.detection.nms import Detections
from quadtext.detection.requests import Detect, DetectorOutput
from quadtext.detection.seams import is_cut
from quadtext.steps import Steps

# The tiles of one step can go to different cores, but other pages wait for all of them.
_CANVASES_A_STEP = 2


@dataclass(frozen=True, eq=False)
class Level:
    """The words seen at one scale, in the page's pixels. Overlapping tiles may repeat a word.

    windows: (N, 4), the part of the page that each word was seen in. See `seams`.
    heat: the probability of text in each GRID by GRID cell of the scaled page; 0 where unseen.
    """

    scale: float
    words: Detections
    windows: Floats
    heat: Floats

    @cached_property
    def thickness(self) -> Floats:
        """Each word's shorter side, in the scaled page's pixels."""
        return np.asarray(geometry.sides(self.words.quads).min(1) * self.scale)

    @cached_property
    def cut(self) -> Flags:
        return is_cut(self.words.quads, self.windows)


def scaled_size(page: Pixels, scale: float) -> tuple[int, int]:
    """Width and height."""
    return max(int(page.shape[1] * scale), 1), max(int(page.shape[0] * scale), 1)


def detect_level(page: Pixels, scale: float, boxes: list[Box] | None = None) -> Steps[Level]:
    """Detect in `boxes` of the scaled page, or else in all of it."""
    width, height = scaled_size(page, scale)
    heat = np.zeros((math.ceil(height / GRID), math.ceil(width / GRID)), np.float32)
    canvases = lay_out([(0, 0, width, height)] if boxes is None else boxes, scale, page)
    outputs: list[DetectorOutput] = []
    for start in range(0, len(canvases), _CANVASES_A_STEP):
        outputs += yield Detect(canvases[start : start + _CANVASES_A_STEP])
    words, windows = [], [np.zeros((0, 4), np.float32)]
    for canvas, output in zip(canvases, outputs, strict=True):
        found, owners = _owned(output.words, canvas)
        words.append(Detections(canvas.to_page(found.quads, owners), found.scores))
        windows.append(
            np.array([_window(p, page, scale) for p in canvas.pieces], np.float32)[owners]
        )
        for piece in canvas.pieces:
            _paste_heat(heat, output.heat, piece, scale)
    return Level(scale, Detections.joined(words), np.concatenate(windows), heat)


def _owned(words: Detections, canvas: Canvas) -> tuple[Detections, Indices]:
    """The words whose centres lie in a piece, and the numbers of those pieces."""
    targets = np.array([piece.target for piece in canvas.pieces])
    centres = geometry.centres(words.quads)
    inside = (centres >= targets[:, None, :2]) & (centres < targets[:, None, 2:])
    owners, indices = (inside[..., 0] & inside[..., 1]).nonzero()
    return words.take(indices), owners


def _window(piece: Piece, page: Pixels, scale: float) -> tuple[float, ...]:
    left, top, right, bottom = piece.source
    slack = 1 + 1 / scale
    return (
        left or -math.inf,
        top or -math.inf,
        right if right < page.shape[1] - slack else math.inf,
        bottom if bottom < page.shape[0] - slack else math.inf,
    )


def _paste_heat(heat: Floats, seen: Floats, piece: Piece, scale: float) -> None:
    left, top, right, bottom = (edge * scale / GRID for edge in piece.source)
    x, y, x_end, y_end = (edge / GRID for edge in piece.target)
    column, row = int(left + 0.25), int(top + 0.25)
    area = heat[row : math.ceil(bottom - 0.25), column : math.ceil(right - 0.25)]
    if not area.size:
        return
    across, down = (x_end - x) / (right - left), (y_end - y) / (bottom - top)
    matrix = [
        [across, 0, x + (column + 0.5 - left) * across - 0.5],
        [0, down, y + (row + 0.5 - top) * down - 0.5],
    ]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(
        seen, np.array(matrix), area.shape[::-1], None, flags, cv2.BORDER_REPLICATE
    )
    np.maximum(area, moved, out=area)


def combined_heat(levels: list[Level]) -> HeatMap:
    """The heat map from the finest level that covers each place. Levels come coarsest first."""
    heat, scale = levels[0].heat, levels[0].scale
    for finer in levels[1:]:
        # The finer level misses very large letters. Erosion keeps just those in the coarse map.
        coarse, large = (
            _enlarged(each, finer.scale / scale, finer.heat)
            for each in (heat, cv2.erode(heat, np.ones((3, 3), np.uint8)))
        )
        heat, scale = np.where(finer.heat > 0, np.maximum(finer.heat, large), coarse), finer.scale
    return HeatMap(heat, GRID / scale)


def _enlarged(heat: Floats, zoom: float, like: Floats) -> Floats:
    size = (max(round(a * zoom), b) for a, b in zip(heat.shape, like.shape, strict=True))
    return cv2.resize(heat, tuple(size)[::-1])[: like.shape[0], : like.shape[1]]
