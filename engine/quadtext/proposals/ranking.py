"""The rankers, which are boosted trees kept as plain data, and the order that they give."""

from pathlib import Path
from typing import Self

import cv2
import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, ValidationError, model_validator

from quadtext.arrays import Floats, sigmoid
from quadtext.errors import ModelError
from quadtext.proposals.features import GROUP_FEATURES, HEAT_FEATURES

RANKERS = "rankers.json"
# A proposal that overlaps a better one by more than each IoU has its score cut by that factor.
_REPEATS = ((0.45, 0.1), (0.7, 0.1))
_COMPARED_AT_ONCE = 4000


class Tree(BaseModel):
    """Every node of a level asks the same question. A stump is a tree of one level."""

    questions: list[tuple[NonNegativeInt, float]] = Field(max_length=8)
    leaves: list[FiniteFloat]

    @model_validator(mode="after")
    def _has_every_leaf(self) -> Self:
        if len(self.leaves) != 2 ** len(self.questions):
            raise ValueError("a tree needs a leaf for each set of answers")
        return self

    def logits(self, features: Floats) -> Floats:
        leaf = np.zeros(features.shape[1], np.uint8)
        for feature, threshold in self.questions:
            leaf += leaf + (features[feature] > threshold)
        return np.array(self.leaves, np.float32).take(leaf)


class Rankers(BaseModel):
    """`paper` sees a group's own features, and `heatmap` those and then the heat's."""

    paper: list[Tree]
    heatmap: list[Tree]

    @model_validator(mode="after")
    def _asks_of_known_features(self) -> Self:
        for trees, count in (
            (self.paper, GROUP_FEATURES),
            (self.heatmap, GROUP_FEATURES + HEAT_FEATURES),
        ):
            if any(feature >= count for tree in trees for feature, _ in tree.questions):
                raise ValueError(f"a tree asks of a feature beyond the {count} that there are")
        return self


def parse_rankers(path: Path) -> Rankers:
    try:
        return Rankers.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise ModelError(f"{path} is damaged: {error.errors()[0]['msg']}") from error


def scores(trees: list[Tree], features: Floats) -> Floats:
    logits = np.zeros(features.shape[1], np.float32)
    for tree in trees:
        logits += tree.logits(features)
    return sigmoid(logits)


def without_repeats(boxes: Floats, confidences: Floats) -> Floats:
    """Scores under which each word's best box comes before any word's second best."""
    confidences, order = confidences.copy(), np.argsort(boxes[:, 1] + boxes[:, 3], kind="stable")
    sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).astype(float)
    # In bands from the top of the page down, so that the time is linear.
    for band in np.array_split(order, len(order) // _COMPARED_AT_ONCE + 1):
        factors = np.ones(len(band), np.float32)
        for iou, factor in _REPEATS:
            kept = cv2.dnn.NMSBoxes(sized[band].tolist(), confidences[band].tolist(), 0, iou)
            factors[np.isin(np.arange(len(band)), kept, invert=True)] *= factor
        confidences[band] *= factors
    return confidences
