"""How much of a page's text a redaction of its quads would hide."""

from collections.abc import Iterable, Sequence

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags
from quadtext.schema import Word


def ink_covered(pages: Iterable[tuple[Flags, Sequence[Word]]]) -> float:
    """The share of all the ink that lies in a word's quad. Each page's ink is an (H, W) mask."""
    covered = total = 0
    for ink, words in pages:
        hidden = np.zeros(ink.shape, np.uint8)
        geometry.fill(hidden, np.reshape([word.quad for word in words], (-1, 4, 2)), 1)
        covered += int(hidden[ink].sum())
        total += int(ink.sum())
    return covered / total if total else 1.0
