"""What is known of a page before and after it is decoded."""

from dataclasses import dataclass
from typing import Protocol

from quadtext.arrays import Pixels
from quadtext.schema import Page

# Pixels nearer to square than this are read as they are. Beyond the second, the file is wrong.
_NEARLY_SQUARE, _LEAST_SQUARE = 1.1, 4.5
_COPY_OVERHEAD = 20_000_000


@dataclass(frozen=True, slots=True)
class PageInfo:
    """A page as a viewer shows it.

    resolution: pixels a unit, across and down. The unit is an inch if `in_inches`.
    decode_bytes: the most memory that decoding takes, with the pixels that it gives.
    turn: an EXIF orientation that sets the text upright, but that browsers do not apply.
    """

    number: int
    width: int
    height: int
    resolution: tuple[float, float] = (1, 1)
    in_inches: bool = False
    decode_bytes: int = 0
    turn: int = 1

    @property
    def dpi(self) -> float | None:
        return self.resolution[0] if self.in_inches else None

    @property
    def stretch(self) -> tuple[float, float]:
        """The factors, across and down, that make the pixels square."""
        finest = max(self.resolution)
        if _NEARLY_SQUARE < finest / min(self.resolution) <= _LEAST_SQUARE:
            return finest / self.resolution[0], finest / self.resolution[1]
        return 1, 1

    @property
    def pixels(self) -> int:
        """How many are read."""
        return round(self.width * self.height * max(self.stretch))

    @property
    def held_bytes(self) -> int:
        return 3 * self.pixels

    @property
    def peak_bytes(self) -> int:
        """Through decoding, and then stretching and turning, each of which makes a copy."""
        copies = (self.stretch != (1, 1)) + (self.turn != 1)
        copying = 3 * self.width * self.height + copies * (self.held_bytes + _COPY_OVERHEAD)
        return max(self.decode_bytes, copying)

    @property
    def page(self) -> Page:
        across, down = (round(value, 1) if self.in_inches else None for value in self.resolution)
        return Page(
            width=self.width,
            height=self.height,
            dpi=across,
            dpi_y=None if down == across else down,
            number=self.number,
        )


@dataclass(frozen=True, slots=True, eq=False)
class DecodedPage:
    pixels: Pixels
    info: PageInfo
    source: "PageSource"


class PageSource(Protocol):
    """A file of some format. Several threads may call it."""

    count: int

    def describe(self, number: int) -> PageInfo: ...

    def decode(self, info: PageInfo) -> Pixels: ...

    def close(self) -> None: ...
