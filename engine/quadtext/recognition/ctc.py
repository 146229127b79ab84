"""CTC: the likeliest path through a crop's frames, and the probability of a whole text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from quadtext.arrays import Floats, Indices
from quadtext.recognition.alphabet import BLANK

# Classes with a lower probability in a frame are not kept.
NEGLIGIBLE = 2e-5


@dataclass(frozen=True, slots=True, eq=False)
class Posteriors:
    """A crop's (T, classes) probabilities, of which few count, as a sparse matrix in frame order.

    Entries that share a frame and a class add up.
    """

    frames: Indices
    classes: Indices
    values: Floats
    shape: tuple[int, int]

    @staticmethod
    def of(probs: Floats) -> "Posteriors":
        frames, classes = np.divmod(np.flatnonzero(probs > NEGLIGIBLE), probs.shape[1])
        return Posteriors(frames, classes, probs[frames, classes], (len(probs), probs.shape[1]))

    def dense(self) -> Floats:
        probs = np.zeros(self.shape, np.float32)
        np.add.at(probs.reshape(-1), self.frames * self.shape[1] + self.classes, self.values)
        return probs

    def relabelled(self, classes: Indices) -> "Posteriors":
        return Posteriors(self.frames, classes, self.values, self.shape)

    def with_blank_before(self, frame: int) -> "Posteriors":
        """With one more frame, a sure blank."""
        at = self.frames.searchsorted(frame)
        return Posteriors(
            np.insert(self.frames + (self.frames >= frame), at, frame),
            np.insert(self.classes, at, BLANK),
            np.insert(self.values, at, 1),
            (self.shape[0] + 1, self.shape[1]),
        )

    def of_text(self, labels: Sequence[int]) -> tuple[Floats, list[int]]:
        """The columns of the blank and of a text's classes alone, and the text in those columns."""
        spare = len(labels) + 1
        columns = np.full(self.shape[1], spare)
        columns[[BLANK, *labels]] = np.arange(spare)
        probs = np.zeros((self.shape[0], spare + 1), np.float32)
        np.add.at(probs.reshape(-1), self.frames * (spare + 1) + columns[self.classes], self.values)
        return probs, columns[list(labels)].tolist()

    def cut(self, start: int, end: int) -> "Posteriors":
        part = slice(*self.frames.searchsorted((start, end)))
        shape = end - start, self.shape[1]
        return Posteriors(self.frames[part] - start, self.classes[part], self.values[part], shape)


@dataclass(frozen=True, slots=True)
class Path:
    """The characters on the likeliest path: their classes, first frames and peak probabilities."""

    labels: list[int]
    frames: list[int]
    peaks: list[float]

    def cut(self, first: int, end: int, shift: int) -> "Path":
        """Some of its characters, with their frames counted from `shift`."""
        frames = [frame - shift for frame in self.frames[first:end]]
        return Path(self.labels[first:end], frames, self.peaks[first:end])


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
    same, previous, skipped = alpha[2:], alpha[1:-1], alpha[:-2]
    for frame in emitted:
        np.multiply(skipped * may_skip + previous + same, frame, same)
    columns = np.arange(len(texts))
    return np.asarray(np.minimum(alpha[ends + 2, columns] + alpha[ends + 1, columns], 1))
