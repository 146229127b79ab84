"""Images of any mode as 8-bit RGB in which the text stays readable."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
from PIL import Image

from quadtext.arrays import Pixels

# Converting a strip at a time keeps Pillow's intermediate copies small.
_STRIP_PIXELS = 1 << 18
_GROUNDS = (255, 0, 128)
_DARK = 64


def to_rgb(image: Image.Image) -> Pixels:
    image.load()
    convert: Callable[[Image.Image], Pixels] = _opaque
    if image.mode.startswith(("I", "F")):
        convert = _stretcher(image)
    elif image.has_transparency_data:
        convert = _flattener(image)
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    for top, strip in _strips(image):
        pixels[top : top + strip.height] = convert(strip)
    # Pillow keeps the top byte of 16-bit colour, which leaves 12-bit data nearly black.
    brightest = int(pixels.max())
    if 0 < brightest < _DARK:
        pixels *= 255 // brightest
    return pixels


def _strips(image: Image.Image) -> Iterator[tuple[int, Image.Image]]:
    rows = max(_STRIP_PIXELS // image.width, 1)
    for top in range(0, image.height, rows):
        yield top, image.crop((0, top, image.width, min(top + rows, image.height)))


def _opaque(strip: Image.Image) -> Pixels:
    return np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))


def _stretcher(image: Image.Image) -> Callable[[Image.Image], Pixels]:
    """Deep grey samples seldom fill their type's range, so the range in use becomes 0 to 255."""
    # The extremes of each strip are enough to find those of the image but for a few hot pixels.
    spare = min(image.width * image.height // 20_000, 32)
    extremes = []
    for _, strip in _strips(image):
        samples = np.asarray(strip, np.float32)
        samples = np.sort(samples[np.isfinite(samples)])
        extremes += [samples[: spare + 1], samples[spare + 1 :][-spare - 1 :]]
    ordered = np.sort(np.concatenate(extremes)).tolist() or [0.0]
    spare = min(spare, (len(ordered) - 1) // 2)
    low, high = ordered[spare], ordered[-1 - spare]
    if low == high:
        low, high = ordered[0], ordered[-1]

    def stretch(strip: Image.Image) -> Pixels:
        samples = np.nan_to_num(np.asarray(strip, np.float64), nan=high).clip(low, high)
        grey: Pixels = ((samples - low) * (255 / ((high - low) or 1))).astype(np.uint8)
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)

    return stretch


def _flattener(image: Image.Image) -> Callable[[Image.Image], Pixels]:
    """Lay the image on white, black or grey: the one that hides least of what borders the clear."""
    levels = np.zeros(256)
    for _, strip in _strips(image):
        rgba = strip.convert("RGBA")
        alpha = np.asarray(rgba.getchannel("A"))
        rim = cv2.subtract(alpha, cv2.erode(alpha, np.ones((3, 3), np.uint8)))
        levels += np.bincount(np.asarray(rgba.convert("L"))[rim > 0], rim[rim > 0], 256)
    ground = min(_GROUNDS, key=lambda level: levels[max(level - 70, 0) : level + 71].sum())

    def flatten(strip: Image.Image) -> Pixels:
        rgba, flat = strip.convert("RGBA"), Image.new("RGB", strip.size, (ground,) * 3)
        flat.paste(rgba, mask=rgba)
        return np.asarray(flat)

    return flatten
