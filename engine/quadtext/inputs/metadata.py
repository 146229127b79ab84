"""An image's orientation and resolution, found without decoding it."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from PIL import Image
from PIL.ExifTags import Base as Tag

from quadtext.inputs import tiff
from quadtext.inputs.orientation import ORIENTATIONS

_DAMAGED_EXIF = (SyntaxError, ValueError, TypeError, OSError, struct.error)
_EXIF_PREFIX = b"Exif\0\0"
# How many of each of EXIF's units make an inch.
_UNITS = {2: 1, 3: 2.54}
_PLAUSIBLE_DPI = (10, 20_000)


def png_chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    view, start = memoryview(data), 8
    while start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        if kind == b"IEND" or not kind.isalpha():
            return
        yield kind, view[start + 8 : start + 8 + length]
        start += length + 12


def orientations(image: Image.Image, data: bytes) -> tuple[int, int]:
    """The orientation that Chromium applies, and one that the file states but Chromium ignores.

    Chromium heeds a tag of type SHORT in a JPEG's EXIF or in an eXIf chunk before a PNG's pixels,
    and an AVIF's own transforms. It ignores XMP, and all that a WebP states. Pillow itself turns a
    TIFF or a HEIF, which Chromium does not show.
    """
    exif, heeded = image.info.get("exif", b""), 1
    if image.format in ("TIFF", "HEIF"):
        return 1, 1
    if image.format == "PNG":
        blocks = (bytes(chunk) for kind, chunk in png_chunks(data) if kind == b"eXIf")
        block = next(blocks, b"") if b"eXIf" in data else b""
        heeded = _short_orientation(block) if exif else 1
        if block:
            image.info["exif"] = block
    elif image.format != "WEBP":
        heeded = _short_orientation(exif.removeprefix(_EXIF_PREFIX))
    if heeded != 1:
        return heeded, 1
    stated = _exif(image).get(Tag.Orientation)
    return 1, int(stated) if stated in ORIENTATIONS else 1


def _short_orientation(exif: bytes) -> int:
    if not exif.startswith((b"II*\0", b"MM\0*")):
        return 1
    _, tags = next(tiff.directories(exif), (0, tiff.Directory()))
    kind, value = tags.get(Tag.Orientation, (0, 1))
    return value if kind == tiff.SHORT and value in ORIENTATIONS else 1


def _exif(image: Image.Image) -> dict[int, Any]:
    """Browsers show an image with damaged EXIF data as it is stored."""
    with suppress(*_DAMAGED_EXIF):
        # The PNG reader's own method would decode the image, to look past its pixels.
        exif = Image.Image.getexif(image)
        wanted = Tag.Orientation, Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit
        return {tag: exif[tag] for tag in wanted if tag in exif}
    return {}


def stored_orientation(image: Image.Image) -> int:
    """The orientation that Pillow will apply to a TIFF as it decodes it."""
    stated = _exif(image).get(Tag.Orientation) if image.format == "TIFF" else 1
    return int(stated) if stated in ORIENTATIONS else 1


def resolution(image: Image.Image) -> tuple[tuple[float, float], bool]:
    """Pixels a unit, across and down the stored image, and whether the unit is an inch."""
    info, exif = image.info, _exif(image)
    # For a JPEG without a unit of its own, Pillow makes up 72 dpi or takes one axis from EXIF.
    own = info.get("dpi") if info.get("jfif_unit") or image.format in ("PNG", "BMP") else None
    tagged: Any = exif.get(Tag.XResolution), exif.get(Tag.YResolution, exif.get(Tag.XResolution))
    unit = _UNITS.get(exif.get(Tag.ResolutionUnit, 2))
    ratio = info.get("aspect") or info.get("jfif_density")
    for pair, to_inches in ((own, 1), (tagged, unit), (ratio, None)):
        with suppress(TypeError, ValueError, ZeroDivisionError):
            across, down = (float(value) * (to_inches or 1) for value in pair or ())
            low, high = _PLAUSIBLE_DPI if to_inches else (1e-3, 1e9)
            if low <= across <= high and low <= down <= high:
                return (across, down), bool(to_inches)
    return (1, 1), False
