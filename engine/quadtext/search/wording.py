"""From readings to scored words: splitting at spaces, the lexicon and fusion."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.manifest import Thresholds
from quadtext.recognition import ctc
from quadtext.recognition.fusion import fuse
from quadtext.recognition.lexicon import Lexicon
from quadtext.schema import Options
from quadtext.search.transcribing import Reading


@dataclass(frozen=True, slots=True, eq=False)
class FoundWord:
    """`peaks` has a probability for each character. `listed` marks a word of the lexicon."""

    quad: Floats
    detection: float
    text: str | None = None
    recognition: float | None = None
    peaks: tuple[float, ...] = ()
    listed: bool = False

    @property
    def score(self) -> float:
        return (
            self.detection if self.recognition is None else fuse(self.detection, self.recognition)
        )


def to_words(
    readings: list[Reading],
    scores: list[float],
    options: Options,
    lexicon: Lexicon | None,
    thresholds: Thresholds,
) -> list[FoundWord]:
    parts = [
        (part, score)
        for reading, score in zip(readings, scores, strict=True)
        for part in _split(reading)
    ]
    words = [
        FoundWord(part.quad, score, part.text, part.chance, tuple(part.path.peaks))
        for part, score in parts
    ]
    if lexicon is None:
        return words
    only, kept = options.lexicon_mode == "only", []
    for word, match in zip(words, lexicon.match([part.probs for part, _ in parts]), strict=True):
        if match and match.probability >= (
            thresholds.spotting if only else thresholds.preference * match.rival
        ):
            text, chance, peaks = match.text, match.probability, tuple(match.peaks)
            kept.append(FoundWord(word.quad, word.detection, text, chance, peaks, listed=True))
        elif not only:
            kept.append(word)
    return kept


def _split(reading: Reading) -> Iterator[Reading]:
    """The words of a reading: none if it is empty, several if the detector's quad held several."""
    if " " not in reading.text:
        yield from [reading] if reading.text else []
        return
    path, length = reading.path, len(reading.probs)
    spaces = [index for index, character in enumerate(reading.text) if character == " "]
    for before, after in pairwise([-1, *spaces, len(reading.text)]):
        letters = slice(before + 1, after)
        if reading.text[letters]:
            first, last = path.frames[before + 1], path.frames[after - 1]
            start = 0 if before < 0 else max(first - 1, path.frames[before] + 1)
            end = length if after == len(reading.text) else path.frames[after]
            part = ctc.Path(path.labels[letters], path.frames[letters], path.peaks[letters])
            probs = reading.probs[start : max(end, last + 1)]
            left = 0 if before < 0 else (path.frames[before] + 1) / length
            yield replace(
                reading,
                quad=geometry.section(reading.quad, left, end / length),
                probs=probs,
                path=part,
                text=reading.text[letters],
                chance=float(ctc.probabilities([probs], [part.labels])[0]),
            )
