"""An image file's page as an image that a PDF can hold, where possible without decoding it."""

import struct

import cv2
import numpy as np
import simplejpeg

from quadtext.arrays import Pixels
from quadtext.inputs import jpeg, metadata
from quadtext.inputs.images import ImageFile
from quadtext.inputs.orientation import unit_matrix
from quadtext.inputs.pages import DecodedPage
from quadtext.outputs.pdf.picture import Picture

_JPEG_QUALITY, _LONGEST_JPEG_SIDE = 92, 65_500
_PNG_CHANNELS = {0: 1, 2: 3, 3: 1}
# From a unit square whose y runs up, as in a PDF, to one whose y runs down, and back.
_FLIP = np.array([[1, 0, 0], [0, -1, 1], [0, 0, 1]])


def embedded(page: DecodedPage, size: tuple[float, float]) -> Picture:
    """`size` is the page's, in points."""
    if not isinstance(page.source, ImageFile):
        return _lossless(page.pixels, size, "RGB")
    data = page.source.data
    with page.source.opened(page.info.number) as image:
        orientation, _ = metadata.orientations(image, data)
        is_jpeg = image.format in ("JPEG", "MPO")
        if is_jpeg and image.mode in ("RGB", "L") and (bare := jpeg.without_metadata(data)):
            return Picture(size, _matrix(orientation), bare, *image.size, len(image.mode))
        clear, mode = image.has_transparency_data, image.mode
        if image.format == "PNG" and not clear and (picture := _png(data, size, orientation)):
            return picture
        lossy = (
            is_jpeg
            or image.format in ("HEIF", "AVIF")
            or (image.format == "WEBP" and b"VP8 " in data)
            or "jpeg" in str(image.info.get("compression"))
        )
    height, width = page.pixels.shape[:2]
    if lossy and max(width, height) <= _LONGEST_JPEG_SIDE:
        data = simplejpeg.encode_jpeg(page.pixels, _JPEG_QUALITY, colorsubsampling="420")
        return Picture(size, _matrix(1), data, width, height, 3)
    return _lossless(page.pixels, size, mode)


def _matrix(orientation: int) -> list[float]:
    values: list[float] = (_FLIP @ unit_matrix(orientation) @ _FLIP)[:2].T.ravel().tolist()
    return values


def _lossless(pixels: Pixels, size: tuple[float, float], mode: str) -> Picture:
    grey = mode in ("1", "L", "LA", "F") or mode.startswith("I")
    pixels = cv2.extractChannel(pixels, 0) if grey else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    settings = [cv2.IMWRITE_PNG_BILEVEL, 1] if mode == "1" else []
    picture = _png(cv2.imencode(".png", pixels, settings)[1].tobytes(), size, 1)
    assert picture
    return picture


def _png(data: bytes, size: tuple[float, float], orientation: int) -> Picture | None:
    """A PDF takes a PNG's compressed rows as they are, unless they are deep or interlaced."""
    width, height, bits, kind, interlaced = struct.unpack_from(">IIBB2xB", data, 16)
    if interlaced or bits > 8 or kind not in _PNG_CHANNELS:
        return None
    chunks = list(metadata.png_chunks(data))
    rows, palette = (b"".join(c for n, c in chunks if n == name) for name in (b"IDAT", b"PLTE"))
    matrix, channels = _matrix(orientation), _PNG_CHANNELS[kind]
    return Picture(size, matrix, rows, width, height, channels, bits, palette * (kind == 3))
