"""Pages of print for the detector: prose, tables, forms, receipts and source code."""

import random
from itertools import pairwise

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.training.data.corpus import Scene
from quadtext.training.synthetic import fields, media
from quadtext.training.synthetic.fonts import FontLibrary, Style
from quadtext.training.synthetic.prose import CODE, Prose
from quadtext.training.synthetic.sheets import Column, Galley, Sheet
from quadtext.training.synthetic.texts import label_casing

_SECTIONS = {
    "report": [Column.paragraph] * 5 + [Column.table] * 3 + [Column.listing, Column.figure],
    "form": [Column.form] * 4 + [Column.table, Column.paragraph],
    "receipt": [Column.prices] * 3 + [Column.table, Column.paragraph],
    "code": [Column.listing] * 3 + [Column.paragraph],
    "strings": [Column.paragraph, Column.listing],
}
_MONOSPACED = {"report": 0.1, "form": 0.4, "receipt": 0.6, "code": 0.9, "strings": 0.7}


class PageWriter:
    def __init__(self, fonts: FontLibrary, prose: Prose) -> None:
        self._fonts, self._prose = fonts, prose

    def page(self, rng: random.Random, height: int, width: int) -> Scene:
        """A piece of a page. Its words may cross the edges."""
        kind = rng.choice(["report", "report", "form", "form", "receipt", "code", "strings"])
        # The heat map must see print that is too small to read, to ask for a closer look.
        size = rng.uniform(4, 8.5) if rng.random() < 0.08 else 8.5 * 5 ** rng.random() ** 1.7
        fine = 2 if size < 8.5 or (size < 14 and rng.random() < 0.5) else 1
        quarters = rng.choice([0] * 14 + [1, 2, 3])
        shape = (fine * height, fine * width)[:: -1 if quarters % 2 else 1]
        sheet, size = Sheet(rng, *shape), size * fine
        self._fill(rng, sheet, kind, size)
        ink, quads = _posed(rng, sheet, quarters)
        old = kind in ("report", "form") and size > 17 and rng.random() < 0.5
        medium = media.any_medium(rng, till=kind == "receipt" and rng.random() < 0.6, old=old)
        image = medium(rng, ink, round(size))
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
        return Scene(image, quads / np.float32(fine), np.ones(len(quads), bool))

    def _fill(self, rng: random.Random, sheet: Sheet, kind: str, size: float) -> None:
        height, width = sheet.ink.shape
        style: Style = "mono" if rng.random() < _MONOSPACED[kind] else "print"
        style = "form" if kind == "form" and rng.random() < 0.5 else style
        text = self._galley(rng, self._words(rng, kind), style, size)
        words = " ".join(rng.choice([fields.amount, fields.value])(rng) for _ in range(14)).split()
        values = text if kind in ("code", "strings") else self._galley(rng, words, style, size)
        edges = [rng.uniform(-0.15, 0.12) * width, rng.uniform(0.88, 1.15) * width]
        if kind == "report" and width > 30 * size and rng.random() < 0.5:
            edges.insert(1, rng.uniform(0.3, 0.7) * width)
        leading = size * rng.choice([rng.uniform(0.98, 1.3), rng.uniform(1.15, 2)])
        apart = rng.choice([0.7, 0.7, 2, height / size / 2])
        for left, right in pairwise(edges):
            column = Column(rng, sheet, text, values, left, right - size, leading)
            y = rng.uniform(-size, (1 + apart) * size)
            while y < height:
                rows = y + leading * np.arange(rng.randint(1, 9 if apart < 3 else 2))
                rng.choice(_SECTIONS[kind])(column, rows.tolist())
                y = rows[-1] + leading + size * apart * rng.random()
                if rng.random() < 0.15 and y < height:
                    large = size * rng.uniform(1.1, 2.6)
                    title = self._prose.phrase(rng, "en", 24)
                    title = rng.choice([str.upper, str.title])(title)
                    heading = self._galley(rng, title.split(), "print", large)
                    sheet.write(
                        heading, left, column.right, y + 0.2 * large, 9, rng.choice([0, 0.5])
                    )
                    y += 1.5 * large

    def _words(self, rng: random.Random, kind: str) -> list[str]:
        prose = self._prose
        if kind == "code":
            names = [prose.word(rng, "en") for _ in range(8)]
            lines = [fields.terminal(rng, names), *(prose.phrase(rng, CODE, 50) for _ in range(4))]
            return " ".join(lines).split()
        if kind == "strings":
            return [self._string(rng) for _ in range(6)]
        if kind == "report" and prose.unknown_languages and rng.random() < 0.15:
            language = rng.choice(prose.unknown_languages)
            count = rng.choice([2, 8]) if language in ("zh", "ja", "th") else 1
            return [
                "".join(prose.word(rng, language)[:8] for _ in range(rng.randint(1, count)))
                for _ in range(14)
            ]
        language = prose.language(rng) if rng.random() < 0.25 else "en"
        words = " ".join(prose.phrase(rng, language, 40) for _ in range(4)).split()
        for _ in range(rng.choice([0, 2, 5])):
            extra = rng.choice([fields.separator(rng), fields.number(rng), rng.choice("IaA1$%#")])
            words.insert(rng.randrange(len(words)), extra)
        if kind != "report":
            casing = label_casing(rng)
            words = [casing(word) + ":" * (rng.random() < 0.15) for word in words]
        return " ".join(words).split()

    def _string(self, rng: random.Random) -> str:
        """A long run of characters without a space."""
        names = [self._prose.word(rng, "en") for _ in range(4)]
        random_string = fields.filled(rng, rng.choice("?~#") * rng.randint(12, 48))
        zone = fields.machine_readable(rng, names[:2])
        return rng.choice([random_string, zone, zone, rng.choice("/._-").join(names)])

    def _galley(self, rng: random.Random, words: list[str], style: Style, size: float) -> Galley:
        sample = "".join(filter(str.isalpha, "".join(words)[:12]))
        fonts = [
            self._fonts.covering(rng, sample, style) or self._fonts.pick(rng, style) for _ in "ab"
        ]
        return Galley.set(rng, max(fonts, key=lambda font: font.is_regular), words, size)


def _posed(rng: random.Random, sheet: Sheet, quarters: int) -> tuple[Pixels, Floats]:
    """The ink and its words' quads, turned by quarters, and at times askew or seen from aside."""
    height, width = sheet.ink.shape
    boxes = np.concatenate(sheet.labels).astype(np.float32)
    quads = boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    angle = rng.choice([0] * 6 + [rng.gauss(0, 1.2)] * 3 + [rng.gauss(0, 8), rng.uniform(-45, 45)])
    if not (quarters or angle):
        return sheet.ink, quads
    size = (height, width) if quarters % 2 else (width, height)
    source = geometry.rectangle(0, 0, width, height)
    target = source - source.mean(0)
    if abs(angle) > 2:
        target[:, 0] *= 1 + rng.uniform(-0.12, 0.12) * geometry.CORNER_SIGNS[:, 1]
    turn = cv2.getRotationMatrix2D((0, 0), 90 * quarters + angle, 1)[:, :2]
    target = (target @ turn.T + np.divide(size, 2)).astype(np.float32)
    ink = cv2.warpPerspective(
        sheet.ink, cv2.getPerspectiveTransform(source - 0.5, target - 0.5), size
    )
    # A word that the sheet's edge has cut is labelled as far as it is drawn.
    quads = quads.clip(0, np.array([width, height], np.float32))
    quads = quads[(quads[:, 2] - quads[:, 0] > 2).all(1)]
    matrix = cv2.getPerspectiveTransform(source, target)
    points = np.dstack([quads, np.ones((len(quads), 4))]) @ matrix.T
    return ink, np.asarray(points[..., :2] / points[..., 2:], np.float32)
