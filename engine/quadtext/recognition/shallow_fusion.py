"""The character language model settles a word's doubtful letters. It never changes a number."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from quadtext.arrays import Flags
from quadtext.recognition import beam, ctc
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.cases import cases_of
from quadtext.recognition.language_model import LanguageModel, code_weight
from quadtext.recognition.spans import Span

# A reading this likely stands however it is spelt, so that clear names and codes are never changed.
_SURE = 0.85
# Under this, the search is slow and next to never right.
_HOPELESS = 0.005
# Digits, with all the signs, separators and currency marks that touch them.
_NUMBER = re.compile(r"(?:[^\w\s] ?)*\d(?:[^\w\s]|\d| (?=\W))*")
# A digit under this probability may be a letter, if it is the only one among so many letters.
_CLEAR_DIGIT, _LETTERS_AROUND = 0.7, 4
# The prior odds of a letter, in a word that is read without any.
_LETTER_IN_NUMBER = 0.1


def respelt(span: Span, model: LanguageModel) -> Span:
    """The text that best suits both the frames and the model, with its share of all the weight."""
    text = span.text
    if not _HOPELESS < span.probability < _SURE:
        return span
    letters, digits = sum(map(str.isalpha, text)), sum(map(str.isdigit, text))
    if letters <= digits:
        return _as_number(span) if digits and not letters and len(text) > 2 else span
    alphabet, cases = span.alphabet, cases_of(span.alphabet.characters)
    parted = cases.parted(span.posteriors)
    folded, plain = cases.folded(parted).dense(), cases.lowered(text)
    guesses = {guess.text: guess for guess in beam.search(folded, alphabet, model)}
    weights = {spelling: guess.weight for spelling, guess in guesses.items()}
    # As a code, any text is as likely as another, and the recogniser's own reading is the best.
    as_code = code_weight(len(text))
    total = sum(weights.values()) + as_code
    weights[plain] = weights.get(plain, 0) + as_code * span.probability
    best = max(filter(lambda each: _keeps_numbers(span, each), weights), key=weights.__getitem__)
    probability = weights[best] / total
    if best == plain and (best not in guesses or _NUMBER.search(text)):
        return replace(span, probability=max(probability, span.probability))
    frames, probs = guesses[best].frames, parted.dense()
    labels = alphabet.encode(cases.restored(best, frames, probs))
    spans = zip(alphabet.encode(best), pairwise([*frames, len(probs)]), strict=True)
    peaks = [max(folded[start:end, label].tolist()) for label, (start, end) in spans]
    if len(probs) > span.posteriors.shape[0]:  # A blank was put in, which the line does not have.
        last = span.posteriors.shape[0] - 1
        frames = tuple(min(frame, last - len(frames) + 1 + i) for i, frame in enumerate(frames))
    if labels == span.path.labels:
        probability = max(probability, span.probability)
    return replace(span, path=ctc.Path(labels, list(frames), peaks), probability=probability)


def _as_number(span: Span) -> Span:
    """Among digits, a letter is no real rival. Doubt about a sign or a separator still counts."""
    probs = span.posteriors
    values = probs.values * np.where(_letters(span.alphabet)[probs.classes], _LETTER_IN_NUMBER, 1)
    values /= np.maximum(np.bincount(probs.frames, values), _LETTER_IN_NUMBER)[probs.frames]
    columns, text = replace(probs, values=values.astype(np.float32)).of_text(span.path.labels)
    return replace(span, probability=float(ctc.probabilities([columns], [text])[0]))


@lru_cache(maxsize=16)
def _letters(alphabet: Alphabet) -> Flags:
    return np.array([False, *map(str.isalpha, alphabet.characters)])


def _keeps_numbers(span: Span, spelling: str) -> bool:
    text = span.text
    if _NUMBER.findall(spelling) == _NUMBER.findall(text):
        return True
    digits = [peak for c, peak in zip(text, span.path.peaks, strict=True) if c.isdigit()]
    return (
        len(digits) == 1
        and digits[0] < _CLEAR_DIGIT
        and len(spelling) == len(text) > _LETTERS_AROUND
        and spelling.isalpha()
        and text.isalnum()
    )
