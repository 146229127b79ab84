"""The ICDAR 2015 protocol for detection and for end-to-end reading."""

from collections.abc import Sequence

import numpy as np
import shapely

from quadtext.arrays import Floats
from quadtext.datasets.labels import DONT_CARE, Label
from quadtext.evaluation.counts import Counts

EDGE_MARKS = "!?.:,*\"()·[]/'"


def reads_as(truth: str, text: str) -> bool:
    """Case does not count, nor does one mark at either end of the truth."""
    truth = truth.upper()
    forms = {truth, truth[1:] if truth[:1] in EDGE_MARKS else truth}
    forms |= {form[:-1] for form in forms if form[-1:] in EDGE_MARKS}
    return text.upper() in forms


def match(
    labels: Sequence[Label], quads: Sequence[Floats], iou: float = 0.5
) -> tuple[dict[int, int], list[int]]:
    """Give each label the first free quad that overlaps it enough.

    Returns {label index: quad index}, and the indices of the quads that count: those that do not
    lie mostly in a don't-care region.
    """
    outlines = [shapely.make_valid(shapely.Polygon(label.outline)) for label in labels]
    shapes = [shapely.make_valid(shapely.Polygon(quad)) for quad in quads]
    if not outlines or not shapes:
        return {}, list(range(len(shapes)))
    shared = shapely.area(shapely.intersection([[outline] for outline in outlines], shapes))
    areas = shapely.area(shapes)
    ignored = [label.text == DONT_CARE for label in labels]
    counts = np.asarray(~(shared[ignored] > 0.5 * areas).any(0))
    free, pairs = counts.copy(), {}
    for index, outline in enumerate(outlines):
        fits = free & (shared[index] > iou * (outline.area + areas - shared[index]))
        if not ignored[index] and fits.any():
            pairs[index] = int(fits.argmax())
            free[pairs[index]] = False
    return pairs, counts.nonzero()[0].tolist()


def count(
    labels: Sequence[Label], quads: Sequence[Floats], texts: Sequence[str] = (), iou: float = 0.5
) -> Counts:
    pairs, counted = match(labels, quads, iou)
    read = sum(reads_as(labels[i].text, texts[j]) for i, j in pairs.items()) if texts else 0
    return Counts(
        sum(label.text != DONT_CARE for label in labels), len(counted), len(pairs), len(pairs), read
    )
