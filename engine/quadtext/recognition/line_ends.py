"""Where a line really ends. The detector leaves out signs, stops and parts of very long words."""

from dataclasses import replace

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.detection.heat import HeatMap
from quadtext.detection.nms import Detections
from quadtext.layout.lines import aligned, line_quad, straight_runs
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
    inked = [_ink_reach(line.quad, page) for line in lines]
    margins = np.maximum([line.margins for line in lines], inked)
    margins = _within_room(np.stack([line.quad for line in lines]), margins, 0.5).tolist()
    return [replace(line, margins=(a, b)) for line, (a, b) in zip(lines, margins, strict=True)]


def _heat_reach(quads: Floats, heat: HeatMap, steps: Floats) -> Floats:
    """(N, 2): how far the heat map sees text before and after each line."""
    length, height = geometry.sides(quads).T + 1e-3
    unit = geometry.axes(quads)[:, 0] / length[:, None]
    distances = length[:, None] / 2 + steps * height[:, None]
    offsets = np.array([-1, 1])[:, None, None] * (distances[..., None] * unit[:, None])[:, None]
    is_text = heat.at(quads.mean(1)[:, None, None] + offsets) > _TEXT_PROBABILITY
    return np.asarray(steps[0] * is_text.cumprod(2).sum(2))


def _bridged(lines: list[TextLine], heat: HeatMap, aspect: float) -> list[TextLine]:
    """Lengthen slender lines as far as the heat map sees text, and join those that then meet."""
    quads = np.stack([line.quad for line in lines])
    length, height = geometry.sides(quads).T
    slender = np.flatnonzero(length > aspect * height)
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
        whole, members = line_quad(aligned(quads[run])), [lines[index] for index in run]
        if len(run) == 1:
            bridged.append(replace(members[0], quad=whole))
            continue
        words = Detections.joined([member.words for member in members])
        own = aligned(np.concatenate([whole[None], words.quads]))[1:]
        bridged.append(TextLine(whole, Detections(own, words.scores), members[0].margins))
    return bridged


def _ink_reach(quad: Floats, page: Pixels) -> tuple[float, float]:
    """How far ink goes on before and after a line, if blank paper follows it. Else zero."""
    (length, height), (along, down) = geometry.sides(quad).tolist(), geometry.axes(quad)
    if min(length, height) < 1:
        return 0, 0
    reach, rows = [], round(0.8 * _RESOLUTION)
    inside, own = _INSIDE * _RESOLUTION, round(_OWN * _RESOLUTION)
    for corner, sign in ((quad[0], -1), (quad[1], 1)):
        outwards = sign * along * (height / length)
        origin = corner - _INSIDE * outwards + 0.1 * down - 0.5
        matrix = np.array([outwards / _RESOLUTION, down / _RESOLUTION, origin]).T
        size = (_INSIDE + _OUTSIDE) * _RESOLUTION, rows
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        strip = cv2.warpAffine(page, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        contrast = np.ptp(cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY), axis=0)
        letters, beyond = int(contrast[:inside].max()), contrast[inside:]
        end = (beyond > _CLEAN * letters).tobytes().find(bytes(round(_BLANK * _RESOLUTION)))
        has_ink = end > 0 and beyond[own : max(end, own)].max(initial=0) > _INK * letters
        reach.append(end / _RESOLUTION + _PAPER_KEPT if has_ink else 0)
    return reach[0], reach[1]


def _within_room(quads: Floats, margins: Floats, share: float) -> Floats:
    """The (N, 2) margins, held to this share of the gap to the next line on the same axis."""
    length, height = geometry.sides(quads).T + 1e-3
    unit, centres = geometry.axes(quads)[:, 0] / length[:, None], quads.mean(1)
    pairs = geometry.touching(geometry.lengthened(quads, margins.max(1) / share * height / length))
    own, other = np.concatenate([pairs, pairs[:, ::-1]]).T
    corners = (quads[other] - centres[own, None]) @ (1, 1j) / (unit[own] @ (1, 1j))[:, None]
    top, bottom = corners.imag.min(1) / height[own], corners.imag.max(1) / height[own]
    in_line = (top < 0.1) & (bottom > -0.1)
    after = corners.real.mean(1) > 0
    nearest = np.where(after, corners.real.min(1), -corners.real.max(1))
    room = ((nearest - length[own] / 2) / height[own] * share).clip(0.05)
    np.minimum.at(margins, (own[in_line], after[in_line].astype(np.intp)), room[in_line])
    return margins
