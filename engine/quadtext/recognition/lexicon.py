"""Lexicons: the likeliest listed word for a crop, by CTC probability with case ignored."""

from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from quadtext.arrays import Floats
from quadtext.errors import LexiconTooLargeError
from quadtext.recognition import ctc
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.cases import cases_of

# Of the entries most like the free reading in length and letters, the nearest by edit distance are
# scored exactly.
_LONGLIST, _SHORTLIST = 1500, 48
# No crop has frames enough for a longer entry.
_LONGEST = 256
_WORDS_AT_ONCE = 16


@dataclass(frozen=True, slots=True)
class Match:
    """`probability` is that of the entry; `rival` that of the free reading, case ignored too.

    `agrees` says that the two are the same text.
    """

    text: str
    probability: float
    rival: float
    peaks: list[float]
    agrees: bool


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
        self._keys = np.array(sorted(self._spellings), object)
        self._letters, self._lengths = _outlines(self._keys.tolist())
        # How much it says that a text is listed: all for a short list, and little for a dictionary.
        self.trust = float(np.interp(np.log10(len(self._keys) + 1), [3, 5], [1, 0]))

    def match(self, crops: Sequence[tuple[Floats, str]]) -> list[Match | None]:
        """For each crop's (T, classes) probabilities and free reading. None where no entry fits."""
        starts = range(0, len(crops), _WORDS_AT_ONCE)
        return [m for start in starts for m in self._match(crops[start : start + _WORDS_AT_ONCE])]

    def _match(self, crops: Sequence[tuple[Floats, str]]) -> list[Match | None]:
        folded = [self._cases.folded(self._cases.parted(probs)) for probs, _ in crops]
        readings = [self._cases.lowered(text) for _, text in crops]
        rivals = ctc.probabilities(folded, list(map(self._alphabet.encode, readings))).tolist()
        return list(map(self._best, folded, readings, rivals))

    def _shortlist(self, reading: str) -> list[str]:
        if reading in self._spellings:
            return [reading]
        letters, length = _outlines([reading])
        unlike = np.bitwise_count(self._letters ^ letters) + np.abs(self._lengths - length)
        keys = self._keys[np.argsort(unlike, kind="stable")[:_LONGLIST]].tolist()
        [distances] = cdist([reading], keys, scorer=Levenshtein.distance, dtype=np.int16)
        return [keys[index] for index in np.argsort(distances, kind="stable")[:_SHORTLIST].tolist()]

    def _best(self, probs: Floats, reading: str, rival: float) -> Match | None:
        keys = self._shortlist(reading)
        texts = [self._alphabet.encode(key) for key in keys]
        chances = ctc.probabilities([probs] * len(texts), texts)
        if not chances.any():
            return None
        best = int(chances.argmax())
        peaks = np.minimum(probs[:, texts[best]].max(0), 1).tolist()
        return Match(
            self._spellings[keys[best]], float(chances[best]), rival, peaks, keys[best] == reading
        )


def _outlines(words: list[str]) -> tuple[NDArray[np.uint64], NDArray[np.int16]]:
    """For each word, which is not empty: a bit for each of its characters, and its length."""
    lengths = np.array([len(word) for word in words], np.int16)
    codes = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)
    # Modulo 38, the small letters and the digits all have bits of their own.
    bits = np.uint64(1) << codes % 38
    return np.bitwise_or.reduceat(bits, lengths.cumsum() - lengths), lengths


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
