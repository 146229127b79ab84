"""The ways to score one photo's words against its labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.datasets.labels import DONT_CARE, Label
from quadtext.evaluation import icdar2013, icdar2015
from quadtext.evaluation.counts import Counts
from quadtext.schema import Word

type ProtocolName = Literal["icdar2015", "word-spotting", "ic13", "deteval", "coco-text"]


@dataclass(frozen=True, slots=True)
class Protocol:
    name: ProtocolName = "icdar2015"
    iou: float = 0.5

    @property
    def reads(self) -> bool:
        """Whether it scores the text as well as the places."""
        return self.name not in ("ic13", "deteval")

    def shapes(
        self, labels: Sequence[Label], words: Sequence[Word]
    ) -> tuple[Sequence[Label], list[Floats]]:
        """The labels and the quads as this protocol sees them."""
        quads = [np.array(word.quad) for word in words]
        if self.name == "word-spotting":
            return [Label(label.outline, spotted(label.text)) for label in labels], quads
        if self.name == "coco-text":
            boxed = [Label(_upright(label.outline), label.text) for label in labels]
            return boxed, [_upright(quad) for quad in quads]
        return labels, quads

    def count(self, labels: Sequence[Label], words: Sequence[Word]) -> Counts:
        labels, quads = self.shapes(labels, words)
        if not self.reads:
            return icdar2013.count(labels, quads, deteval=self.name == "deteval")
        return icdar2015.count(labels, quads, [word.text or "" for word in words], self.iou)


def spotted(text: str) -> str:
    """Word spotting scores dictionary words alone: three letters or more, without their marks."""
    word = re.sub("'[sS]$", "", text).strip("-").strip(icdar2015.EDGE_MARKS + " ")
    return word if len(word) >= 3 and word.replace("-", "").isalpha() else DONT_CARE


def _upright(outline: Floats) -> Floats:
    return geometry.rectangle(*geometry.bounds(outline))
