"""Completing words from the heat map.

A default box sees only so far, and outlines a part of a long or turned word. The heat map has no
such limit: where it stays hot beyond a quad's end, the word may go on. Close words look the same
to it, so the recogniser has the last say. It also outlines a word whose quad is askew.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats
from quadtext.detection.heat import HeatMap
from quadtext.detection.nms import Detections
from quadtext.recognition.transcriber import Reading, Transcriber
from quadtext.steps import Steps

# In thicknesses of the word: the steps along it, and the longest and shortest extension.
_STEP, _REACH, _LEAST = 0.15, 30, 0.15
# A word goes on while the heat keeps this share of its own, and has not dipped as between words.
_SHARE, _DIP, _COLD = 0.6, 0.08, 0.35
# A word with this score is not run into by another, unless the two overlap already.
_FIRM = 0.6
# A word so many times as long as thick is apt to lose an end, which gets a firm quad of its own.
_SLENDER, _END = 10, 0.25
# The score tells the quad's IoU. From this one, nothing is missing from a word that is not slender.
_WHOLE = 0.8
# A quad slants from this sine of its angle to the nearest axis, and reads badly below this.
_SLANT, _CLEAR = 0.35, 0.95
# The heat that outlines a word better than its quad does.
_HOT = 0.92
# A longer reading is believed with this mean probability of a character, and no likelier a space.
_CONVINCING, _NO_SPACE = 0.9, 0.02
# A text of this length, such as an address, has many more frames in which to suspect a space.
_LONG, _NO_SPACE_IF_LONG = 20, 0.25

# The most room that a character takes, in heights.
_WIDEST = 2.5


@dataclass(frozen=True, slots=True, eq=False)
class _Completion:
    """A longer quad, and the indices of the words that it would replace, its own first."""

    quad: Floats
    parts: list[int]


def read_completed(
    words: Detections,
    heat: HeatMap,
    text_scores: Floats,
    transcriber: Transcriber,
    least_confidence: float,
) -> Steps[dict[int, Reading]]:
    """Readings, by word index. A longer quad that reads as one word replaces its parts.

    `text_scores` is the heat along each word.
    """
    readings = yield from transcriber.transcribe(words.quads)
    confidences = np.array([reading.confidence for reading in readings])
    longer = _reshaped(words, heat, (confidences < _CLEAR) & (text_scores > _HOT))
    longer += _completions(words, heat, text_scores, confidences > least_confidence)
    quads = np.array([each.quad for each in longer], np.float32).reshape(-1, 4, 2)
    wholes, kept = (yield from transcriber.transcribe(quads)), dict(enumerate(readings))
    for completion, whole in zip(longer, wholes, strict=True):
        parts = [readings[index] for index in completion.parts]
        untouched = all(index in kept for index in completion.parts)
        if untouched and _is_better(whole, parts, transcriber.likeliest_space(whole)):
            for index in completion.parts:
                del kept[index]
            kept[completion.parts[0]] = whole
    return {index: each for index, each in kept.items() if _fills_quad(each)}


def _fills_quad(reading: Reading) -> bool:
    """A stray quad that takes in one character of its neighbour's is read with great confidence."""
    width, height = geometry.sides(reading.quad)
    return bool(width < _WIDEST * height * len(reading.text))


def _is_better(whole: Reading, parts: list[Reading], space: float) -> bool:
    if " " in whole.text.strip():
        return False
    if len(parts) == 1 and whole.confidence > parts[0].confidence:
        return True
    longest = max(len(part.text) for part in parts)
    allowed = _NO_SPACE if len(whole.text) < _LONG else _NO_SPACE_IF_LONG
    # It must add a letter, unless it does away with a part that only repeated one.
    enough = len(whole.text) >= longest + (len(parts) == 1)
    return whole.confidence > _CONVINCING and space < allowed and enough


def _completions(
    words: Detections, heat: HeatMap, text_scores: Floats, legible: Flags
) -> list[_Completion]:
    if not legible.any():
        return []
    quads = geometry.lengthwise(words.quads)
    along, sides, centres = geometry.axes(quads)[:, 0], geometry.sides(quads), quads.mean(1)
    beyond = 0.5 + _LEAST * sides[:, 1] / sides[:, 0]
    ends = heat.at(centres[:, None] + np.outer(beyond, [-1, 1])[..., None] * along[:, None])
    levels = np.maximum(_SHARE * text_scores, _COLD)
    open_ended = (ends.max(1) > levels) & (sides[:, 0] > 1.2 * sides[:, 1])
    slender = sides[:, 0] > _SLENDER * sides[:, 1]
    wanting = np.flatnonzero(open_ended & legible & (slender | (words.scores < _WHOLE)))
    completions, absorbed = [], set[int]()
    for index in sorted(wanting.tolist(), key=lambda index: not slender[index]):
        if index in absorbed:
            continue
        near = _in_line(quads[index], centres)
        near[index] = False
        firm = (words.scores >= _FIRM) & (sides[:, 0] > _END * sides[index, 0] * slender[index])
        quad = _lengthened(quads[index], heat, levels[index], quads[near & firm])
        if not np.array_equal(quad, quads[index]):
            overlaps = {i: geometry.overlap(quad, quads[i]) for i in np.flatnonzero(near).tolist()}
            inside = [i for i, (_, area, shared) in overlaps.items() if shared > 0.6 * area]
            completions.append(_Completion(quad, [index, *inside]))
            absorbed.update(inside)
    return completions


def _reshaped(words: Detections, heat: HeatMap, doubtful: Flags) -> list[_Completion]:
    """The heat's own outline of each slanting word that reads badly, and of all the quads in it."""
    if not doubtful.any():
        return []
    vectors = geometry.axes(geometry.lengthwise(words.quads))[:, 0]
    length, centres = np.hypot(*vectors.T), words.quads.mean(1)
    slanting = np.abs(vectors).min(1) > _SLANT * length
    completions, absorbed = [], set[int]()
    for index in np.flatnonzero(slanting & doubtful).tolist():
        quad = None if index in absorbed else heat.patch(centres[index], 2 * length[index], _SHARE)
        if quad is not None:
            inside = [
                i
                for i, c in enumerate(centres.tolist())
                if cv2.pointPolygonTest(quad, c, False) > 0
            ]
            completions.append(_Completion(quad, [index, *(i for i in inside if i != index)]))
            absorbed.update(inside)
    return completions


def _in_line(quad: Floats, centres: Floats) -> Floats:
    (x, y), (length, thickness) = geometry.axes(quad)[0], geometry.sides(quad)
    aside = (centres - quad.mean(0)) @ np.array([-y, x]) / length
    return np.asarray(np.abs(aside) < thickness)


def _lengthened(quad: Floats, heat: HeatMap, level: float, firm: Floats) -> Floats:
    (length, thickness), centre = geometry.sides(quad), quad.mean(0)
    unit = geometry.axes(quad)[0] / length
    across = np.array([-unit[1], unit[0]]) * thickness
    steps = np.arange(-2, _REACH / _STEP) * _STEP * thickness
    quad = quad.copy()
    for sign, corners in ((-1, [0, 3]), (1, [1, 2])):
        starts = ((firm - centre) @ (sign * unit)).min(1) - length / 2
        room = starts[starts > -0.5 * thickness].min(initial=np.inf)
        points = centre + sign * (length / 2 + steps[:, None]) * unit
        ridge = heat.at(points[:, None] + np.array([-0.3, 0, 0.3])[:, None] * across).max(1)
        ends = (ridge < level) | (steps > room)
        ends[:-3] |= (np.maximum.accumulate(ridge) - ridge > _DIP)[:-3] & (
            ridge[3:] - ridge[:-3] > _DIP
        )
        last = max(int(ends.argmax()) - 1, 0) if ends.any() else len(steps) - 1
        if steps[last] > 0:
            # The quad's direction was a guess from a part of the word; the heat's middle is better.
            offsets = np.linspace(-0.7, 0.7, 9)
            weights = heat.at(points[max(last - 4, 0)] + offsets[:, None] * across) ** 2
            aside = weights @ offsets / weights.sum() * min(steps[last] / (2 * thickness), 1)
            quad[corners] += sign * steps[last] * unit + aside * across
    return quad
