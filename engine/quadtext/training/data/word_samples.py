"""An endless stream of word crops for the recogniser, synthetic and real."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, permutations

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.crops import HEIGHT, crop_widths, rectify
from quadtext.training.data import augmentation
from quadtext.training.data.corpus import RealWord, Source, textless_patch
from quadtext.training.synthetic import lettering, painting
from quadtext.training.synthetic.fonts import FontLibrary
from quadtext.training.synthetic.texts import Texts
from quadtext.training.synthetic.typesetting import bent, typeset

# A detector often gives two close words one quad, which the space between them must split.
_PAIR_SHARE = 0.075
# Of the synthetic crops: one to three words of prose.
_PROSE_SHARE = 0.25
_TEXTLESS_SHARE = 0.02
_UPSIDE_DOWN_SHARE = 0.04


@dataclass(frozen=True, slots=True, eq=False)
class WordSample:
    """An upside-down crop teaches only that it is so; a textless one has the empty text."""

    crop: Pixels
    text: str
    upside_down: bool = False


def jittered(rng: random.Random, quad: Floats, margin: float, wobble: float) -> Floats:
    """The quad as a detector might give it. Both amounts are fractions of its height.

    Half of the quads get longer ends, as serving adds them so that no letter is cut.
    """
    along, down = geometry.axes(quad)
    length, height = float(np.hypot(*along)), float(np.hypot(*down))
    along = along * height / max(length, 1)
    reach = rng.choice([1.3 * margin, 0.3 + margin])
    left, right = (reach * rng.uniform(-0.12, 1) for _ in range(2))
    top, bottom = (margin * rng.uniform(-0.2, 1) for _ in range(2))
    moves = np.array([[-left, -top], [right, -top], [right, bottom], [-left, bottom]])
    moves += np.array([rng.gauss(0, wobble) for _ in range(8)]).reshape(4, 2)
    return np.asarray(quad + moves @ np.array([along, down]), np.float32)


def _askew(rng: random.Random, quad: Floats) -> Floats:
    """A looser quad, in which the word slopes or tapers."""
    down = geometry.axes(quad)[1]
    slope = rng.uniform(0.1, 0.7)
    moves = rng.choice([(-1, 0, 1, 0), (0, -1, 0, 1), (-0.5, 0, 0, 0.5), (0, -0.5, 0.5, 0)])
    return np.asarray(quad + slope * np.outer(moves, down), np.float32)


def neighbours(source: Source) -> Iterator[RealWord]:
    """Each two words of a photo that follow one another closely on a line, as one."""
    for _, group in groupby(source.words, key=lambda word: id(word.image)):
        for first, second in permutations(group, 2):
            height = geometry.sides(first.quad)[1]
            steps = second.quad[[0, 3]] - first.quad[[1, 2]]
            if np.abs(steps).max() > height:
                continue
            (x, y), (u, v) = (
                geometry.axes(w.quad)[0] / geometry.sides(w.quad)[0] for w in (first, second)
            )
            ahead, aside = (steps @ np.array([[x, -y], [y, x]]) / height).T
            if x * u + y * v > 0.99 and np.abs(aside).max() < 0.2 and -0.3 < ahead.mean() < 0.6:
                quad = np.stack([first.quad[0], second.quad[1], second.quad[2], first.quad[3]])
                yield RealWord(first.image, quad, f"{first.text} {second.text}")


class WordSampler:
    def __init__(
        self, corpus: list[Source], fonts: FontLibrary, alphabet: Alphabet, real_share: float
    ) -> None:
        self._alphabet, self._fonts, self._real_share = alphabet, fonts, real_share
        self._scenes = [scene for source in corpus for scene in source.scenes]
        sets = ([word for word in source.words if alphabet.spells(word.text)] for source in corpus)
        self._sets = [words for words in sets if words]
        self._weights = [len(words) ** 0.5 for words in self._sets]
        self._texts = Texts(alphabet, (word.text for words in self._sets for word in words))
        pairs = ([w for w in neighbours(source) if alphabet.spells(w.text)] for source in corpus)
        for words in filter(None, pairs):
            self._sets.append(words)
            self._weights.append(2 * _PAIR_SHARE * len(words) ** 0.5)

    def batches(self, rng: random.Random, columns: int) -> Iterator[list[WordSample]]:
        """Batches of one width, with about `columns` pixel columns in all."""
        waiting = defaultdict(list)
        while True:
            sample = self.sample(rng)
            width = sample.crop.shape[1]
            waiting[width].append(sample)
            if len(waiting[width]) * width >= columns:
                yield waiting.pop(width)

    def sample(self, rng: random.Random) -> WordSample:
        kind = rng.random()
        if kind < _TEXTLESS_SHARE:
            patch = textless_patch(rng, self._scenes, HEIGHT, rng.choice([32, 32, 48, 64, 96, 128]))
            painting.clutter(rng, patch, rng.choice([0, 0, 0, 3]))
            return WordSample(patch, "")
        real = kind < self._real_share and self._sets
        sample = self._real(rng) if real else self.synthetic(rng)
        if rng.random() < _UPSIDE_DOWN_SHARE:
            return WordSample(
                cv2.rotate(sample.crop, cv2.ROTATE_180), sample.text, upside_down=True
            )
        return sample

    @staticmethod
    def _width(rng: random.Random, quad: Floats, text: str) -> int:
        stretched = geometry.rectangle(0, 0, *geometry.sides(quad) * (rng.uniform(0.85, 1.2), 1))
        return min(int(crop_widths(stretched)), 64 * len(text) + 64, 512)

    def _real(self, rng: random.Random) -> WordSample:
        word = rng.choice(rng.choices(self._sets, self._weights)[0])
        quad = jittered(rng, word.quad, rng.uniform(0, 0.2), rng.uniform(0.01, 0.075))
        quad = _askew(rng, quad) if rng.random() < 0.15 else quad
        crop = rectify(word.image, quad, self._width(rng, quad, word.text))
        crop = augmentation.recoloured(rng, crop, invert=0.35)
        if rng.random() < 0.4:
            crop = _rippled(rng, crop)
        if rng.random() < 0.15:
            crop = augmentation.unevenly_lit(rng, crop)
        if geometry.sides(quad)[1] > 22 and rng.random() < 0.5:
            if rng.random() < 0.5:
                crop = augmentation.blurred(rng, crop, 2.2)
            crop = augmentation.coarsened(rng, crop, rng.randint(11, 24))
        elif rng.random() < 0.4:
            crop = augmentation.noisy(rng, crop, rng.uniform(1, 6))
        if rng.random() < 0.15:
            _scratch(rng, crop)
        return WordSample(crop, word.text)

    def synthetic(self, rng: random.Random) -> WordSample:
        font, casing = self._fonts.pick(rng), self._texts.casing(rng)
        prose = rng.random() < _PROSE_SHARE
        pick = self._texts.running if prose else self._texts.pick

        def word() -> str:
            shown = font.shown(pick(rng, casing))
            return "".join(filter(self._alphabet.spells, shown))[:44] or word()

        count = rng.randint(1, 3) if prose else 1 + (rng.random() < _PAIR_SHARE)
        words = [word() for _ in range(count if self._alphabet.spells(" ") else 1)]
        before = [word()[-2:]] * (rng.random() < (0.8 if prose else 0.25))
        after = [word()[:2]] * (rng.random() < (0.8 if prose else 0.25))
        above = [[word()]] if rng.random() < 0.2 else []
        below = [[word()]] if rng.random() < 0.2 else []
        block = typeset(rng, font, [*above, before + words + after, *below])
        first = len(above) + len(before)
        text = " ".join(words)
        if rng.random() < 0.13 and 3 < len(text) < 15 and len(words) == 1:
            block = bent(rng, block)
            quad = block.quads[first]
        else:
            quad = geometry.rectangle(
                *geometry.bounds(block.quads[first : first + len(words)].reshape(-1, 2))
            )
            if rng.random() < 0.14 and not above and not below:
                quad = _askew(rng, quad)
        slant = rng.gauss(0, 0.2) * (rng.random() < 0.3) * (quad[3, 1] - quad[0, 1])
        quad = quad + np.float32(0.5) * np.array(
            [[min(slant, 0), 0], [max(slant, 0), 0], [max(-slant, 0), 0], [min(-slant, 0), 0]]
        )
        quad = jittered(rng, quad, rng.uniform(0.04, 0.42), rng.uniform(0.005, 0.06))
        squeezed = geometry.sides(quad) * (rng.choice([1, rng.uniform(0.45, 1)]), 1)
        width = self._width(rng, geometry.rectangle(0, 0, *squeezed), text)
        if width < 6.5 * len(text):
            width = self._width(rng, quad, text)
        ink, printed = rectify(block.ink, quad, width), rng.random() < (0.6 if prose else 0.08)
        return WordSample(self._photographed(rng, ink, len(text), printed=printed), text)

    def _photographed(
        self, rng: random.Random, ink: Pixels, letters: int, *, printed: bool
    ) -> Pixels:
        width = ink.shape[1]
        fewest = min(max(round(4.2 * HEIGHT * letters / width), 9), 20)
        if printed:
            paper = cv2.cvtColor(255 - ink, cv2.COLOR_GRAY2RGB)
            return augmentation.coarsened(rng, paper, rng.randint(fewest + 2, HEIGHT))
        ground = painting.shaded(rng, painting.any_colour(rng), HEIGHT, width, rng.choice([0, 25]))
        if rng.random() < 0.4:
            share = rng.uniform(0.15, 0.9)
            patch = textless_patch(rng, self._scenes, HEIGHT, width)
            ground = cv2.addWeighted(patch, share, ground, 1 - share, 0)
        if rng.random() < 0.2:
            edge = rng.choice([0, HEIGHT])
            ends = [(x, edge + rng.randint(-3, 3)) for x in (0, width)]
            cv2.line(ground, ends[0], ends[1], painting.any_colour(rng), rng.randint(1, 5))
        crop = lettering.letter(rng, ground, ink, 26)
        if rng.random() < 0.15:
            crop = _rippled(rng, crop)
        if rng.random() < 0.1:
            _scratch(rng, crop)
        if rng.random() < 0.15:
            crop = augmentation.unevenly_lit(rng, crop)
        if rng.random() < 0.5:
            crop = augmentation.blurred(rng, crop, min(0.21 * width / letters, 3.4))
        if rng.random() < 0.65:
            crop = augmentation.coarsened(rng, crop, rng.randint(fewest, 26))
        elif rng.random() < 0.4:
            crop = augmentation.noisy(rng, crop, rng.uniform(1, 10))
        return crop


def _rippled(rng: random.Random, crop: Pixels) -> Pixels:
    """Move the pixels by a smooth random field."""
    height, width = crop.shape[:2]
    knots = np.array([rng.gauss(0, 1.3) for _ in range(20)], np.float32).reshape(2, 5, 2)
    field = cv2.resize(knots, (width, height), interpolation=cv2.INTER_CUBIC)
    x = field[..., 0] + np.arange(width, dtype=np.float32)
    y = field[..., 1] + np.arange(height, dtype=np.float32)[:, None]
    return cv2.remap(crop, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _scratch(rng: random.Random, crop: Pixels) -> None:
    """A wire or a pole in front of the word."""
    height, width = crop.shape[:2]
    x = rng.randrange(width)
    ends = (x, 0), (x + rng.randint(-width // 2, width // 2), height)
    cv2.line(crop, *ends, painting.any_colour(rng), rng.choice([1, 1, 2]), cv2.LINE_AA)
