"""Finding the marks on a nearly blank page.

The heat map can miss a lone line of small print. On such a page it costs little to look at every
mark at a finer scale.
"""

import math

import cv2
import numpy as np

from quadtext.arrays import Flags, Pixels
from quadtext.detection.canvases import GRID
from quadtext.detection.levels import Level, scaled_size

# A page is nearly blank if this share of its samples are within `_SAME` grey levels of the next
# one. Samples are `_STEP` pixels apart.
_BLANK_SHARE, _SAME, _STEP = 0.85, 2, 16
# The least contrast of a mark, in grey levels.
_CONTRAST = 30


def is_nearly_blank(page: Pixels) -> bool:
    steps = np.abs(np.diff(page[::_STEP, ::_STEP, 1].astype(np.int16).ravel()))
    return bool(np.count_nonzero(steps <= _SAME) >= _BLANK_SHARE * steps.size)


def marked_cells(page: Pixels, seen: Level, whole_page: bool = True) -> Flags:
    """The level's cells with edges both across and down, which rules and frames lack.

    Unless `whole_page` is set, only the rows of cells that the level looked at are examined.
    """
    marked = np.zeros(seen.heat.shape, bool)
    width, height = scaled_size(page, seen.scale)
    wanted = np.ones(len(marked), bool) if whole_page else seen.heat.any(axis=1)
    edges = np.flatnonzero(np.diff(wanted, prepend=False, append=False)).reshape(-1, 2)
    for first, last in edges.tolist():
        top, bottom = first * GRID, min(last * GRID, height)
        band = page[int(top / seen.scale) : math.ceil(bottom / seen.scale)]
        grey = cv2.cvtColor(cv2.resize(band, (width, bottom - top)), cv2.COLOR_RGB2GRAY)
        marked[first:last] = _has_corners(grey)
    return marked


def _has_corners(grey: Pixels) -> Flags:
    rows, columns = (-side % GRID for side in grey.shape)
    grey = cv2.copyMakeBorder(grey, 0, rows, 0, columns, cv2.BORDER_REPLICATE)
    across, down = (
        _cell_maxima(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones(shape, np.uint8)))
        for shape in ((1, 3), (3, 1))
    )
    return np.asarray(np.minimum(across, down) > _CONTRAST)


def _cell_maxima(levels: Pixels) -> Pixels:
    rows = levels.reshape(-1, GRID, levels.shape[1]).max(1)
    return np.asarray(cv2.dilate(rows, np.ones((1, GRID), np.uint8))[:, GRID // 2 :: GRID])
