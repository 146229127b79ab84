"""A page that is one image."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, eq=False)
class Picture:
    """`size` is the page's, in points. `matrix` orients the image within the unit square.

    `data` is a JPEG file or, if `png_bits` gives the bits of a sample, a PNG's compressed rows.
    """

    size: tuple[float, float]
    matrix: list[float]
    data: bytes
    width: int
    height: int
    channels: int
    png_bits: int | None = None
    palette: bytes = b""
