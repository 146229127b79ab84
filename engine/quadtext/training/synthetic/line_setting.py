# ruff: noqa: RUF001
"""One line of print, set from cached glyphs. That is several times as fast as FreeType."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import cv2
import numpy as np

from quadtext.arrays import Pixels
from quadtext.training.synthetic.fonts import EM, Font, Glyph
from quadtext.training.synthetic.line_texts import LineText

# Outlines are reduced from large glyphs, and the others are fitted to the pixels by FreeType.
Rendering = Literal["outline", "hinted", "bitmap"]
# The first letters of the pairs that most fonts kern.
_KERNED = re.compile("[TVWY](?=[Aacegorsuy.,-])|[FP](?=[A.,])|[AL](?=[TVWY’])|[rvwy](?=[.,])")
_LIGATURES = {"fi": "\ufb01", "fl": "\ufb02"}
Placed = tuple[Pixels, int, int]


@dataclass(frozen=True, slots=True, eq=False)
class SetLine:
    """ink: (H, W), with no margin. `baseline` is from its top, and `size` the font's in pixels."""

    ink: Pixels
    baseline: float
    size: int


def set_line(
    rng: random.Random, font: Font, line: LineText, size: int, rendering: Rendering
) -> SetLine:
    if rendering != "outline":
        glyph = partial(font.hinted, size=size, smooth=rendering == "hinted")
        placed = _placed(rng, font, line, size, glyph)
        # A bitmap this small may lose a thin sign altogether.
        if all(ink.size for ink, _, _ in placed):
            return SetLine(*_merged(placed), size)
    placed = _placed(rng, font, line, EM, font.glyph)
    if line.style == "segment" and rng.random() < 0.6:
        placed += _unlit_segments(rng, font, line.text)
    elif line.style == "form" and font.is_monospaced and rng.random() < 0.6:
        placed = [_typed(rng, *each) for each in placed]
    ink, baseline = _merged(placed)
    if rng.random() < 0.08:  # Ink spreads.
        ink = cv2.dilate(ink, np.ones((2, 2), np.uint8))
    height, width = (max(round(side * size / EM), 1) for side in ink.shape)
    if size < 0.7 * EM:
        ink = cv2.blur(ink, (round(EM / size),) * 2, borderType=cv2.BORDER_REPLICATE)
    return SetLine(cv2.resize(ink, (width, height)), baseline * size / EM, size)


def _placed(
    rng: random.Random,
    font: Font,
    line: LineText,
    size: int,
    glyph_of: Callable[[str], Glyph | None],
) -> list[Placed]:
    """Each glyph's ink, and where its corner is from the start of the baseline."""
    text, gap, tracking, kerned = line.text, font.space * size / EM, 0.0, set()
    if not font.is_monospaced:
        gap *= rng.choice([1, 1, rng.uniform(0.8, 1.1), rng.uniform(1, 2.6)])
        if rng.random() < 0.1 and text.isascii():
            tracking = size * rng.uniform(-0.04, 0.16)
        elif rng.random() < 0.6:
            for pair, ligature in _LIGATURES.items():
                if pair in text and font.glyph(ligature):
                    text = text.replace(pair, ligature)
            kerned = {match.start() for match in _KERNED.finditer(text)}
    elif rng.random() < 0.15:
        tracking = size * rng.uniform(-0.06, 0.1)
    placed, pen, drop = [], rng.random(), 0
    for index, character in enumerate(text):
        if character == " ":
            wide = rng.random() < line.wide_gaps
            pen += gap + 2 * max(tracking, 0) + (size * rng.uniform(0.3, 2.2) if wide else 0)
            if wide and line.style == "form":  # What is filled in misses the line of its label.
                drop = round(size * rng.uniform(-0.15, 0.15))
        elif glyph := glyph_of(character):
            placed.append((glyph.ink, round(pen) + glyph.left, glyph.top + drop))
            pen += glyph.advance + tracking - (0.08 * size if index in kerned else 0)
    return placed


def _merged(placed: list[Placed]) -> tuple[Pixels, int]:
    """The glyphs as one mask, and its baseline."""
    left, top = min(x for _, x, _ in placed), min(y for _, _, y in placed)
    right = max(x + ink.shape[1] for ink, x, _ in placed)
    bottom = max(y + len(ink) for ink, _, y in placed)
    mask = np.zeros((bottom - top, right - left), np.uint8)
    for ink, x, y in placed:
        rows, columns = ink.shape
        area = mask[y - top : y - top + rows, x - left : x - left + columns]
        np.maximum(area, ink, out=area)
    return mask, -top


def _typed(rng: random.Random, ink: Pixels, x: int, y: int) -> Placed:
    """A typewriter strikes each letter with its own force, and a little out of line."""
    struck = cv2.convertScaleAbs(ink, alpha=rng.uniform(0.75, 1.3))
    return struck, x + round(rng.gauss(0, 0.7)), y + round(rng.gauss(0, 0.7))


def _unlit_segments(rng: random.Random, font: Font, text: str) -> list[Placed]:
    """The faint eights behind a display's digits, and in its empty places before them."""
    eight = font.glyph("8")
    assert eight
    ghost = cv2.convertScaleAbs(eight.ink, alpha=rng.uniform(0.04, 0.17))
    pens, pen = [-eight.advance] * rng.randint(0, 1), 0.0
    for character in text:
        pens += [pen] * (character not in ".:")
        pen += glyph.advance if (glyph := font.glyph(character)) else 0
    return [(ghost, round(pen + 0.5) + eight.left, eight.top) for pen in pens]
