"""MSER regions, and the five cues by which they are compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import cv2
import numpy as np

from quadtext.arrays import Flags, Floats, Indices, Pixels

SCALES = (1, 0.5)
# Blurred letters grow fast from level to level, so every locally most stable region is taken.
_DELTA, _VARIATION = 9, 50
# Of the image's area. The lower bound stops growing at that of a 1280 by 720 photo.
_SMALLEST, _LARGEST = 0.00002, 0.11
_SMALLEST_AT_MOST = 18
# A tile of noise keeps one region for so many pixels of each layer, those of most contrast.
_PIXELS_A_REGION = 150
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@dataclass(frozen=True, slots=True, eq=False)
class Regions:
    """N regions. Lengths are in the page's pixels.

    layers: (N,), a number for the scale, channel and polarity. Layers are grouped apart.
    outlines: (N, 8, 2), the octagon around each.
    cues: (N, 5), the mean intensity inside and just outside, the mean gradient at the border,
        the stroke width and the diameter.
    areas: (N,).
    """

    layers: Indices
    outlines: Floats
    cues: Floats
    areas: Floats

    def __len__(self) -> int:
        return len(self.layers)

    @property
    def boxes(self) -> Floats:
        return self.outlines[:, [7, 0, 2, 4], [0, 1, 0, 1]]

    def take(self, which: Indices | Flags) -> "Regions":
        return Regions(*(getattr(self, field.name)[which] for field in fields(self)))

    @staticmethod
    def joined(parts: Sequence["Regions"]) -> "Regions":
        shapes = (0, 8, 2), (0, 5), (0,)
        none = Regions(np.zeros(0, np.intp), *(np.zeros(shape, np.float32) for shape in shapes))
        columns = ([getattr(part, f.name) for part in (none, *parts)] for f in fields(none))
        return Regions(*map(np.concatenate, columns))


def find_regions(
    tile: Pixels, origin: tuple[int, int], zoom: float, page_pixels: int
) -> Iterator[Regions]:
    """Each layer's regions in the part of a page that starts at `origin`, seen at `zoom`."""
    for number, scale in enumerate(SCALES):
        size = round(tile.shape[1] * zoom * scale), round(tile.shape[0] * zoom * scale)
        if min(size) < 5:
            return
        seen = page_pixels * (zoom * scale) ** 2
        least = max(round(min(_SMALLEST * seen, _SMALLEST_AT_MOST * scale)), 6)
        largest = min(_LARGEST * seen, size[0] * size[1] / 2)  # More is the tile's background.
        mser = cv2.MSER.create(_DELTA, least, max(round(largest), least), _VARIATION)
        mser.setPass2Only(True)  # Bright regions alone, so that each one's polarity is known.
        stretch = np.array(tile.shape[1::-1], np.float32) / np.array(size, np.float32)
        channels = cv2.split(cv2.resize(tile, size, interpolation=cv2.INTER_AREA))
        for index, channel in enumerate([*channels, *map(cv2.bitwise_not, channels)]):
            # A grey image has three equal channels.
            if index % 3 and np.array_equal(channels[index % 3], channels[0]):
                continue
            if pixels := mser.detectRegions(channel)[0]:
                outlines, cues, areas = _measure(channel, pixels)
                cues[:, 3:] *= stretch.mean()
                outlines = outlines * stretch + np.array(origin, np.float32)
                layers = np.full(len(areas), 6 * number + index)
                found = Regions(layers, outlines, cues, areas * stretch.prod())
                most = 100 + channel.size // _PIXELS_A_REGION
                yield found.take(np.argsort(cues[:, 1] - cues[:, 0], kind="stable")[:most])


def _measure(channel: Pixels, pixels: Sequence[Any]) -> tuple[Floats, Floats, Floats]:
    """All bright regions at once, from the (M, 2) coordinates of each."""
    areas = np.array([len(each) for each in pixels])
    starts, points = areas.cumsum() - areas, np.concatenate(pixels)
    places = points[:, 1] * channel.shape[1] + points[:, 0]
    values, darkest = channel.take(places), cv2.erode(channel, _CROSS).take(places)
    # A region holds all it can reach above its level, so a darker neighbour lies outside it.
    border = darkest < np.minimum.reduceat(values, starts).repeat(areas)
    border[starts] = True
    lengths = np.add.reduceat(border, starts, dtype=np.intp)
    firsts = lengths.cumsum() - lengths
    inner, outer, (x, y) = values[border], darkest[border], points[border].T
    spans = np.stack([x, y, x + y, x - y])
    left, top, low_sum, low_gap = np.minimum.reduceat(spans, firsts, 1) - [[0], [0], [0], [1]]
    right, bottom, sum_, gap = np.maximum.reduceat(spans, firsts, 1) + [[1], [1], [2], [1]]  # noqa: RUF005
    octagon = [
        (low_sum - top, top), (gap + top, top), (right, right - gap), (right, sum_ - right),
        (sum_ - bottom, bottom), (low_gap + bottom, bottom), (left, left - low_gap),
        (left, low_sum - left),
    ]  # fmt: skip
    cues = [
        np.add.reduceat(values, starts, dtype=np.intp) / areas,
        np.add.reduceat(outer, firsts, dtype=np.intp) / lengths,
        np.add.reduceat(inner - outer, firsts, dtype=np.intp) / lengths,
        2 * areas / lengths,
        np.maximum(right - left, bottom - top),
    ]
    outlines = np.array(octagon, np.float32).transpose(2, 0, 1)
    return outlines, np.array(cues, np.float32).T, areas.astype(np.float32)
