"""Fonts as caches of glyph bitmaps, from which lines are composed far faster than by FreeType."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageFont

from quadtext.arrays import Pixels
from quadtext.errors import DatasetError

EM = 40
_SUFFIXES = {".ttf", ".otf", ".woff"}
_NOT_LETTERS = re.compile(
    "symbol|dings|marlett|d050000|math|initials|keyb|emoji|icons|hairline|_[KI]\\.|awesome", re.I
)
# Signs and screens mostly use these kinds of face, so their families are drawn more often.
_EVERYDAY = re.compile(
    "sans|heros|arimo|roboto|inter|lato|gothic|din|road|barlow|gillius|universalis|carlito|tahoma"
    "|adventor|serif|termes|montserrat|archivo|franklin|hind|oswald|overpass|jost|ubuntu",
    re.I,
)


@dataclass(frozen=True, slots=True, eq=False)
class Glyph:
    """A (H, W) bitmap, its offset from the pen on the baseline, and the pen's advance."""

    ink: Pixels
    left: int
    top: int
    advance: float

    def scaled(self, factor: float) -> "Glyph":
        ink = cv2.resize(self.ink, None, fx=factor, fy=factor)
        return Glyph(
            ink, round(self.left * factor), round(self.top * factor), self.advance * factor
        )


class Font:
    def __init__(self, path: Path) -> None:
        self._face = ImageFont.truetype(path, EM, layout_engine=ImageFont.Layout.BASIC)
        self._glyphs: dict[str, Glyph | None] = {}
        self._missing = self._draw("\U0010fffd").ink
        self.space = max(self._face.getlength(" "), 0.22 * EM)
        self.has_letters = all(self.glyph(character) for character in "AEZaegz019")
        self.only_capitals = self.has_letters and sum(map(self._likeness, "aegr")) > 2.4

    def glyph(self, character: str) -> Glyph | None:
        """None where the font lacks the character."""
        if character not in self._glyphs:
            glyph = self._draw(character)
            present = glyph.ink.any() and not np.array_equal(glyph.ink, self._missing)
            self._glyphs[character] = glyph if present else None
        return self._glyphs[character]

    def shown(self, text: str) -> str:
        """What a reader sees when the font draws `text`."""
        return "".join(filter(self.glyph, text.upper() if self.only_capitals else text))

    def _draw(self, character: str) -> Glyph:
        mask, (left, top) = self._face.getmask2(character, "L", anchor="ls")
        ink = np.array(mask, np.uint8).reshape(mask.size[::-1])
        x, y, width, height = cv2.boundingRect(ink) if ink.size else (0, 0, 0, 0)
        ink = ink[y : y + height, x : x + width]
        return Glyph(ink, left + x, top + y, self._face.getlength(character))

    def _likeness(self, letter: str) -> float:
        """The correlation between a letter's shape and its capital's."""
        small, capital = (
            cv2.resize(self._draw(form).ink, (12, 12), interpolation=cv2.INTER_AREA)
            for form in (letter, letter.upper())
        )
        return float(cv2.matchTemplate(small, capital, cv2.TM_CCOEFF_NORMED)[0, 0])


class FontLibrary:
    """Every usable font under some folders, drawn by family so that no large one dominates."""

    def __init__(self, folders: Iterable[Path]) -> None:
        families = defaultdict(list)
        folders = list(folders)
        for path in sorted(path for folder in folders for path in folder.rglob("*")):
            if path.suffix.lower() in _SUFFIXES and not _NOT_LETTERS.search(path.name):
                try:
                    font = Font(path)
                except (OSError, cv2.error):  # Damaged, made of fixed bitmaps, or without letters.
                    continue
                if font.has_letters:
                    families[re.split("-latin|[-_.](?![a-z])|\\.", path.name)[0]].append(font)
        if not families:
            raise DatasetError(f"no fonts with Latin letters in {', '.join(map(str, folders))}")
        self.families = list(families.values())
        self._draws = [
            fonts
            for name, fonts in families.items()
            for _ in range(3 if _EVERYDAY.search(name) else 1)
        ]

    def pick(self, rng: random.Random) -> Font:
        return rng.choice(rng.choice(self._draws))
