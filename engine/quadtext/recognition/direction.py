"""Which way round each line runs: by its own letters, or else by its neighbours'."""

from collections.abc import Iterable, Sequence

import numpy as np

from quadtext import geometry
from quadtext.complex_quads import dot
from quadtext.recognition.text_lines import TextLine
from quadtext.recognition.transcriber import Reading, Transcriber
from quadtext.steps import Steps

# A lone quad this much taller than wide may be a word that runs up or down.
_TALL = 1.15
# The logit of being upside down from which a line is also read turned over.
_MAY_BE_UPSIDE_DOWN = -1.0
# These read as well upside down: 6 and 9, "no" and "ou", 106 and 901.
_SYMMETRIC = frozenset("01689bdlnopqsuxzHINOSXZ")
# A line tells its own direction with so many other letters, read with this confidence.
_TELLING_LETTERS, _TELLING_CONFIDENCE = 2, 0.8
# Lines are neighbours within so many heights.
_NEIGHBOURHOOD = 2.5
# A page has a direction of its own if so many characters agree on it.
_PAGE_CHARACTERS = 40
_RIGHTWARDS = 1 + 0j


def read_upright(lines: Sequence[TextLine], transcriber: Transcriber) -> Steps[list[Reading]]:
    """The best reading of each line. Rightwards is preferred unless the text says otherwise."""
    # For each line, its readings by the quarter turns of their starting corner.
    ways: list[dict[int, Reading]] = [{} for _ in lines]

    def read(pairs: Iterable[tuple[int, int]]) -> Steps[None]:
        new = [(index, turn) for index, turn in pairs if turn not in ways[index]]
        readings = yield from transcriber.read([lines[index].turned(turn) for index, turn in new])
        for (index, turn), reading in zip(new, readings, strict=True):
            ways[index][turn] = reading

    def best(index: int, expected: int) -> Reading:
        readings = ways[index]
        if len(readings) == 1:
            return readings[0]
        turn = max(readings, key=lambda turn: _preference(readings[turn], turn == expected))
        return readings[turn]

    tall = [(index, 1) for index, line in enumerate(lines) if _is_tall(line)]
    yield from read([(index, 0) for index in range(len(lines))] + tall)
    yield from read(
        (index, turn + 2)
        for index, readings in enumerate(ways)
        for turn, reading in readings.items()
        if reading.upside_down > _MAY_BE_UPSIDE_DOWN
    )
    chosen = [best(index, _turn_towards(line, _RIGHTWARDS)) for index, line in enumerate(lines)]
    directions = _borrowed_directions(chosen)
    turns = {index: _turn_towards(lines[index], each) for index, each in directions.items()}
    yield from read((index, turn) for index, turn in turns.items() if turn >= 0)
    return [best(i, turns[i]) if turns.get(i, -1) >= 0 else each for i, each in enumerate(chosen)]


def _is_tall(line: TextLine) -> bool:
    return len(line.words) == 1 and _TALL * line.aspect < 1


def _turn_towards(line: TextLine, direction: complex) -> int:
    """The quarter turns after which the line runs in this direction, or -1 if it cannot."""
    along, down = (dot(_unit(axis), direction) for axis in (line.corners.along, line.corners.down))
    if abs(along) >= abs(down):
        return 0 if along > 0 else 2
    return -1 if len(line.words) > 1 else 1 if down > 0 else 3


def _unit(vector: complex) -> complex:
    return vector / (abs(vector) + 1e-6)


def _preference(reading: Reading, expected: bool) -> float:
    """How much to favour a reading, given whether it runs the way that text is expected to."""
    if expected:
        # A long word seen sideways is apt to be read as one confident letter.
        return reading.confidence * (0.5 if reading.line.aspect < 0.5 else 1)
    letters = sum(map(str.isalnum, reading.text))
    return reading.confidence * (0.8 if letters > 2 else 0.35 if letters > 1 else 0.05)


def _tells_direction(reading: Reading) -> bool:
    letters = sum(c.isalnum() and c not in _SYMMETRIC for c in reading.text)
    return (
        letters >= _TELLING_LETTERS
        and len(reading.text) > 2
        and reading.confidence > _TELLING_CONFIDENCE
    )


def _borrowed_directions(readings: list[Reading]) -> dict[int, complex]:
    """For each line that cannot tell its own: that of its neighbours, or else of a turned page."""
    alongs = [_unit(reading.line.corners.along) for reading in readings]
    # The common case: whatever tells a direction runs rightwards.
    if not any(
        z.real <= 0.8 and _tells_direction(r) for z, r in zip(alongs, readings, strict=True)
    ):
        return {}
    weights = np.array([len(each.text) * _tells_direction(each) for each in readings])
    quads, votes = np.stack([reading.line.quad for reading in readings]), weights * alongs
    page = votes.sum() / weights.sum()
    is_turned = weights.sum() >= _PAGE_CHARACTERS and abs(page) > 0.7
    near, grown = np.zeros_like(votes), geometry.grown(quads, _NEIGHBOURHOOD / 2)
    for pair in geometry.touching_pairs(grown):
        if np.count_nonzero(weights[pair]) == 1 and geometry.overlap(*grown[pair])[2]:
            near[pair] += votes[pair[::-1]]
    return {
        index: complex(near[index] or page)
        for index in np.flatnonzero(weights == 0).tolist()
        if near[index] or is_turned
    }
