"""The memory that decoding an image takes, worked out from its headers.

`python -m benchmarks.decoding` sets each estimate beside the measured peak.
"""

import re

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.JpegImagePlugin import JpegImageFile
from PIL.TiffImagePlugin import TiffImageFile

from quadtext.inputs import jpeg

# The decoder's state, and the strips that are being converted; deep samples go through floats.
_OVERHEAD, _DEEP_OVERHEAD = 20_000_000, 40_000_000
_BYTES_A_COLUMN, _BYTES_A_ROW = 100, 16
_RGB = 3
# The samples that a pixel's colour takes, by subsampling.
_SAMPLES = {420: 1.5, 422: 2, 444: 3}


def decoding_bytes(image: Image.Image, data: bytes, swapped: bool) -> int:
    """The peak, for a sound file or a damaged one. `swapped` says that its axes change places."""
    per_pixel = max(_bytes_a_pixel(image, data, swapped), 2 * _RGB * swapped)
    edges = _BYTES_A_COLUMN * image.width + _BYTES_A_ROW * image.height
    copies = {"JPEG": 0, "MPO": 0, "PNG": 0, "GIF": 0, "AVIF": 2, "HEIF": 2}.get(
        image.format or "", 1
    )
    overhead = _DEEP_OVERHEAD if image.mode.startswith(("I", "F")) else _OVERHEAD
    return round(per_pixel * image.width * image.height) + edges + copies * len(data) + overhead


def _bytes_a_pixel(image: Image.Image, data: bytes, swapped: bool) -> float:
    """Pillow's own pixels, with the decoder's scratch space at first and the RGB copy later."""
    held = 1 if image.mode in ("1", "L", "P") else 2 if image.mode.startswith("I;16") else 4
    clear = image.mode.endswith("A")
    if isinstance(image, JpegImageFile):
        return held + max(_jpeg_coefficients(image, data), _RGB)
    if isinstance(image, TiffImageFile):
        turned = image.tag_v2.get(Tag.Orientation, 1) != 1 or swapped
        return held + max(_tiff_strip(image), held * turned, _RGB)
    if image.format == "WEBP":
        return 16 if getattr(image, "is_animated", False) else 7 + clear
    if image.format == "AVIF":
        return _av1_planes(data, clear) + 7 + 2 * clear
    if image.format == "HEIF":
        deep = image.info.get("bit_depth", 8) > 8
        planes = (_SAMPLES.get(image.info.get("chroma", 444), 3) + clear) * (1 + deep)
        return float(max(2 * planes, 8 * deep) + 4.5)
    # A GIF keeps a second frame to restore.
    return held + _RGB + (image.format == "GIF")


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


def _av1_planes(data: bytes, clear: bool) -> float:
    """The third byte of an av1C box has a flag for deep samples, and one for each halved axis."""
    flags = [box[1][0] for box in re.finditer(rb"av1C\x81.(.)", data, re.DOTALL)] or [0x40]
    return max(
        (1 + 2 / (1 << (f & 0x0C).bit_count()) + clear) * (2 if f & 0x40 else 1) for f in flags
    )
