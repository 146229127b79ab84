"""The segments at the head of a JPEG file."""

from collections.abc import Iterator

_SCAN, _JFIF, _ADOBE = 0xDA, 0xE0, 0xEE
# Baseline, extended and progressive Huffman coding: what every PDF viewer decodes.
_USUAL_FRAMES = {0xC0, 0xC1, 0xC2}


def segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """The marker, start and end of each, up to the first scan's header or the first flaw."""
    start = 2
    while start + 4 < len(data) and data[start] == 0xFF and 0xC0 <= data[start + 1] < 0xFF:
        marker, end = data[start + 1], start + 2 + int.from_bytes(data[start + 2 : start + 4])
        yield marker, start, end
        if marker == _SCAN:
            return
        start = end


def first_scan_channels(data: bytes) -> int:
    """Zero if the file's head has a flaw."""
    return next((data[start + 4] for marker, start, _ in segments(data) if marker == _SCAN), 0)


def without_metadata(data: bytes) -> bytes | None:
    """The coded pixels and their tables, without the camera's notes or any appended file.

    None if the file has a flaw, or an unusual coding.
    """
    found = list(segments(data))
    markers = {marker for marker, _, _ in found}
    if _SCAN not in markers or markers.isdisjoint(_USUAL_FRAMES):
        return None
    if (last := data.find(b"\xff\xd9", found[-1][2])) < 0:
        return None
    kept = [data[start:end] for m, start, end in found if m <= _JFIF or m == _ADOBE]
    return b"".join([data[:2], *kept, memoryview(data)[found[-1][2] : last + 2]])
