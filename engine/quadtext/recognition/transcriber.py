"""Running the recogniser over lines."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np

from quadtext.arrays import Flags, Floats
from quadtext.complex_quads import to_array
from quadtext.recognition import ctc, pieces
from quadtext.recognition.alphabet import PLAIN_FORMS, Alphabet
from quadtext.recognition.crops import HEIGHT
from quadtext.recognition.requests import Recognize, RecognizerOutput
from quadtext.recognition.text_lines import TextLine
from quadtext.steps import Steps

# Other pages wait for a step, which takes crops of about so many pixel columns in all.
_COLUMNS_A_STEP = 12_000
# A typographic quote or dash is read where it is so many times as likely as the plain one.
_TYPOGRAPHIC_ODDS = 4


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """A line as it was read one way round.

    places: (T,), each frame's middle as a fraction of the line's crop.
    upside_down: the logit that the crop should be turned over.
    confidence: the mean probability of a character, times the belief that it is right way up.
    """

    line: TextLine
    posteriors: ctc.Posteriors
    places: Floats
    path: ctc.Path
    text: str
    upside_down: float
    confidence: float


class Transcriber:
    def __init__(
        self, alphabet: Alphabet, temperature: float, allowed: Flags | None = None
    ) -> None:
        """`allowed` flags the classes that may be read."""
        self._alphabet, self._temperature, self._allowed = alphabet, temperature, allowed
        pairs = (mark + plain for mark, plain in PLAIN_FORMS.items())
        self._forms = [alphabet.encode(pair) for pair in pairs if alphabet.spells(pair)]
        self._marks = np.array([mark for mark, _ in self._forms], np.intp)

    def read(self, lines: Sequence[TextLine]) -> Steps[list[Reading]]:
        """Read each line the one way that its corners give."""
        readings = []
        for group in _groups(lines):
            quads = [line.crop_corners.section(*part) for line, bounds in group for part in bounds]
            outputs = iter((yield Recognize(to_array(quads))))
            for line, bounds in group:
                readings.append(self._reading(line, list(islice(outputs, len(bounds))), bounds))
        return readings

    def _reading(
        self, line: TextLine, outputs: list[RecognizerOutput], bounds: list[tuple[float, float]]
    ) -> Reading:
        probs, places = pieces.joined([self._probabilities(o.log_probs) for o in outputs], bounds)
        path, logit = ctc.best_path(probs), sum(o.upside_down for o in outputs) / len(outputs)
        confidence = 0.0
        if path.labels:
            likelihood = float(np.log(probs.max(1) + 1e-9).sum())
            confidence = math.exp(likelihood / len(path.labels)) / (1 + math.exp(min(logit, 30)))
        text = self._alphabet.decode(path.labels)
        return Reading(line, ctc.Posteriors.of(probs), places, path, text, logit, confidence)

    def _probabilities(self, log_probs: Floats) -> Floats:
        probs = log_probs * np.float32(1 / self._temperature)
        np.exp(probs, probs)
        probs *= 1 / np.einsum("tc->t", probs)[:, None]  # Faster than `sum` and a division.
        for mark, plain in compress(self._forms, probs.take(self._marks, 1).max(0) > 0.01):
            _merge(probs[:, mark], probs[:, plain], self._allowed is None or self._allowed[mark])
        return probs if self._allowed is None else restricted(probs, self._allowed, 0.01)


def restricted(probs: Floats, allowed: Flags, floor: float) -> Floats:
    """Each forbidden character's share goes to the allowed ones in its frame.

    The blank keeps its own, so that an O in a field of digits becomes a 0 and does not vanish.
    Where the allowed ones have no more than `floor` together, they keep a low probability.
    """
    kept = probs * allowed
    total = kept[:, 1:].sum(1, keepdims=True)
    forbidden = (1 - probs[:, :1] - total).clip(0)
    kept[:, 1:] *= (total + forbidden) / (total + floor * forbidden + 1e-9)
    return np.asarray(kept)


def _merge(mark: Floats, plain: Floats, allowed: bool) -> None:
    """Give each frame's two probabilities to one form, so that doubt between them costs nothing."""
    lead = np.convolve(mark - _TYPOGRAPHIC_ODDS * plain, np.ones(3))[1:-1]
    both, typographic = mark + plain, (lead > 0) & allowed
    mark[:], plain[:] = both * typographic, both * ~typographic


_Planned = tuple[TextLine, list[tuple[float, float]]]


def _groups(lines: Sequence[TextLine]) -> Iterator[list[_Planned]]:
    """A step's lines, each with the bounds of its pieces."""
    group, columns = list[_Planned](), 0.0
    for line in lines:
        aspect = abs(line.crop_corners.along) / max(abs(line.crop_corners.down), 1)
        group.append((line, pieces.piece_bounds(aspect)))
        columns += HEIGHT * max(aspect, 1)
        if columns >= _COLUMNS_A_STEP:
            yield group
            group, columns = [], 0
    if group:
        yield group
