"""Whether stacks that stand side by side are read one after the other, or row by row."""

from bisect import bisect_left

import numpy as np

from quadtext.layout.stacks import Line, Stack

# Two lines are on one row within this share of their height.
_SAME_ROW = 0.4
# Prose needs this many lines to stand apart from a neighbour that is not prose.
_LONG_PROSE = 5
# Signs whose letters differ by this factor are unrelated, if their rows do not line up.
_OTHER_SIZE = 1.4

Pair = tuple[Stack, Stack]
"""A stack, and one to the right of it."""


def separate_flows(stacks: list[Stack]) -> list[Pair]:
    """The neighbours that must not be read across: columns, sidebars, captions, separate signs."""
    tall = [stack for stack in stacks if len(stack.lines) > 1]
    if len(tall) < 2:
        return []
    tall.sort(key=lambda stack: stack.top)
    left, top, right, bottom, height = np.array(
        [(each.left, each.top, each.right, each.bottom, each.height) for each in tall]
    ).T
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
            if _independent(stack, other):
                pairs[(stack, other) if to_right[offset] else (other, stack)] = None
    return list(pairs)


def _independent(first: Stack, second: Stack) -> bool:
    if first.is_prose and second.is_prose:
        return True
    prose, other = (first, second) if first.is_prose else (second, first)
    if not prose.is_prose:
        sizes = sorted([first.height, second.height])
        return sizes[1] > _OTHER_SIZE * sizes[0] and _unrelated_rows(first, second)
    if len(prose.lines) < _LONG_PROSE:
        return False
    # The cells of a table stand beside the first or last line of an entry, not in its middle.
    beside = [line for line in other.lines if prose.top < line.y < prose.bottom]
    rows = [line.y for line in prose.lines]
    cells = sum(_bounds_an_entry(prose.lines, _row_of(line, rows)) for line in beside)
    return 2 * cells < len(beside)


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
    if any(c.isdigit() for each in (first, second) for line in each.lines for c in line.text or ""):
        return False
    small, large = sorted([first, second], key=lambda stack: stack.height)
    rows = [line.y for line in large.lines]
    return 2 * sum(_row_of(line, rows) is not None for line in small.lines) <= len(small.lines)
