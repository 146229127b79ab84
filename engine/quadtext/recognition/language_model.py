"""How likely a text is to be written: character n-grams with back-off, stored as a trie."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from quadtext.arrays import Floats, Indices

LANGUAGE_MODEL = "spelling.npz"
# It stands before and after each word.
BOUNDARY = " "
_ROOT = 0
# The model's probabilities count by this power beside the recogniser's,
_WEIGHT = 0.7
# and each character within a word earns this factor, or the shortest text would always win.
_BONUS = 6.5
# Any character has this weight besides, so that no spelling overrules what is plain to see.
_LEAST = 0.005
# After a letter these end a word as a space does, with this share of its weight.
_JOINERS, _JOINED = "-/", 0.3
# Word lists have no punctuation. These are at least as likely as the end of the word before them.
_STOPS = ".,:;!?"
# The small form of a dotted capital I is two characters, and that of a sigma depends on its place.
_ALIKE = str.maketrans("123456789İΣς’", "000000000iσσ'")  # noqa: RUF001


def symbols(text: str) -> str:
    """The text as the model sees it. It has no opinion on case, or on which digit comes next."""
    return text.translate(_ALIKE).lower()


def code_weight(length: int) -> float:
    """What any text of this length weighs as a code, beside a word's weight in the model."""
    return float(0.08 * 0.6**length)


@dataclass(frozen=True, slots=True, eq=False)
class Trie:
    """One entry for each n-gram, sorted by length and then by text. The first is the empty one.

    last: the code point of its last symbol. children: how many n-grams go on from it.
    shorter: the index of the n-gram without its first symbol.
    log_chance: of its last symbol, after the others.
    log_back_off: what going to `shorter` costs, for a symbol that no child has.
    """

    last: Indices
    children: Indices
    shorter: Indices
    log_chance: Floats
    log_back_off: Floats

    def save(self, path: Path, credit: str) -> None:
        np.savez_compressed(path, credit=credit, **asdict(self))

    @staticmethod
    def load(path: Path) -> "Trie":
        with np.load(path) as arrays:
            return Trie(*(arrays[name] for name in Trie.__match_args__))


def _powered(logs: Floats) -> Floats:
    """In place, since temporary copies of the table would add to the process's peak memory."""
    values = np.multiply(logs, _WEIGHT, dtype=np.float32)
    return np.asarray(np.exp(values, out=values))


class LanguageModel:
    def __init__(self, trie: Trie) -> None:
        self._last = str(trie.last.astype("<u4", copy=False).data, "utf-32-le")
        first = np.ones(len(trie.children) + 1, np.int32)
        first[1:] = trie.children
        weight = _powered(trie.log_chance)
        np.multiply(weight, _BONUS, out=weight, where=trie.last != ord(BOUNDARY))
        # A memoryview gives single numbers several times as fast as an array.
        self._first, self._weight = first.cumsum(out=first, dtype=np.int32).data, weight.data
        self._shorter = trie.shorter.astype(np.int32, copy=False).data
        self._back_off = _powered(trie.log_back_off).data
        self.start = self._last.index(BOUNDARY)

    def weight(self, word: str) -> float:
        """The product of the steps through a whole word."""
        state, product = self.start, 1.0
        for symbol in symbols(word) + BOUNDARY:
            factor, state = self.step(state, symbol)
            product *= factor
        return product

    def step(self, state: int, symbol: str) -> tuple[float, int]:
        """The symbol's weight in this state, and the state after it."""
        if symbol in _JOINERS and self._last[state].isalpha():
            return _JOINED * self.step(state, BOUNDARY)[0], self.start
        probability, after = self._counted(state, symbol)
        if symbol in _STOPS and self._last[state].isalpha():
            probability = max(probability, self._counted(state, BOUNDARY)[0])
        return probability, after

    def _counted(self, state: int, symbol: str) -> tuple[float, int]:
        first, probability = self._first, 1.0
        while (child := self._last.find(symbol, first[state], first[state + 1])) < 0:
            if state == _ROOT:
                return _LEAST, _ROOT
            probability *= self._back_off[state]
            state = self._shorter[state]
        return probability * self._weight[
            child
        ] + _LEAST, self.start if symbol == BOUNDARY else child
