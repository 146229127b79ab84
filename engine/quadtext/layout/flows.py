"""Whether stacks that stand side by side are read one after the other, or row by row."""

from bisect import bisect_left
from itertools import permutations

import numpy as np

from quadtext.layout.stacks import Line, Stack

# Two lines are on one row within this share of their height.
_SAME_ROW = 0.4
# Prose needs this many lines to stand apart from a neighbour that is not prose.
_LONG_PROSE = 5
# The share of a table's cells that line up with the entries beside them.
_MOST = 0.7
# Wrapped text of up to this many lines may be a table's cell.
_TALLEST_CELL = 8
# Signs whose letters differ by this factor are unrelated, if their rows do not line up.
_OTHER_SIZE = 1.5
# A picture with no more words than this is taken for a scene with signs.
_SCENE_WORDS = 40

Pair = tuple[Stack, Stack]
"""A stack, and one to the right of it."""


def separate_flows(stacks: list[Stack]) -> list[Pair]:
    """The neighbours that must not be read across: columns, sidebars, captions, separate signs."""
    pairs = _separate_columns(stacks)
    if not pairs and sum([stack.words for stack in stacks]) <= _SCENE_WORDS:
        return _separate_signs(stacks)
    return pairs


def _separate_signs(stacks: list[Stack]) -> list[Pair]:
    """Neighbours with letters of different sizes, unless figures stand in their rows."""
    figures = [stack for stack in stacks if not _is_lettered(stack)]
    signs = [stack for stack in stacks if not any(_share_rows(stack, each) for each in figures)]
    return [
        (first, second)
        for first, second in permutations(signs, 2)
        if second.left - first.right > min(first.height, second.height)
        and max(first.height, second.height) > _OTHER_SIZE * min(first.height, second.height)
        and _share_rows(first, second)
    ]


def _share_rows(first: Stack, second: Stack) -> bool:
    return first.top < second.bottom and second.top < first.bottom


def _is_lettered(stack: Stack) -> bool:
    text = "".join([line.text or "" for line in stack.lines])
    return 2 * sum(map(str.isalpha, text)) > len(text)


def _separate_columns(stacks: list[Stack]) -> list[Pair]:
    tall = [stack for stack in stacks if len(stack.lines) > 1]
    # Columns of figures belong to their rows, unless they stand beside prose.
    if not any(stack.is_prose for stack in tall):
        tall = [stack for stack in tall if _is_words(stack)]
    if len(tall) < 2:
        return []
    tall.sort(key=lambda stack: stack.top)
    left, top, right, bottom, height = np.array(
        [(each.left, each.top, each.right, each.bottom, each.height) for each in tall]
    ).T
    labels = sorted(each.lines[0].y for each in stacks if _is_label(each))
    pairs: dict[Pair, None] = {}
    for index, stack in enumerate(tall):
        # Only those that start beside this stack: the others find it in their own turn.
        end = top.searchsorted(stack.bottom - stack.height)
        later = slice(index + 1, end)
        beside = np.minimum(bottom[later], stack.bottom) - top[later] > 1.2 * height[later]
        # Bounding boxes may overlap where text wraps around something.
        to_right = (left[later] > stack.left + stack.height) & (right[later] > stack.right)
        to_left = (right[later] < stack.right - stack.height) & (left[later] < stack.left)
        for offset in (beside & (to_left | to_right)).nonzero()[0].tolist():
            other = tall[index + 1 + offset]
            if not _are_cells(stack, other, labels) and _independent(stack, other):
                pairs[(stack, other) if to_right[offset] else (other, stack)] = None
    return list(pairs)


def _is_words(stack: Stack) -> bool:
    """Figures, and text that was not read, may belong to the labels beside them."""
    text = "".join([line.text or "" for line in stack.lines])
    return sum(map(str.isdigit, text)) < 0.1 * len(text)


def _is_label(stack: Stack) -> bool:
    return len(stack.lines) == 1 and stack.words <= 2


def _are_cells(first: Stack, second: Stack, labels: list[float]) -> bool:
    """Whether two short stacks start one row of a table. `labels` holds the y of short cells."""
    start, other = first.lines[0], second.lines[0]
    if _row_of(other, [start.y]) is None:
        return False
    if first.is_prose and second.is_prose:
        is_short = max(len(first.lines), len(second.lines)) <= _TALLEST_CELL
        return is_short and _row_of(start, labels) is not None
    other_kind = [each for each in (first, second) if not each.is_prose]
    return len(other_kind) == 1 and len(other_kind[0].lines) < _LONG_PROSE


def _independent(first: Stack, second: Stack) -> bool:
    if first.is_prose and second.is_prose:
        return True
    prose, other = (first, second) if first.is_prose else (second, first)
    if not prose.is_prose:
        return _unrelated_rows(first, second)
    if len(prose.lines) < _LONG_PROSE:
        return False
    # The cells of a table stand beside the first or last line of an entry, not in its middle.
    beside = [line for line in other.lines if prose.top < line.y < prose.bottom]
    rows = [line.y for line in prose.lines]
    cells = sum(_bounds_an_entry(prose.lines, _row_of(line, rows)) for line in beside)
    return cells < _MOST * len(beside)


def _row_of(line: Line, rows: list[float]) -> int | None:
    index = bisect_left(rows, line.y - _SAME_ROW * line.height)
    return index if index < len(rows) and rows[index] < line.y + _SAME_ROW * line.height else None


def _bounds_an_entry(lines: list[Line], index: int | None) -> bool:
    if index is None:
        return False
    after = lines[index + 1 : index + 2]
    inside = lines[index].starts_mid_sentence and all(line.starts_mid_sentence for line in after)
    # Entries that all start in lower case are told from a paragraph by their capitals and stops.
    text = "".join([line.text or "" for line in lines[max(index - 4, 0) : index + 5]])
    return not (inside and text != text.lower())


def _unrelated_rows(first: Stack, second: Stack) -> bool:
    """Whether two signs of different sizes, or two long lists, have rows that do not line up."""
    small, large = sorted([first, second], key=lambda stack: stack.height)
    are_long = min(len(first.lines), len(second.lines)) > _TALLEST_CELL
    if not are_long and large.height < _OTHER_SIZE * small.height:
        return False
    if not (_is_words(first) and _is_words(second)):
        return False
    rows = [line.y for line in large.lines]
    beside = [line for line in small.lines if large.top < line.y < large.bottom]
    return sum(_row_of(line, rows) is not None for line in beside) < _MOST * len(beside)
