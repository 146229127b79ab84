"""From a page's readings to its words: their spans, scripts, spellings and quads."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from quadtext.recognition.alphabet import UNKNOWN, Alphabet
from quadtext.recognition.fusion import LINEAR, ScoreMaps
from quadtext.recognition.language_model import LanguageModel
from quadtext.recognition.languages import Script
from quadtext.recognition.right_to_left import in_logical_order
from quadtext.recognition.scripts import Evidence, scripts_of
from quadtext.recognition.shallow_fusion import respelt
from quadtext.recognition.spans import Span, scored, split
from quadtext.recognition.transcriber import Reading
from quadtext.recognition.word_quads import locate
from quadtext.recognition.words import FoundWord
from quadtext.steps import Steps, YieldPoint

# The language model may take out a space with a lower probability.
_SURE_SPACE = 0.9
_CHARACTERS_A_STEP = 600
# The detector's pixels that take as long as decoding one character.
_CHARACTER_COST = 300
_DASH_AS_MINUS = re.compile(r"^\u2013(?=\W?\d)")

Decoded = tuple[FoundWord, Span]


@dataclass(frozen=True, slots=True)
class Decoder:
    """`model` chooses between scripts, and with `spelling` also settles doubtful letters."""

    alphabet: Alphabet
    scripts: Sequence[Script]
    model: LanguageModel | None
    spelling: bool = True
    is_listed: Callable[[str], bool] = lambda _: False
    score_maps: ScoreMaps = LINEAR

    def words(self, readings: Sequence[Reading]) -> Steps[list[Decoded]]:
        """A word of a script that the recogniser does not know has UNKNOWN in its text."""
        lines = yield from self.lines(readings)
        return [word for line in lines for word in line]

    def lines(self, readings: Sequence[Reading]) -> Steps[list[list[Decoded]]]:
        """The words of each reading."""
        evidence = list(map(scripts_of(self.alphabet).evidence, readings))
        page: Evidence = sum(evidence, Counter())
        score_map = self.score_maps.for_page(sum(len(reading.text) for reading in readings))
        words, start, characters = [], 0, 0
        for end, reading in enumerate(readings, 1):
            characters += len(reading.text)
            if characters >= _CHARACTERS_A_STEP or end == len(readings):
                words += self._words(readings[start:end], evidence[start:end], page, score_map)
                if end < len(readings):
                    yield YieldPoint(characters * _CHARACTER_COST)
                start, characters = end, 0
        return words

    def _words(
        self,
        readings: Sequence[Reading],
        evidence: Sequence[Evidence],
        page: Evidence,
        score_map: tuple[float, ...],
    ) -> list[list[Decoded]]:
        scripts, words = scripts_of(self.alphabet), list[list[Decoded]]()
        lines = [split(Span(self.alphabet, r.posteriors, r.path), _SURE_SPACE) for r in readings]
        chunks = iter(scored([chunk for line in lines for chunk in line]))
        for reading, line, seen in zip(readings, lines, evidence, strict=True):
            priors = scripts.priors(seen, page, self.scripts)
            spans = [
                span for chunk in islice(chunks, len(line)) for span in self._spans(chunk, priors)
            ]
            words.append([])
            for span, (quad, score) in zip(spans, locate(reading, spans), strict=True):
                text = _DASH_AS_MINUS.sub("-", scripts.written(span))
                # A doubtful space beside a number may be its point.
                word = FoundWord(
                    quad.array(),
                    score,
                    text,
                    span.probability * (span.parted if any(map(str.isdigit, text)) else 1),
                    tuple(span.path.peaks),
                    score_map=score_map,
                )
                words[-1].append(in_logical_order(word, span))
        return words

    def _spans(self, chunk: Span, priors: dict[Script, float]) -> list[Span]:
        chunk = self._settled(chunk, priors)
        if " " not in chunk.text:
            return [chunk] * bool(chunk.text)
        parts = scored([replace(part, alphabet=self.alphabet) for part in split(chunk)])
        settled = (self._settled(part, priors) for part in parts)
        return [
            word
            for part in settled
            for word in (scored(split(part)) if " " in part.text else [part])
            if word.text
        ]

    def _settled(self, span: Span, priors: dict[Script, float]) -> Span:
        if UNKNOWN in span.text:
            return span
        span = scripts_of(self.alphabet).resolved(span, priors, self.model, self.is_listed)
        return respelt(span, self.model) if self.model and self.spelling else span
