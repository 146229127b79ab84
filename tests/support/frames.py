"""A recogniser's output, made to order."""

import numpy as np

from quadtext.recognition.alphabet import Alphabet

ALPHABET = Alphabet()


def frames(*choices):
    """Each frame maps characters to probabilities; the blank has the rest."""
    probs = np.zeros((len(choices), len(ALPHABET)), np.float32)
    for row, choice in zip(probs, choices, strict=True):
        choice = {choice: 1} if isinstance(choice, str) else choice
        row[ALPHABET.encode("".join(choice))] = list(choice.values())
        row[0] = 1 - row.sum()
    return probs
