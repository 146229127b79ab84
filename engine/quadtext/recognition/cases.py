"""Reading with case ignored, and putting the case back."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from quadtext.arrays import Floats
from quadtext.recognition.alphabet import BLANK, Alphabet

# How likely a mixture such as iPhone is, beside small letters, capitals and a capital initial.
_MIXED = 0.03
_CLEAR = 0.7


class Cases:
    def __init__(self, alphabet: Alphabet) -> None:
        """`small` has each of the alphabet's characters in its small form, if that is there too."""
        self._alphabet = alphabet
        own = set(alphabet.characters)
        self.small = "".join(c.lower() if c.lower() in own else c for c in alphabet.characters)
        self._capital = {
            s: c for s, c in zip(self.small, alphabet.characters, strict=True) if s != c
        }
        self._lowering = str.maketrans(alphabet.characters, self.small)
        self._smalls = alphabet.encode("".join(self._capital))
        self._capitals = alphabet.encode("".join(self._capital.values()))

    def lowered(self, text: str) -> str:
        return text.translate(self._lowering)

    def parted(self, probs: Floats) -> Floats:
        """With a blank frame inside each Ll or Aa, which folding would make one letter."""
        doubled = (probs[:-1, self._capitals] > _CLEAR) & (probs[1:, self._smalls] > _CLEAR)
        if not doubled.any():
            return probs
        blank = np.eye(1, probs.shape[1], BLANK)
        return np.insert(probs, doubled.nonzero()[0] + 1, blank, axis=0)

    def folded(self, probs: Floats) -> Floats:
        """(T, classes) probabilities, with each capital's given to its small letter."""
        folded = probs.copy()
        folded[:, self._smalls] += probs[:, self._capitals]
        folded[:, self._capitals] = 0
        return folded

    def restored(self, text: str, frames: Sequence[int], probs: Floats) -> str:
        """A folded text, whose characters start at `frames`, in the case that `probs` show."""
        classes, odds = self._alphabet.classes, []
        for letter, (start, end) in zip(text, pairwise([*frames, len(probs)]), strict=True):
            rows = probs[start:end].T
            large = max(rows[classes[self._capital.get(letter, letter)]].tolist())
            odds.append(math.log((large + 1e-4) / (max(rows[classes[letter]].tolist()) + 1e-4)))
        letters = [index for index, letter in enumerate(text) if letter in self._capital]
        mixed = [index for index in letters if odds[index] > 0]
        _, chosen = max(
            (sum(odds[index] for index in capitals) + math.log(prior), capitals)
            for capitals, prior in (([], 1.0), (letters, 1.0), (letters[:1], 1.0), (mixed, _MIXED))
        )
        return "".join(self._capital[c] if i in chosen else c for i, c in enumerate(text))


@lru_cache(maxsize=16)
def cases_of(characters: str) -> Cases:
    return Cases(Alphabet(characters))
