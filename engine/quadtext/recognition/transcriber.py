"""Reading found words, and finding which way round each one runs."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats
from quadtext.recognition import ctc
from quadtext.recognition.alphabet import BLANK, Alphabet
from quadtext.recognition.requests import Recognize, RecognizerOutput
from quadtext.steps import Steps
from quadtext.thresholds import Thresholds

_WORDS_A_STEP = 96
# A quad this much taller than wide may be a word that runs up or down.
_TALL = 1.15
# Logits of being upside down, which the recogniser learns where 1 crop in 25 is.
_MAY_BE_UPSIDE_DOWN = -1.0
# Words of fewer letters cannot tell their own direction: 6 and 9, "no" and "ou", 1 and a dash.
_TELLING_LENGTH = 3


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """One way of reading a quad, which starts at the text's own top left.

    probs: (T, classes). chance: Eq. 7's probability of the path's text.
    overhang: how far the frames reach past each end of the quad, as a share of its length.
    """

    quad: Floats
    probs: Floats
    path: ctc.Path
    text: str
    chance: float
    upside_down: float
    overhang: float

    @property
    def confidence(self) -> float:
        """The mean probability of a character, times the belief that the crop is right way up."""
        belief = 1 / (1 + math.exp(min(self.upside_down, 30)))
        return float(self.chance ** (1 / len(self.text)) * belief) if self.text else 0.0


Scored = tuple[Reading, float]
"""A reading and its detection score."""


class Transcriber:
    def __init__(
        self, alphabet: Alphabet, thresholds: Thresholds, allowed: Flags | None = None
    ) -> None:
        """`allowed` flags the classes that may be read."""
        self._alphabet, self._allowed = alphabet, allowed
        self._margin, self._temperature = (
            thresholds.margin,
            thresholds.temperature,
        )

    def transcribe(self, quads: Floats) -> Steps[list[Reading]]:
        """The best reading of each quad. Upright is preferred unless the words say otherwise."""
        if not len(quads):
            return []
        quads = geometry.upright(quads)
        width, height = geometry.sides(quads).T
        # For each quad, its readings by the quarter turns of their starting corner.
        ways: list[dict[int, Reading]] = [{} for _ in quads]

        def read(pairs: Iterable[tuple[int, int]]) -> Steps[None]:
            new = [(index, turn) for index, turn in pairs if turn not in ways[index]]
            readings = yield from self.read([geometry.turned(quads[i], turn) for i, turn in new])
            for (index, turn), reading in zip(new, readings, strict=True):
                ways[index][turn] = reading

        tall = np.flatnonzero(height > _TALL * width).tolist()
        yield from read([(index, 0) for index in range(len(quads))] + [(i, 1) for i in tall])
        yield from read(
            (index, turn + 2)
            for index, readings in enumerate(ways)
            for turn, reading in readings.items()
            if reading.upside_down > _MAY_BE_UPSIDE_DOWN
        )
        chosen = [max(way.values(), key=lambda r: _preference(r, r is way[0])) for way in ways]

        # Where the page as a whole is turned, its doubtful words are turned with it.
        direction = _common_direction(chosen)
        if direction is None:
            return chosen
        vectors = geometry.axes(quads) / geometry.sides(quads)[..., None]
        turns = (np.concatenate([vectors, -vectors], 1) @ direction).argmax(1).tolist()
        yield from read(enumerate(turns))
        return [
            max(way.values(), key=lambda r: _preference(r, r is way[turn]))
            for way, turn in zip(ways, turns, strict=True)
        ]

    def read(self, quads: list[Floats]) -> Steps[list[Reading]]:
        """Read each quad the one way that its corners give."""
        readings = []
        for start in range(0, len(quads), _WORDS_A_STEP):
            group = np.stack(quads[start : start + _WORDS_A_STEP])
            width, height = geometry.sides(group).T
            shares = self._margin * height / np.maximum(width, 1)
            outputs: list[RecognizerOutput] = yield Recognize(geometry.lengthened(group, shares))
            probs = [self._probabilities(frames.log_probs) for frames in outputs]
            paths = [ctc.best_path(each) for each in probs]
            chances = ctc.probabilities(probs, [path.labels for path in paths]).tolist()
            for i, (path, share) in enumerate(zip(paths, shares.tolist(), strict=True)):
                text, logit = self._alphabet.decode(path.labels), outputs[i].upside_down
                readings.append(Reading(group[i], probs[i], path, text, chances[i], logit, share))
        return readings

    def likeliest_space(self, reading: Reading) -> float:
        """The highest probability of a space in any frame but the outermost."""
        return float(reading.probs[2:-2, self._alphabet.encode(" ")].max(initial=0))

    def _probabilities(self, log_probs: Floats) -> Floats:
        """With an allowlist, a forbidden character's share goes to the allowed ones in its frame.

        The blank keeps its own, so that an O in a field of digits becomes a 0 and does not vanish.
        """
        probs = np.exp(log_probs / self._temperature)
        probs /= probs.sum(1, keepdims=True)
        if self._allowed is not None:
            allowed = probs[:, 1:] * self._allowed[1:]
            total = allowed.sum(1, keepdims=True)
            # A character that no allowed one resembles keeps a low score.
            probs[:, 1:] = allowed * ((1 - probs[:, :1]) / (total + 0.01)).clip(1)
        return np.asarray(probs)


def split(reading: Reading) -> Iterator[Reading]:
    """The words between a reading's spaces, each with its part of the quad.

    Their frames have no chance of a space left, so that they are not parted again.
    """
    path, length = reading.path, len(reading.probs)
    spaces = [index for index, character in enumerate(reading.text) if character == " "]
    for before, after in pairwise([-1, *spaces, len(reading.text)]):
        letters = slice(before + 1, after)
        if reading.text[letters]:
            first, last = path.frames[before + 1], path.frames[after - 1]
            start = 0 if before < 0 else max(first - 1, path.frames[before] + 1)
            end = length if after == len(reading.text) else path.frames[after]
            part = ctc.Path(path.labels[letters], path.frames[letters], path.peaks[letters])
            probs = reading.probs[start : max(end, last + 1)].copy()
            # A space can take several frames, and some of them fall to the word.
            for space in {path.labels[index] for index in spaces}:
                probs[:, BLANK], probs[:, space] = probs[:, BLANK] + probs[:, space], 0
            edges = np.array([0 if before < 0 else path.frames[before] + 1, end]) / length
            edges = (edges + reading.overhang * (2 * edges - 1)).clip(0, 1)
            yield replace(
                reading,
                quad=geometry.section(reading.quad, *edges),
                probs=probs,
                path=part,
                text=reading.text[letters],
                chance=float(ctc.probabilities([probs], [part.labels])[0]),
            )


def _preference(reading: Reading, expected: bool) -> float:
    """How much to favour a reading, given whether it runs the way that text is expected to."""
    letters = sum(map(str.isalnum, reading.text))
    if expected:
        # A long word seen sideways is apt to be read as one confident letter.
        width, height = geometry.sides(reading.quad)
        return reading.confidence * (0.5 if height > 2 * width else 1)
    return reading.confidence * (
        0.8 if letters >= _TELLING_LENGTH else 0.35 if letters > 1 else 0.05
    )


def _common_direction(readings: list[Reading]) -> Floats | None:
    """The way that the confident words run, if they agree and it is not about rightwards."""
    telling = [r.quad for r in readings if len(r.text) >= _TELLING_LENGTH and r.confidence > 0.85]
    if len(telling) < 2:
        return None
    along = geometry.axes(np.stack(telling))[:, 0]
    mean = (along / np.linalg.norm(along, axis=1, keepdims=True)).mean(0)
    return np.asarray(mean) if np.hypot(*mean) > 0.7 and mean[0] < 0.8 * np.hypot(*mean) else None
