"""From a page's pixels to its words, in reading order."""

from collections.abc import Iterable
from functools import lru_cache
from unicodedata import normalize

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats, Pixels
from quadtext.detection.pyramid import find
from quadtext.errors import BadOptionError
from quadtext.layout.order import arrange
from quadtext.models.manifest import ModelFolder
from quadtext.outputs.page_text import PageText
from quadtext.proposals import search
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.completing import read_completed
from quadtext.recognition.fusion import calibrated, evidence
from quadtext.recognition.gaps import with_gaps_read
from quadtext.recognition.lexicon import Lexicon
from quadtext.recognition.shallow_fusion import Speller
from quadtext.recognition.transcriber import Scored, Transcriber
from quadtext.recognition.words import FoundWord, to_words, without_pieces
from quadtext.schema import Limits, Options
from quadtext.steps import Steps

_CACHED_LEXICON_CHARACTERS = 4_000_000


class Pipeline:
    """The stages, for one request's options. Making it checks the options against the model and the limits."""

    def __init__(self, options: Options, model: ModelFolder, limits: Limits) -> None:
        self._model, manifest = model, model.manifest
        self._options, self._thresholds = options, manifest.thresholds
        alphabet = Alphabet(manifest.alphabet)
        allowed = _allowed(options.allowlist, alphabet)
        self._transcriber = Transcriber(alphabet, manifest.thresholds, allowed)
        # A field with an allowlist is seldom made of words.
        spelt = options.spelling and allowed is None
        self._speller = Speller(alphabet, model.spelling if spelt else None)
        self._lexicon = None
        if options.lexicon is not None:
            small = len(options.lexicon) < _CACHED_LEXICON_CHARACTERS
            build = _lexicon if small else _lexicon.__wrapped__
            self._lexicon = build(options.lexicon, manifest.alphabet, limits.max_lexicon_words)
        elif options.lexicon_mode == "only":
            raise BadOptionError("option 'lexicon_mode': 'only' needs a lexicon")
        if options.scales and options.detector == "proposals":
            raise BadOptionError("option 'scales': it does not apply to detector=proposals")

    def read(self, pixels: Pixels) -> Steps[PageText]:
        words, limits = list[FoundWord](), self._thresholds
        if self._options.detector != "proposals":
            words = self._passing((yield from self._by_text_boxes(pixels)), limits.fused)
        if self._options.detector != "textboxes":
            more = self._passing((yield from self._by_proposals(pixels)), limits.proposal)
            words += search.not_yet_found(more, words)
        quads = np.array([word.quad for word in words], np.float32).reshape(-1, 4, 2)
        return PageText(words, arrange(quads, [word.text for word in words]), [])

    def _passing(self, words: list[FoundWord], free: float) -> list[FoundWord]:
        """`free` is the default threshold for a word that was read without a lexicon's help."""

        def least(word: FoundWord) -> float:
            if self._options.min_score is not None:
                return self._options.min_score
            if word.text is None:
                several = len(set(self._options.scales or [])) > 1
                return self._thresholds.multi_scale if several else self._thresholds.detection
            trust = self._lexicon.trust if self._lexicon and word.listed else 0
            return free + trust * (self._thresholds.lexicon - free)

        return [word for word in words if round(word.score, 4) >= least(word)]

    def _by_text_boxes(self, pixels: Pixels) -> Steps[list[FoundWord]]:
        found, heat = yield from find(pixels, self._thresholds, self._options.scales)
        if not len(found):
            return []
        text_scores = heat.along(found.quads)
        terms = evidence(found.scores, text_scores)
        # Photos teach the calibration to doubt small print, which a page must not lose.
        scores = np.maximum(calibrated(terms, self._model.manifest.calibration), found.scores)
        if not self._options.recognize:
            return _unread(found.quads, scores)
        worthy = scores >= self._thresholds.readable
        readings = yield from read_completed(
            found.take(worthy),
            heat,
            text_scores[worthy],
            self._transcriber,
            self._thresholds.completion,
        )
        scored = list(zip(readings.values(), scores[worthy][list(readings)].tolist(), strict=True))
        scored = yield from with_gaps_read(
            scored, heat, self._transcriber, self._thresholds.completion
        )
        return self._worded(without_pieces(self._spelt(scored)))

    def _by_proposals(self, pixels: Pixels) -> Steps[list[FoundWord]]:
        found = yield from search.worth_reading(pixels, self._model.rankers, self._thresholds)
        if not self._options.recognize:
            return search.confident_and_apart(_unread(found.quads, found.scores))
        readings = yield from self._transcriber.transcribe(found.quads)
        parts = self._spelt(zip(readings, found.scores.tolist(), strict=True))
        return search.confident_and_apart(self._worded(parts))

    def _spelt(self, scored: Iterable[Scored]) -> list[Scored]:
        return [(word, score) for reading, score in scored for word in self._speller.words(reading)]

    def _worded(self, parts: list[Scored]) -> list[FoundWord]:
        return to_words(parts, self._options, self._lexicon, self._thresholds)


def _unread(quads: Floats, scores: Floats) -> list[FoundWord]:
    return list(map(FoundWord, geometry.upright(quads), scores.tolist()))


@lru_cache(maxsize=4)
def _lexicon(text: str, characters: str, limit: int) -> Lexicon:
    return Lexicon(text, Alphabet(characters), limit)


def _allowed(allowlist: str | None, alphabet: Alphabet) -> Flags | None:
    if allowlist is None:
        return None
    wanted = set(normalize("NFC", allowlist))
    if wanted.isdisjoint(alphabet.characters.replace(" ", "")):
        raise BadOptionError("option 'allowlist': the model can read none of these characters")
    # A space only ever parts two words.
    return np.array([True, *(c in wanted or c == " " for c in alphabet.characters)])
