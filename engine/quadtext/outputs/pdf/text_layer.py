"""Words as invisible text in a PDF's content stream."""

import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from math import inf
from statistics import median
from typing import NamedTuple

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats
from quadtext.schema import Result

# The blank font's metrics, in ems.
_ADVANCE, _DESCENT = 0.5, 0.2
# A word is on the page already if characters of about its size fill this share of its length.
# Each counts as wider by a share of its height, since a short word's quad may lie beside it.
_FILLED, _SIZE_RATIO, _SLACK = 0.4, 3, 0.3
# Detected quads have a margin, and may overlap. Viewers part words only at a gap, in line heights.
_LEAST_GAP = 0.2
# Viewers start a paragraph at a change of size, so a line this near to the last size takes it.
_SAME_SIZE = 0.2
# They break up a line that slopes. So up to this tilt, one that rises by less than its own height
# is set level about its centre.
_LEVEL_SINE = 0.15


class _Word(NamedTuple):
    text: str
    centre: complex
    length: float
    height: float


class TextLayer:
    """One document's text. A character's code is its place in `characters`, counted from 1."""

    def __init__(self) -> None:
        self._codes: dict[str, str] = {}

    @property
    def characters(self) -> str:
        return "".join(self._codes)

    def page(self, result: Result, matrix: Floats, letters: Floats) -> bytes:
        """Operators for inside BT and ET, with a font of size 1. See `Backdrop` for the rest."""
        quads = _mapped([word.quad for word in result.words], matrix)
        wanted = (~_already_there(quads, letters)).tolist()
        frames = _mapped([line.quad for line in result.lines], matrix)
        # Points and vectors are complex numbers here: most lines are too short for NumPy to pay.
        word_axes, line_axes = (
            (geometry.axes(each) @ [1, 1j]).tolist() for each in (quads, frames)
        )
        centres = (quads.mean(1) @ [1, 1j]).tolist()
        lines: list[list[_Word]] = [[] for _ in result.lines]
        for word, centre, axes, keep in zip(result.words, centres, word_axes, wanted, strict=True):
            if word.text and keep:
                lines[word.line].append(_Word(word.text, centre, abs(axes[0]), abs(axes[1])))
        commands, size = list[str](), 0.0
        for words, (along, _) in zip(lines, line_axes, strict=True):
            if words and along and (height := median(word.height for word in words)):
                size = size if abs(height - size) < _SAME_SIZE * size else height
                commands += self._line(words, along, size)
        return "\n".join(commands).encode()

    def _line(self, words: list[_Word], along: complex, height: float) -> Iterator[str]:
        """The words share a baseline and a size, so that viewers keep them on one line."""
        level = min(abs(along.real), abs(along.imag)) < min(height, _LEVEL_SINE * abs(along))
        along /= abs(along)
        along = complex(round(along.real), round(along.imag)) if level else along
        baseline = median((word.centre / along).imag for word in words) - (0.5 - _DESCENT) * height
        words = sorted(words, key=lambda word: (word.centre / along).real)
        starts = [(word.centre / along).real - word.length / 2 for word in words]
        ends = [start + word.length for start, word in zip(starts, words, strict=True)]
        for n, (before, after) in enumerate(pairwise(words)):
            squeeze = max(ends[n] + _LEAST_GAP * height - starts[n + 1], 0) / 2
            ends[n] -= min(squeeze, before.length / 3)
            starts[n + 1] += min(squeeze, after.length / 3)
        a, b = height * along.real, height * along.imag
        for word, start, end, following in zip(
            words, starts, ends, [*starts[1:], -inf], strict=True
        ):
            shown = self._shown(text := _visual(word.text), (end - start) / height)
            if not level:  # Poppler would break the word wherever it has risen by half a point.
                whole = text.encode("utf-16-be", "replace").hex()
                shown = f" /Span <</ActualText <feff{whole}>>> BDC{shown} EMC"
            space = self._shown(" ", (following - end) / height) if following > end else ""
            at = complex(start, baseline) * along
            yield f"{a:.3f} {b:.3f} {-b:.3f} {a:.3f} {at.real:.2f} {at.imag:.2f} Tm{shown}{space}"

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
    if not len(letters) or not len(quads):
        return there
    letters = letters[np.argsort(letters[:, 1] + letters[:, 3])]
    centres, sizes = (letters[:, :2] + letters[:, 2:]) / 2, abs(letters[:, 2:] - letters[:, :2])
    sides = geometry.sides(quads).clip(1e-3)
    units = geometry.axes(quads) / sides[..., None]
    tallest = _SIZE_RATIO * np.maximum(sides[:, 1], np.median(sides[:, 1]))
    reach = geometry.bounds(quads)[:, 1::2] + tallest[:, None] * [-0.5, 0.5]
    for index, (low, high) in enumerate(np.searchsorted(centres[:, 1], reach)):
        # All in the word's own axes: along it, then across it.
        offsets = abs((centres[low:high] - quads[index].mean(0)) @ units[index].T)
        extents = sizes[low:high] @ abs(units[index].T)
        extents[:, 0] += _SLACK * extents[:, 1]
        most = np.minimum(extents, sides[index])
        shared = ((extents + sides[index]) / 2 - offsets).clip(0, most)
        alike = (shared[:, 1] > most[:, 1] / 2) & (extents[:, 1] < tallest[index])
        there[index] = shared[alike, 0].sum() > _FILLED * sides[index, 0]
    return there
