"""A word as the pipeline gives it."""

from dataclasses import dataclass, replace
from unicodedata import normalize

from quadtext.arrays import Floats
from quadtext.recognition.fusion import fuse


@dataclass(frozen=True, slots=True, eq=False)
class FoundWord:
    """`peaks` has a probability for each character. `listed` marks a word of the lexicon."""

    quad: Floats
    detection: float
    text: str | None = None
    recognition: float | None = None
    peaks: tuple[float, ...] = ()
    listed: bool = False
    score_map: tuple[float, ...] = ()

    @property
    def score(self) -> float:
        if self.recognition is None:
            return self.detection
        return fuse(self.detection, self.recognition, self.score_map)


def composed(word: FoundWord) -> FoundWord:
    """The word in NFC, for a recogniser that reads accents apart from their letters."""
    text = word.text and normalize("NFC", word.text)
    if not text or text == word.text:
        return word
    return replace(word, text=text, peaks=(min(word.peaks),) * len(text))
