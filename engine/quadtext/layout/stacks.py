"""Segments into stacks: runs of lines of one size, each directly under the one before.

A stack is the unit of reading order. It may be a column of prose, a heading, a caption, or one
column of a table.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from quadtext.arrays import Indices
from quadtext.layout.boxes import Boxes, chained, median
from quadtext.layout.segments import Segments

# The distance between stacked lines, in heights: always allowed, and never.
_TIGHT_PITCH, _WIDEST_PITCH = 1.7, 3.2
# In between, it may be this many times the page's usual one.
_PITCH_SLACK = 1.3
_HEIGHT_RATIO = 1.45
# A segment with a lower aspect ratio than this is a lone letter, a page number or a speck.
_SPECK = 1.5
# Prose is at least this many heights wide, and most of its lines fill this share of the width.
_PROSE_WIDTH, _FULL = 5.5, 0.7
_SENTENCE_ENDS = ".!?:\"'»)。\u201d\u2019"


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """One segment. `text` is None if its words were not read."""

    words: list[int]
    left: float
    right: float
    y: float
    height: float
    text: str | None

    @property
    def starts_mid_sentence(self) -> bool:
        return self.text is not None and self.text[:1].islower()

    @property
    def ends_mid_sentence(self) -> bool:
        return bool(self.text and len(self.words) > 1 and self.text[-1] not in _SENTENCE_ENDS)


@dataclass(frozen=True, slots=True, eq=False)
class Stack:
    """`lines` go from top to bottom. `height` is that of the text, and `words` their count."""

    lines: list[Line]
    left: float
    top: float
    right: float
    bottom: float
    height: float
    words: int
    is_prose: bool

    @property
    def is_speck(self) -> bool:
        text = self.lines[0].text
        is_mark = self.words == 1 and text is not None and not any(map(str.isalnum, text))
        return is_mark or self.right - self.left <= _SPECK * self.height


def stacks(runs: Segments, texts: Sequence[str | None]) -> list[Stack]:
    boxes = runs.boxes
    measures = np.stack([boxes.left, boxes.right, boxes.y, boxes.height], 1).tolist()
    lines = [
        Line(
            words,
            left,
            right,
            y,
            height,
            " ".join([texts[word] or "" for word in words]).strip() or None,
        )
        for words, (left, right, y, height) in zip(runs.words, measures, strict=True)
    ]
    return [_stack([lines[index] for index in run]) for run in chained(_below(boxes))]


def _below(boxes: Boxes) -> Indices:
    """The segment that continues each one downwards, or -1."""
    left, right, y, height = boxes.left, boxes.right, boxes.y, boxes.height
    a, b = boxes.within(
        left + height / 4, y + height / 2, right - height / 4, y + _WIDEST_PITCH * height
    )
    # A lone letter or speck says nothing of where a column runs.
    is_long = right - left > _SPECK * height
    long = is_long[a] & is_long[b]
    a, b = a[long], b[long]
    if not len(a):
        return np.full(len(boxes), -1)
    pitch = (y[b] - y[a]) / np.maximum(height[a], height[b])
    distance, nearest = y[b] - y[a], np.full((2, len(boxes)), np.inf)
    np.minimum.at(nearest[0], a, distance)
    np.minimum.at(nearest[1], b, distance)
    next_row = distance < np.minimum(nearest[0, a], nearest[1, b]) + height[a] / 2
    limit = max(_TIGHT_PITCH, _PITCH_SLACK * median(pitch[next_row]))
    alike = np.maximum(height[a], height[b]) < _HEIGHT_RATIO * np.minimum(height[a], height[b])
    # A line over two others, or under two, is where the columns change.
    close = next_row & (pitch < _PITCH_SLACK * limit)
    under, over = (np.bincount(side[close], minlength=len(boxes)) for side in (a, b))
    fits = close & alike & (pitch < limit) & (under[a] == 1) & (over[b] == 1)
    following = np.full(len(boxes), -1)
    following[a[fits]] = b[fits]
    return following


def _stack(lines: list[Line]) -> Stack:
    height = sorted([line.height for line in lines])[len(lines) // 2]
    words = sum([len(line.words) for line in lines])
    # One line that sticks out, as where a stray box bridges a gutter, does not widen the stack.
    outliers = int(len(lines) >= 4)
    return Stack(
        lines,
        sorted([line.left for line in lines])[outliers],
        lines[0].y - height / 2,
        sorted([line.right for line in lines])[-1 - outliers],
        lines[-1].y + height / 2,
        height,
        words,
        len(lines) >= 3 and _is_prose(lines, height, words),
    )


def _is_prose(lines: list[Line], height: float, words: int) -> bool:
    """Whether the lines are wrapped text, as opposed to a list or a column of cells."""
    widths = [line.right - line.left for line in lines]
    usual = sorted(widths)[len(widths) * 2 // 3]
    if usual < _PROSE_WIDTH * height:
        return False
    # Text that wraps around a picture changes width, so each line is compared with the next.
    even = sum([min(pair) > _FULL * max(pair) for pair in pairwise(widths)])
    full = sum([abs(width - usual) < 0.1 * usual for width in widths]) / len(lines)
    even_share, words_a_line = max(even / (len(lines) - 1), full), words / len(lines)
    text = "".join([line.text or "" for line in lines])
    if text.lower() == text.upper():
        # Unread text, or a script without case, leaves only the shape to go by.
        wordy = words_a_line >= 3 or len(text) >= 10 * len(lines)
        numeric = sum(map(str.isdigit, text)) > 0.2 * len(text)
        return (
            (len(lines) >= 4 or words_a_line >= 5) and even_share >= 0.6 and wordy and not numeric
        )
    continued = sum([line.starts_mid_sentence for line in lines[1:]]) / (len(lines) - 1)
    if continued >= 0.4:
        return even_share >= 0.4 and words_a_line >= 1.8
    # Capitals hide where sentences go on, so more lines and words are needed.
    wordy = words_a_line >= (3 if len(lines) >= 10 else 4.5) and len(lines) >= 5
    return even_share >= 0.6 and wordy and sum(map(str.isdigit, text)) <= 0.05 * len(text)
