"""Laying out a page's ink: paragraphs, tables, forms and figures, with each word's box."""

import random
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from quadtext.arrays import Floats, Pixels
from quadtext.training.synthetic import painting
from quadtext.training.synthetic.fonts import EM, Font
from quadtext.training.synthetic.scenes import MARGIN
from quadtext.training.synthetic.typesetting import typeset

# In ems: the least width and height of a lone sign's ink.
_LEAST_INK = (0.25, 0.5)


@dataclass(frozen=True, slots=True, eq=False)
class Galley:
    """One long line of words, from which a page's rows are cut. boxes: (N, 4) around their ink."""

    ink: Pixels
    boxes: Floats
    size: float

    @classmethod
    def set(cls, rng: random.Random, font: Font, words: list[str], size: float) -> "Galley":
        block = typeset(rng, font, [list(filter(None, map(font.shown, words))) or ["0"]])
        top, zoom = int(0.8 * EM), size / EM
        ink = cv2.resize(block.ink[top:], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        return cls(ink, (block.quads[:, ::2] - (0, top)).reshape(-1, 4) * zoom, size)

    def run(self, rng: random.Random, width: float, most: int) -> Floats:
        """The boxes of up to `most` words in a row that fit the width. There may be none."""
        first = rng.randrange(max(len(self.boxes) - min(most, 8), 1))
        boxes = self.boxes[first : first + most]
        return np.asarray(boxes[boxes[:, 2] - boxes[0, 0] <= width])


class Sheet:
    """Ink, and the labels of the words in it. A row's `y` is the top of its capitals, roughly."""

    def __init__(self, rng: random.Random, height: int, width: int) -> None:
        self.ink, self.labels = np.zeros((height, width), np.uint8), [np.zeros((0, 4))]
        self._rng, self._level = rng, rng.choice([255, 255, rng.randint(60, 255)])

    def write(
        self, galley: Galley, left: float, right: float, y: float, most: int = 99, align: float = 0
    ) -> float:
        """Write words between two edges, `align` of the way to the right. Gives their end."""
        boxes = galley.run(self._rng, right - left, most)
        if not len(boxes):
            return left
        start, end = int(boxes[0, 0]), int(boxes[:, 2].max()) + 1
        x, top = round(left + align * (right - left - end + start)), round(y - 0.45 * galley.size)
        area = self.area(x, top, x + end - start, top + len(galley.ink))
        shown = galley.ink[max(-top, 0) :, start + max(-x, 0) :]
        np.maximum(area, shown[: len(area), : area.shape[1]], out=area)
        half = np.maximum(boxes[:, 2:] - boxes[:, :2], np.multiply(_LEAST_INK, galley.size)) / 2
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2 + (x - start, top)
        half += MARGIN * galley.size
        self.labels.append(np.hstack([centres - half, centres + half]))
        return x + end - start

    def rule(self, x: float, y: float, right: float, bottom: float, dash: int = 0) -> None:
        """A level or upright line, or a frame. `dash` is the length of a level line's dashes."""
        x, y, right, bottom = map(round, (x, y, right, bottom))
        for start in range(x, right, round(1.6 * dash + 0.5)) if dash else [x]:
            end = start + dash - 1 if dash else right
            cv2.rectangle(self.ink, (start, y), (end, bottom), (self._level,), 1 + (dash > 6))

    def area(self, x: float, y: float, right: float, bottom: float) -> Pixels:
        x, y, right, bottom = (max(round(edge), 0) for edge in (x, y, right, bottom))
        return self.ink[y:bottom, x:right]


@dataclass(frozen=True, slots=True, eq=False)
class Column:
    """A column of a sheet. Each method fills the given rows with one kind of section."""

    rng: random.Random
    sheet: Sheet
    text: Galley
    values: Galley
    left: float
    right: float
    leading: float

    def paragraph(self, rows: list[float]) -> None:
        align = self.rng.choice([0] * 6 + [0.5, 1])
        for y in rows:
            self.sheet.write(self.text, self.left, self.right, y, align=align)

    def listing(self, rows: list[float]) -> None:
        """Short indented lines, at times numbered, as in source code or a list."""
        rng, size, numbered = self.rng, self.text.size, self.rng.random() < 0.3
        for y in rows:
            left = self.left
            if numbered:
                self.sheet.write(self.values, left, left := left + 3 * size, y, 1, 1)
            left += size * rng.choice([1, 1, 3.4, 5.8])
            self.sheet.write(self.text, left, self.right, y, rng.randint(1, 9))

    def table(self, rows: list[float]) -> None:
        rng, sheet, size = self.rng, self.sheet, self.text.size
        count = max(round((self.right - self.left) / size / rng.uniform(4, 14)), 2)
        edges = np.linspace(self.left, self.right, count + 1).tolist()
        pad, above = size * rng.uniform(0.2, 0.7), (self.leading - 0.8 * size) / 2
        for number, (left, right) in enumerate(pairwise(edges)):
            galley = self.values if number and rng.random() < 0.8 else self.text
            align = rng.choice([0, 0.5, 1, 1]) * (galley is self.values)
            for y in rows:
                most = rng.choice([1, 1, 2]) if galley is self.values else 3
                sheet.write(galley, left + pad, right - pad, y, most, align)
        if self.leading < 1.2 * size:
            return
        lines = [y - above for y in [*rows, rows[-1] + self.leading]]
        for y in rng.choice([[], lines, lines, lines[:2]]):
            sheet.rule(self.left, y, self.right, y)
        for x in rng.choice([[], edges]):
            sheet.rule(x, lines[0], x, lines[-1])
        if rng.random() < 0.3:
            header = sheet.area(self.left, lines[0], self.right, lines[1])
            header[:] = rng.choice([255 - header, np.maximum(header, rng.randint(25, 90))])

    def form(self, rows: list[float]) -> None:
        """Labels, each with a check box or with a rule that may be filled in."""
        rng, sheet, size = self.rng, self.sheet, self.text.size
        for y in rows:
            x = self.left + rng.choice([0, 0, 4 * size * rng.random()])
            while x < self.right - 4 * size:
                x = sheet.write(self.text, x, self.right, y, rng.randint(1, 3)) + 0.4 * size
                end = min(x + size * rng.uniform(3, 22), self.right)
                if rng.random() < 0.2:
                    sheet.rule(x + 0.2 * size, y, x + size, y + 0.8 * size)
                elif rng.random() < 0.7:
                    below = y + size * rng.uniform(0.75, 1.05)
                    sheet.rule(x, below, end, below, rng.choice([0, 0, 0, 1, 3]))
                if rng.random() < 0.7:
                    galley, at = rng.choice([self.text, self.values]), size * rng.uniform(1.3, 3)
                    sheet.write(galley, x + at, end, y - 0.1 * size * rng.random(), 3)
                x = end + size * rng.uniform(0.4, 5)

    def prices(self, rows: list[float]) -> None:
        """Items and their amounts, as on a receipt, a menu or a page of contents."""
        rng, sheet, size = self.rng, self.sheet, self.text.size
        middle, leaders = self.right - 6 * size, rng.random() < 0.25
        for y in rows:
            if rng.random() < 0.12:
                y += 0.4 * size
                sheet.rule(self.left, y, self.right, y, round(size * rng.uniform(0.3, 0.5)))
                continue
            end = sheet.write(self.text, self.left, middle, y, rng.randint(1, 4))
            sheet.write(self.values, middle + 0.6 * size, self.right, y, 1, 1)
            if leaders:
                dot = max(round(size / 9), 1)
                sheet.rule(end + 0.4 * size, y + 0.7 * size, middle, y + 0.7 * size, dot)

    def figure(self, rows: list[float]) -> None:
        area = self.sheet.area(self.left, rows[0], self.right, rows[-1])
        if area.size:
            drawn = np.full_like(area, self.rng.choice([0, 0, 40]))
            painting.clutter(self.rng, drawn, self.rng.randint(2, 9))
            area[:] = drawn
