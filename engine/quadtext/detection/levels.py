"""Running the detector over a page, or over parts of it, at one scale."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.detection.canvases import GRID, Box, Piece, lay_out
from quadtext.detection.heat import HeatMap
from quadtext.detection.nms import Detections
from quadtext.detection.requests import Detect, DetectorOutput
from quadtext.steps import Steps

# The tiles of one step can go to different cores, but other pages wait for all of them.
_CANVASES_A_STEP = 2


@dataclass(frozen=True, slots=True, eq=False)
class Level:
    """The words seen at one scale, in the page's pixels. Overlapping tiles may repeat a word.

    windows: (N, 4), the part of the page that each word was seen in. See `seams`.
    heat: the probability of text in each GRID by GRID cell of the scaled page; 0 where unseen.
    """

    scale: float
    words: Detections
    windows: Floats
    heat: Floats


def scaled_size(page: Pixels, scale: float) -> tuple[int, int]:
    """Width and height."""
    return max(int(page.shape[1] * scale), 1), max(int(page.shape[0] * scale), 1)


def detect_level(page: Pixels, scale: float, boxes: list[Box] | None = None) -> Steps[Level]:
    """Detect in `boxes` of the scaled page, which start on its grid, or else in all of it."""
    width, height = scaled_size(page, scale)
    heat = np.zeros((math.ceil(height / GRID), math.ceil(width / GRID)), np.float32)
    words, windows = [], [np.zeros((0, 4), np.float32)]
    canvases = lay_out([(0, 0, width, height)] if boxes is None else boxes, scale, page)
    outputs: list[DetectorOutput] = []
    for start in range(0, len(canvases), _CANVASES_A_STEP):
        outputs += yield Detect(canvases[start : start + _CANVASES_A_STEP])
    for canvas, output in zip(canvases, outputs, strict=True):
        centres = geometry.centres(output.words.quads)
        for piece in canvas.pieces:
            inside = (centres >= piece.target[:2]) & (centres < piece.target[2:])
            found = output.words.take(inside[:, 0] & inside[:, 1])
            words.append(Detections(piece.to_page(found.quads), found.scores))
            windows.append(np.tile(_window(piece, page, scale), (len(found), 1)))
            _paste_heat(heat, output.heat, piece, scale)
    return Level(scale, Detections.joined(words), np.concatenate(windows), heat)


def _window(piece: Piece, page: Pixels, scale: float) -> Floats:
    left, top, right, bottom = piece.source
    slack = 1 + 1 / scale
    inner = [left > 0, top > 0, right < page.shape[1] - slack, bottom < page.shape[0] - slack]
    return np.where(inner, piece.source, (-np.inf, -np.inf, np.inf, np.inf)).astype(np.float32)


def _paste_heat(heat: Floats, seen: Floats, piece: Piece, scale: float) -> None:
    left, top, right, bottom = (math.ceil(edge / GRID) for edge in piece.target)
    column, row = (round(edge * scale / GRID) for edge in piece.source[:2])
    area = heat[row : row + bottom - top, column : column + right - left]
    np.maximum(area, seen[top : top + len(area), left : left + area.shape[1]], out=area)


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
