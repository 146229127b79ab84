"""Canvases and crops made on the device, to the same plans as on the CPU."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from quadtext.arrays import Floats
from quadtext.detection.canvases import Canvas, Piece
from quadtext.recognition import crops
from quadtext.runtime.cuda.device import Device

# A very large source is turned into floats a strip at a time.
_STRIP_PIXELS = 4_000_000
# Warping holds some 200 bytes for each sample, and a long line of large print has half a million.
_MOST_SAMPLES = 1 << 22


def paint(device: Device, canvases: Sequence[tuple[Tensor, Canvas]], count: int) -> Tensor:
    """(count, H, W, 3) uint8, from canvases of one size and their pages."""
    fills = np.zeros((count, 1, 1, 3), np.uint8)
    fills[: len(canvases), 0, 0] = [canvas.fill for _, canvas in canvases]
    batch = device.send(fills).repeat(1, canvases[0][1].height, canvases[0][1].width, 1)
    for row, (page, canvas) in enumerate(canvases):
        for piece in canvas.pieces:
            _paint_piece(batch[row], page, piece)
    return batch


def _paint_piece(pixels: Tensor, page: Tensor, piece: Piece) -> None:
    (left, top, right, bottom), (x, y, x_end, y_end) = piece.source, piece.target
    source, target = page[top:bottom, left:right], pixels[y:y_end, x:x_end]
    if source.shape == target.shape:
        target.copy_(source)
        return
    strips = min(source.numel() // 3 // _STRIP_PIXELS + 1, len(target)) if piece.averaged else 1
    edges = [len(target) * strip // strips for strip in range(strips + 1)]
    for start, end in pairwise(edges):
        rows = source[start * len(source) // len(target) : end * len(source) // len(target)]
        resized = functional.interpolate(
            rows.permute(2, 0, 1)[None].float(),
            (end - start, x_end - x),
            mode="area" if piece.averaged else "bilinear",
        )
        target[start:end] = resized[0].permute(1, 2, 0).round()


def crop(device: Device, words: Sequence[tuple[Tensor, Floats]], width: int, count: int) -> Tensor:
    """(count, HEIGHT, width, 3) uint8, from (4, 2) quads and their pages."""
    batch = torch.zeros((count, crops.HEIGHT, width, 3), dtype=torch.uint8, device=device.place)
    plans, by_fineness = [crops.sampling(quad, width) for _, quad in words], defaultdict(list)
    for row, (_, fineness) in enumerate(plans):
        by_fineness[fineness].append(row)
    for fineness, alike in by_fineness.items():
        step = max(_MOST_SAMPLES // (crops.HEIGHT * width * fineness**2), 1)
        for rows in (alike[start : start + step] for start in range(0, len(alike), step)):
            matrices = device.send(np.array([plans[row][0] for row in rows], np.float32))
            pages = [words[row][0] for row in rows]
            fine = _warped(device, pages, matrices, crops.HEIGHT * fineness, width * fineness)
            averaged = fine.view(len(rows), crops.HEIGHT, fineness, width, fineness, 3).mean((2, 4))
            batch[device.send(np.array(rows))] = averaged.round().to(torch.uint8)
    return batch


def _warped(device: Device, pages: list[Tensor], matrices: Tensor, rows: int, width: int) -> Tensor:
    """Bilinear samples, gathered from uint8 pages so that no page is copied as floats."""
    x, y = (torch.arange(n, device=device.place) for n in (width, rows))
    terms = matrices[:, None, None]
    points = terms[..., 0] * x[:, None] + terms[..., 1] * y[:, None, None] + terms[..., 2]
    last = device.send(np.array([page.shape[1::-1] for page in pages]) - 1)[:, None, None]
    points = (points[..., :2] / points[..., 2:]).nan_to_num().clamp(min=0).minimum(last)
    low = points.long()
    high, share = (low + 1).minimum(last), points - low
    columns, lines = (torch.stack([low[..., i], high[..., i]], -1) for i in (0, 1))
    places = (lines * (last[..., :1] + 1))[..., None] + columns[..., None, :]
    runs = [list(run) for _, run in groupby(pages, id)]
    parts = zip(runs, places.split([len(run) for run in runs]), strict=True)  # type: ignore[no-untyped-call]
    corners = torch.cat([run[0].view(-1, 3)[part] for run, part in parts]).float()
    across = corners[..., 0, :].lerp(corners[..., 1, :], share[..., None, :1])
    return across[..., 0, :].lerp(across[..., 1, :], share[..., 1:])
