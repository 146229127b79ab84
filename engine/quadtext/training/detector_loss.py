"""Matching default boxes to words by the quality of their predictions, and the detector's loss."""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from quadtext import geometry
from quadtext.arrays import Floats, Indices
from quadtext.detection.default_boxes import VARIANCE, DefaultBoxes
from quadtext.models.offsets import decode_quads
from quadtext.training.data.echoing import Batch
from quadtext.training.heat_targets import heat_loss

_BOXES_PER_WORD = 10


def candidates(
    quads: Floats, layout: DefaultBoxes, boxes: Floats, size: tuple[int, int]
) -> tuple[Indices, Indices]:
    """Pairs of a word and a default box that is centred in the middle of it, on a fitting level."""
    shapes, stacked = len(layout.shapes[0]), len(layout.vertical_offsets)
    points, starts = boxes[::shapes, :2], layout.level_starts(*size) // shapes
    vectors, sides, centres = geometry.axes(quads), geometry.sides(quads), quads.mean(1)
    # Thin words are thickened, so that they cannot fall between two rows or columns of boxes.
    reach = vectors * (np.maximum(0.33 * sides, [4.5, 3.5]) / sides)[..., None]
    inverse = np.linalg.pinv(reach)
    words, numbers = [], []
    for level, stride in enumerate(layout.strides):
        short, long = sides.min(1), sides.max(1)
        fits = (short < 6 * stride) & (long < 45 * stride) | (stride == layout.strides[-1])
        fits &= (short > stride) | (long > 6 * stride) | (level == 0)
        chosen = fits.nonzero()[0]
        extents = np.abs(reach[chosen]).sum(1)
        word, cell = _cells_around(centres[chosen] / stride, extents / stride, size, stride)
        point = ((cell * stacked + starts[level])[:, None] + np.arange(stacked)).ravel()
        word = chosen[word].repeat(stacked)
        local = np.einsum("ni,nij->nj", points[point] - centres[word], inverse[word])
        inside = (np.abs(local) <= 1).all(1)
        words.append(word[inside].repeat(shapes))
        numbers.append(((point[inside] * shapes)[:, None] + np.arange(shapes)).ravel())
    return np.concatenate(words), np.concatenate(numbers)


def _cells_around(
    centres: Floats, extents: Floats, size: tuple[int, int], stride: int
) -> tuple[Indices, Indices]:
    """Pairs of a rectangle, measured in cells, and the number of a cell that it covers."""
    grid = -(-np.array(size[::-1]) // stride)
    low = np.floor(centres - extents).astype(np.intp).clip(0, grid)
    spans = np.ceil(centres + extents).astype(np.intp).clip(0, grid) - low
    counts = spans.prod(1)
    owner = np.arange(len(counts)).repeat(counts)
    row, column = np.divmod(
        np.arange(len(owner)) - (counts.cumsum() - counts)[owner], spans[owner, 0]
    )
    return owner, (low[owner, 1] + row) * grid[0] + low[owner, 0] + column


@cache
def _corner_tables(device: torch.device) -> tuple[Tensor, Tensor]:
    """Each corner's signs, and the corners' order from each start. Copying them stalls a GPU."""
    turns = (torch.arange(4)[:, None] + torch.arange(4)) % 4
    return torch.from_numpy(geometry.CORNER_SIGNS).to(device), turns.to(device)


def quad_fit(predicted: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """A differentiable estimate of the IoU of (N, 4, 2) quads, and their mean corner error.

    Errors are measured along the true word's own axes, in its widths and heights. The truth starts
    at whichever corner suits the prediction, so that no angle is a special case.
    """
    signs, turns = _corner_tables(truth.device)
    forms = truth[:, turns]
    with torch.no_grad():
        nearest = (predicted[:, None] - forms).square().sum((2, 3)).argmin(1)
    truth = forms[torch.arange(len(truth), device=truth.device), nearest]
    a, b, c, d = (signs[..., None] * truth[:, :, None] / 2).sum(1).flatten(1).unbind(1)
    inverse = torch.stack([d, -b, -c, a], 1) / (a * d - b * c).clamp(min=1)[:, None]
    outward = ((predicted - truth)[..., None] * inverse.view(-1, 1, 2, 2)).sum(2) * signs
    missing, extra = (-outward).clamp(min=0).sum(1) / 2, outward.clamp(min=0).sum(1) / 2
    along, across = ((1 - missing).clamp(min=0) / (1 + extra)).unbind(1)
    return along * across, outward.abs().mean((1, 2))


def _ranks(groups: Tensor, confidences: Tensor) -> Tensor:
    """Each item's place within its group, the best being 0."""
    order = confidences.argsort(descending=True)
    grouped, regroup = groups[order].sort(stable=True)
    places = torch.arange(len(groups), device=groups.device) - torch.searchsorted(grouped, grouped)
    return torch.empty_like(places).scatter_(0, order[regroup], places)


def detector_losses(outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
    """A box's score is trained towards the IoU of its own quad, so that NMS keeps the best fit."""
    logits, quad_offsets, rectangle_offsets, heat = outputs
    logits, count = logits.float().flatten(), logits.shape[1]
    words, slots = batch["words"], batch["slots"]
    boxes, truth = batch["boxes"][slots % count], batch["quads"][words]
    quad_offsets, rectangle_offsets = (
        offsets.flatten(0, 1).index_select(0, slots).float()
        for offsets in (quad_offsets, rectangle_offsets)
    )
    fit, error = quad_fit(decode_quads(quad_offsets, boxes), truth)
    # The chosen boxes are masked, not picked out: counting them would make the host wait for a GPU.
    with torch.no_grad():
        confidence = (
            0.5 * functional.logsigmoid(logits[slots]) + 6 * (fit + 0.02 / (1 + error)).log()
        )
        chosen = _ranks(words, confidence) < _BOXES_PER_WORD
        chosen &= _ranks(slots, torch.where(chosen, fit, -1)) == 0
        targets = torch.zeros_like(logits).index_add_(0, slots, fit * chosen)
        matched = torch.zeros_like(logits).index_add_(0, slots, chosen.float()) > 0
        counted = batch["counted"].flatten() | matched
        weights = batch["weights"].repeat_interleave(count)
        shares = weights[slots] * chosen
    total = shares.sum().clamp(min=2 * _BOXES_PER_WORD)
    entropy = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    focus = (logits.sigmoid() - targets).square() * counted * weights

    low, high = truth.amin(1), truth.amax(1)
    moved = ((low + high) / 2 - boxes[:, :2]) / boxes[:, 2:]
    wanted = torch.cat([moved, ((high - low) / boxes[:, 2:]).log()], 1) / VARIANCE
    rectangle = functional.smooth_l1_loss(rectangle_offsets, wanted, reduction="none")
    return {
        "score": 2 * (entropy * focus).sum() / total,
        "quad": ((1 - fit + error.clamp(max=4)) * shares).sum() / total,
        "rectangle": 0.1 * (rectangle.mean(1) * shares).sum() / total,
        "heat": 1.5 * heat_loss(heat, batch),
    }
