"""What a request asks of each page, and how the pages' words become its result."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats, Pixels
from quadtext.detection.canvases import Box
from quadtext.detection.pyramid import find
from quadtext.errors import BadOptionError
from quadtext.inputs.document import Document
from quadtext.layout.lines import line_quad
from quadtext.layout.order import reading_order
from quadtext.models.manifest import ModelFolder
from quadtext.proposals import search
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.completing import read_completed
from quadtext.recognition.fusion import calibrated, evidence
from quadtext.recognition.gaps import with_gaps_read
from quadtext.recognition.lexicon import Lexicon
from quadtext.recognition.shallow_fusion import Speller
from quadtext.recognition.transcriber import Scored, Transcriber
from quadtext.recognition.words import FoundWord, to_words, without_pieces
from quadtext.schema import Limits, Options, Page, Result
from quadtext.steps import Plan, Steps

_CACHED_LEXICON_CHARACTERS = 4_000_000


@dataclass(frozen=True, slots=True, eq=False)
class PageWords:
    """A page's words, by line, in reading order."""

    page: Page
    lines: list[list[FoundWord]]


class ReadingTask:
    """One request to read. Making it checks the options against the model and the limits."""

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
        self._region_seen = False

    def check(self, document: Document) -> None:
        document.check_pixels(sum(scale**2 for scale in set(self._options.scales or [1])))

    def plan(self, page: Pixels) -> Plan[PageWords]:
        size = Page(width=page.shape[1], height=page.shape[0])
        left, top, right, bottom = self._region(size)
        pixels = page[top:bottom, left:right]
        self._region_seen |= bool(pixels.size)
        return Plan(pixels, self._steps(pixels, size, (left, top)))

    def result(self, pages: Sequence[PageWords]) -> Result:
        if not self._region_seen:
            size = f"{pages[0].page.width} by {pages[0].page.height}"
            raise BadOptionError(
                f"option 'region': it is empty once clipped to the image, of {size}"
            )
        words: list[dict[str, Any]] = []
        lines: list[dict[str, Any]] = []
        for number, page in enumerate(pages):
            for line in page.lines:
                words += [self._word(word, len(lines), number) for word in line]
                quad = line_quad(np.stack([word.quad for word in line]))
                text = " ".join(word.text for word in line if word.text) or None
                lines.append({"quad": _rounded(quad), "text": text, "page": number})
        text = "\n".join(line["text"] for line in lines if line["text"])
        sizes = [page.page for page in pages]
        return Result.model_validate({"pages": sizes, "words": words, "lines": lines, "text": text})

    def _region(self, size: Page) -> Box:
        box = self._options.region or (0, 0, size.width, size.height)
        left, top, right, bottom = np.clip(box, 0, [size.width, size.height] * 2)
        return math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)

    def _steps(self, pixels: Pixels, size: Page, origin: tuple[int, int]) -> Steps[PageWords]:
        if not pixels.size:
            return PageWords(size, [])
        words, limits = list[FoundWord](), self._thresholds
        if self._options.detector != "proposals":
            words = self._passing((yield from self._by_text_boxes(pixels)), limits.fused)
        if self._options.detector != "textboxes":
            more = self._passing((yield from self._by_proposals(pixels)), limits.proposal)
            words += search.not_yet_found(more, words)
        limit, shift = np.array([size.width, size.height], np.float32), np.array(origin, np.float32)
        words = [replace(word, quad=(word.quad + shift).clip(0, limit)) for word in words]
        order = reading_order(np.array([word.quad for word in words]))
        return PageWords(size, [[words[index] for index in line] for line in order])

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

    def _word(self, word: FoundWord, line: int, page: int) -> dict[str, object]:
        (x, y), (x_end, y_end) = word.quad[:2].tolist()
        characters = zip(word.text or "", word.peaks, strict=False)
        return {
            "quad": _rounded(word.quad),
            "text": word.text,
            "score": round(word.score, 4),
            "detection_score": round(word.detection, 4),
            "recognition_score": None if word.recognition is None else round(word.recognition, 4),
            "angle": round(math.degrees(math.atan2(y - y_end, x_end - x)), 1),
            "line": line,
            "page": page,
            "characters": [{"text": c, "score": round(min(p, 1), 4)} for c, p in characters]
            if self._options.characters
            else None,
        }


def _unread(quads: Floats, scores: Floats) -> list[FoundWord]:
    return list(map(FoundWord, geometry.upright(quads), scores.tolist()))


def _rounded(quad: Floats) -> object:
    return quad.astype(float).round(1).tolist()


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
