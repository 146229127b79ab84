"""Fonts, which draw text through FreeType or, far faster, from a cache of glyph bitmaps."""

import random
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import accumulate, groupby
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from PIL import ImageDraw, ImageFont

from quadtext.arrays import Pixels
from quadtext.errors import DatasetError
from quadtext.recognition.alphabet import script_of

EM = 40
Style = Literal["sign", "print", "mono", "form", "plate", "segment"]
_SUFFIXES = {".ttf", ".otf", ".ttc", ".woff"}
_NOT_LETTERS = re.compile(
    "symbol|ding[sb.]|marlett|d050000|math|initials|keyb|emoji|icons|hairline|_[KI]\\.|awesome"
    "|weather|seggchan|ocrbx|f500",
    re.I,
)
# Fontsource gives each font as a file for each of these subsets.
_SUBSET = re.compile("-(latin-ext|latin|vietnamese|cyrillic|greek)(?=-\\d00-)")
# Their small letters are capitals, but of other shapes than their large ones.
_UNICASE = re.compile("cinzel|rock-salt|syncopate|unica-one")
_SEGMENTS = re.compile("dseg", re.I)
# For each style: the families that it mostly uses, and how many times as often as the others.
_FAVOURED: dict[Style, tuple[str, float]] = {
    "sign": (
        "sans|heros|arimo|roboto|inter|lato|gothic|din|road|barlow|gillius|universalis|carlito"
        "|tahoma|adventor|serif|termes|montserrat|archivo|franklin|hind|oswald|overpass|jost|ubuntu",
        3,
    ),
    "print": (
        "liberation|arimo|tinos|cousine|dejavu|carlito|caladea|nimbus|texgyre|cmun|^noto.?s(ans|erif)$"
        "|roboto|opensans|^free|^pt|^inter|lato|source|plex|libertine|garamond|gelasio|tahoma|ubuntu"
        "|c059|p052|urw|literata|baskerville|crimson|merriweather|old-standard|fira-sans|cantarell",
        16,
    ),
    "mono": (
        "mono(?!-one)|code|cour|cousine|hack|consol|terminus|ocr|3270|agave|spleen|vt323|doto"
        "|dotgothic|cursor|anonymous|special-elite",
        200,
    ),
    "form": (
        "liberation|nimbus|cour|cursor|^freemono$|special-elite|cutive|cmunt[tb]|cousine|termes|heros"
        "|c059|p052|urw|tinos|arimo|xanh|ocrb$",
        150,
    ),
    "segment": ("dseg7", 8),
    "plate": (
        "routed|rg2014|osp|barlow|oswald|bebas|share-tech|teko|condensed|narrow|antonio|b612|overpass"
        "|fjalla|league-gothic|pathway|rajdhani|khand|heros|dm-mono|saira|big-shoulders|ocrb$",
        40,
    ),
}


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


@lru_cache(maxsize=256)
def _face(path: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size)


@lru_cache(maxsize=512)
def _plain_face(path: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def _drawn(face: ImageFont.FreeTypeFont, character: str, mode: str = "L") -> Glyph:
    mask, (left, top) = face.getmask2(character, mode, anchor="ls")
    ink = np.frombuffer(bytes(mask), np.uint8).reshape(mask.size[::-1])
    x, y, width, height = cv2.boundingRect(ink) if ink.size else (0, 0, 0, 0)
    ink = ink[y : y + height, x : x + width].copy()
    return Glyph(ink, left + x, top + y, face.getlength(character, mode))


@lru_cache(maxsize=250_000)
def _hinted(path: Path, character: str, size: int, mode: str) -> Glyph:
    return _drawn(_plain_face(path, size), character, mode)


class _File:
    """One font file, and the glyphs that have been drawn from it at EM pixels."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.glyph = cache(self._glyph)

    @cached_property
    def face(self) -> ImageFont.FreeTypeFont:
        return _plain_face(self.path, EM)

    @cached_property
    def _missing(self) -> Pixels:
        return _drawn(self.face, "\U0010fffd").ink

    def _glyph(self, character: str) -> Glyph | None:
        try:
            glyph = _drawn(self.face, character)
            missing = not glyph.ink.size or np.array_equal(glyph.ink, self._missing)
        except OSError:  # A damaged outline.
            return None
        return None if missing else glyph


class Font:
    def __init__(self, paths: Sequence[Path]) -> None:
        """`paths` hold subsets of one font. A character comes from the first that has it."""
        self._files = [_File(path) for path in paths]
        self._holder = cache(self._first_with)
        self.glyph: Callable[[str], Glyph | None] = cache(self._glyph)
        """A character at EM pixels. None where the font lacks it."""
        self.space = max(self._files[0].face.getlength(" "), 0.22 * EM)
        variant = self._files[0].face.getname()[1]
        self.is_regular = variant in ("Regular", "Book", "Roman", "Medium") and not re.search(
            "bold|ital|obli|black|light|thin|-[369]00-", paths[0].name, re.I
        )
        self.is_bold = bool(
            re.search("bold|black|heavy|-[679]00-", f"{paths[0].name} {variant}", re.I)
        )
        self.is_italic = bool(re.search("ital|obli|slant", f"{paths[0].name} {variant}", re.I))
        self.is_monospaced = self.space > 0.45 * EM
        self.has_letters = self.covers("AEGRaegr019")
        self.only_capitals = self.has_letters and (
            bool(_UNICASE.match(paths[0].name)) or sum(map(self._likeness, "aegr")) > 2.4
        )

    def hinted(self, character: str, size: int, *, smooth: bool) -> Glyph | None:
        """A character fitted to the pixels of a small size."""
        file = self._holder(character)
        try:
            return _hinted(file.path, character, size, "L" if smooth else "1") if file else None
        except OSError:  # Its hints are damaged.
            return Glyph(np.zeros((0, 0), np.uint8), 0, 0, 0)

    def covers(self, text: str) -> bool:
        return all(map(self.glyph, text.replace(" ", "")))

    def shown(self, text: str) -> str:
        """What a reader sees when the font draws a word."""
        return "".join(filter(self.glyph, text.upper() if self.only_capitals else text))

    def write(self, pen: ImageDraw.ImageDraw, x: float, y: int, word: str, size: int) -> float:
        """Draw a word that the font covers, hinted and shaped, on a baseline. Gives its end."""
        for file, run in groupby(word, self._holder):
            assert file
            text, face = "".join(run), _face(file.path, size)
            # Programmers' fonts would join != and -> into other signs.
            features = ["-calt"] if face.layout_engine == ImageFont.Layout.RAQM else None
            pen.text((x, y), text, 255, face, "ls", features=features)
            x += pen.textlength(text, face, features=features)
        return x

    def _first_with(self, character: str) -> _File | None:
        return next((file for file in self._files if file.glyph(character)), None)

    def _glyph(self, character: str) -> Glyph | None:
        file = self._holder(character)
        glyph = file.glyph(character) if file else None
        base = unicodedata.normalize("NFD", character)[0]
        # Some fonts fill the place of an accented letter with the bare one.
        bare = self.glyph(base) if glyph and base != character and base.isalpha() else None
        return None if glyph and bare and np.array_equal(glyph.ink, bare.ink) else glyph

    def _likeness(self, letter: str) -> float:
        """The correlation between a letter's shape and its capital's."""
        small, capital = (
            cv2.resize(glyph.ink, (12, 12), interpolation=cv2.INTER_AREA)
            for form in (letter, letter.upper())
            if (glyph := self.glyph(form))
        )
        return float(cv2.matchTemplate(small, capital, cv2.TM_CCOEFF_NORMED)[0, 0])


def font_families(folders: Iterable[Path]) -> dict[str, list[Font]]:
    """Every usable font under the folders."""
    files = defaultdict(list)
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        if path.suffix.lower() in _SUFFIXES and not _NOT_LETTERS.search(path.name):
            files[_SUBSET.sub("-latin", path.name)].append(path)
    families = defaultdict(list)
    for name, paths in files.items():
        try:
            font = Font(sorted(paths, key=lambda path: path.name != name))
        except (OSError, cv2.error):  # Damaged, made of fixed bitmaps, or without letters.
            continue
        families[re.split("-latin|[-_.](?![a-z])|\\.", name)[0]].append(font)
    if not any(font.has_letters for fonts in families.values() for font in fonts):
        raise DatasetError(f"no fonts with Latin letters in {', '.join(map(str, folders))}")
    return families


def _share(font: Font, style: Style) -> float:
    """How often a font is drawn, up to 1 for the usual one of the style."""
    if font.is_italic:
        return {"sign": 0.35, "plate": 0.02}.get(style, 0.12)
    if style in ("sign", "plate"):
        return 1 if font.is_bold or font.is_regular else 0.4
    return 1 if font.is_regular else 0.35


class FontLibrary:
    """Fonts, drawn by family so that no large one dominates."""

    def __init__(self, families: dict[str, list[Font]]) -> None:
        self._families = families
        self._draws: dict[object, tuple[list[Font], list[float]]] = {}

    def split(self) -> tuple["FontLibrary", "FontLibrary"]:
        """The families to train on, and the tenth that is kept for validation, chosen by name."""
        held_out = {n: f for n, f in self._families.items() if zlib.crc32(n.encode()) % 10 == 0}
        if len(held_out) < 5:
            return self, self
        rest = {name: fonts for name, fonts in self._families.items() if name not in held_out}
        return FontLibrary(rest), FontLibrary(held_out)

    def pick(self, rng: random.Random, style: Style = "sign") -> Font:
        """A font with the Latin letters."""
        font = self.covering(rng, "A", style)
        assert font
        return font

    def covering(self, rng: random.Random, text: str, style: Style = "sign") -> Font | None:
        """A font with all of the text's characters, if one is soon found."""
        letter = max(filter(str.isalpha, text + "A"))
        letter = "A" if letter.isascii() else letter
        # One letter of a script, or of one of Latin's Unicode blocks, tells which fonts to try.
        key = style, script_of(letter), ord(letter) // 128 * (script_of(letter) == "LATIN")
        if key not in self._draws:
            self._draws[key] = self._weighted(style, letter)
        fonts, totals = self._draws[key]
        drawn = (rng.choices(fonts, cum_weights=totals)[0] for _ in range(12 if fonts else 0))
        return next((font for font in drawn if font.covers(text)), None)

    def _weighted(self, style: Style, letter: str) -> tuple[list[Font], list[float]]:
        """The fonts that have this letter, and the running total of how often each is drawn."""
        names, times = _FAVOURED.get(style, ("", 1))
        fonts, weights = list[Font](), list[float]()
        for name, family in self._families.items():
            usable = [font for font in family if font.has_letters or letter != "A"]
            in_style = bool(_SEGMENTS.search(name)) == (style == "segment")
            if in_style and usable and usable[0].glyph(letter):
                shares = [_share(font, style) for font in usable]
                # Some families are only the italic or the bold of another.
                weight = max(shares) * (times if re.search(names, name, re.I) else 1)
                fonts += usable
                weights += [weight * share / sum(shares) for share in shares]
        return fonts, list(accumulate(weights))
