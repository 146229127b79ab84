"""Synthetic lettering for the detector: blocks of text laid on images."""

import math
import random
from collections.abc import Callable

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.training.data.corpus import Scene
from quadtext.training.synthetic import fields, lettering, painting
from quadtext.training.synthetic.fonts import EM, FontLibrary, Style
from quadtext.training.synthetic.prose import Prose
from quadtext.training.synthetic.texts import Texts
from quadtext.training.synthetic.typesetting import Block, bent, typeset

# A label's margin around the ink, in ems: about what people leave.
MARGIN = 0.085


def any_angle(rng: random.Random) -> float:
    """In degrees; most text is about level."""
    kind = rng.random()
    if kind < 0.75:
        return 0 if kind < 0.4 else rng.gauss(0, 12)
    return rng.choice([90, -90, 180]) + rng.gauss(0, 3) if kind < 0.82 else rng.uniform(-180, 180)


class SignWriter:
    def __init__(self, fonts: FontLibrary, texts: Texts, prose: Prose) -> None:
        self._fonts, self._texts, self._prose = fonts, texts, prose

    def add_sign(self, rng: random.Random, scene: Scene, size: float | None = None) -> Scene:
        """Paint a few words of font size `size`, where they cover no other; else change nothing."""
        size = size or (
            rng.uniform(4.5, 11) if rng.random() < 0.12 else 11 * 8 ** rng.random() ** 1.5
        )
        most = 1 if size > 70 else 3
        if size > 11 and rng.random() < 0.16:
            block = self._lone(rng, self._texts.character)
        else:
            unusual = self._unusual(rng) if rng.random() < 0.22 else None
            block = unusual or self._block(rng, rng.randint(1, most), rng.choice([1, most]))
            if len(block.quads) < 3 and size > 18 and rng.random() < 0.2:
                block = bent(rng, block)
        return _placed(rng, scene, block, size, 0.1 if size > 70 else 0.45, any_angle)

    def add_characters(self, rng: random.Random, scene: Scene) -> Scene:
        """Paint upright characters that stand apart, as on a keypad or a diagram."""
        for _ in range(rng.randint(4, 12)):
            block, size = self._lone(rng, self._texts.character), 14 * 5 ** rng.random()
            scene = _placed(rng, scene, block, size, 0.45, lambda r: r.gauss(0, 2), plain=True)
        return scene

    def add_small_print(self, rng: random.Random, scene: Scene) -> Scene:
        """Paint a level word or line that stands alone, and is small or too small to read."""
        block, size = self._block(rng, 1, rng.choice([1, 3, 8])), rng.uniform(3, 13)
        return _placed(rng, scene, block, size, 0.4, lambda _: 0, plain=True)

    def add_long_word(self, rng: random.Random, scene: Scene) -> Scene:
        """Paint one word that spans much of the scene: a level address, or a word at any angle."""
        height, width = scene.image.shape[:2]
        level = rng.random() < (0.6 if width > 400 else 0.3)
        block = self._lone(rng, self._texts.address if level else self._texts.long_word)
        length = rng.uniform(0.6, 0.97) * width if level else rng.uniform(0.35, 0.95) * height
        size = max(EM * length / geometry.sides(block.quads[0])[0], 10)
        turn = 3 if level else 180
        return _placed(rng, scene, block, size, 0.05, lambda r: r.uniform(-turn, turn), plain=level)

    def add_poster(self, rng: random.Random, scene: Scene) -> Scene:
        """Fill an empty scene with running text, as on a poster, a menu or a web graphic."""
        height, width = scene.image.shape[:2]
        size = rng.uniform(4, 9) if rng.random() < 0.08 else 10 * 3.6 ** rng.random() ** 1.6
        rows = max(min(round(height / size / 1.4 * min(rng.uniform(0.3, 1.8), 1)), 28), 2)
        block = self._block(
            rng, rows, min(math.ceil(width / size / 3), 13), prose=rng.random() < 0.4
        )
        angle = rng.choice([0, 0, 0, rng.gauss(0, 3), rng.gauss(0, 12), any_angle(rng)])
        centre = [side * rng.uniform(0.4, 0.6) for side in (width, height)]
        matrix = _placement(rng, block, size, centre, angle, rng.random() < 0.15)
        return _painted(rng, scene, block, matrix, size)

    def _unusual(self, rng: random.Random) -> Block | None:
        """A plate, an amount, a display, or words that are not English."""
        prose, kind = self._prose, rng.random()
        style: Style = "segment" if kind < 0.08 else "sign"
        if kind < 0.5:
            make = rng.choice([fields.plate, fields.amount]) if kind > 0.08 else fields.number
            text = make(rng)
        else:
            language = rng.choice(
                [prose.language(rng), *rng.sample([*prose.unknown_languages, "en"], 1)]
            )
            words = (prose.word(rng, language)[:12] for _ in range(rng.randint(1, 3)))
            text = rng.choice([str.upper, str.title])(" ".join(words))
        font = self._fonts.covering(rng, text, style)
        shown = list(filter(None, map(font.shown, text.split()))) if font else []
        return typeset(rng, font, [shown]) if font and shown else None

    def _lone(self, rng: random.Random, text: Callable[[random.Random], str]) -> Block:
        font = self._fonts.pick(rng)
        return typeset(rng, font, [[font.shown(text(rng)) or "0"]])

    def _block(self, rng: random.Random, rows: int, columns: int, *, prose: bool = False) -> Block:
        font, casing = self._fonts.pick(rng), self._texts.casing(rng)
        pick = self._texts.running if prose else self._texts.pick

        def word() -> str:
            return font.shown(pick(rng, casing)) or word()

        lines = [
            [word() for _ in range(rng.randint(1 + columns // 2, columns))] for _ in range(rows)
        ]
        return typeset(rng, font, lines)


def _placed(
    rng: random.Random,
    scene: Scene,
    block: Block,
    size: float,
    spread: float,
    angle: Callable[[random.Random], float],
    *,
    plain: bool = False,
) -> Scene:
    """Paint the block at a free place, within `spread` of the scene's sides from its middle.

    A plain block is less often seen from aside, or given a board of its own.
    """
    share = 0.3 if plain else 1
    for _ in range(4):
        sides = scene.image.shape[1::-1]
        centre = [side * (0.5 + rng.uniform(-spread, spread)) for side in sides]
        matrix = _placement(rng, block, size, centre, angle(rng), rng.random() < 0.45 * share)
        outline = _moved(geometry.rectangle(*_extent(block, 0.3 * EM)), matrix)
        if not any(geometry.overlap(outline, quad)[2] for quad in scene.quads):
            if rng.random() < 0.55 * share:
                corners = outline.round().astype(np.int32)
                cv2.fillConvexPoly(scene.image, corners, painting.any_colour(rng), cv2.LINE_AA)
            return _painted(rng, scene, block, matrix, size)
    return scene


def _extent(block: Block, margin: float) -> Floats:
    box = geometry.bounds(block.quads.reshape(-1, 2))
    return np.asarray(box + margin * np.array([-1, -1, 1, 1]))


def _moved(quads: Floats, matrix: Floats) -> Floats:
    return cv2.perspectiveTransform(quads.reshape(1, -1, 2), matrix).reshape(quads.shape)


def _placement(
    rng: random.Random, block: Block, size: float, centre: list[float], angle: float, oblique: bool
) -> Floats:
    """The homography from a block into the scene."""
    source = geometry.rectangle(*_extent(block, EM))
    target = (source - source.mean(0)) * (size / EM)
    if oblique:
        nearer = rng.uniform(-0.2, 0.2)
        target[:, 1] *= 1 + nearer * geometry.CORNER_SIGNS[:, 0]
        target[:, 0] *= rng.uniform(0.55, 1.1)
        target[:, 1] += rng.gauss(0, 0.2) * target[:, 0]
    turn = cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2]
    return cv2.getPerspectiveTransform(source, (target @ turn.T + centre).astype(np.float32))


def _painted(rng: random.Random, scene: Scene, block: Block, matrix: Floats, size: float) -> Scene:
    height, width = scene.image.shape[:2]
    reach = geometry.bounds(_moved(geometry.rectangle(*_extent(block, 0.2 * EM)), matrix))
    left, top, right, bottom = reach.clip(0, [width, height] * 2).astype(int)
    if right - left < 2 or bottom - top < 2:
        return scene
    ink = _warped_ink(block.ink, _shift(-left, -top) @ matrix, (right - left, bottom - top), size)
    area = scene.image[top:bottom, left:right]
    area[:] = lettering.letter(rng, np.ascontiguousarray(area), ink, size)
    vectors = geometry.axes(block.quads)
    vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True)
    quads = _moved(block.quads + MARGIN * EM * geometry.CORNER_SIGNS @ vectors, matrix)
    wanted = np.concatenate([scene.wanted, np.ones(len(quads), bool)])
    return Scene(scene.image, np.concatenate([scene.quads, quads]), wanted)


def _shift(x: float, y: float) -> Floats:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def _warped_ink(ink: Pixels, matrix: Floats, shape: tuple[int, int], size: float) -> Pixels:
    if size < 0.7 * EM:
        shrink = min(round(0.9 * EM / size + 0.3), 6)
        ink = cv2.resize(ink, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        matrix = matrix @ np.diag([shrink, shrink, 1])
    ink = cv2.warpPerspective(ink, _shift(-0.5, -0.5) @ matrix @ _shift(0.5, 0.5), shape)
    if size > 1.3 * EM:
        # Enlarged bitmaps have soft edges, and large letters have sharp ones.
        gain = size / EM
        ink = cv2.addWeighted(ink, gain, ink, 0, 110 * (1 - gain))
    return ink
