"""Among millions of random samples a few cannot be drawn, and none of them should end a run."""

import warnings
from collections.abc import Callable

import cv2

_MOST_FAILURES = 10


def drawn[Sample](draw: Callable[[], Sample | None]) -> Sample:
    """The first sample that `draw` gives. Failures are warned of, until they are too many."""
    sample, failures = None, 0
    while sample is None:
        try:
            sample = draw()
        except (cv2.error, OSError, ValueError, IndexError, ArithmeticError) as error:
            if (failures := failures + 1) == _MOST_FAILURES:
                raise
            warnings.warn(f"a crop was skipped: {error!r}", RuntimeWarning, stacklevel=1)
    return sample
