"""An endless stream of crops for the recogniser: lines and words, synthetic and real."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from itertools import accumulate, pairwise
from typing import get_args

import cv2

from quadtext.arrays import Pixels
from quadtext.recognition.alphabet import UNKNOWN, Alphabet
from quadtext.recognition.crops import HEIGHT, rectify
from quadtext.training.data import augmentation, real_lines
from quadtext.training.data.corpus import RealText, Scene, Source, textless_patch
from quadtext.training.data.retrying import drawn
from quadtext.training.synthetic import fields, painting
from quadtext.training.synthetic.fonts import Font, FontLibrary
from quadtext.training.synthetic.line_texts import Kind, LineText, as_labelled, line_text
from quadtext.training.synthetic.plates import plate_crop
from quadtext.training.synthetic.printing import printed_line
from quadtext.training.synthetic.prose import Prose, capitals
from quadtext.training.synthetic.shaping import shaped
from quadtext.training.synthetic.signs import notice_crop, sign_crop
from quadtext.training.synthetic.texts import Casing, Texts, label_casing

# How often each kind of synthetic crop is drawn. A line is over twice as wide as a word.
_SHARES = {"signs": 41, "notices": 6, "foreign_signs": 9, "plates": 3, "prose": 3, "values": 9.5}
_SHARES |= {"code": 4.5, "forms": 5.5, "spacing": 4, "languages": 14, "unknown": 3, "textless": 1.5}
_UPSIDE_DOWN_SHARE = 0.03
_MOST_CHARACTERS = 90
# Letters that stand between digits, where they are easily skipped or read as more digits.
_UNITS = {
    "zh": "20##年#月##日 19##年##月#日 #月#日 ###元 第##号 #时##分 ##.##万",
    "ja": "20##年#月##日 #月#日 #,###円 第#回 ##時##分 #丁目##番",
    "ko": "20##년 #월#일 #,###원 ##시##분 제##호",
}


class Precision(IntEnum):
    """What a label tells apart. Real ones have plain quotes and dashes, and some only capitals.

    ALL_UNKNOWN has every frame read as UNKNOWN, and none as a blank. That is learnt far sooner.
    """

    EXACT = 0
    PLAIN_MARKS = 1
    CASELESS = 2
    ALL_UNKNOWN = 3


@dataclass(frozen=True, slots=True, eq=False)
class LineSample:
    """An upside-down crop teaches only that it is so; a textless one has the empty text."""

    crop: Pixels
    text: str
    precision: Precision = Precision.EXACT
    upside_down: bool = False
    of_photo: bool = False


Maker = Callable[[random.Random], LineSample | None]


class SyntheticLines:
    """`makers` draws each kind of crop, or gives None where no font has its characters."""

    def __init__(
        self, alphabet: Alphabet, fonts: FontLibrary, prose: Prose, corpus: list[Source]
    ) -> None:
        self._alphabet, self._fonts, self._prose = alphabet, fonts, prose
        self._scenes = _photos(corpus)
        seen = (word.text for each in corpus if not each.of_lines for word in each.texts)
        self._texts = Texts(alphabet, seen)
        self.makers: dict[str, Maker] = {
            "signs": self._sign,
            "notices": self._notice,
            "foreign_signs": self._foreign_sign,
            "plates": self._plate,
            **{kind: partial(self._printed, kind=kind) for kind in get_args(Kind)},
            "unknown": self._unknown,
            "textless": self._textless,
        }

    def _sign(self, rng: random.Random) -> LineSample | None:
        casing = self._texts.casing(rng)
        words = [self._texts.pick(rng, casing) for _ in range(rng.choice([1] * 12 + [2, 2, 3]))]
        # Most words in the street are short, and a long one takes the time of several.
        if len(words[0]) > 8 and rng.random() < 0.5:
            words[0] = self._texts.pick(rng, casing)
        if rng.random() < 0.06:
            words = rng.choice([fields.amount, fields.value])(rng).split()
        return self._on_sign(rng, words, mild=not "".join(words).isascii())

    def _notice(self, rng: random.Random) -> LineSample | None:
        """A line of plain words on a poster or a signpost, seen from afar."""
        text = self._prose.phrase(rng, "en", rng.randint(7, 24))
        words = label_casing(rng)(text).split()
        font = self._fonts.covering(rng, text, rng.choice(["sign", "print"]))
        words = [font.shown(word) for word in words] if font else []
        if not font or not all(words) or not self._is_label(text := " ".join(words)):
            return None
        return LineSample(notice_crop(rng, font, words), text, of_photo=True)

    def _foreign_sign(self, rng: random.Random) -> LineSample | None:
        # Vietnamese has the most marks to tell apart.
        stacked = rng.random() < 0.3 and "vi" in self._prose.languages
        language = "vi" if stacked else self._prose.language(rng)
        words = [self._prose.word(rng, language) for _ in range(rng.choice([1, 1, 1, 2]))]
        upper: Casing = partial(capitals, language=language)
        casing = rng.choice([upper, upper, str.capitalize, str.lower])
        return self._on_sign(rng, [casing(word) for word in words], mild=rng.random() < 0.8)

    def _on_sign(self, rng: random.Random, words: list[str], *, mild: bool) -> LineSample | None:
        font = self._fonts.covering(rng, "".join(words))
        words = [font.shown(word) for word in words] if font else []
        if not font or not all(words) or not self._is_label(text := " ".join(words)):
            return None
        other = font.shown(self._texts.pick(rng, str.capitalize)) or words[0]
        crop = sign_crop(rng, font, words, other, self._scenes, mild=mild)
        return LineSample(crop, text, of_photo=True)

    def _plate(self, rng: random.Random) -> LineSample | None:
        text = fields.plate(rng)
        font = self._fonts.covering(rng, text, "plate")
        if not font or not self._is_label(text):
            return None
        return LineSample(plate_crop(rng, font, text.split()), text, of_photo=True)

    def _printed(self, rng: random.Random, kind: Kind) -> LineSample | None:
        line = line_text(rng, self._prose, kind)
        font = self._fonts.covering(rng, line.text, line.style)
        if not font:
            return None
        words = [font.shown(word) for word in line.text.split()]
        line = replace(line, text=" ".join(words))
        if not words or not all(words) or not self._is_label(text := as_labelled(line.text)):
            return None
        return LineSample(_print_crop(rng, font, line), text)

    def _unknown(self, rng: random.Random) -> LineSample | None:
        """Words of a script that the alphabet lacks, at times beside one that it has."""
        if not self._prose.unknown_languages:
            return None
        language = rng.choice(self._prose.unknown_languages)
        words = [self._prose.word(rng, language)[:12] for _ in range(rng.randint(1, 4))]
        words = ["".join(words)] if language in ("zh", "ja", "th") else words
        labels = [UNKNOWN]
        if language in _UNITS and rng.random() < 0.4:
            unit = words[0][:2] if rng.random() < 0.3 else None
            form = "###" + unit if unit else rng.choice(_UNITS[language].split())
            words = [fields.filled(rng, form)]
            labels = [re.sub(r"[^\d.,]+", UNKNOWN, words[0])]
        words, on_sign = [shaped(word) for word in words], rng.random() < 0.4
        font = self._fonts.covering(rng, "".join(words), "sign" if on_sign else "print")
        if not font or any(map(self._alphabet.spells, re.sub(r"[\d.,]", "", "".join(words)))):
            return None
        known = rng.choice([fields.number(rng), self._texts.pick(rng, str.capitalize)])
        if rng.random() < 0.25 and font.covers(known) and self._is_label(known):
            first = rng.random() < 0.5
            words, labels = (
                [known, *each] if first else [*each, known] for each in (words, labels)
            )
        if on_sign:
            crop = sign_crop(rng, font, words, words[0], self._scenes, mild=True)
        else:
            crop = _print_crop(rng, font, LineText(" ".join(words)))
        precision = Precision.ALL_UNKNOWN if labels == [UNKNOWN] else Precision.EXACT
        return LineSample(crop, " ".join(labels), precision)

    def _textless(self, rng: random.Random) -> LineSample:
        width, on_paper = rng.choice([32, 32, 48, 64, 96, 128, 192]), rng.random() < 0.2
        patch = textless_patch(rng, [] if on_paper else self._scenes, HEIGHT, width)
        painting.clutter(rng, patch, rng.choice([1, 2] if on_paper else [0, 0, 0, 3]))
        return LineSample(patch, "")

    def _is_label(self, text: str) -> bool:
        return len(text) <= _MOST_CHARACTERS and self._alphabet.spells(text)


class LineSampler:
    def __init__(
        self, corpus: list[Source], synthetic: SyntheticLines, alphabet: Alphabet, real_share: float
    ) -> None:
        real: dict[Maker, float] = {}
        scenes = _photos(corpus)
        for source in corpus:
            joined = [] if source.of_lines else list(real_lines.joined_words(source))
            for texts, weight in ((source.texts, 0.7 if source.of_lines else 1), (joined, 0.3)):
                spelt = (each for each in texts if alphabet.spells(each.text))
                if usable := list(filter(real_lines.is_legible, spelt)):
                    real[partial(_real, usable, source, scenes)] = weight * len(usable) ** 0.5
        self._makers = [*real, *(synthetic.makers[kind] for kind in _SHARES)]
        weights = [
            *(real_share * weight / sum(real.values()) for weight in real.values()),
            *((1 - real_share) * share / sum(_SHARES.values()) for share in _SHARES.values()),
        ]
        self._totals = list(accumulate(weights))

    def batches(self, rng: random.Random, columns: int) -> Iterator[list[LineSample]]:
        """Batches of one width, with about `columns` pixel columns in all."""
        waiting = defaultdict(list)
        while True:
            sample = self.sample(rng)
            width = sample.crop.shape[1]
            waiting[width].append(sample)
            if len(waiting[width]) * width >= columns:
                yield waiting.pop(width)

    def sample(self, rng: random.Random) -> LineSample:
        sample = drawn(lambda: rng.choices(self._makers, cum_weights=self._totals)[0](rng))
        if sample.text and UNKNOWN not in sample.text and rng.random() < _UPSIDE_DOWN_SHARE:
            return replace(sample, crop=cv2.rotate(sample.crop, cv2.ROTATE_180), upside_down=True)
        return sample


def _photos(corpus: list[Source]) -> list[Scene]:
    return [scene for each in corpus if not each.of_lines for scene in each.scenes]


def _print_crop(rng: random.Random, font: Font, line: LineText) -> Pixels:
    """Print may be served narrower than it is."""
    image, quad = printed_line(rng, font, line)
    text = as_labelled(line.text)
    # CTC needs a blank frame between two equal characters.
    frames = len(text) + sum(a == b for a, b in pairwise(text))
    return rectify(image, quad, augmentation.crop_width(rng, quad, frames, rng.uniform(0.66, 1)))


def _real(
    texts: list[RealText], source: Source, scenes: list[Scene], rng: random.Random
) -> LineSample:
    labelled = rng.choice(texts)
    precision = Precision.CASELESS if source.is_caseless else Precision.PLAIN_MARKS
    if source.of_lines:
        return LineSample(real_lines.line_crop(rng, labelled), labelled.text, precision)
    crop = real_lines.word_crop(rng, labelled, scenes)
    return LineSample(crop, labelled.text, precision, of_photo=True)
