"""Recognisers that users add for other scripts. They read the lines that the default one leaves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from math import prod
from typing import NamedTuple

from quadtext.arrays import Flags, Floats
from quadtext.recognition import ctc
from quadtext.recognition.alphabet import BLANK, UNKNOWN, Alphabet, script_of
from quadtext.recognition.columns import Extend, may_be_column, rows_and_columns
from quadtext.recognition.decoder import Decoded, Decoder
from quadtext.recognition.direction import read_upright
from quadtext.recognition.fusion import LINEAR, ScoreMaps
from quadtext.recognition.language_model import LanguageModel
from quadtext.recognition.other_languages import UNSPACED
from quadtext.recognition.requests import LineNetwork, Recognize
from quadtext.recognition.text_lines import TextLine
from quadtext.recognition.transcriber import Reading, Transcriber
from quadtext.recognition.words import FoundWord
from quadtext.steps import Steps
from quadtext.thresholds import Thresholds

# A step's lines are about so many heights long. With 20,000 classes, a height takes 0.5 MB.
_HEIGHTS_A_STEP = 40
# A recogniser that lacks a script reads it as few characters, or as doubtful ones. These are the
# most heights of a line to a character, and the least probability of a text for each character.
_SPARSEST, _SURE_CHARACTER = 2.2, 0.8
# On a page with another script, a word of the default's under this probability may be in it too.
_SURE_WORD = 0.9
# On any page, so may a number under this one: the default reads 年 or 日 between digits as a digit.
_SURE_NUMBER = 0.7


@dataclass(frozen=True, slots=True, eq=False)
class AddedRecognizer:
    """`name` is what the user called it, and `sha256` is the hash of its network."""

    name: str
    sha256: str
    alphabet: Alphabet
    network: LineNetwork
    temperature: float = 1
    spelling: LanguageModel | None = None
    score_maps: ScoreMaps = LINEAR


class AddedTranscriber(Transcriber):
    """Its crops go to the added network, a few lines at a time."""

    def __init__(self, recognizer: AddedRecognizer, allowed: Flags | None) -> None:
        super().__init__(recognizer.alphabet, recognizer.temperature, allowed)
        self._network = recognizer.network

    def read(self, lines: Sequence[TextLine]) -> Steps[list[Reading]]:
        readings = list[Reading]()
        for group in _groups(lines):
            steps, answer = super().read(group), None
            try:
                while True:
                    need = steps.send(answer)
                    assert isinstance(need, Recognize)
                    answer = yield replace(need, network=self._network)
            except StopIteration as stop:
                readings += stop.value
        return readings

    def _probabilities(self, log_probs: Floats) -> Floats:
        """In a script without spaces, a space that was not read casts no doubt on the text."""
        probs, space = super()._probabilities(log_probs), self._alphabet.classes.get(" ")
        path = ctc.best_path(probs)
        read = zip(self._alphabet.decode(path.labels), path.frames, strict=True)
        for (first, start), (second, end) in pairwise(read if space else ()):
            if " " not in first + second and {script_of(first), script_of(second)} & UNSPACED:
                probs[start:end, BLANK] += probs[start:end, space]
                probs[start:end, space] = 0
        return probs


class _Taken(NamedTuple):
    stage: int
    believed: list[Decoded]
    line: list[Decoded]


@dataclass(frozen=True, slots=True)
class SecondReading:
    """One request's added recognisers, and the alphabet of the default one.

    `expected` says that the request names their languages.
    """

    stages: Sequence[tuple[Transcriber, Decoder]]
    default: Alphabet
    thresholds: Thresholds
    expected: bool = False

    def revised(
        self, readings: Sequence[Reading], lines: Sequence[list[Decoded]], extend: Extend
    ) -> Steps[list[list[Decoded]]]:
        """The page's words by recogniser, the default's first. A line's text comes from one alone.

        Its words of UNKNOWN stay, so that what is not read here is reported as unread.
        """
        if not self.stages:
            return [list(chain.from_iterable(lines))]
        left = [i for i, line in enumerate(lines) if self._is_left(readings[i], line)]
        taken = yield from self._best({i: readings[i].line for i in left}, extend)
        if taken or self.expected:
            doubtful = {i for i, line in enumerate(lines) if _is_doubtful(line)} - set(left)
            taken |= yield from self._best({i: readings[i].line for i in sorted(doubtful)}, extend)
        words: list[list[Decoded]] = [[] for _ in range(len(self.stages) + 1)]
        gone = set(chain.from_iterable(taken))
        for index, line in enumerate(lines):
            words[0] += [each for each in line if index not in gone or UNKNOWN in each[1].text]
        for stage, believed, line in taken.values():
            words[stage + 1] += believed
            words[0] += [(_as_unknown(word), span) for word, span in line]
        return words

    def _is_left(self, reading: Reading, words: list[Decoded]) -> bool:
        if UNKNOWN in reading.text or may_be_column(reading.line):
            return True
        if not words:
            return bool(reading.line.words.scores.max() >= self.thresholds.unread)
        return any(
            word.detection >= self.thresholds.unread
            and (word.score < self.thresholds.fused or _is_doubtful_number(word))
            for word, _ in words
        )

    def _best(
        self, left: dict[int, TextLine], extend: Extend
    ) -> Steps[dict[tuple[int, ...], _Taken]]:
        """For each line that can be read, the stage that reads the most of it."""
        lines, best = rows_and_columns(left, extend), dict[tuple[int, ...], _Taken]()
        for stage, (transcriber, decoder) in enumerate(self.stages if lines else ()):
            readings = yield from read_upright(list(lines.values()), transcriber)
            decoded = yield from decoder.lines(readings)
            for index, reading, line in zip(lines, readings, decoded, strict=True):
                words = self._believed(reading, line)
                if _weight(words) > _weight(best[index].believed if index in best else []):
                    best[index] = _Taken(stage, words, line)
        return best

    def _believed(self, reading: Reading, line: list[Decoded]) -> list[Decoded]:
        """The line's sure words, if all of it is sure and it has letters that the default lacks."""
        if not line or not _is_sure(line) or reading.line.aspect > _SPARSEST * _length(line):
            return []
        words = [each for each in line if _is_sure([each]) and UNKNOWN not in each[1].text]
        letters = (c for _, span in words for c in span.text if c.isalpha() or c.isdecimal())
        return [] if self.default.spells("".join(letters)) else words


def _as_unknown(word: FoundWord) -> FoundWord:
    return FoundWord(word.quad, word.detection, UNKNOWN, 1.0, (1.0,))


def _length(words: list[Decoded]) -> int:
    return sum(len(word.peaks) for word, _ in words)


def _is_sure(words: list[Decoded]) -> bool:
    return prod(span.probability for _, span in words) >= _SURE_CHARACTER ** _length(words)


def _is_doubtful(words: list[Decoded]) -> bool:
    # A lone character of another script may look just like a letter or a sign.
    return _length(words) < 3 or any((word.recognition or 0) < _SURE_WORD for word, _ in words)


def _is_doubtful_number(word: FoundWord) -> bool:
    return (word.recognition or 0) < _SURE_NUMBER and any(map(str.isdigit, word.text or ""))


def _weight(words: list[Decoded]) -> float:
    return sum(sum(word.peaks) for word, _ in words)


def _groups(lines: Sequence[TextLine]) -> Iterator[list[TextLine]]:
    group, heights = list[TextLine](), 0.0
    for line in lines:
        if group and heights + line.aspect > _HEIGHTS_A_STEP:
            yield group
            group, heights = [], 0
        group.append(line)
        heights += max(line.aspect, 4)
    if group:
        yield group
