"""A line's frames, parted into words at its spaces."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from quadtext.recognition import ctc
from quadtext.recognition.alphabet import BLANK, Alphabet


@dataclass(frozen=True, slots=True, eq=False)
class Span:
    """The frames of a line from `start` on, and their text. The path's frames count from there.

    alphabet: names the classes in the text's own script.
    probability: of the text, given these frames.
    parted: the probability of the spaces on both sides of it.
    """

    alphabet: Alphabet
    posteriors: ctc.Posteriors
    path: ctc.Path
    start: int = 0
    probability: float = 1.0
    parted: float = 1.0
    text: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", self.alphabet.decode(self.path.labels))


def split(span: Span, least: float = 0) -> list[Span]:
    """The parts between the spaces that have at least this probability. They are not yet scored."""
    path, frames, space = span.path, span.posteriors, span.alphabet.classes.get(" ")
    if space not in path.labels:
        return [span] * bool(path.labels)
    is_space, count = frames.classes == space, len(path.labels)
    # A space may be spread over all the frames between two characters.
    mass = np.bincount(frames.frames[is_space] + 1, frames.values[is_space], frames.shape[0] + 1)
    reached, starts = mass.cumsum().tolist(), [*path.frames, frames.shape[0]]
    cuts = {-1: 1.0}
    for index in (index for index, label in enumerate(path.labels) if label == space):
        inner = 0 < index < count - 1
        probability = reached[starts[index + 1]] - reached[starts[index - 1]] if inner else 1
        if probability >= least:
            cuts[index] = min(probability, 1)
    cuts[count] = 1.0
    words = [(before, after) for before, after in pairwise(cuts) if after > before + 1]
    inside = np.zeros(frames.shape[0], bool)
    for before, after in words:
        inside[path.frames[before + 1] : path.frames[after - 1]] = True
    # Around a word, a space is as good as a blank.
    frames = frames.relabelled(np.where(is_space & ~inside[frames.frames], BLANK, frames.classes))
    parts = []
    for before, after in words:
        start = 0 if before < 0 else path.frames[before] + 1
        parted = cuts[before] * cuts[after] * span.parted
        own = frames.cut(start, starts[after]), path.cut(before + 1, after, start)
        parts.append(Span(span.alphabet, *own, span.start + start, 1.0, parted))
    return parts


def scored(spans: Sequence[Span]) -> list[Span]:
    """The spans with Eq. 7's probability of their texts."""
    pairs = [span.posteriors.of_text(span.path.labels) for span in spans]
    values = ctc.probabilities([probs for probs, _ in pairs], [text for _, text in pairs]).tolist()
    return [
        Span(span.alphabet, span.posteriors, span.path, span.start, value, span.parted)
        for span, value in zip(spans, values, strict=True)
    ]
