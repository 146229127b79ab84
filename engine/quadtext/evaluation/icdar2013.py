"""IC13 Eval and DetEval: Wolf and Jolion's matching of upright boxes, with splits and merges."""

from collections.abc import Sequence

import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats
from quadtext.datasets.labels import DONT_CARE, Label
from quadtext.evaluation.counts import Counts

_AREA_RECALL, _AREA_PRECISION = 0.8, 0.4
# The credit for a word that was found in several parts.
_SPLIT = 0.8


def count(labels: Sequence[Label], quads: Sequence[Floats], *, deteval: bool) -> Counts:
    """DetEval also wants a pair to touch nothing else, and a split or a merge to touch several."""
    truths, found = (
        np.array([geometry.bounds(np.asarray(each)) for each in outlines]).reshape(-1, 4)
        for outlines in ([label.outline for label in labels], quads)
    )
    truth_areas, found_areas, shared = geometry.box_overlaps(truths, found)
    recall, precision = shared / truth_areas.clip(1e-6), shared / found_areas.clip(1e-6)
    wanted = np.array([label.text != DONT_CARE for label in labels], bool)
    counted = ~(precision[~wanted] > _AREA_PRECISION).any(0)
    recall, precision = recall[wanted][:, counted], precision[wanted][:, counted]

    pairs = (recall >= _AREA_RECALL) & (precision >= _AREA_PRECISION)
    pairs &= _alone(recall > 0 if deteval else pairs)
    open_truths, open_found = ~pairs.any(1), ~pairs.any(0)
    recalled = precise = float(pairs.sum())
    touching = 2 if deteval else 1
    for row in np.flatnonzero(open_truths & ((recall > 0).sum(1) >= touching)):
        parts = open_found & (precision[row] >= _AREA_PRECISION)
        if round(recall[row, parts].sum(), 4) >= _AREA_RECALL:
            credit = 1 if parts.sum() == 1 else _SPLIT
            recalled, precise = recalled + credit, precise + credit * parts.sum()
            open_truths[row], open_found[parts] = False, False
    for column in np.flatnonzero(open_found & ((recall > 0).sum(0) >= touching)):
        parts = open_truths & (recall[:, column] >= _AREA_RECALL)
        if round(precision[parts, column].sum(), 4) >= _AREA_PRECISION:
            recalled, precise = recalled + parts.sum(), precise + 1
            open_truths[parts] = False
    return Counts(len(open_truths), len(open_found), float(recalled), float(precise))


def _alone(links: Flags) -> Flags:
    return np.asarray((links.sum(1, keepdims=True) == 1) & (links.sum(0) == 1))
