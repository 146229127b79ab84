"""Matching default boxes to words by the quality of their predictions, and the detector's loss."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from quadtext import geometry
from quadtext.arrays import Floats, Indices
from quadtext.detection.default_boxes import VARIANCE, DefaultBoxes
from quadtext.models.offsets import decode_quads
from quadtext.training.heat_targets import heat_loss
from quadtext.training.loop import Batch

_BOXES_PER_WORD = 10
_TURNS = (torch.arange(4)[:, None] + torch.arange(4)) % 4


def candidates(
    quads: Floats, layout: DefaultBoxes, boxes: Floats, size: tuple[int, int]
) -> tuple[Indices, Indices]:
    """Pairs of a word and a default box that is centred in the middle of it, on a fitting level."""
    shapes = len(layout.shapes[0])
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
        local = np.abs(
            (points[starts[level] : starts[level + 1]] - centres[chosen, None]) @ inverse[chosen]
        )
        word, point = ((local[..., 0] <= 1) & (local[..., 1] <= 1)).nonzero()
        words.append(chosen[word].repeat(shapes))
        numbers.append((((point + starts[level]) * shapes)[:, None] + np.arange(shapes)).ravel())
    return np.concatenate(words), np.concatenate(numbers)


def quad_fit(predicted: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """A differentiable estimate of the IoU of (N, 4, 2) quads, and their mean corner error.

    Errors are measured along the true word's own axes, in its widths and heights. The truth starts
    at whichever corner suits the prediction, so that no angle is a special case.
    """
    signs = truth.new_tensor(geometry.CORNER_SIGNS)
    forms = truth[:, _TURNS]
    with torch.no_grad():
        nearest = (predicted[:, None] - forms).square().sum((2, 3)).argmin(1)
    truth = forms[torch.arange(len(truth)), nearest]
    a, b, c, d = (signs.T @ truth / 2).flatten(1).unbind(1)
    inverse = torch.stack([d, -b, -c, a], 1) / (a * d - b * c).clamp(min=1)[:, None]
    outward = (predicted - truth) @ inverse.view(-1, 2, 2) * signs
    missing, extra = (-outward).clamp(min=0).sum(1) / 2, outward.clamp(min=0).sum(1) / 2
    return ((1 - missing).clamp(min=0) / (1 + extra)).prod(1), outward.abs().mean((1, 2))


def _ranks(groups: Tensor, merits: Tensor) -> Tensor:
    """Each item's place within its group, the best being 0."""
    order = merits.argsort(descending=True)
    grouped, regroup = groups[order].sort(stable=True)
    places = torch.arange(len(groups), device=groups.device) - torch.searchsorted(grouped, grouped)
    return torch.empty_like(places).scatter_(0, order[regroup], places)


def detector_losses(outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
    """A box's score is trained towards the IoU of its own quad, so that NMS keeps the best fit."""
    logits, quad_offsets, rectangle_offsets, heat = outputs
    logits, count = logits.float().flatten(), logits.shape[1]
    quad_offsets, words, slots = quad_offsets.flatten(0, 1), batch["words"], batch["slots"]
    with torch.no_grad():
        predicted = decode_quads(quad_offsets[slots].float(), batch["boxes"][slots % count])
        fit, error = quad_fit(predicted, batch["quads"][words])
        merit = 0.5 * functional.logsigmoid(logits[slots]) + 6 * (fit + 0.02 / (1 + error)).log()
        chosen = (_ranks(words, merit) < _BOXES_PER_WORD).nonzero()[:, 0]
        chosen = chosen[_ranks(slots[chosen], fit[chosen]) == 0]
        words, slots = words[chosen], slots[chosen]
        targets = torch.zeros_like(logits).index_put_((slots,), fit[chosen])
        counted = batch["counted"].flatten().index_put((slots,), slots >= 0)
        weights = batch["weights"].repeat_interleave(count)
    total = weights[slots].sum().clamp(min=2 * _BOXES_PER_WORD)
    entropy = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    focus = (logits.sigmoid() - targets).square() * counted * weights

    boxes, truth = batch["boxes"][slots % count], batch["quads"][words]
    fit, error = quad_fit(decode_quads(quad_offsets[slots].float(), boxes), truth)
    low, high = truth.amin(1), truth.amax(1)
    moved = ((low + high) / 2 - boxes[:, :2]) / boxes[:, 2:]
    wanted = torch.cat([moved, ((high - low) / boxes[:, 2:]).log()], 1) / VARIANCE
    rectangle = functional.smooth_l1_loss(
        rectangle_offsets.flatten(0, 1)[slots].float(), wanted, reduction="none"
    )
    return {
        "score": 2 * (entropy * focus).sum() / total,
        "quad": ((1 - fit + error.clamp(max=4)) * weights[slots]).sum() / total,
        "rectangle": 0.1 * (rectangle.mean(1) * weights[slots]).sum() / total,
        "heat": 1.5 * heat_loss(heat, batch),
    }
