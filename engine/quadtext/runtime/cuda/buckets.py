"""The shapes that reach a GPU. Each limit is also one of TensorRT's optimisation profiles."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from quadtext.detection import canvases
from quadtext.recognition import crops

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


def limit_for(height: int, width: int, limits: Sequence[Shape]) -> int:
    """The index of the first limit that holds an input of this size."""
    return next(i for i, (_, tall, wide) in enumerate(limits) if height <= tall and width <= wide)


def batches(sizes: Sequence[tuple[int, int]], limits: Sequence[Shape]) -> Iterator[list[int]]:
    """Indices of inputs that have one height and width, no more at a time than their limit."""
    alike = defaultdict(list)
    for index, size in enumerate(sizes):
        alike[size].append(index)
    for size, indices in alike.items():
        most = limits[limit_for(*size, limits)][0]
        yield from (indices[start : start + most] for start in range(0, len(indices), most))


def padded(count: int) -> int:
    """Batches are filled up to a power of two, so that few shapes need a CUDA graph."""
    return 1 << (count - 1).bit_length()


def canvas_shapes() -> list[Shape]:
    return _shapes(canvases.SIZES, CANVAS_LIMITS)


def crop_shapes() -> list[Shape]:
    return _shapes([(crops.HEIGHT, int(width)) for width in crops.WIDTHS], CROP_LIMITS)


def _shapes(sizes: Sequence[tuple[int, int]], limits: Sequence[Shape]) -> list[Shape]:
    """Every padded batch of these sizes, largest first, so that the rest can reuse its memory."""
    shapes = {
        (padded(count), *size)
        for size in sizes
        for count in range(1, limits[limit_for(*size, limits)][0] + 1)
    }
    return sorted(shapes, key=math.prod, reverse=True)
