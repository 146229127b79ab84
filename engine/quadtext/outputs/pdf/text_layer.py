"""Words as invisible text in a PDF's content stream."""

import unicodedata

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats
from quadtext.outputs.tree import lines_of
from quadtext.schema import Result

# The blank font's metrics, in ems.
_ADVANCE, _DESCENT = 0.5, 0.2
# A word is on the page already if characters of about its size fill this share of its length.
_FILLED, _SIZE_RATIO = 0.3, 3
# Detected quads have a margin, and may overlap. Viewers part words only at a gap, in line heights.
_LEAST_GAP = 0.2


class TextLayer:
    """One document's text. A character's code is its place in `characters`, counted from 1."""

    def __init__(self) -> None:
        self._codes: dict[str, str] = {}

    @property
    def characters(self) -> str:
        return "".join(self._codes)

    def page(self, result: Result, matrix: Floats, letters: Floats) -> bytes:
        """Operators for inside BT and ET, with a font of size 1. See `Backdrop` for the rest."""
        commands = []
        quads = _mapped([word.quad for word in result.words], matrix)
        wanted = ~_already_there(quads, letters)
        frames = _mapped([line.quad for line in result.lines], matrix)
        first = 0
        for frame, (_, words) in zip(frames, lines_of(result), strict=True):
            kept = [i for i, word in enumerate(words, first) if word.text and wanted[i]]
            first += len(words)
            if kept:
                texts = [result.words[i].text or "" for i in kept]
                commands += self._line(frame, quads[kept], texts)
        return "\n".join(commands).encode()

    def _line(self, frame: Floats, quads: Floats, texts: list[str]) -> list[str]:
        """The words share a baseline and a size, so that viewers keep them on one line."""
        along, down = geometry.axes(frame)
        length, thickness = np.hypot(*along), np.hypot(*down)
        if min(length, thickness) < 1e-3:
            return []
        along, up = along / length, -down / thickness
        height = float(np.median(geometry.sides(quads)[:, 1])) or thickness
        across = np.median((quads.mean(1) - frame[3]) @ up) - (0.5 - _DESCENT) * height
        spans = np.sort((quads[:, :2] + quads[:, [3, 2]] - 2 * frame[3]) @ along / 2)
        order = spans[:, 0].argsort(kind="stable")
        starts, ends = spans[order].T
        squeeze = (ends[:-1] + _LEAST_GAP * height - starts[1:]).clip(0) / 2
        widths = ends - starts
        ends[:-1] -= np.minimum(squeeze, widths[:-1] / 3)
        starts[1:] += np.minimum(squeeze, widths[1:] / 3)
        origins = frame[3] + across * up + starts[:, None] * along
        (a, b), (c, d), commands = (height * along).tolist(), (height * up).tolist(), []
        gaps = [*(starts[1:] - ends[:-1]).tolist(), 0]
        columns = order.tolist(), origins.tolist(), (ends - starts).tolist(), gaps
        for index, (x, y), width, gap in zip(*columns, strict=True):
            command = f"{a:.3f} {b:.3f} {c:.3f} {d:.3f} {x:.2f} {y:.2f} Tm"
            command += self._shown(_visual(texts[index]), width / height)
            commands.append(command + self._shown(" ", gap / height) if gap > 0 else command)
        return commands

    def _shown(self, text: str, ems: float) -> str:
        for character in text:
            if character not in self._codes:
                self._codes[character] = f"{len(self._codes) + 1:04X}"
        percent = max(100 * ems / (_ADVANCE * len(text)), 0.1)
        return f" {percent:.2f} Tz <{''.join(map(self._codes.__getitem__, text))}> Tj"


def _mapped(quads: list[object], matrix: Floats) -> Floats:
    return np.asarray(
        np.reshape(np.array(quads, float), (-1, 4, 2)) @ matrix[:, :2].T + matrix[:, 2]
    )


def _visual(text: str) -> str:
    """A PDF holds characters from left to right, and its viewers work out the logical order."""
    if text.isascii() or not any(unicodedata.bidirectional(c) in ("R", "AL") for c in text):
        return text
    from bidi import get_display

    return str(get_display(text))


def _already_there(quads: Floats, letters: Floats) -> Flags:
    """Sizes are compared so that a large watermark does not hide the scanned words under it."""
    there = np.zeros(len(quads), bool)
    if not len(letters):
        return there
    letters = letters[np.argsort(letters[:, 1] + letters[:, 3])]
    centres, sizes = (letters[:, :2] + letters[:, 2:]) / 2, abs(letters[:, 2:] - letters[:, :2])
    sides = geometry.sides(quads).clip(1e-3)
    units = geometry.axes(quads) / sides[..., None]
    bands = np.searchsorted(centres[:, 1], geometry.bounds(quads)[:, 1::2])
    for index, (centre, (low, high)) in enumerate(zip(quads.mean(1), bands, strict=True)):
        inside = (abs((centres[low:high] - centre) @ units[index].T) < sides[index] / 2).all(1)
        widths, heights = (sizes[low:high][inside] @ abs(units[index].T)).T
        length, height = sides[index]
        there[index] = widths[heights < _SIZE_RATIO * height].sum() > _FILLED * length
    return there
