"""A recogniser reads from the left, so a word of Arabic or Hebrew must be put in logical order."""

import re
from dataclasses import replace
from unicodedata import bidirectional

import numpy as np

from quadtext.recognition import ctc
from quadtext.recognition.alphabet import BLANK
from quadtext.recognition.spans import Span
from quadtext.recognition.words import FoundWord

# By bidirectional class: L runs rightwards, S parts two such characters, and T ends a number.
_KINDS = {"L": "L", "EN": "L", "AN": "L", "CS": "S", "ES": "S", "ET": "T"}
_RUNS = re.compile(r"T*L(?:[ST]?L)*T*|.")
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")


def in_logical_order(word: FoundWord, span: Span) -> tuple[FoundWord, Span]:
    """Numbers and Latin letters within the word keep their order. Its frames move with its text."""
    text = word.text or ""
    if text.isascii() or {"R", "AL"}.isdisjoint(map(bidirectional, text)):
        return word, span
    kinds = "".join(_KINDS.get(bidirectional(c), "R") for c in text)
    order = [index for run in [*_RUNS.finditer(kinds)][::-1] for index in range(*run.span())]
    probs, path = span.posteriors.dense(), span.path
    # A blank after each character's frames keeps a doubled letter double.
    blank = np.eye(1, probs.shape[1], BLANK, np.float32)
    own = np.split(probs, path.frames)[1:]
    parts = [np.concatenate([own[index], blank]) for index in order]
    frames = np.cumsum([0, *map(len, parts[:-1])]).tolist()
    path = ctc.Path([path.labels[i] for i in order], frames, [path.peaks[i] for i in order])
    text = "".join(text[index] for index in order).translate(_MIRRORED)
    return (
        replace(word, text=text, peaks=tuple(path.peaks)),
        replace(span, posteriors=ctc.Posteriors.of(np.concatenate(parts)), path=path),
    )
