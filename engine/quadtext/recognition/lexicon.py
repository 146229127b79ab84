# ruff: noqa: RUF001
"""A lexicon's entries, and the quick search for those that are like a text."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from quadtext.errors import BadOptionError, LexiconTooLargeError
from quadtext.recognition.alphabet import PLAIN_FORMS, Alphabet
from quadtext.unicode_text import normalised

LONGEST_ENTRY = 256
# Of the entries most like a text in length and letters, the nearest by edit distance are listed.
_LONGLIST, _SHORTLIST = 1500, 48
# The text is parsed about so many characters at a time, which bounds the copies of it.
_BLOCK = 2**18
# Capitals do not show a Turkish i's dot, a final sigma or a Greek accent.
_FOLDS = PLAIN_FORMS | dict(zip("ıςάέήίόύώ", "iσαεηιουω", strict=True))


def folded(text: str) -> str:
    """The text as it is matched: without case, and with plain quotes and dashes."""
    text = text.replace("İ", "i").lower()
    for character in () if text.isascii() else _FOLDS:
        text = text.replace(character, _FOLDS[character])
    return text


class _Index:
    """Keys that have the same number of words."""

    def __init__(self, keys: list[str]) -> None:
        self._keys = np.array(keys, object)
        parts = [_outlines(keys[start : start + 2000]) for start in range(0, len(keys), 2000)]
        self._letters, self._lengths = map(np.concatenate, zip(*parts, strict=True))

    def nearest(self, key: str, most_edits: int) -> list[str]:
        letters, length = _outlines([key])
        unlike = np.bitwise_count(self._letters ^ letters) + np.abs(self._lengths - length)
        keys = self._keys[np.argsort(unlike, kind="stable")[:_LONGLIST]].tolist()
        [distances] = cdist([key], keys, scorer=Levenshtein.distance, dtype=np.int16)
        order = np.argsort(distances, kind="stable")[:_SHORTLIST]
        return [keys[index] for index in order[distances[order] <= most_edits].tolist()]


class Lexicon:
    """`spellings` gives the entry for each folded key. `lengths` are the entries' word counts."""

    def __init__(self, text: str, alphabet: Alphabet, limit: int) -> None:
        """`text` has one entry a line. Of entries that differ in case alone, the first counts."""
        known = {" ", *folded("".join(alphabet.classes))}
        self.spellings: dict[str, str] = {}
        for entries in _entries(text, limit):
            for key, entry in zip(folded("\n".join(entries)).splitlines(), entries, strict=True):
                if known.issuperset(key):
                    self.spellings.setdefault(key, key if key == entry else entry)
        if not self.spellings:
            raise BadOptionError("option 'lexicon': it has no entry that the model can spell")
        by_length = defaultdict(list)
        for key in self.spellings:
            by_length[key.count(" ") + 1].append(key)
        self._indexes = {length: _Index(keys) for length, keys in by_length.items()}
        self.lengths = sorted(by_length, reverse=True)
        # How much it says that a text is listed: all for a short list, and little for a dictionary.
        self.trust = float(np.interp(np.log10(len(self.spellings) + 1), [3, 5], [1, 0]))

    def __contains__(self, text: str) -> bool:
        return folded(text) in self.spellings

    def nearest(self, key: str) -> list[str]:
        """Keys with as many words that are like this one. A phrase must be nearly the same."""
        words = key.count(" ") + 1
        most_edits = LONGEST_ENTRY if words == 1 else len(key) // 3
        return self._indexes[words].nearest(key[:LONGEST_ENTRY], most_edits)


def _outlines(words: list[str]) -> tuple[NDArray[np.uint64], NDArray[np.int16]]:
    """For each word, which is not empty: a bit for each of its characters, and its length."""
    lengths = np.array([len(word) for word in words], np.int16)
    codes = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)
    # Modulo 38, the small letters and the digits all have bits of their own.
    bits = np.uint64(1) << codes % 38
    return np.bitwise_or.reduceat(bits, lengths.cumsum() - lengths), lengths


def _entries(text: str, limit: int) -> Iterator[list[str]]:
    """A block at a time, so that an oversized lexicon is refused before it is all split."""
    start = count = 0
    while start < len(text):
        ends = (text.find(mark, start + _BLOCK, start + 2 * _BLOCK) for mark in "\n\r")
        end = next((end for end in ends if end >= 0), start + 2 * _BLOCK)
        block = normalised(text[start:end])
        entries = [" ".join(words) for words in map(str.split, block.splitlines()) if words]
        count += len(entries)
        if count > limit:
            raise LexiconTooLargeError(f"the lexicon is over the limit of {limit:,} words")
        if max(map(len, entries), default=0) > LONGEST_ENTRY:
            raise LexiconTooLargeError(
                f"the lexicon has a line of over {LONGEST_ENTRY} characters: give one entry a line"
            )
        yield entries
        start = end
