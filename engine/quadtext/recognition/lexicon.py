"""Lexicons: the likeliest listed word for a crop, by CTC probability with case ignored."""

from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from quadtext.arrays import Floats
from quadtext.errors import LexiconTooLargeError
from quadtext.recognition import ctc
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.cases import cases_of

# So many entries, the nearest by edit distance to the free reading, are scored exactly.
_SHORTLIST = 48
# No crop has frames enough for a longer entry.
_LONGEST = 256
_WORDS_AT_ONCE = 16


@dataclass(frozen=True, slots=True)
class Match:
    """`probability` is that of the entry; `rival` that of the free reading, case ignored too."""

    text: str
    probability: float
    rival: float
    peaks: list[float]


class Lexicon:
    def __init__(self, text: str, alphabet: Alphabet, limit: int) -> None:
        """`text` has one entry a line. Of entries that differ in case alone, the first counts."""
        entries = _entries(text, limit)
        self._alphabet, self._cases = alphabet, cases_of(alphabet.characters)
        lower = self._cases.small
        # An alphabet of capitals alone still spells an entry in small letters.
        spelling = {ord(c.lower()): c for c in lower if len(c.lower()) == 1}
        known = set(lower)
        keys = "\n".join(entries).lower().translate(spelling).split("\n") if entries else []
        self._spellings = {
            key: entry
            for key, entry in zip(reversed(keys), reversed(entries), strict=True)
            if len(key) <= _LONGEST and known.issuperset(key)
        }
        self._keys = sorted(self._spellings)

    def match(self, crops: Sequence[tuple[Floats, str]]) -> list[Match | None]:
        """For each crop's (T, classes) probabilities and free reading. None where no entry fits."""
        starts = range(0, len(crops), _WORDS_AT_ONCE)
        return [m for start in starts for m in self._match(crops[start : start + _WORDS_AT_ONCE])]

    def _match(self, crops: Sequence[tuple[Floats, str]]) -> list[Match | None]:
        folded = [self._cases.folded(self._cases.parted(probs)) for probs, _ in crops]
        small = str.maketrans(self._alphabet.characters, self._cases.small)
        readings = [text.translate(small) for _, text in crops]
        rivals = ctc.probabilities(folded, list(map(self._alphabet.encode, readings))).tolist()
        shortlists = {i: [text] for i, text in enumerate(readings) if text in self._spellings}
        unsure = [index for index in range(len(crops)) if index not in shortlists]
        shortlists.update(zip(unsure, self._nearest([readings[i] for i in unsure]), strict=True))
        return [self._best(folded[i], shortlists[i], rivals[i]) for i in range(len(crops))]

    def _nearest(self, readings: list[str]) -> list[list[str]]:
        if len(self._keys) <= _SHORTLIST or not readings:
            return [self._keys] * len(readings)
        distances = cdist(readings, self._keys, scorer=Levenshtein.distance, dtype=np.uint8)
        nearest = np.argsort(distances, axis=1, kind="stable")[:, :_SHORTLIST]
        return [[self._keys[index] for index in row] for row in nearest.tolist()]

    def _best(self, probs: Floats, keys: list[str], rival: float) -> Match | None:
        texts = [self._alphabet.encode(key) for key in keys]
        chances = ctc.probabilities([probs] * len(texts), texts)
        if not chances.any():
            return None
        best = int(chances.argmax())
        peaks = np.minimum(probs[:, texts[best]].max(0), 1).tolist()
        return Match(self._spellings[keys[best]], float(chances[best]), rival, peaks)


def _entries(text: str, limit: int) -> list[str]:
    entries: list[str] = []
    # A block at a time, so that an oversized lexicon is refused before it is all split.
    start = 0
    while start < len(text):
        ends = (text.find(mark, start + 2**18, start + 2**20) for mark in "\n\r")
        end = next((end for end in ends if end >= 0), start + 2**20)
        block = normalize("NFC", text[start:end]).replace("\ufeff", "").replace("\u2019", "'")
        entries += filter(None, map(str.strip, block.splitlines()))
        if len(entries) > limit:
            raise LexiconTooLargeError(f"the lexicon is over the limit of {limit:,} words")
        start = end
    return entries
