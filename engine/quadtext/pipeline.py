"""From a page's pixels to its words: detect, group into lines, read, part into words, order."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.detection.nms import Detections
from quadtext.detection.pyramid import find
from quadtext.errors import BadOptionError
from quadtext.layout.order import arrange
from quadtext.models.manifest import ModelFolder
from quadtext.outputs.page_text import PageText
from quadtext.proposals import search
from quadtext.recognition import text_lines
from quadtext.recognition.added import AddedTranscriber, SecondReading
from quadtext.recognition.alphabet import UNKNOWN, alphabet_of
from quadtext.recognition.choices import adds_to, narrowed
from quadtext.recognition.columns import Extend
from quadtext.recognition.decoder import Decoded, Decoder
from quadtext.recognition.direction import read_upright
from quadtext.recognition.fusion import calibrated, evidence
from quadtext.recognition.lexicon import Lexicon
from quadtext.recognition.line_ends import extended
from quadtext.recognition.matching import Matcher
from quadtext.recognition.text_lines import TextLine
from quadtext.recognition.transcriber import Transcriber
from quadtext.recognition.unread import unread_places
from quadtext.recognition.words import FoundWord, composed
from quadtext.schema import Limits, Options
from quadtext.steps import Steps

# The last few lexicons stay parsed, if their texts are no longer than this.
_CACHED_LEXICON_CHARACTERS = 1_200_000
_cached_lexicon = lru_cache(maxsize=3)(Lexicon)


class Pipeline:
    """The stages for one request. Making it checks the options against the model and the limits."""

    def __init__(self, options: Options, model: ModelFolder, limits: Limits) -> None:
        if options.lexicon is None and options.lexicon_mode == "only":
            raise BadOptionError("option 'lexicon_mode': 'only' needs a lexicon")
        if options.scales and options.detector == "proposals":
            raise BadOptionError("option 'scales': it does not apply to detector=proposals")
        self._options, self._model, self._thresholds = options, model, model.manifest.thresholds
        alphabet = alphabet_of(model.manifest.alphabet)
        loaded = [alphabet, *(each.alphabet for each in model.added)]
        allowed, scripts = narrowed(alphabet, options.allowlist, options.languages, loaded)
        self._transcriber = Transcriber(alphabet, self._thresholds.temperature, allowed)
        self._matcher = lexicon = None
        if options.lexicon is not None:
            build = (
                _cached_lexicon if len(options.lexicon) < _CACHED_LEXICON_CHARACTERS else Lexicon
            )
            characters = "".join(each.characters for each in loaded)
            lexicon = build(options.lexicon, alphabet_of(characters), limits.max_lexicon_words)
            self._matcher = Matcher(lexicon, options.lexicon_mode == "only", self._thresholds)
        # A field with an allowlist is seldom made of words.
        spelling = options.spelling and options.allowlist is None
        is_listed = (lexicon or ()).__contains__
        self._decoder = Decoder(
            alphabet, scripts, model.spelling, spelling, is_listed, model.manifest.score_maps
        )
        stages = []
        for each in model.added:
            allowed, scripts = narrowed(each.alphabet, options.allowlist, options.languages, loaded)
            if adds_to(alphabet, each.alphabet, allowed, digits=options.allowlist is not None):
                decoder = Decoder(
                    each.alphabet, scripts, each.spelling, spelling, is_listed, each.score_maps
                )
                stages.append((AddedTranscriber(each, allowed), decoder))
        expected = options.languages is not None
        self._second = SecondReading(stages, alphabet, self._thresholds, expected)

    def read(self, pixels: Pixels) -> Steps[PageText]:
        words, unread = list[FoundWord](), list[FoundWord]()
        if self._options.detector != "proposals":
            words, unread = yield from self._by_text_boxes(pixels)
        if self._options.detector != "textboxes":
            words += search.not_yet_found((yield from self._by_proposals(pixels)), words)
            unread = search.not_yet_found(unread, words)
        return PageText(words, arrange(_quads(words), [word.text for word in words]), unread)

    def _by_text_boxes(self, pixels: Pixels) -> Steps[tuple[list[FoundWord], list[FoundWord]]]:
        manifest, thresholds = self._model.manifest, self._thresholds
        found, heat = yield from find(pixels, thresholds, self._options.scales)
        if not len(found):
            return [], []
        terms = evidence(found.scores, heat.along(found.quads))
        # Photos teach the calibration to doubt small print, which a page must not lose.
        found = Detections(
            found.quads, np.maximum(calibrated(terms, manifest.calibration), found.scores)
        )
        if not self._options.recognize:
            return self._passing(_without_text(found), thresholds.fused), []
        lines = text_lines.joined_words(found, thresholds, reads_lines=manifest.reads_lines)
        extend = partial(extended, heat=heat, page=pixels)
        free, words = yield from self._words(extend(lines), partial(extend, aspect=0.5))
        words = self._passing(words, thresholds.fused)
        return words, unread_places(found, free, words, thresholds)

    def _by_proposals(self, pixels: Pixels) -> Steps[list[FoundWord]]:
        found = yield from search.worth_reading(pixels, self._model.rankers, self._thresholds)
        words = _without_text(found)
        if self._options.recognize:
            _, words = yield from self._words(text_lines.lone_words(found, self._thresholds.margin))
        return self._passing(search.confident_and_apart(words), self._thresholds.proposal)

    def _words(
        self, lines: list[TextLine], extend: Extend = list
    ) -> Steps[tuple[list[FoundWord], list[FoundWord]]]:
        """All that was read freely, and the words to return once the lexicon has had its say."""
        readings = yield from read_upright(lines, self._transcriber)
        decoded_lines = yield from self._decoder.lines(readings)
        free, words = list[FoundWord](), list[FoundWord]()
        for decoded in (yield from self._second.revised(readings, decoded_lines, extend)):
            free += [word for word, _ in decoded]
            words += map(composed, (yield from self._matched(decoded)))
        return free, words

    def _matched(self, decoded: list[Decoded]) -> Steps[list[FoundWord]]:
        """The words are all of one recogniser."""
        known = [(word, span) for word, span in decoded if UNKNOWN not in (word.text or "")]
        words = [word for word, _ in known]
        if self._matcher:
            runs = [[each] for each in known]
            if self._matcher.lexicon.lengths[0] > 1:
                blocks = arrange(_quads(words), [word.text for word in words])
                runs = [
                    [known[i] for i in line] for block in blocks for row in block for line in row
                ]
            words = yield from self._matcher.words(runs)
        return words

    def _passing(self, words: list[FoundWord], free: float) -> list[FoundWord]:
        """`free` is the default threshold for a word that was read without a lexicon's help."""

        def least(word: FoundWord) -> float:
            if self._options.min_score is not None:
                return self._options.min_score
            if word.text is None:
                several = len(set(self._options.scales or [])) > 1
                return self._thresholds.multi_scale if several else self._thresholds.detection
            trust = self._matcher.lexicon.trust if self._matcher and word.listed else 0
            return free + trust * (self._thresholds.lexicon - free)

        return [word for word in words if round(word.score, 4) >= least(word)]


def _without_text(found: Detections) -> list[FoundWord]:
    return list(map(FoundWord, geometry.upright(found.quads), found.scores.tolist()))


def _quads(words: Sequence[FoundWord]) -> Floats:
    return np.array([word.quad for word in words], np.float32).reshape(-1, 4, 2)
