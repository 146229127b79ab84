"""TextBoxes++'s default boxes, and the coding of quads as offsets from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quadtext.arrays import Floats, Indices
from quadtext.geometry import CORNER_SIGNS

# Offsets are in fifths of a default box's width or height.
VARIANCE = 0.2


@dataclass(frozen=True)
class DefaultBoxes:
    """The boxes of an input, numbered by level, row, column, vertical offset and shape.

    strides: pixels per cell at each level. A cell that an input fills in part counts.
    shapes: for each level, the width and height of its boxes in pixels.
    vertical_offsets: in cells. Each shape stands at each, so that close lines each get a box.
    """

    strides: tuple[int, ...]
    shapes: tuple[tuple[tuple[float, float], ...], ...]
    vertical_offsets: tuple[float, ...] = (0.25, 0.75)

    @property
    def per_cell(self) -> int:
        return len(self.vertical_offsets) * len(self.shapes[0])

    def level_starts(self, height: int, width: int) -> Indices:
        """The number of each level's first box, and then the count of all boxes."""
        cells = [(-height // stride) * (-width // stride) for stride in self.strides]
        return np.asarray(np.cumsum([0, *cells]) * self.per_cell)

    def at(self, numbers: Indices, height: int, width: int) -> Floats:
        """(N, 4): centre x, centre y, width and height of the boxes with these numbers."""
        starts = self.level_starts(height, width)
        level = np.searchsorted(starts, numbers, "right") - 1
        stride = np.array(self.strides)[level]
        cell, slot = np.divmod(numbers - starts[level], self.per_cell)
        row, column = np.divmod(cell, -(-width // stride))
        boxes = self._first_cells[level, slot]
        boxes[:, 0] += column * stride
        boxes[:, 1] += row * stride
        return np.asarray(boxes)

    def all(self, height: int, width: int) -> Floats:
        return self.at(np.arange(self.level_starts(height, width)[-1]), height, width)

    @cached_property
    def _first_cells(self) -> Floats:
        levels = [
            [
                (stride / 2, stride * offset, *shape)
                for offset in self.vertical_offsets
                for shape in shapes
            ]
            for stride, shapes in zip(self.strides, self.shapes, strict=True)
        ]
        return np.array(levels, np.float32)


def decode_quads(offsets: Floats, boxes: Floats) -> Floats:
    """Eq. 2: (N, 8) offsets from the corners of (N, 4) default boxes become (N, 4, 2) quads."""
    steps = CORNER_SIGNS / 2 + VARIANCE * offsets.reshape(-1, 4, 2)
    return np.asarray(boxes[:, None, :2] + boxes[:, None, 2:] * steps)
