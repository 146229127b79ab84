"""One input to a network and its outputs, as they lie in memory that the GPU can reach."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from quadtext.detection.canvases import GRID, LONGEST_SIDE
from quadtext.recognition.crops import HEIGHT, WIDTHS
from quadtext.runtime.cuda.kernel import CAPACITY

INPUTS = ("pixels", "window")
"""The fields that a network reads. It writes the others, in their order."""
_COLUMNS_A_FRAME = 4
# A GPU reads and writes the host's memory in lines of this size.
_ALIGNMENT = 128


class Size(NamedTuple):
    """A canvas's or a crop's. Every canvas is taller than a crop."""

    height: int
    width: int

    @property
    def is_crop(self) -> bool:
        return self.height == HEIGHT


@cache
def record_type(size: Size, classes: int) -> np.dtype[np.void]:
    """Each field is a whole number of 32-bit words."""
    fields: dict[str, tuple[Any, tuple[int, ...]]] = {"pixels": (np.uint8, (*size, 3))}
    if size.is_crop:
        fields["log_probs"] = np.float32, (size.width // _COLUMNS_A_FRAME, classes)
        fields["upside_down"] = np.float32, ()
    else:
        fields["window"] = np.float32, (4,)
        fields["words"] = np.float32, (CAPACITY, 9)
        fields["counts"] = np.int32, (2,)
        fields["heat"] = np.float32, (size.height // GRID, size.width // GRID)
    formats, offsets = list(map(np.dtype, fields.values())), [0]
    for each in formats:
        offsets.append(offsets[-1] + each.itemsize + -each.itemsize % _ALIGNMENT)
    return np.dtype(
        {"names": [*fields], "formats": formats, "offsets": offsets[:-1], "itemsize": offsets[-1]}
    )


def largest_record_bytes(classes: int) -> int:
    sizes = Size(LONGEST_SIDE, LONGEST_SIDE), Size(HEIGHT, int(WIDTHS[-1]))
    return max(record_type(size, classes).itemsize for size in sizes)
