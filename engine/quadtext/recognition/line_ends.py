"""Where a line really ends. The detector leaves out signs, stops and parts of very long words."""

from dataclasses import replace

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.complex_quads import Quad, from_array, to_array
from quadtext.detection.heat import HeatMap
from quadtext.detection.nms import Detections
from quadtext.layout.lines import aligned, straight_runs
from quadtext.recognition.text_lines import TextLine

# All lengths are in heights of the line. The heat map is asked at these distances beyond an end.
_STEPS = np.arange(1, 150) * 0.4
_TEXT_PROBABILITY = 0.55
# Beyond a shorter line, text is more often another word, or the rest of a curved one.
_SLENDER = 7
# The strip that is searched for ink: its pixels to a height, and its length inside and outside.
_RESOLUTION, _INSIDE, _OUTSIDE = 20, 1, 2
# Ink has at least this share of the letters' contrast, and blank paper at most this.
_INK, _CLEAN = 0.4, 0.05
# Ink this close is the last letter's own. A line has ended at so much blank paper.
_OWN, _BLANK = 0.1, 0.6
_PAPER_KEPT = 0.2


def extended(
    lines: list[TextLine], heat: HeatMap, page: Pixels, aspect: float = _SLENDER
) -> list[TextLine]:
    """Widen each line's margins over the ink beyond it, but not into another line.

    Lines of over this aspect ratio also follow the heat map.
    """
    if not lines:
        return []
    lines = _bridged(lines, heat, aspect)
    inked = _ink_reach([line.corners for line in lines], page)
    margins = np.maximum([line.margins for line in lines], inked)
    margins = _within_room(np.array([line.quad for line in lines]), margins, 0.5).tolist()
    return [
        TextLine(line.quad, line.words, (a, b)) for line, (a, b) in zip(lines, margins, strict=True)
    ]


def _heat_reach(quads: Floats, heat: HeatMap, steps: Floats) -> Floats:
    """(N, 2): how far the heat map sees text before and after each line."""
    length, height = geometry.sides(quads).T + 1e-3
    unit = geometry.axes(quads)[:, 0] / length[:, None]
    distances = length[:, None] / 2 + steps * height[:, None]
    offsets = np.array([-1, 1])[:, None, None] * (distances[..., None] * unit[:, None])[:, None]
    is_text = heat.at(geometry.centres(quads)[:, None, None] + offsets) > _TEXT_PROBABILITY
    return np.asarray(steps[0] * is_text.cumprod(2).sum(2))


def _bridged(lines: list[TextLine], heat: HeatMap, aspect: float) -> list[TextLine]:
    """Lengthen slender lines as far as the heat map sees text, and join those that then meet."""
    quads = np.array([line.quad for line in lines])
    slender = np.flatnonzero([line.aspect > aspect for line in lines])
    going_on = (
        slender[_heat_reach(quads[slender], heat, _STEPS[:1]).any(1)] if len(slender) else slender
    )
    if not len(going_on):
        return lines
    margins = np.zeros((len(lines), 2))
    margins[going_on] = _heat_reach(quads[going_on], heat, _STEPS)
    reach = _within_room(quads, margins, 1)[going_on].tolist()
    for index, (before, after) in zip(going_on, reach, strict=True):
        quads[index] = replace(lines[index], margins=(before, after)).crop
    bridged = []
    for run in straight_runs(quads, widest_gap=0.3):
        members = [lines[index] for index in run.indices]
        words = members[0].words
        if len(members) > 1:
            words = Detections.joined([member.words for member in members])
            own = aligned([run.quad, *from_array(words.quads)])[1:]
            words = Detections(to_array(own), words.scores)
        bridged.append(TextLine(run.quad.array(), words, members[0].margins))
    return bridged


def _ink_reach(quads: list[Quad], page: Pixels) -> Floats:
    """(N, 2): how far ink goes on before and after each line, if blank paper follows it, or 0."""
    rows, columns = round(0.8 * _RESOLUTION), (_INSIDE + _OUTSIDE) * _RESOLUTION
    strips = np.zeros((len(quads), 2, rows, columns, 3), np.uint8)
    for quad, pair in zip(quads, strips, strict=True):
        along, down = quad.along, quad.down
        if min(abs(along), abs(down)) < 1:
            continue
        forwards = along * abs(down) / abs(along)
        for corner, outwards, strip in ((quad.a, -forwards, pair[0]), (quad.b, forwards, pair[1])):
            origin = corner - _INSIDE * outwards + 0.1 * down - (0.5 + 0.5j)
            steps = np.array([outwards / _RESOLUTION, down / _RESOLUTION, origin])
            matrix, flags = (
                steps.view(float).reshape(3, 2).T,
                cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            )
            cv2.warpAffine(page, matrix, (columns, rows), strip, flags, cv2.BORDER_REPLICATE)
    grey = cv2.cvtColor(strips.reshape(-1, columns, 3), cv2.COLOR_RGB2GRAY)
    contrast = np.ptp(grey.reshape(-1, rows, columns), axis=1)
    inside, own = _INSIDE * _RESOLUTION, round(_OWN * _RESOLUTION)
    letters, beyond = contrast[:, :inside].max(1, keepdims=True), contrast[:, inside:]
    paper, reach = bytes(round(_BLANK * _RESOLUTION)), []
    for marked, inked in zip(beyond > _CLEAN * letters, beyond > _INK * letters, strict=True):
        end = marked.tobytes().find(paper)
        has_ink = end > own and 1 in inked.tobytes()[own:end]
        reach.append(end / _RESOLUTION + _PAPER_KEPT if has_ink else 0.0)
    return np.reshape(reach, (-1, 2))


def _within_room(quads: Floats, margins: Floats, share: float) -> Floats:
    """The (N, 2) margins, held to this share of the gap to the next line on the same axis."""
    length, height = geometry.sides(quads).T + 1e-3
    unit, centres = geometry.axes(quads)[:, 0] / length[:, None], geometry.centres(quads)
    pairs = geometry.touching(geometry.lengthened(quads, margins.max(1) / share * height / length))
    if not len(pairs):
        return margins
    own, other = np.concatenate([pairs, pairs[:, ::-1]]).T
    corners = (quads[other] - centres[own, None]) @ (1, 1j) / (unit[own] @ (1, 1j))[:, None]
    top, bottom = corners.imag.min(1) / height[own], corners.imag.max(1) / height[own]
    in_line = (top < 0.1) & (bottom > -0.1)
    after = corners.real.mean(1) > 0
    nearest = np.where(after, corners.real.min(1), -corners.real.max(1))
    room = ((nearest - length[own] / 2) / height[own] * share).clip(0.05)
    np.minimum.at(margins, (own[in_line], after[in_line].astype(np.intp)), room[in_line])
    return margins
