"""EXIF orientations, and the way from a page as it is shown to the page as it is read."""

import cv2
import numpy as np

from quadtext.arrays import Floats, Pixels
from quadtext.inputs.pages import PageInfo

# For each orientation: whether to swap the axes, and then whether to mirror x and y.
_STEPS = {
    1: (False, False, False), 2: (False, True, False), 3: (False, True, True),
    4: (False, False, True), 5: (True, False, False), 6: (True, True, False),
    7: (True, True, True), 8: (True, False, True),
}  # fmt: skip
ORIENTATIONS = _STEPS.keys()


def swaps_axes(orientation: int) -> bool:
    return _STEPS[orientation][0]


def oriented(pixels: Pixels, orientation: int, *, in_place: bool = False) -> Pixels:
    swap, mirror_x, mirror_y = _STEPS[orientation]
    pixels = cv2.transpose(pixels) if swap else pixels
    if not (mirror_x or mirror_y):
        return pixels
    code = -1 if mirror_x and mirror_y else int(mirror_x)
    return cv2.flip(pixels, code, pixels if swap or in_place else None)


def unit_matrix(orientation: int) -> Floats:
    """(3, 3): takes [x, y, 1] of the stored image to the oriented one, both as unit squares."""
    swap, *mirrored = _STEPS[orientation]
    matrix = np.eye(3)[[1, 0, 2] if swap else [0, 1, 2]]
    for axis in np.flatnonzero(mirrored):
        matrix[axis] = matrix[2] - matrix[axis]
    return matrix


def for_reading(pixels: Pixels, info: PageInfo) -> tuple[Pixels, Floats]:
    """Part of a page, upright and in square pixels, and the (2, 3) matrix that leads back."""
    size = pixels.shape[1::-1]
    if info.stretch != (1, 1):
        width, height = (round(side * by) for side, by in zip(size, info.stretch, strict=True))
        pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
    pixels = oriented(pixels, info.turn)
    unit = np.linalg.inv(unit_matrix(info.turn))
    back = np.diag([*size, 1]) @ unit / [*pixels.shape[1::-1], 1]
    return pixels, back[:2].astype(np.float32)
