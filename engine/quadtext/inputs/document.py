"""From an upload's bytes to upright RGB pages, as a browser would show them."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import pillow_heif
import simplejpeg
from PIL import ExifTags, Image, UnidentifiedImageError

from quadtext.arrays import Pixels
from quadtext.errors import (
    BadImageError,
    DatasetError,
    QuadtextError,
    TooLargeError,
    UnsupportedImageError,
)
from quadtext.inputs.colours import to_rgb
from quadtext.schema import Limits

FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "AVIF", "HEIF")
# For each EXIF orientation: whether to swap the axes, and then OpenCV's code for the flip.
_ORIENTATIONS = {
    2: (False, 1), 3: (False, -1), 4: (False, 0),
    5: (True, None), 6: (True, 1), 7: (True, -1), 8: (True, 0),
}  # fmt: skip
_REDUCED_COPY = 1

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.init()


class Document:
    """An image whose headers have been read and checked. No pixels are decoded until asked for."""

    def __init__(self, data: bytes, limits: Limits | None = None) -> None:
        self.data, self._limits = data, limits or Limits()
        if not data:
            raise BadImageError("the image is empty")
        if len(data) > self._limits.max_bytes:
            raise TooLargeError(f"the image is over the limit of {self._limits.max_bytes:,} bytes")
        # Pillow has a limit of its own, which would refuse images that are within ours.
        if Image.MAX_IMAGE_PIXELS:
            Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, self._limits.max_pixels)
        self._frames: list[int] = []
        self.page_pixels: list[int] = []
        with self._opened() as image:
            for frame in _page_frames(image):
                self._frames.append(frame)
                self.page_pixels.append(image.width * image.height)
                if len(self._frames) > self._limits.max_pages:
                    raise TooLargeError(
                        f"the image is over the limit of {self._limits.max_pages} pages"
                    )
                self.check_pixels(1)

    def check_pixels(self, times: float) -> None:
        """Refuse the image if going over it so many times would pass the pixel limit."""
        pixels, limit = sum(self.page_pixels) * times, self._limits.max_pixels
        if pixels > limit:
            what = "the image has" if times == 1 else "with these scales the image comes to"
            raise TooLargeError(
                f"{what} {pixels / 1e6:.1f} megapixels, over the limit of {limit / 1e6:g}"
            )

    def page(self, number: int) -> Pixels:
        with self._opened() as image:
            if image.format == "TIFF":
                image.seek(self._frames[number])
            pixels = self._plain_jpeg(image)
            pixels = to_rgb(image) if pixels is None else pixels
            # Asked only now: the TIFF and HEIF readers turn the pixels and then clear the tag.
            swap, flip = _ORIENTATIONS.get(_orientation(image), (False, None))
        pixels = cv2.transpose(pixels) if swap else pixels
        return pixels if flip is None else cv2.flip(pixels, flip, pixels)

    def _plain_jpeg(self, image: Image.Image) -> Pixels | None:
        """The usual upload, in a third of Pillow's time. Pillow judges any file with a flaw."""
        if image.format in ("JPEG", "MPO") and image.mode in ("RGB", "L"):
            with suppress(ValueError):
                pixels: Pixels = simplejpeg.decode_jpeg(self.data)
                return pixels
        return None

    @contextmanager
    def _opened(self) -> Iterator[Image.Image]:
        try:
            with Image.open(io.BytesIO(self.data), formats=FORMATS) as image:
                yield image
        except (QuadtextError, MemoryError):
            raise
        except UnidentifiedImageError:
            raise self._unidentified() from None
        except Image.DecompressionBombError:
            limit = self._limits.max_pixels / 1e6
            raise TooLargeError(f"the image is over the limit of {limit:g} megapixels") from None
        except Exception as error:  # Decoders raise errors of many kinds for a damaged file.
            raise BadImageError(f"the image is damaged or cut short: {error}") from error

    def _unidentified(self) -> QuadtextError:
        for name in FORMATS:
            recognises = Image.OPEN[name][1]
            if recognises and recognises(self.data[:16]) is True:
                return BadImageError(
                    f"the {name} image is damaged or cut short, or its kind of samples is not known"
                )
        if b"%PDF-" in self.data[:1024]:
            return UnsupportedImageError("this is a PDF: send its pages as images")
        return UnsupportedImageError(f"not an image of a supported kind: {', '.join(FORMATS)}")


def _page_frames(image: Image.Image) -> Iterator[int]:
    """Move the image to each page in turn. Only a TIFF has several; thumbnails are not pages."""
    yield image.tell()
    frame = 0
    while image.format == "TIFF":
        frame += 1
        try:
            image.seek(frame)
        except EOFError:
            return
        if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & _REDUCED_COPY:
            yield frame
        elif frame > 10_000:
            raise BadImageError("the TIFF image has over 10,000 thumbnails")


def _orientation(image: Image.Image) -> int:
    """Browsers show an image with damaged EXIF data as it is stored."""
    with suppress(SyntaxError, ValueError, TypeError, OSError, struct.error):
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    return 1


def load_first_page(path: Path) -> Pixels:
    """An image of a labelled set."""
    try:
        return Document(path.read_bytes()).page(0)
    except (QuadtextError, OSError) as error:
        raise DatasetError(f"{path}: {error}") from error
