"""The memory that decoding an image takes, worked out from its headers.

`python -m benchmarks.decoding` sets each estimate beside the measured peak.
"""

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.JpegImagePlugin import JpegImageFile
from PIL.TiffImagePlugin import TiffImageFile

from quadtext.inputs import jpeg

# The decoder's state, and the strips that are being converted.
_OVERHEAD = 12_000_000
_BYTES_A_COLUMN = 100
_RGB = 3


def decoding_bytes(image: Image.Image, data: bytes, swapped: bool) -> int:
    """The peak, for a sound file or a damaged one. `swapped` says that its axes change places."""
    # Pillow keeps one byte a pixel, two or four, and a pointer to each row.
    held = 1 if image.mode in ("1", "L", "P") else 2 if image.mode.startswith("I;16") else 4
    scratch, copies = 0.0, 0
    if isinstance(image, JpegImageFile):
        scratch = _jpeg_coefficients(image, data)
    elif isinstance(image, TiffImageFile):
        scratch, copies = max(_tiff_strip(image), held * swapped), 1
    elif image.format == "WEBP":
        scratch, copies = _webp(image, data), 2
        held = held if image.mode == "RGBA" or getattr(image, "is_animated", False) else 0
    elif image.format in ("AVIF", "HEIF"):
        scratch, copies = 14, 2
    per_pixel = max(held + max(scratch, _RGB), 2 * _RGB * swapped)
    edges = _BYTES_A_COLUMN * image.width + 16 * image.height
    return round(per_pixel * image.width * image.height) + edges + copies * len(data) + _OVERHEAD


def _jpeg_coefficients(image: JpegImageFile, data: bytes) -> float:
    """A file of several scans is held whole, at two bytes a sample, until the last one."""
    if not image.info.get("progressive") and jpeg.first_scan_channels(data) == image.layers:
        return 0
    samples = [max(across * down, 1) for _, across, down, _ in image.layer] or [1]
    return float(2 * sum(samples) / max(samples))


def _tiff_strip(image: TiffImageFile) -> float:
    """libtiff decodes a whole strip or tile at a time, and some files have only one."""
    tags = image.tag_v2
    if image.info["compression"] == "raw":
        return 0
    rows = tags.get(Tag.TileLength) or min(tags.get(Tag.RowsPerStrip, 2**32), tags[Tag.ImageLength])
    share = rows * tags.get(Tag.TileWidth, tags[Tag.ImageWidth]) / (image.width * image.height)
    depth = max(tags.get(Tag.BitsPerSample, (1,))) * tags.get(Tag.SamplesPerPixel, 1) / 8
    # YCbCr goes through four bytes a pixel, beside the strip itself.
    return float(share * (depth + 4 * (tags.get(Tag.PhotometricInterpretation) == 6)))


def _webp(image: Image.Image, data: bytes) -> float:
    return 12
