"""Image files, as a browser shows them."""

import io
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import cv2
import numpy as np
import pillow_heif
import simplejpeg
from PIL import Image, UnidentifiedImageError

from quadtext.arrays import Pixels
from quadtext.errors import BadImageError, QuadtextError, TooLargeError, UnsupportedImageError
from quadtext.inputs import metadata, tiff
from quadtext.inputs.colours import to_rgb
from quadtext.inputs.memory import decoding_bytes
from quadtext.inputs.orientation import oriented, swaps_axes
from quadtext.inputs.pages import PageInfo
from quadtext.schema import Limits

FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "AVIF", "HEIF")

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.init()


def image_format(start: bytes) -> str | None:
    """The format that a file's first bytes show."""
    tests = ((name, Image.OPEN[name][1]) for name in FORMATS)
    return next((name for name, test in tests if test and test(start[:16]) is True), None)


class ImageFile:
    """Only a TIFF has several pages."""

    def __init__(self, data: bytes, limits: Limits) -> None:
        self.data, self._limits, self._format = data, limits, image_format(data)
        # Pillow has a limit of its own, which would refuse images that are within ours.
        if Image.MAX_IMAGE_PIXELS:
            Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, limits.max_pixels)
        self._offsets = tiff.page_offsets(data) if self._format == "TIFF" else []
        self.count = len(self._offsets) or 1

    def describe(self, number: int) -> PageInfo:
        with self.opened(number) as image:
            shown, turn = metadata.orientations(image, self.data)
            (across, down), in_inches = metadata.resolution(image)
            width, height = image.size[:: -1 if swaps_axes(shown) else 1]
            swapped = swaps_axes(shown) or swaps_axes(metadata.stored_orientation(image))
            resolution = (down, across) if swapped else (across, down)
            cost = decoding_bytes(image, self.data, swapped)
        return PageInfo(number, width, height, resolution, in_inches, cost, turn)

    def decode(self, info: PageInfo) -> Pixels:
        with self.opened(info.number) as image:
            shown, _ = metadata.orientations(image, self.data)
            pixels = self._directly(image)
            pixels = to_rgb(image) if pixels is None else pixels
        return oriented(pixels, shown, in_place=True)

    def _directly(self, image: Image.Image) -> Pixels | None:
        """Decode without Pillow's copies, in about a third of its time and memory."""
        if image.format in ("JPEG", "MPO") and image.mode in ("RGB", "L"):
            # Pillow judges any file with a flaw.
            with suppress(ValueError):
                pixels: Pixels = simplejpeg.decode_jpeg(self.data)
                return pixels
        if image.format == "WEBP" and not getattr(image, "is_animated", False):
            return _still_webp(self.data, image.mode)
        return None

    @contextmanager
    def opened(self, number: int) -> Iterator[Image.Image]:
        """One page, whose pixels are freed when the block ends."""
        try:
            if not self._offsets:
                file = io.BytesIO(self.data)
            elif offset := self._offsets[number - 1]:
                file = tiff.PageFile(self.data, offset)
            else:
                raise BadImageError("the TIFF image is damaged or cut short: its tags are missing")
            with closing(Image.open(file, formats=FORMATS)) as image:
                yield image
        except (QuadtextError, MemoryError):
            raise
        except UnidentifiedImageError:
            raise self._unidentified() from None
        except Image.DecompressionBombError as error:
            limit = self._limits.max_pixels / 1e6
            count = next((int(w[1:]) for w in str(error).split() if w[1:].isdigit()), 0)
            raise TooLargeError(
                f"the image has {count / 1e6:,.1f} megapixels, over the limit of {limit:,g}"
            ) from None
        except Exception as error:  # Decoders raise errors of many kinds for a damaged file.
            raise BadImageError(f"the image is damaged or cut short: {error}") from None

    def _unidentified(self) -> QuadtextError:
        if name := self._format:
            return BadImageError(
                f"the {name} image is damaged or cut short, or its kind of samples is not known"
            )
        return UnsupportedImageError(
            f"not a PDF, or an image of a supported kind: {', '.join(FORMATS)}"
        )

    def close(self) -> None:
        """Nothing is held between calls."""


def _still_webp(data: bytes, mode: str) -> Pixels:
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(
        np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED if mode == "RGBA" else flags
    )
    if pixels is None:
        raise ValueError("its pixels cannot be decoded")
    for row in range(0, len(pixels), 64):
        strip = pixels[row : row + 64]
        strip[:] = cv2.cvtColor(
            strip, cv2.COLOR_BGR2RGB if strip.shape[2] == 3 else cv2.COLOR_BGRA2RGBA
        )
    return pixels if pixels.shape[2] == 3 else to_rgb(Image.fromarray(pixels))


class ImageArray:
    """Pixels that the caller has decoded."""

    count = 1

    def __init__(self, pixels: Pixels) -> None:
        if getattr(pixels, "shape", ())[2:] != (3,) or pixels.dtype != "uint8" or not pixels.size:
            raise BadImageError("give a path, bytes, or a uint8 array of height by width by 3")
        self._pixels = pixels

    def describe(self, number: int) -> PageInfo:
        return PageInfo(number, self._pixels.shape[1], self._pixels.shape[0])

    def decode(self, info: PageInfo) -> Pixels:
        return self._pixels

    def close(self) -> None:
        """The pixels are the caller's."""
