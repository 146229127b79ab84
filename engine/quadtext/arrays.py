"""Names for the array types that stages pass to each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# OpenCV's stubs give arrays of no fixed element type, so the first two names only document it.
Pixels = NDArray[Any]
"""uint8; (H, W, 3) in RGB order unless a docstring says otherwise."""
Floats = NDArray[Any]
"""float32."""
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits)))
