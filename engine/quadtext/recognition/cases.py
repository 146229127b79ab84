"""Reading with case ignored, and putting the case back."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from quadtext.arrays import Floats
from quadtext.recognition.alphabet import BLANK, Alphabet
from quadtext.recognition.ctc import Posteriors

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
        self._folding = np.array([BLANK, *alphabet.encode(self.small)])

    def lowered(self, text: str) -> str:
        return text.translate(self._lowering)

    def parted(self, probs: Posteriors) -> Posteriors:
        """With a blank frame inside each Ll or Aa, which folding would make one letter."""
        clear = probs.values > _CLEAR
        frames, classes = probs.frames[clear], probs.classes[clear]
        doubled = (self._folding[classes[:-1]] == classes[1:]) & (classes[:-1] != classes[1:])
        for before, frame in zip(
            frames[:-1][doubled][::-1], frames[1:][doubled][::-1], strict=True
        ):
            if frame == before + 1:
                probs = probs.with_blank_before(frame)
        return probs

    def folded(self, probs: Posteriors) -> Posteriors:
        """With each capital's probability given to its small letter."""
        return probs.relabelled(self._folding[probs.classes])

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
