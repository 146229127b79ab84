"""From readings to scored words: the lexicon and fusion."""

from dataclasses import dataclass

import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.manifest import Thresholds
from quadtext.recognition.fusion import fuse
from quadtext.recognition.lexicon import Lexicon, Match
from quadtext.schema import Options
from quadtext.search.transcribing import Reading

# Spill has up to so many letters, and this share of its area inside a longer word of this score.
_SPILT_LETTERS, _SPILT_SHARE, _BELIEVED = 3, 0.6, 0.5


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
    parts: list[tuple[Reading, float]],
    options: Options,
    lexicon: Lexicon | None,
    thresholds: Thresholds,
) -> list[FoundWord]:
    """Each part is the reading of one word, and its detection score."""
    words = [
        FoundWord(part.quad, score, part.text, part.chance, tuple(part.path.peaks))
        for part, score in parts
    ]
    if lexicon is None:
        return words
    only, kept = options.lexicon_mode == "only", []
    for word, match in zip(
        words, lexicon.match([(part.probs, part.text) for part, _ in parts]), strict=True
    ):
        if match and _is_taken(
            match, only, thresholds.spotting, thresholds.preference**lexicon.trust
        ):
            # Being listed never makes a reading less sure than it was.
            chance = max(match.probability, (word.recognition or 0) * match.agrees)
            peaks = tuple(match.peaks)
            kept.append(
                FoundWord(word.quad, word.detection, match.text, chance, peaks, listed=True)
            )
        elif not only:
            kept.append(word)
    return kept


def without_spill(words: list[FoundWord]) -> list[FoundWord]:
    """Drop the few letters that a quad took in from the end of the word beside it."""
    quads, spilt = np.array([word.quad for word in words], np.float32).reshape(-1, 4, 2), set()
    for pair in geometry.touching_pairs(quads):
        (few, short), (many, long) = sorted((len(words[i].text or ""), i) for i in pair)
        if few <= _SPILT_LETTERS and few < many and words[long].score > _BELIEVED:
            area, _, shared = geometry.overlap(quads[short], quads[long])
            if shared > _SPILT_SHARE * area:
                spilt.add(short)
    return [word for index, word in enumerate(words) if index not in spilt]


def _is_taken(match: Match, only: bool, spotting: float, preference: float) -> bool:
    """The free reading counts by its odds, so one that is plain to see yields to no entry."""
    if only:
        return match.probability >= spotting
    return match.agrees or match.probability * (1 - match.rival) >= preference * match.rival
