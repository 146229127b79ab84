"""Where a nearly blank page is marked.

A lone line of small print can leave the heat map cold. On such a page it costs
little to take a closer look at every mark.
"""

import cv2
import numpy as np

from quadtext.arrays import Flags, Pixels
from quadtext.detection.canvases import GRID
from quadtext.detection.levels import Level, scaled_size

# A page is nearly blank if this share of the places on a coarse grid match the next, within this.
_BLANK_SHARE, _SAME, _STEP = 0.85, 2, 16
# The step in grey level that a mark has.
_CONTRAST = 30


def is_nearly_blank(page: Pixels) -> bool:
    steps = np.abs(np.diff(page[::_STEP, ::_STEP, 1].astype(np.int16).ravel()))
    return bool(np.count_nonzero(steps <= _SAME) >= _BLANK_SHARE * steps.size)


def marked_cells(page: Pixels, seen: Level) -> Flags:
    """The level's cells with edges both across and down, which rules and frames lack."""
    grey = cv2.cvtColor(cv2.resize(page, scaled_size(page, seen.scale)), cv2.COLOR_RGB2GRAY)
    grey = np.pad(grey, [(0, -side % GRID) for side in grey.shape], "edge")
    across, down = (
        cv2.dilate(
            cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones(shape)), np.ones((GRID, GRID))
        )
        for shape in ((1, 3), (3, 1))
    )
    return np.asarray(np.minimum(across, down)[GRID // 2 :: GRID, GRID // 2 :: GRID] > _CONTRAST)
