"""Columns of upright characters. PaddleOCR's recognisers read one as a line that runs downwards."""

from collections.abc import Callable
from dataclasses import replace

from quadtext import geometry
from quadtext.recognition.text_lines import TextLine

Extend = Callable[[list[TextLine]], list[TextLine]]
"""Lengthens lines over the text beyond their ends, and joins those that meet."""

# A quad this much taller than wide may be a column.
_TALL = 1.8
# The least margin at a column's ends, in its widths. Its quad often ends within a character.
_MARGIN = 0.7


def may_be_column(line: TextLine) -> bool:
    """Whether a line that was read across is much taller than it is long."""
    return _TALL * line.aspect < 1


def rows_and_columns(lines: dict[int, TextLine], extend: Extend) -> dict[tuple[int, ...], TextLine]:
    """The lines, running rightwards or downwards, each by the numbers of those that it joins."""
    whole, columns = dict[tuple[int, ...], TextLine](), dict[int, TextLine]()
    for number, given in lines.items():
        line = given.turned(may_be_column(given))
        x, y = geometry.axes(line.quad)[0].tolist()
        line = line.turned(2 if x + y < 0 else 0)
        if abs(y) > abs(x):
            columns[number] = line
        else:
            whole[number,] = line
    if not columns:
        return whole
    owners = {word: number for number, line in columns.items() for word in _words(line)}
    for column in extend(list(columns.values())):
        before, after = (max(margin, _MARGIN) for margin in column.margins)
        members = sorted({owners[word] for word in _words(column)})
        whole[tuple(members)] = replace(column, margins=(before, after))
    return whole


def _words(line: TextLine) -> list[tuple[float, ...]]:
    """A key for each of its words, which is the same whichever corner a quad starts at."""
    return list(map(tuple, geometry.bounds(line.words.quads).tolist()))
