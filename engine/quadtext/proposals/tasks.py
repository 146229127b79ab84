"""What a request for proposals, or for the heat map, asks of each page."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from quadtext.arrays import Floats, Pixels
from quadtext.inputs.pages import DecodedPage
from quadtext.proposals.ranking import Rankers
from quadtext.proposals.search import heat_map, propose
from quadtext.schema import Page, ProposalOptions, Proposals
from quadtext.steps import Plan, Steps
from quadtext.thresholds import Thresholds


@dataclass(frozen=True, slots=True, eq=False)
class PageProposals:
    page: Page
    boxes: Floats
    quads: Floats
    scores: Floats

    @property
    def nbytes(self) -> int:
        return self.boxes.nbytes + self.quads.nbytes + self.scores.nbytes


class ProposalTask:
    def __init__(self, options: ProposalOptions, rankers: Rankers, thresholds: Thresholds) -> None:
        self._options, self._rankers = options, rankers
        self._thresholds = thresholds

    def plan(self, page: Pixels) -> Plan[PageProposals]:
        return Plan(page, self._steps(page))

    def result(self, pages: Sequence[PageProposals]) -> Proposals:
        numbers = np.arange(len(pages)).repeat([len(page.scores) for page in pages])
        scores = np.concatenate([page.scores for page in pages])
        best = np.argsort(-scores, kind="stable")[: self._options.most]
        columns = {
            "box": np.concatenate([page.boxes for page in pages])[best].astype(float).round(1),
            "quad": np.concatenate([page.quads for page in pages])[best].astype(float).round(1),
            "score": scores[best].astype(float).round(6).clip(0, 1),
            "page": numbers[best],
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        proposals = [dict(zip(columns, row, strict=True)) for row in rows]
        sizes = [page.page for page in pages]
        return Proposals.model_validate({"pages": sizes, "proposals": proposals})

    def _steps(self, page: Pixels) -> Steps[PageProposals]:
        groups, scores = yield from propose(page, self._options, self._rankers, self._thresholds)
        height, width = page.shape[:2]
        limit = np.array([width, height] * 2, np.float32)
        boxes, quads = groups.padded_boxes().clip(0, limit), groups.quads().clip(0, limit[:2])
        return PageProposals(Page(width=width, height=height), boxes, quads, scores)


def plan_heat_map(page: Pixels, thresholds: Thresholds) -> Plan[Pixels]:
    """Gives a grey picture of the page's size."""

    def steps() -> Steps[Pixels]:
        heat = yield from heat_map(page, thresholds)
        return heat.picture(page.shape[1], page.shape[0])

    return Plan(page, steps())


def plan_heat_png(page: DecodedPage, thresholds: Thresholds) -> Plan[bytes]:
    def steps() -> Steps[bytes]:
        picture = yield from plan_heat_map(page.pixels, thresholds).steps
        # OpenCV's writer refuses a side of over a million pixels.
        Image.fromarray(picture).save(file := io.BytesIO(), "PNG", compress_level=1)
        return file.getvalue()

    return Plan(page.pixels, steps())
