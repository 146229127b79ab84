"""Stacks into regions in reading order, by recursive XY-cut.

A region holds one flow of text, and is read row by row. So a receipt or a form is one region.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from quadtext.layout.flows import Pair, separate_flows
from quadtext.layout.stacks import Stack

Region = list[Stack]

# In heights of the body text: how far stacks may overlap across a cut,
_SLACK = 0.25
# the gap that sets a running header or footer apart, and the one that ends a section.
_MARGIN_GAP, _SECTION_GAP = 0.8, 2.5
# The blanks that end a section in several columns differ by less than this.
_UNEVEN = 3
# A headline's letters are this many times as high as the body's.
_HEADLINE = 1.3
# Small text with a blank of this many heights above or below it is a picture's caption.
_PICTURE = 5


def regions(stacks: Region) -> list[Region]:
    # Specks would block the cuts, so they join the nearest region afterwards.
    solid = [stack for stack in stacks if not stack.is_speck]
    pairs = separate_flows(solid)
    if not pairs:
        return [stacks]
    done: list[Region] = []
    waiting = [(solid, pairs)]
    while waiting:
        region, pairs = waiting.pop()
        members = set(region)
        pairs = [pair for pair in pairs if pair[0] in members and pair[1] in members]
        if pairs:
            waiting += [(part, pairs) for part in reversed(_split(region, pairs)) if part]
        else:
            done.append(region)
    placed = [(stack, region) for region in done for stack in region]
    boxes = np.array([(each.left, each.top, each.right, each.bottom) for each, _ in placed])
    for speck in (stack for stack in stacks if stack.is_speck):
        centre = (speck.left + speck.right) / 2, (speck.top + speck.bottom) / 2
        outside = np.maximum(np.maximum(boxes[:, :2] - centre, centre - boxes[:, 2:]), 0)
        # A neighbour in its row is the likelier owner.
        placed[int((outside @ (1, 4)).argmin())][1].append(speck)
    return done


def _split(region: Region, pairs: list[Pair]) -> list[Region]:
    """At least two parts, by the first rule that applies."""
    body = _body_height(region)
    for rule in (_sections, _columns, _without_floats, _column_bands):
        parts = rule(region, pairs, body)
        if len(parts) > 1:
            return parts
    return _forced(region, pairs, body)


def _body_height(region: Region) -> float:
    remaining = sum(stack.words for stack in region) / 2
    for stack in sorted(region, key=lambda stack: stack.height):
        if (remaining := remaining - stack.words) <= 0:
            break
    return stack.height


def _runs(spans: Iterable[tuple[float, float, Stack]], slack: float) -> list[Region]:
    """Stacks grouped by the overlap of their spans along one axis, in rising order."""
    runs: list[Region] = []
    reached = float("-inf")
    for start, end, stack in sorted(spans, key=lambda span: span[0]):
        if start > reached - slack:
            runs.append([])
        runs[-1].append(stack)
        reached = max(reached, end)
    return runs


def _bands(region: Region, body: float) -> list[Region]:
    return _runs(((stack.top, stack.bottom, stack) for stack in region), _SLACK * body)


def _strips(region: Region, body: float) -> list[Region]:
    return _runs(((stack.left, stack.right, stack) for stack in region), _SLACK * body)


def _joined(parts: Iterable[Region]) -> Region:
    return [stack for part in parts for stack in part]


def _flows_on(above: Region, below: Region, past_large_text: bool) -> bool:
    """Whether the text shows that the columns above carry on below."""
    ending, starting = ([stack for stack in part if stack.is_prose] for part in (above, below))
    if not ending or not starting:
        return False
    edge = min(stack.right for stack in starting)
    column = [stack for stack in starting if stack.left < edge]
    first = min(column, key=lambda stack: stack.top)
    rivals = (each for each in below if each.left < edge and each.height < _HEADLINE * first.height)
    opening = min(rivals, key=lambda stack: stack.top).lines[0]
    # An indented line may lack its capital only because a drop cap was missed.
    if opening.starts_mid_sentence and opening.left < first.left + first.height:
        return True
    # An article that is continued on another page also ends in mid-sentence, before a headline.
    if past_large_text:
        return False
    edge = max(stack.left for stack in ending)
    last = max((each for each in ending if each.right > edge), key=lambda stack: stack.bottom)
    return last.lines[-1].right > last.right - 2 * last.height and last.lines[-1].ends_mid_sentence


def _sections(region: Region, pairs: list[Pair], body: float, margins: bool = True) -> list[Region]:
    """Cut across at running headers and footers, headlines, wide gaps and spanning tables."""
    bands, strips = _bands(region, body), _strips(region, body)
    in_columns = {stack for pair in pairs for stack in pair}
    plain = [not any(each.is_prose or each in in_columns for each in band) for band in bands]
    # A lone headline is read first, whichever columns it stands over.
    titled = margins and len(bands[0]) == 1 and bands[0][0].height > _HEADLINE * body
    starts = {1} if titled and not bands[0][0].is_prose else set()
    for index, (upper, lower) in enumerate(pairwise(bands), 1):
        gap = (lower[0].top - max(stack.bottom for stack in upper)) / body
        outer = [band for band in (upper, lower) if band is bands[0] or band is bands[-1]]
        if margins and gap > _MARGIN_GAP and any(_is_margin_row(band, body) for band in outer):
            starts.add(index)
            continue
        headline = _opens_with_headline(lower, body)
        if headline or gap > _SECTION_GAP:
            above, below = _joined(bands[:index]), _joined(bands[index:])
            blanks = _blanks(strips, lower[0].top)
            # With no headline, columns that pause at different heights are passing pictures.
            is_level = len(blanks) > 1 and max(blanks) < (gap + _UNEVEN) * body
            is_break = is_level or (headline and (len(blanks) > 1 or len(strips) == 1))
            if is_break and not _flows_on(above, below, headline):
                starts.add(index)
    first = 0
    for index in range(len(bands) + 1):
        if index == len(bands) or not plain[index]:
            if margins and _is_table(_joined(bands[first:index]), pairs, body):
                starts |= {first, index} - {0, len(bands)}
            first = index + 1
    return [_joined(bands[a:b]) for a, b in pairwise([0, *sorted(starts), len(bands)])]


def _blanks(strips: list[Region], y: float) -> list[float]:
    """The height of the blank that ends at `y` or below, in each strip with text on both sides."""
    return [
        min(s.top for s in strip if s.top >= y) - max(s.bottom for s in strip if s.top < y)
        for strip in strips
        if min(s.top for s in strip) < y <= max(s.top for s in strip)
    ]


def _opens_with_headline(band: Region, body: float) -> bool:
    """Whether only large text stands at the top of the band."""
    reach = band[0].top + band[0].height
    return all(stack.height > _HEADLINE * body for stack in band if stack.top < reach)


def _is_margin_row(band: Region, body: float) -> bool:
    return all(len(stack.lines) == 1 and stack.height < _HEADLINE * body for stack in band)


def _is_table(stacks: Region, pairs: list[Pair], body: float) -> bool:
    """Whether stacks without prose have several rows of short cells on both sides of a gutter."""
    lines = [line for stack in stacks for line in stack.lines]
    if len(lines) < 6:
        return False
    first, second = max(pairs, key=lambda pair: min(pair[0].words, pair[1].words))
    width = min(first.right - first.left, second.right - second.left)
    cells = [line for line in lines if line.right - line.left < 0.7 * width]
    on_left = sum(line.right < second.left for line in cells)
    return 3 * len(cells) > 2 * len(lines) and 3 <= on_left <= len(cells) - 3


def _gutters(strips: list[Region], pairs: list[Pair]) -> list[int]:
    """The strips that start a new flow. The gaps inside a table beside prose are left uncut."""
    place = {stack: index for index, strip in enumerate(strips) for stack in strip}
    starts = set()
    for first, second in pairs:
        if first in place and second in place and place[first] < place[second]:
            if first.is_prose or not second.is_prose:
                starts.add(place[first] + 1)
            if second.is_prose:
                starts.add(place[second])
    return sorted(starts)


def _columns(region: Region, pairs: list[Pair], body: float) -> list[Region]:
    """Cut down the gutters, except between columns that share a break between two articles."""
    strips = _strips(region, body)
    edges = [0, *_gutters(strips, pairs), len(strips)]
    first, *others = (_joined(strips[a:b]) for a, b in pairwise(edges))
    groups = [first]
    for column in others:
        both = groups[-1] + column
        if len(both) < len(region) and _share_a_break(groups[-1], column, pairs, body):
            groups[-1] = both
        else:
            groups.append(column)
    return groups


def _share_a_break(first: Region, second: Region, pairs: list[Pair], body: float) -> bool:
    sections = _sections(first + second, pairs, body, margins=False)
    sides = set(first), set(second)
    return (
        sum(all(any(s.is_prose and s in side for s in part) for side in sides) for part in sections)
        > 1
    )


def _gutter_places(pairs: list[Pair]) -> list[float]:
    """Just outside the edge of each column that has another beside it."""
    places = {round(second.left - second.height / 3) for _, second in pairs}
    return sorted(places | {round(first.right + first.height / 3) for first, _ in pairs})


def _crossing(region: Region, x: float, body: float) -> Region:
    return [
        stack for stack in region if stack.left + _SLACK * body < x < stack.right - _SLACK * body
    ]


def _without_floats(region: Region, pairs: list[Pair], body: float) -> list[Region]:
    """Put a pull quote or caption after the columns that flow around it or jump over it."""
    across = {s for x in _gutter_places(pairs) for s in _crossing(region, x, body)}
    floats = [stack for stack in region if stack in across and _is_float(stack, region)]
    rest = [stack for stack in region if stack not in across or stack not in floats]
    return [rest, floats] if floats and rest else [region]


def _is_float(stack: Stack, region: Region) -> bool:
    touched = [
        other
        for other in region
        if other is not stack and other.left < stack.right and other.right > stack.left
    ]
    middle = (stack.top + stack.bottom) / 2
    above = [other for other in touched if other.is_prose and other.top < middle]
    below = [other for other in touched if other.is_prose and other.bottom > middle]
    if not (_side_by_side(above) and _side_by_side(below)):
        return False
    if 2 * stack.words > sum(other.words for other in touched):
        return False
    left, right = min(other.left for other in above), max(other.right for other in above)
    beside = [
        (other.left + other.right) / 2
        for other in region
        if other.top < stack.bottom and other.bottom > stack.top and other.words > 2
    ]
    wrapped = (
        any(left < x < stack.left for x in beside),
        any(stack.right < x < right for x in beside),
    )
    # A lone word among columns is more likely noise than a heading.
    if all(wrapped) or (stack.words == 1 and len(beside) > 0):
        return True
    is_large = stack.height > _HEADLINE * below[0].height
    blank = max(
        stack.top - max(other.bottom for other in touched if other.top < middle),
        min(other.top for other in touched if other.bottom > middle) - stack.bottom,
    )
    if blank > _PICTURE * stack.height and not is_large:
        return True
    return _flows_on(above, [other for other in touched if other.bottom > middle], is_large)


def _side_by_side(stacks: Region) -> bool:
    return bool(stacks) and min(s.right for s in stacks) < max(s.left for s in stacks)


def _column_bands(region: Region, pairs: list[Pair], body: float) -> list[Region]:
    """Cut across, above and below whatever spans the columns."""
    bands = _bands(region, body)
    number = {stack: index for index, band in enumerate(bands) for stack in band}
    own: list[list[Pair]] = [[] for _ in bands]
    for pair in pairs:
        own[number[pair[0]]].append(pair)
    # The tallest band of columns grows up and down for as long as it keeps its gutters.
    seed = max(range(len(bands)), key=lambda i: sum(a.words + b.words for a, b in own[i]))
    count = len(_gutters(_strips(bands[seed], body), own[seed]))

    def keeps_gutters(start: int, end: int) -> bool:
        gutters = _gutters(_strips(_joined(bands[start:end]), body), own[seed])
        return len(gutters) >= max(count, 1)

    start, end = seed, seed + 1
    while start > 0 and keeps_gutters(start - 1, end):
        start -= 1
    while end < len(bands) and keeps_gutters(start, end + 1):
        end += 1
    parts = [_joined(part) for part in (bands[:start], bands[start:end], bands[end:])]
    return [part for part in parts if part]


def _forced(region: Region, pairs: list[Pair], body: float) -> list[Region]:
    """No clean cut is left, so take the gutter that the fewest words cross."""

    def middle(stack: Stack) -> float:
        return (stack.left + stack.right) / 2

    def cost(x: float) -> tuple[bool, int]:
        parts = any(middle(first) < x <= middle(second) for first, second in pairs)
        return not parts, sum(stack.words for stack in _crossing(region, x, body))

    x = min([*_gutter_places(pairs), middle(pairs[0][1])], key=cost)
    return [[s for s in region if middle(s) < x], [s for s in region if middle(s) >= x]]
