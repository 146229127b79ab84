"""What the rankers see of a group. Each function gives (features, N)."""

import numpy as np

from quadtext.arrays import Floats
from quadtext.detection.heat import HeatMap
from quadtext.proposals.grouping import Groups

GROUP_FEATURES, HEAT_FEATURES = 17, 19
_COLUMNS = 6


def group_features(groups: Groups) -> Floats:
    """The paper's: how alike the regions are, and how they fill the group's box."""
    regions = groups.regions
    width, height = (groups.boxes[:, 2:] - groups.boxes[:, :2]).T

    def spread(values: Floats) -> tuple[Floats, Floats]:
        mean = groups.means(values)
        return mean, np.sqrt((groups.means(values.astype(float) ** 2) - mean**2).clip(0))

    cues = [spread(cue) for cue in regions.cues.T]
    left, top, right, bottom = regions.boxes.T
    return np.array(
        [
            *(deviation / (mean + 1) for mean, deviation in cues),
            groups.sizes,
            width / height,
            groups.means(regions.areas) / (width * height),
            groups.means(right - left) / width,
            groups.means(bottom - top) / height,
            spread((left + right) / 2)[1] / width,
            spread((top + bottom) / 2)[1] / height,
            cues[0][0] - cues[1][0],
            cues[2][0],
            cues[3][0] / height,
            groups.joined_at / height,
            groups.parted_at / (groups.joined_at + 1),
        ],
        np.float32,
    )


def heat_features(groups: Groups, heat: HeatMap) -> Floats:
    """A whole word is hot from end to end, and cold on every side."""
    left, top, right, bottom = groups.padded_boxes().T
    width, height = right - left, bottom - top
    reach = 0.4 * np.minimum(width, height)
    xs = np.array([left - reach, *np.linspace(left, right, _COLUMNS + 1), right + reach])
    ys = np.array([top - reach, *np.linspace(top, bottom, 4), bottom + reach])
    cells = heat.grid_means(xs, ys)
    columns, rows = cells[1:-1].mean(0), cells[:, 1:-1].mean(1)
    inside = columns[1:-1].mean(0)
    ends, edges = columns[[0, -1]], rows[[0, -1]]
    peaks = cells[1:-1, 1:-1].max(0)
    relative = [
        ends.max(0),
        ends.mean(0),
        cells[1:-1, [0, -1]].max((0, 1)),
        edges.max(0),
        edges.mean(0),
        ends.mean(0) + edges.mean(0),
        columns[[1, -2]].min(0),
        columns[[1, -2]].mean(0),
        columns[2:-2].min(0),
        rows[[1, -2]].min(0),
        rows[[1, -2]].mean(0),
        np.abs(rows[1] - rows[-2]),
        peaks.min(0),
        peaks.mean(0),
    ]
    plain = [inside, peaks.mean(0), height / heat.cell, width / heat.cell, groups.votes]
    return np.array([*plain, *(np.array(relative) / (inside + 0.02))], np.float32)
