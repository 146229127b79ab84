"""From readings to scored words: the lexicon and fusion."""

from dataclasses import dataclass

import numpy as np
from rapidfuzz.fuzz import partial_ratio

from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.recognition.fusion import fuse
from quadtext.recognition.lexicon import Lexicon, Match
from quadtext.recognition.transcriber import Scored
from quadtext.schema import Options
from quadtext.thresholds import Thresholds

# A piece and its whole have this share of the smaller area in common. The whole is read this well.
_PIECE, _LEGIBLE = 0.5, 0.6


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
    parts: list[Scored],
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


def without_pieces(words: list[Scored]) -> list[Scored]:
    """Drop each word that lies over a longer one, and repeats some of its letters.

    Of two that are as long, the one with the lower score goes.
    """
    quads, pieces = np.array([word.quad for word, _ in words], np.float32).reshape(-1, 4, 2), set()
    for pair in geometry.touching_pairs(quads):
        index, other = sorted(pair, key=lambda i: (len(words[i][0].text), words[i][1]))
        short, long = words[index][0], words[other][0]
        if long.confidence > _LEGIBLE and partial_ratio(short.text.lower(), long.text.lower()) > 60:
            *areas, shared = geometry.overlap(short.quad, long.quad)
            if shared > _PIECE * min(areas):
                pieces.add(index)
    return [word for index, word in enumerate(words) if index not in pieces]


def _is_taken(match: Match, only: bool, spotting: float, preference: float) -> bool:
    """The free reading counts by its odds, so one that is plain to see yields to no entry."""
    if only:
        return match.probability >= spotting
    return match.agrees or match.probability * (1 - match.rival) >= preference * match.rival
