"""A page's text heat map, and its mean over boxes."""

import math
from functools import cached_property

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels

# Means are taken over a smooth copy of the map with cells of this side, or fewer on a large page.
_FINE_CELL = 2
_MOST_FINE_CELLS = 4_000_000
# Where a word is sampled, in shares of its length from its centre.
_PLACES = np.array([-0.3, -0.1, 0.1, 0.3])


class HeatMap:
    def __init__(self, values: Floats, cell: float) -> None:
        """`values` holds the probability of text in squares of `cell` pixels of the page."""
        self.values, self.cell = values, cell
        self._zoom = max(int(min(cell / _FINE_CELL, math.sqrt(_MOST_FINE_CELLS / values.size))), 1)

    def picture(self, width: int, height: int) -> Pixels:
        """(height, width) grey levels, 255 being certain."""
        levels = cv2.convertScaleAbs(self.values, alpha=255)
        # A side of one cell may be far shorter than that cell.
        size = (math.ceil(side * self.cell) if side > 1 else 1 for side in levels.shape[::-1])
        whole = cv2.resize(levels, tuple(map(max, size, (width, height))))
        return whole[:height, :width]

    def at(self, points: Floats) -> Floats:
        """The heat at (..., 2) points, between the cells' middles. It fades beyond the page."""
        x, y = (np.moveaxis(points, -1, 0) / self.cell + 0.5).clip(0)
        x, y = np.minimum(x, self.values.shape[1] + 1), np.minimum(y, self.values.shape[0] + 1)
        column, row, padded = x.astype(np.intp), y.astype(np.intp), self._padded
        x, y = x - column, y - row
        upper, lower = (
            padded[r, column] * (1 - x) + padded[r, column + 1] * x for r in (row, row + 1)
        )
        return np.asarray(upper * (1 - y) + lower * y)

    def along(self, quads: Floats) -> Floats:
        """The mean heat down the middle of each of (N, 4, 2) quads."""
        steps = geometry.axes(geometry.lengthwise(quads))[:, :1] * _PLACES[:, None]
        return np.asarray(self.at(quads.mean(1, keepdims=True) + steps).mean(1))

    def patch(self, point: Floats, reach: float, level: float) -> Floats | None:
        """The rectangle around the heat over `level` that touches a point, within `reach` of it."""
        left, top = ((point - reach) / self.cell).clip(0).astype(int)
        right, bottom = ((point + reach) / self.cell).clip(0).astype(int) + 1
        window = self.values[top:bottom, left:right]
        if not window.size:
            return None
        hot = cv2.resize(window, None, fx=2, fy=2) > level
        labels = cv2.connectedComponents(hot.astype(np.uint8))[1]
        x, y = (2 * (point / self.cell - (left, top))).clip(0, np.array(hot.shape[::-1]) - 1)
        if not (label := labels[int(y), int(x)]):
            return None
        centre, size, angle = cv2.minAreaRect(np.argwhere(label == labels.T).astype(np.int32))
        corners = cv2.boxPoints((centre, (size[0] + 1, size[1] + 1), angle))
        return np.asarray(((corners + 0.5) / 2 + (left, top)) * self.cell, np.float32)

    @cached_property
    def _padded(self) -> Floats:
        return cv2.copyMakeBorder(self.values, 1, 2, 1, 2, cv2.BORDER_CONSTANT)

    def means(self, boxes: Floats) -> Floats:
        """The mean in each of (N, 4) boxes."""
        return self.grid_means(boxes[:, 0::2].T, boxes[:, 1::2].T).reshape(-1)

    def grid_means(self, xs: Floats, ys: Floats) -> Floats:
        """(R, C, N): the means between (C + 1, N) rising x and (R + 1, N) rising y of the page."""
        columns, rows = (self._edges(v, axis) for v, axis in ((xs, 1), (ys, 0)))
        corners = self._sums.ravel()[rows[:, None] * self._sums.shape[1] + columns]
        areas = np.diff(rows, axis=0)[:, None] * np.diff(columns, axis=0)
        sums = np.diff(np.diff(corners, axis=0), axis=1)
        return np.asarray(sums / (255 * np.maximum(areas, 1)), np.float32)

    def _edges(self, places: Floats, axis: int) -> Floats:
        """Whole cells, with at least one between two edges unless they lie beyond the page."""
        steps = np.arange(len(places))[:, None]
        cells = np.rint(places * (self._zoom / self.cell)).astype(np.intp)
        rising = np.maximum.accumulate(cells - steps) + steps
        return np.asarray(rising.clip(0, self._sums.shape[axis] - 1))

    @cached_property
    def _sums(self) -> Floats:
        levels = cv2.convertScaleAbs(self.values, alpha=255)
        return cv2.integral(cv2.resize(levels, None, fx=self._zoom, fy=self._zoom))
