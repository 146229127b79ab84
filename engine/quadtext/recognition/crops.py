"""Perspective-rectified word crops, cut the same way for training and for serving."""

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Indices, Pixels

HEIGHT = 32
WIDTHS = np.array([32, 48, 64, 96, 128, 160, 192, 256, 320, 384, 512, 640, 768, 1024])
# The aspect ratios at which one width gives way to the next. Short crops are widened, so that
# narrow letters get enough CTC frames.
_WIDTH_EDGES = np.array([0.88, 1.36, 2.1, 3.25, 4.5, 5.8, 6.5, 8.5, 11, 14.7, 20, 24.5, 31])


def crop_widths(quads: Floats) -> Indices:
    """The width that each quad's crop is stretched to. It depends on that quad alone."""
    sides = geometry.sides(quads)
    return np.asarray(WIDTHS[np.searchsorted(_WIDTH_EDGES, sides[..., 0] / (sides[..., 1] + 1e-3))])


def sampling(quad: Floats, width: int, height: int = HEIGHT) -> tuple[Floats, int]:
    """The homography from a crop's samples to the page's pixels, and the samples to a crop's pixel.

    A large word is sampled finely and then averaged, so that thin strokes do not drop out.
    """
    fineness = min(max(round(float(np.hypot(*(quad[3] - quad[0]))) / height + 0.1), 1), 4)
    samples = geometry.rectangle(0, 0, width * fineness, height * fineness)
    return cv2.getPerspectiveTransform(samples - 0.5, quad - 0.5), fineness


def rectify(image: Pixels, quad: Floats, width: int, height: int = HEIGHT) -> Pixels:
    """Warp a quad to `height` by `width` pixels. The image's edge is repeated beyond it."""
    matrix, fineness = sampling(quad, width, height)
    size, flags = (width * fineness, height * fineness), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpPerspective(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA) if fineness > 1 else crop
