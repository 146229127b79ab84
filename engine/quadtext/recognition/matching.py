"""Words and phrases against a lexicon, by their CTC probability with case ignored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from quadtext.arrays import Floats, Indices
from quadtext.recognition import ctc
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.cases import cases_of
from quadtext.recognition.decoder import Decoded
from quadtext.recognition.lexicon import Lexicon, folded
from quadtext.recognition.words import FoundWord
from quadtext.steps import Steps, YieldPoint
from quadtext.thresholds import Thresholds

_WORDS_A_STEP = 32
# The detector's pixels that take as long as matching one word.
_WORD_COST = 15_000
_MOST_EDGE_MARKS = 4


@dataclass(frozen=True, slots=True)
class _Match:
    """An entry for the characters from `first` to `end` of a free reading.

    `probability` is that of the entry, and `rival` that of those characters, case ignored too.
    """

    key: str
    first: int
    end: int
    probability: float
    rival: float
    peaks: list[float]


@dataclass(frozen=True, slots=True)
class Matcher:
    lexicon: Lexicon
    only: bool
    thresholds: Thresholds

    def words(self, lines: Sequence[Sequence[Decoded]]) -> Steps[list[FoundWord]]:
        """Listed words take the lexicon's spelling. The longest entry that matches is taken."""
        words, tried = list[FoundWord](), 0
        for line in lines:
            start = 0
            while start < len(line):
                lengths = [length for length in self.lexicon.lengths if start + length <= len(line)]
                listed = next(
                    filter(None, (self._listed(line[start : start + n]) for n in lengths)), []
                )
                words += listed or [line[start][0]] * (not self.only)
                start, tried = start + max(len(listed), 1), tried + len(lengths)
                if tried >= _WORDS_A_STEP:
                    yield YieldPoint(tried * _WORD_COST)
                    tried = 0
        return words

    def _listed(self, phrase: Sequence[Decoded]) -> list[FoundWord]:
        """The words as an entry spells them, between the marks that stand at their edges."""
        text = " ".join(word.text or "" for word, _ in phrase)
        match = self._best(phrase, text)
        if match is None:
            return []
        agrees = match.key == folded(text[match.first : match.end])
        if not (agrees or self._is_convincing(match)):
            return []
        spelt = text[: match.first] + self.lexicon.spellings[match.key] + text[match.end :]
        free = [peak for word, _ in phrase for peak in (*word.peaks, 1.0)][:-1]
        before, after = free[: match.first], free[match.end :]
        peaks, words = before + match.peaks + after, []
        for (word, _), part in zip(phrase, spelt.split(" "), strict=True):
            # Being listed never makes a reading less sure than it was.
            probability = max(
                match.probability * math.prod(before + after), (word.recognition or 0) * agrees
            )
            own, peaks = tuple(peaks[: len(part)]), peaks[len(part) + 1 :]
            words.append(replace(word, text=part, recognition=probability, peaks=own, listed=True))
        return words

    def _is_convincing(self, match: _Match) -> bool:
        """The free reading counts by its odds, so one that is plain to see yields to no entry."""
        if self.only:
            return match.probability >= self.thresholds.spotting
        preference = self.thresholds.preference**self.lexicon.trust
        return bool(match.probability * (1 - match.rival) >= preference * match.rival)

    def _best(self, phrase: Sequence[Decoded], text: str) -> _Match | None:
        lead, trail = _marks(phrase[0][0].text or ""), _marks((phrase[-1][0].text or "")[::-1])
        cores = [
            (first, len(text) - last) for first in range(lead + 1) for last in range(trail + 1)
        ]
        exact = [(a, b) for a, b in cores if text[a:b] in self.lexicon]
        if exact:
            first, end = max(exact, key=lambda core: core[1] - core[0])
            candidates = {(first, end): [folded(text[first:end])]}
        else:
            candidates = {
                (a, b): self.lexicon.nearest(folded(text[a:b])) for a, b in (cores[-1], cores[0])
            }
        matches = [
            _likeliest(phrase, text, *core, keys) for core, keys in candidates.items() if keys
        ]
        return max(filter(None, matches), key=lambda match: match.probability, default=None)


def _marks(word: str) -> int:
    """How many marks stand before the word's first letter or digit."""
    return min(next((i for i, c in enumerate(word) if c.isalnum()), 0), _MOST_EDGE_MARKS)


def _likeliest(
    phrase: Sequence[Decoded], text: str, first: int, end: int, keys: list[str]
) -> _Match | None:
    alphabet = max((span for _, span in phrase), key=lambda span: len(span.text)).alphabet
    classes, folding = _folding(alphabet)
    keys = [key for key in keys if all(character in classes for character in key)]
    probs, frames = _joined(phrase, alphabet)
    # The frames of a mark at the edge go, up to half-way to the next character.
    start = (frames[first - 1] + frames[first] + 1) // 2 if first else 0
    sparse = ctc.Posteriors.of(probs[start : frames[end] if end < len(text) else None])
    sparse = cases_of(alphabet.characters).parted(sparse)
    probs = sparse.relabelled(folding[sparse.classes]).dense()
    texts = [[classes[character] for character in key] for key in keys]
    free = [classes.get(character, 0) for character in folded(text[first:end])]
    *values, rival = ctc.probabilities([probs] * (len(texts) + 1), [*texts, free]).tolist()
    if not any(values):
        return None
    best = int(np.argmax(values))
    peaks = np.minimum(probs[:, texts[best]].max(0), 1).tolist()
    return _Match(keys[best], first, end, values[best], rival, peaks)


def _joined(phrase: Sequence[Decoded], alphabet: Alphabet) -> tuple[Floats, list[int]]:
    """The words' frames with a space between each two, and the frame of each character."""
    parts, frames = list[Floats](), list[int]()
    for _, span in phrase:
        if parts:
            frames.append(sum(map(len, parts)))
            parts.append(np.eye(1, len(alphabet), alphabet.classes.get(" ", 0), np.float32))
        offset = sum(map(len, parts))
        frames += [offset + frame for frame in span.path.frames]
        parts.append(span.posteriors.dense())
    return np.concatenate(parts), frames


@lru_cache(maxsize=32)
def _folding(alphabet: Alphabet) -> tuple[dict[str, int], Indices]:
    """The class of each folded character, and for each class that of its folded form."""
    forms = [folded(character) for character in alphabet.characters]
    classes = {" ": 0} | {form: label for label, form in enumerate(forms, 1)}
    return classes, np.array([0, *map(classes.__getitem__, forms)])
