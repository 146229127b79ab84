"""An endless stream of labelled crops for the detector, from photos and from synthetic scenes."""

import math
import random
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.training.data import augmentation
from quadtext.training.data.corpus import RealText, Scene, Source, textless_patch
from quadtext.training.data.pasting import pasted
from quadtext.training.data.word_labels import word_scenes
from quadtext.training.synthetic import painting
from quadtext.training.synthetic.pages import PageWriter
from quadtext.training.synthetic.scenes import SignWriter, any_angle

_REAL_SHARE = 0.58
# Of the synthetic scenes: pages of print, and of the others, posters.
_PAGE_SHARE, _POSTER_SHARE = 0.3, 0.3
# A set of labelled lines has so many words that it is drawn this much less often.
_PRINT_WEIGHT = 0.3
_PIECE_WIDTH = 140
# Of the pieces of photos: those that show a mistake of the detector's, and those seen from aside.
_MISTAKE_SHARE, _OBLIQUE_SHARE = 0.27, 0.14
_FADED_SHARE, _MIRRORED_SHARE, _REFLECTED_SHARE = 0.11, 0.15, 0.2


class SceneSampler:
    def __init__(self, corpus: list[Source], writer: SignWriter, pages: PageWriter) -> None:
        self._writer, self._pages = writer, pages
        sources = [source for source in corpus if source.scenes]
        self._sets = list(map(word_scenes, sources))
        self.photos = [scene for scenes in self._sets for scene in scenes]
        self._grounds = [
            each for source in sources if not source.of_lines for each in source.scenes
        ]
        # Sets are drawn by their area, since a larger photo holds more different crops.
        self._weights = [
            sum(scene.image.size for scene in source.scenes) ** 0.8
            * (_PRINT_WEIGHT if source.of_lines else 1)
            for source in sources
        ]
        self._words = [word for source in corpus if not source.of_lines for word in source.texts]
        self._mistakes: list[list[tuple[Scene, Floats]]] = [[] for _ in self._sets]

    def revisit(self, mistakes: dict[Scene, Floats]) -> None:
        """Show these quads of the photos more often."""
        self._mistakes = [
            [(photo, quad) for photo in photos for quad in mistakes.get(photo, ())]
            for photos in self._sets
        ]

    def sample(self, rng: random.Random, height: int, width: int) -> Scene:
        if not self._sets or rng.random() > _REAL_SHARE:
            return self.synthetic(rng, height, width)
        scene = (
            self._real(rng, height, width)
            if rng.random() < 0.2
            else self._mosaic(rng, height, width)
        )
        if rng.random() < 0.3:
            scene = self._writer.add_sign(rng, scene)
        if rng.random() < 0.3:
            scene = self._with_real_words(rng, scene)
        image = scene.image
        if rng.random() < _REFLECTED_SHARE:  # As behind a shop's window.
            share, other = rng.uniform(0.1, 0.4), textless_patch(rng, self._grounds, height, width)
            image = cv2.addWeighted(image, 1 - share, other, share, 0)
        if rng.random() < 0.15:
            image = augmentation.unevenly_lit(rng, image)
        return _finished(rng, replace(scene, image=image), 0.22)

    def synthetic(self, rng: random.Random, height: int, width: int) -> Scene:
        if rng.random() < _PAGE_SHARE:
            return self.page(rng, height, width)
        return self.signs(rng, height, width)

    def page(self, rng: random.Random, height: int, width: int) -> Scene:
        return clipped(self._pages.page(rng, height, width))

    def signs(self, rng: random.Random, height: int, width: int) -> Scene:
        kind = rng.random()
        if rng.random() < (0.25 if kind < _POSTER_SHARE else 0.5):
            ground = textless_patch(rng, self._grounds, height, width)
        else:
            colour = rng.choice([(255, 255, 255), painting.any_colour(rng)])
            ground = painting.shaded(rng, colour, height, width, rng.choice([0, 0, 25]))
        scene = _empty(ground)
        if kind < _POSTER_SHARE:
            return _finished(rng, self._writer.add_poster(rng, scene), 0.25)
        painting.clutter(rng, ground, rng.choice([0, 2, 8]))
        if kind < 0.48:
            scene = self._writer.add_sign(rng, scene, rng.uniform(71, 0.85 * height))
        elif kind < 0.63:
            scene = self._writer.add_long_word(rng, scene)
        elif kind < 0.75:
            scene = self._writer.add_characters(rng, scene)
        elif kind < 0.83:
            for _ in range(rng.randint(1, 4)):
                scene = self._writer.add_small_print(rng, scene)
        for _ in range(rng.choice([0, 1, 4, 6, 8])):
            scene = self._writer.add_sign(rng, scene)
        if rng.random() < 0.4:
            scene = self._with_real_words(rng, scene)
        if rng.random() < 0.1:
            scene = replace(scene, image=augmentation.unevenly_lit(rng, scene.image))
        elif rng.random() < _FADED_SHARE:
            scene = replace(scene, image=augmentation.faded(rng, scene.image))
        return _finished(rng, scene, 0.35)

    def _with_real_words(self, rng: random.Random, scene: Scene) -> Scene:
        for _ in range(scene.image.size // 30_000 if self._words else 0):
            if rng.random() < 0.6:
                scene = pasted(rng, scene, rng.choice(self._words))
            else:
                patch = textless_patch(rng, self._grounds, 48, rng.choice([64, 96, 160]))
                quad = geometry.rectangle(10, 10, patch.shape[1] - 10, 38)
                scene = pasted(rng, scene, RealText(patch, quad, ""), decoy=True)
        return scene

    def _mosaic(self, rng: random.Random, height: int, width: int) -> Scene:
        """Pieces of several photos. Words are scarce in a photo, and a step costs by its area."""
        image, quads, wanted = np.empty((height, width, 3), np.uint8), [], []
        for top, bottom in _cuts(rng, height, rng.choice([1, 2, 2, 2, 3]) + height // 512):
            most = max(round(width / _PIECE_WIDTH), 1)
            for left, right in _cuts(rng, width, rng.choice([max(most // 2, 1), most, most])):
                piece = self._real(rng, bottom - top, right - left)
                image[top:bottom, left:right] = piece.image
                # A don't-care region must not spill onto the next piece.
                inside = piece.quads.clip(0, np.array([right - left, bottom - top], np.float32))
                kept = np.where(piece.wanted[:, None, None], piece.quads, inside)
                quads.append(kept + np.array([left, top], np.float32))
                wanted.append(piece.wanted)
        return Scene(image, np.concatenate(quads), np.concatenate(wanted))

    def _place(self, rng: random.Random) -> tuple[Scene, Floats | None]:
        """A photo, and the quad in it to show, if any."""
        number = rng.choices(range(len(self._sets)), self._weights)[0]
        if self._mistakes[number] and rng.random() < _MISTAKE_SHARE:
            return rng.choice(self._mistakes[number])
        photo = rng.choice(self._sets[number])
        if photo.wanted.any() and rng.random() < 0.75:
            return photo, photo.quads[rng.choice(photo.wanted.nonzero()[0].tolist())]
        return photo, None

    def _real(self, rng: random.Random, height: int, width: int) -> Scene:
        photo, quad = self._place(rng)
        rows, columns = photo.image.shape[:2]
        zoom = rng.choices(
            [math.exp(rng.gauss(0, 0.35)), rng.uniform(0.35, 0.65), rng.uniform(1.3, 2.4)],
            [0.73, 0.17, 0.1],
        )[0]
        focus = np.array([rng.random() * columns, rng.random() * rows])
        if quad is not None:
            fitting = (0.95 * np.array([width, height]) / (np.ptp(quad, axis=0) + 1)).min()
            zoom = max(min(zoom, fitting), min(4 / geometry.sides(quad).min(), 2))
            slack = np.maximum(np.array([width, height]) / zoom - np.ptp(quad, axis=0), 0) / 2
            focus = quad.mean(0) + slack * (rng.uniform(-1, 1), rng.uniform(-1, 1))
        room = np.minimum(0.45 * np.array([width, height]) / zoom, [columns / 2, rows / 2])
        focus = focus.clip(room, [columns, rows] - room)
        angle = any_angle(rng) if rng.random() < 0.2 else rng.gauss(0, 6)
        stretch, slope = math.exp(rng.gauss(0, 0.17)), rng.gauss(0, 0.08)
        if rng.random() < _OBLIQUE_SHARE:
            stretch, slope = rng.uniform(0.55, 1), rng.uniform(-0.55, 0.55)
        mirrored = rng.random() < _MIRRORED_SHARE
        linear = cv2.getRotationMatrix2D((0, 0), angle, zoom)[:, :2] @ np.array(
            [[-stretch if mirrored else stretch, rng.gauss(0, 0.04)], [slope, 1]]
        )
        offset = np.array([width, height]) / 2 - linear @ focus
        image = _warped(photo.image, linear, offset, (width, height), painting.any_colour(rng))
        quads = (photo.quads @ linear.T + offset).astype(np.float32)
        quads = quads[:, [1, 0, 3, 2]] if mirrored else quads
        image = augmentation.recoloured(rng, image, 0.15)
        if rng.random() < _FADED_SHARE:
            image = augmentation.faded(rng, image)
        return clipped(Scene(image, quads, photo.wanted))


def _cuts(rng: random.Random, length: int, parts: int) -> list[tuple[int, int]]:
    inner = [round(length * (i + rng.uniform(-0.2, 0.2)) / parts) for i in range(1, parts)]
    return list(pairwise([0, *inner, length]))


def _empty(image: Pixels) -> Scene:
    return Scene(image, np.zeros((0, 4, 2), np.float32), np.zeros(0, bool))


def _warped(
    image: Pixels, linear: Floats, offset: Floats, size: tuple[int, int], border: painting.Colour
) -> Pixels:
    if abs(np.linalg.det(linear)) < 0.3:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        linear = 2 * linear
    matrix = np.column_stack([linear, offset + linear.sum(1) / 2 - 0.5])
    return cv2.warpAffine(image, matrix, size, borderValue=border)


def _finished(rng: random.Random, scene: Scene, damage: float) -> Scene:
    """Degrade the image, each way with the chance `damage`, and fit the labels to its edges."""
    image = scene.image
    if rng.random() < damage:
        image = augmentation.blurred(rng, image, 2.2)
    if rng.random() < damage:
        image = augmentation.noisy(rng, image, rng.uniform(1, 8))
    if rng.random() < damage:
        image = augmentation.compressed(rng, image)
    return clipped(Scene(image, scene.quads, scene.wanted))


def clipped(scene: Scene) -> Scene:
    """Cut words at the image's edge. One with too little left becomes don't-care."""
    size = np.array(scene.image.shape[1::-1])
    visible = ((scene.quads.max(1) > 0) & (scene.quads.min(1) < size)).all(1)
    quads, wanted = scene.quads[visible], scene.wanted[visible]
    crossing = ((quads.min(1) < -2) | (quads.max(1) > size + 2)).any(1)
    steps = np.linspace(0, 1, 33)
    for index in np.flatnonzero(crossing):
        quad = quads[index]
        width, height = geometry.sides(quad)
        if height > width:
            quad, width, height = geometry.turned(quad, 1), height, width
        line = quad[[0, 3]].mean(0) + steps[:, None] * geometry.axes(quad)[0]
        inside = steps[((line >= 0) & (line <= size)).all(1)]
        share = np.ptp(inside) if len(inside) else 0
        if share > 0.85 or share * width > 1.3 * height:
            quads[index] = quad = geometry.section(quad, inside[0], inside[-1])
            beyond = np.maximum(-quad, quad - size).max(1).clip(0).mean()
            wanted[index] &= beyond < 0.15 * height
        else:
            wanted[index] = False
    return Scene(scene.image, quads, wanted)


def without_thin_words(scene: Scene) -> Scene:
    """Words too thin to read need no box. The heat map learns them, to ask for a closer look."""
    sides = geometry.sides(scene.quads)
    return Scene(scene.image, scene.quads, scene.wanted & (sides >= (4, 6.5)).all(1))
