"""The directories of a TIFF file.

Pillow stops at a directory that it has no mode for, such as a mask's, and takes a time that grows
with a page's number to reach it. So the chain is walked here, and Pillow is shown one page.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress

from PIL.ExifTags import Base as Tag

from quadtext.errors import TooLargeError

SHORT, _LONG = 3, 4
_REDUCED_OR_MASK, _OLD_REDUCED, _MASK_PHOTOMETRIC = 0b101, 2, 4
_MOST_ENTRIES = 2_000_000

Directory = dict[int, tuple[int, int]]
"""The type and value of each tag that holds one whole number."""


def _layout(data: bytes) -> tuple[str, str, str]:
    """The struct codes of the byte order, of an offset, and of a directory's length."""
    order = "<" if data.startswith(b"II") else ">"
    return (order, "Q", "Q") if 43 in data[2:4] else (order, "I", "H")


def directories(data: bytes) -> Iterator[tuple[int, Directory]]:
    """Each directory with its offset. One that is cut short is given empty, and ends the chain."""
    order, pointer, length = _layout(data)
    size = struct.calcsize(pointer)
    entry, budget = struct.Struct(f"{order}HH{pointer}{size}s"), _MOST_ENTRIES
    seen, offset = {0}, -1
    with suppress(struct.error, OverflowError):
        (offset,) = struct.unpack_from(order + pointer, data, size)
        while offset not in seen:
            seen.add(offset)
            (entries,) = struct.unpack_from(order + length, data, offset)
            start = offset + struct.calcsize(length)
            end = start + entries * entry.size
            (following,) = struct.unpack_from(order + pointer, data, end)
            if (budget := budget - entries - 10) < 0:
                raise TooLargeError(f"the TIFF image is over the limit of {_MOST_ENTRIES:,} tags")
            tags = {
                tag: (kind, struct.unpack_from(order + "HI"[kind == _LONG], value)[0])
                for tag, kind, count, value in entry.iter_unpack(data[start:end])
                if count == 1 and kind in (SHORT, _LONG)
            }
            yield offset, tags
            offset = following
        return
    yield offset, {}


def page_offsets(data: bytes) -> list[int | None]:
    """None for a page that is cut off. Thumbnails and masks count only if there is nothing else."""
    found = [(offset if tags else None, _is_page(tags)) for offset, tags in directories(data)]
    return [offset for offset, is_page in found if is_page] or [found[0][0] if found else None]


def _is_page(tags: Directory) -> bool:
    new_kind, old_kind, photometric = (
        tags.get(tag, (0, 0))[1]
        for tag in (Tag.NewSubfileType, Tag.SubfileType, Tag.PhotometricInterpretation)
    )
    return not (
        new_kind & _REDUCED_OR_MASK or old_kind == _OLD_REDUCED or photometric == _MASK_PHOTOMETRIC
    )


class PageFile(io.BytesIO):
    """The file, uncopied, with a header that points at one page's directory."""

    def __init__(self, data: bytes, offset: int) -> None:
        super().__init__(data)
        order, pointer, _ = _layout(data)
        self._header = data[: struct.calcsize(pointer)] + struct.pack(order + pointer, offset)

    def read(self, size: int | None = -1, /) -> bytes:
        start, part = self.tell(), super().read(size)
        header = self._header[start : start + len(part)]
        return header + part[len(header) :] if header else part
