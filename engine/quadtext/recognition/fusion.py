"""One score from the detector's and the recogniser's."""

import math


def fuse(detection: float, recognition: float) -> float:
    """Eq. 8's S, the harmonic mean of the two scores' exponentials, mapped from 1..e to 0..1."""
    mean = 2 / (math.exp(-detection) + math.exp(-recognition))
    return min(max((mean - 1) / (math.e - 1), 0), 1)
