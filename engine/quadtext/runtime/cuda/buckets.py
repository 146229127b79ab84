"""The shapes that reach a GPU. Each limit is also one of TensorRT's optimisation profiles."""

import math
from collections.abc import Sequence

from quadtext.detection import canvases
from quadtext.recognition import crops
from quadtext.runtime.cuda.records import Size

Shape = tuple[int, int, int]
"""A batch's size, height and width."""

# The larger the inputs, the fewer go together, which bounds the memory.
CANVAS_LIMITS = ((16, 384, 640), (4, 896, 896), (2, canvases.LONGEST_SIDE, canvases.LONGEST_SIDE))
# Words, short lines and long lines. Each full batch has about 8,192 frames of log-probabilities.
CROP_LIMITS = (
    (256, crops.HEIGHT, 128),
    (64, crops.HEIGHT, 512),
    (32, crops.HEIGHT, int(crops.WIDTHS[-1])),
)
_CANVAS_SIZES = [Size(*size) for size in canvases.SIZES]
_CROP_SIZES = [Size(crops.HEIGHT, int(width)) for width in crops.WIDTHS]
SIZES = [*_CANVAS_SIZES, *_CROP_SIZES]

# A small batch leaves most of a GPU idle, so several run side by side. CUDA has 8 hardware queues.
LANES = 8
# Each network has half of the lanes. Neighbouring sizes, which often come together, are apart.
LANE_OF = {size: 2 * n % LANES + size.is_crop for n, size in enumerate(SIZES)}


def limit_for(height: int, width: int, limits: Sequence[Shape]) -> int:
    """The index of the first limit that holds an input of this size."""
    return next(i for i, (_, tall, wide) in enumerate(limits) if height <= tall and width <= wide)


def largest_batch(size: Size) -> int:
    limits = CROP_LIMITS if size.is_crop else CANVAS_LIMITS
    return limits[limit_for(*size, limits)][0]


def padded(count: int) -> int:
    """Batches are filled up to a power of two, so that few shapes need a CUDA graph."""
    return 1 << (count - 1).bit_length()


def canvas_shapes() -> list[Shape]:
    return _shapes(_CANVAS_SIZES)


def crop_shapes() -> list[Shape]:
    return _shapes(_CROP_SIZES)


def _shapes(sizes: Sequence[Size]) -> list[Shape]:
    """Every padded batch of these sizes, largest first, so that the rest can reuse its memory."""
    shapes = {(padded(n + 1), *size) for size in sizes for n in range(largest_batch(size))}
    return sorted(shapes, key=math.prod, reverse=True)
