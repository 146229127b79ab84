"""CTC: the likeliest path through a crop's frames, and the probability of a whole text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from quadtext.arrays import Floats
from quadtext.recognition.alphabet import BLANK


@dataclass(frozen=True, slots=True)
class Path:
    """The characters on the likeliest path: their classes, first frames and peak probabilities."""

    labels: list[int]
    frames: list[int]
    peaks: list[float]


def best_path(probs: Floats) -> Path:
    """Decode (T, classes) probabilities."""
    path, previous = Path([], [], []), BLANK
    tops = zip(probs.argmax(1).tolist(), probs.max(1).tolist(), strict=True)
    for frame, (label, peak) in enumerate(tops):
        if label not in (BLANK, previous):
            path.labels.append(label)
            path.frames.append(frame)
            path.peaks.append(peak)
        elif label != BLANK:
            path.peaks[-1] = max(path.peaks[-1], peak)
        previous = label
    return path


def probabilities(probs: Sequence[Floats], texts: Sequence[Sequence[int]]) -> Floats:
    """Eq. 7's p(w | I) for each pair of (T, classes) probabilities and a text's classes.

    The sum over all alignments, by the forward algorithm, for all the pairs at once.
    """
    if not texts:
        return np.zeros(0)
    ends = np.array([2 * len(text) for text in texts])
    # States alternate between blanks and the text's characters.
    states = np.full((ends.max() + 1, len(texts)), BLANK)
    emitted = np.zeros((max(map(len, probs)), *states.shape))
    for column, (frames, text) in enumerate(zip(probs, texts, strict=True)):
        states[1 : ends[column] : 2, column] = text
        emitted[: len(frames), :, column] = frames[:, states[:, column]]
        emitted[len(frames) :, ends[column], column] = 1  # A shorter crop ends in sure blanks.
    may_skip = np.ones(states.shape)
    may_skip[2:] = states[2:] != states[:-2]
    # The two extra rows come before the first state.
    alpha = np.zeros((len(states) + 2, len(texts)))
    alpha[2] = 1
    for frame in emitted:
        alpha[2:] = (alpha[2:] + alpha[1:-1] + alpha[:-2] * may_skip) * frame
    columns = np.arange(len(texts))
    return np.asarray(np.minimum(alpha[ends + 2, columns] + alpha[ends + 1, columns], 1))
