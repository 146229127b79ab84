"""Lines of words set into one ink mask, with a quad for each word."""

import math
import random
from dataclasses import dataclass

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.training.synthetic.fonts import EM, Font

_BORDER = EM
# The weights of a quad's corners in seven points along its top, and seven along its bottom.
_OUTLINE = np.linspace([(1, 0, 0, 0), (0, 0, 0, 1)], [(0, 1, 0, 0), (0, 0, 1, 0)], 7, axis=1)
_OUTLINE = _OUTLINE.reshape(14, 4).astype(np.float32)


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    """ink: (H, W) coverage. quads: (N, 4, 2) around the words' ink, in the order given."""

    ink: Pixels
    quads: Floats


def typeset(rng: random.Random, font: Font, lines: list[list[str]], gap: float = 0) -> Block:
    """Set words, of characters that the font has, with random spacing and weight.

    `gap` fixes the pixels between words.
    """
    plain = bool(gap)
    wide = rng.random() < 0.1 and not plain
    tracking = EM * (rng.uniform(0.1, 0.6) if wide else rng.uniform(-0.04, 0.07))
    gap = gap or font.space * rng.uniform(0.75, 1.5) + 1.5 * max(tracking, 0)
    leading = EM * rng.choice([rng.uniform(0.92, 1.3), rng.uniform(1.1, 2)])
    indent, columns = rng.choice([0, 0, 2 * EM]), rng.random() < 0.15 and len(lines) > 1
    tab = EM * rng.uniform(3, 6) if len(lines) > 3 and rng.random() < 0.3 else 0
    playful = len(lines) < 4 and not plain
    initial = rng.uniform(1.15, 1.5) if playful and rng.random() < 0.07 else 1
    bounce = 0.07 * EM if playful and rng.random() < 0.04 else 0
    placed, boxes = [], []
    for row, words in enumerate(lines):
        pen, baseline = (
            _BORDER + (0 if tab else rng.uniform(0, indent)),
            round(2 * _BORDER + row * leading),
        )
        for word in words:
            spans = []
            glyphs = list(filter(None, map(font.glyph, word)))
            if initial > 1 and word[0].isupper():
                glyphs[0] = glyphs[0].scaled(initial)
            for glyph in glyphs:
                drop = round(rng.gauss(0, bounce)) if bounce else 0
                x, y = max(round(pen) + glyph.left, 0), max(baseline + glyph.top + drop, 0)
                spans.append((x, y, x + glyph.ink.shape[1], y + glyph.ink.shape[0]))
                placed.append((glyph.ink, spans[-1]))
                pen += glyph.advance + tracking
            lefts, tops, rights, bottoms = zip(*spans, strict=True)
            boxes.append((min(lefts), min(tops), max(rights), max(bottoms)))
            pen += gap + (rng.uniform(0, 4 * EM) if columns else 0)
            pen += (_BORDER - pen) % tab if tab else 0
    corners = np.array(boxes, np.float32)
    width, height = corners[:, 2:].max(0).astype(int) + _BORDER
    ink = np.zeros((height, width), np.uint8)
    for bitmap, (left, top, right, bottom) in placed:
        area = ink[top:bottom, left:right]
        np.maximum(area, bitmap, out=area)
    if rng.random() < 0.04 and not plain:
        for left, _, right, bottom in boxes:
            ink[bottom + 1 : bottom + 3, left:right] = 255
    if rng.random() < 0.12:
        ink = cv2.dilate(ink, np.ones((2, 2), np.uint8))
    return Block(ink, corners[:, [[0, 1], [2, 1], [2, 3], [0, 3]]])


def framed(rng: random.Random, block: Block) -> Block:
    """With rules, bands or patterns above and below, which bend into the rings of an emblem."""
    ink = block.ink.copy()
    _, top, _, bottom = geometry.bounds(block.quads.reshape(-1, 2)).astype(int).tolist()
    for rows in (ink[: max(top - rng.randint(3, 12), 0)][::-1], ink[bottom + rng.randint(3, 12) :]):
        kind = rng.random()
        if kind < 0.75:
            rows[: rng.choice([2, 3, 5, 9, EM])] = rng.choice([255, rng.randint(80, 255)])
        if kind < 0.3 and len(rows) > 8:
            knots = np.frombuffer(rng.randbytes(80), np.uint8).reshape(4, 20)
            pattern = cv2.resize(knots, rows[8:].shape[::-1], interpolation=cv2.INTER_CUBIC)
            rows[8:] = cv2.threshold(pattern, 128, 255, cv2.THRESH_BINARY)[1]
    return Block(ink, block.quads)


def bent(rng: random.Random, block: Block) -> Block:
    """The block along an arc. Each quad becomes the rectangle around its curved word."""
    height, width = block.ink.shape
    radius = max((width - 2 * _BORDER) / rng.uniform(0.3, 2.3), height * 0.7) * rng.choice([-1, 1])
    middle = np.array([width / 2, height / 2], np.float32)

    def forward(points: Floats) -> Floats:
        angle, reach = (points[:, 0] - middle[0]) / radius, radius - (points[:, 1] - middle[1])
        return np.stack([reach * np.sin(angle), radius - reach * np.cos(angle)], -1)

    outlines = [forward(_OUTLINE @ quad) for quad in block.quads]
    left, top, right, bottom = geometry.bounds(np.concatenate(outlines))
    x = np.arange(left - _BORDER / 2, right + _BORDER / 2, dtype=np.float32)[None]
    y = np.arange(top - _BORDER / 2, bottom + _BORDER / 2, dtype=np.float32)[:, None]
    sign = math.copysign(1, radius)
    source_x = middle[0] + radius * np.arctan2(sign * x, sign * (radius - y))
    source_y = middle[1] + radius - sign * np.sqrt(x * x + (radius - y) ** 2)
    quads = np.array([geometry.enclosing(points, points[6] - points[0]) for points in outlines])
    ink = cv2.remap(block.ink, source_x, source_y, cv2.INTER_LINEAR)
    return Block(ink, (quads - (x[0, 0], y[0, 0])).astype(np.float32))
