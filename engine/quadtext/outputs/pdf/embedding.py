"""An image file's page as an image that a PDF can hold, where possible without decoding it."""

import io
import struct

import cv2
import numpy as np
import simplejpeg
from isal import isal_zlib
from PIL import Image

from quadtext.arrays import Pixels
from quadtext.inputs import jpeg, metadata
from quadtext.inputs.images import ImageFile
from quadtext.inputs.orientation import unit_matrix
from quadtext.inputs.pages import DecodedPage, PageInfo, PageSource
from quadtext.outputs.pdf.picture import Picture

_JPEG_QUALITY, _LONGEST_JPEG_SIDE = 92, 65_500
_STRIP_PIXELS, _PNG_UP = 1 << 18, 2
_LEAST_WINDOW, _SAMPLED_ROWS = 9, 16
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
        if bare := _bare_jpeg(image, data):
            return Picture(size, _matrix(orientation), bare, *image.size, len(image.mode))
        clear, mode = image.has_transparency_data, image.mode
        if image.format == "PNG" and not clear and (picture := _png(data, size, orientation)):
            return picture
        lossy = (
            image.format in ("JPEG", "MPO", "HEIF", "AVIF")
            or (image.format == "WEBP" and b"VP8 " in data)
            or "jpeg" in str(image.info.get("compression"))
        )
    height, width = page.pixels.shape[:2]
    if lossy and max(width, height) <= _LONGEST_JPEG_SIDE:
        data = simplejpeg.encode_jpeg(page.pixels, _JPEG_QUALITY, colorsubsampling="420")
        return Picture(size, _matrix(1), data, width, height, 3)
    return _lossless(page.pixels, size, mode)


def most_bytes(source: PageSource, page: PageInfo) -> int:
    """A bound on the size of a page's picture: that of its samples, unless it is copied."""
    if not isinstance(source, ImageFile) or not page.pixels:
        return page.held_bytes
    with source.opened(page.number) as image:
        if _bare_jpeg(image, source.data):
            return len(source.data)
        bits = 1 if image.mode == "1" else 8 if _is_grey(image.mode) else 24
    return page.width * page.height * bits // 8


def _bare_jpeg(image: Image.Image, data: bytes) -> bytes | None:
    usual = image.format in ("JPEG", "MPO") and image.mode in ("RGB", "L")
    return jpeg.without_metadata(data) if usual else None


def _is_grey(mode: str) -> bool:
    return mode in ("1", "L", "LA", "F") or mode.startswith("I")


def _matrix(orientation: int) -> list[float]:
    values: list[float] = (_FLIP @ unit_matrix(orientation) @ _FLIP)[:2].T.ravel().tolist()
    return values


def _is_grainy(pixels: Pixels) -> bool:
    """Whether the changes from row to row, in a sample, keep over a third of their size."""
    step = max(len(pixels) // _SAMPLED_ROWS, 1)
    changes = pixels[1::step] - pixels[:-1:step]
    return 3 * len(isal_zlib.compress(changes.tobytes(), 1)) > changes.size


def _lossless(pixels: Pixels, size: tuple[float, float], mode: str) -> Picture:
    """As a PNG's rows. ISA-L takes a fifth of zlib's time, which would rival that of reading."""
    height, width = pixels.shape[:2]
    channels, bits = 1 if _is_grey(mode) else 3, 1 if mode == "1" else 8
    # Grain does not repeat, so the least window is both faster and smaller.
    window = _LEAST_WINDOW if bits == 8 and _is_grainy(pixels) else isal_zlib.MAX_WBITS
    compressor, step = isal_zlib.compressobj(1, wbits=window), max(_STRIP_PIXELS // width, 1)
    data = io.BytesIO()
    for top in range(0, height, step):
        strip = pixels[top : top + step]
        samples = cv2.extractChannel(strip, 0) if channels == 1 else strip.reshape(len(strip), -1)
        samples = np.packbits(samples > 0, 1) if bits == 1 else samples
        # Each row starts with its filter: none for the first, then its change from the row above.
        rows = np.full((len(samples), 1 + samples.shape[1]), _PNG_UP, np.uint8)
        rows[0, 0], rows[0, 1:] = 0, samples[0]
        np.subtract(samples[1:], samples[:-1], rows[1:, 1:])
        data.write(compressor.compress(rows.data))
    data.write(compressor.flush())
    return Picture(size, _matrix(1), data.getvalue(), width, height, channels, bits)


def _png(data: bytes, size: tuple[float, float], orientation: int) -> Picture | None:
    """A PDF takes a PNG's compressed rows as they are, unless they are deep or interlaced."""
    width, height, bits, kind, interlaced = struct.unpack_from(">IIBB2xB", data, 16)
    if interlaced or bits > 8 or kind not in _PNG_CHANNELS:
        return None
    chunks = list(metadata.png_chunks(data))
    rows, palette = (b"".join(c for n, c in chunks if n == name) for name in (b"IDAT", b"PLTE"))
    matrix, channels = _matrix(orientation), _PNG_CHANNELS[kind]
    return Picture(size, matrix, rows, width, height, channels, bits, palette * (kind == 3))
