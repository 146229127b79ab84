"""A region's lines into rows, and its rows into paragraphs and tables."""

from dataclasses import dataclass
from itertools import pairwise

from quadtext.layout.stacks import Line, Stack

# All lengths are in heights of the text.
_SAME_ROW = 0.55
# The gap that parts two cells: at a tab stop, and anywhere else outside prose.
_CELL_GAP, _WIDE_CELL_GAP = 0.7, 1.6
# A gap in a row of prose is a space up to this width.
_PROSE_GAP = 6
# A line is checked for overlap against this many of its row's lines, which bounds the time.
_RECENT = 4
_INDENT = 0.6
_HEIGHT_RATIO = 1.45
# Rows belong together up to this many times the region's usual distance.
_PITCH_SLACK = 1.35
_TIGHT_PITCH, _WIDEST_PITCH, _TABLE_PITCH = 1.4, 3, 4

Cells = list[list[int]]


@dataclass(frozen=True, slots=True)
class _Row:
    cells: Cells
    left: float
    right: float
    y: float
    height: float
    is_prose: bool


def blocks(region: list[Stack], spans: list[list[float]]) -> list[list[Cells]]:
    """`spans` holds each word's left and right."""
    prose = {line for stack in region if stack.is_prose for line in stack.lines}
    rows = _rows([line for stack in region for line in stack.lines])
    in_prose = [any(line in prose for line in row) for row in rows]
    built = []
    for index, row in enumerate(rows):
        amid_prose = all(in_prose[max(index - 1, 0) : index] + in_prose[index + 1 : index + 2])
        built.append(_row(row, spans, prose, amid_prose and len(rows) > 2))
    return [[row.cells for row in block] for block in _grouped(built)]


def _rows(lines: list[Line]) -> list[list[Line]]:
    rows: list[list[Line]] = []
    row_y = row_height = 0.0
    for line in sorted(lines, key=lambda line: line.y):
        y, height = line.y, line.height
        near = bool(rows) and y - row_y < _SAME_ROW * (height + min(row_height, 2 * height)) / 2
        if near and not any(_overlap(line, other) for other in rows[-1][-_RECENT:]):
            rows[-1].append(line)
            row_y += (y - row_y) / len(rows[-1])
        else:
            rows.append([line])
            row_y, row_height = y, height
    return [sorted(row, key=lambda line: line.left) for row in rows]


def _overlap(a: Line, b: Line) -> bool:
    """Whether one lies over the other. A speck or a stray word inside a line does not count."""
    shared = min(a.right, b.right) - max(a.left, b.left)
    return shared > 2 * min(a.height, b.height) and abs(a.y - b.y) > 0.3 * min(a.height, b.height)


def _row(lines: list[Line], spans: list[list[float]], prose: set[Line], amid_prose: bool) -> _Row:
    main = max(lines, key=lambda line: line.right - line.left)
    is_prose = amid_prose or all(line in prose for line in lines)
    cells = [lines[0].words]
    if len(lines) > 1 or main not in prose:
        owner = {word: line for line in lines for word in line.words}
        words = sorted(owner, key=lambda word: sum(spans[word])) if len(lines) > 1 else main.words
        cells = [words[:1]]
        for before, word in pairwise(words):
            first, second = owner[before], owner[word]
            if first is second:
                widest = float("inf") if first in prose else _WIDE_CELL_GAP
            else:
                widest = _PROSE_GAP if amid_prose else _CELL_GAP
            if spans[word][0] - spans[before][1] > widest * max(first.height, second.height):
                cells.append([])
            cells[-1].append(word)
    right = max([line.right for line in lines])
    return _Row(cells, lines[0].left, right, main.y, main.height, is_prose)


def _grouped(rows: list[_Row]) -> list[list[_Row]]:
    pitches = [(b.y - a.y) / max(a.height, b.height) for a, b in pairwise(rows)]
    usual = sorted(pitches)[(len(pitches) - 1) // 2] if pitches else 0
    widest = min(max(_PITCH_SLACK * usual, _TIGHT_PITCH), _WIDEST_PITCH)
    groups = [rows[:1]]
    for index, pitch in enumerate(pitches, 1):
        above, row, below = rows[index - 1], rows[index], rows[min(index + 1, len(rows) - 1)]
        in_table = any(len(each.cells) > 1 for each in groups[-1][-3:])
        if above.right < row.left or row.right < above.left:
            together = in_table and len(below.cells) > 1 and pitch < widest
        elif len(row.cells) > 1:
            together = in_table and pitch < _TABLE_PITCH
        elif in_table:
            # A cell's second line, or an item's name above its figures.
            ahead = any(len(each.cells) > 1 for each in rows[index + 1 : index + 3])
            together = ahead and pitch < widest
        else:
            sizes = sorted([above.height, row.height])
            alike = sizes[1] < _HEIGHT_RATIO * sizes[0]
            together = alike and pitch < widest and not _starts_paragraph(above, row, below)
        if together:
            groups[-1].append(row)
        else:
            groups.append([row])
    return groups


def _starts_paragraph(above: _Row, row: _Row, below: _Row) -> bool:
    """Whether a row of prose is indented from those around it, without being centred."""
    indent = min(row.left - above.left, row.left - below.left)
    centred = abs(row.left + row.right - below.left - below.right) < indent / 2
    return row.is_prose and indent > _INDENT * row.height and not centred
