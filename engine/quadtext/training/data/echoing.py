"""Keeping a GPU busy: it takes batches faster than the cores can draw them, so some come again."""

import random
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor
from torch.nn import functional

Batch = dict[str, Tensor]
# On average. Each further showing of a batch teaches less.
MOST_SHOWINGS = 8


def with_echoing(
    source: Iterator[Batch], vary: Callable[[Tensor], Tensor], device: torch.device, room: int
) -> Iterator[Batch]:
    """The source's batches on the device. While none is ready, an earlier one with varied images.

    Such a batch has "replayed". `room` is the bytes of images to keep.
    """
    kept, rng, allowed = deque[Batch](), random.Random(0), 0
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, source)
        while True:
            if allowed and not coming.done():
                allowed -= 1
                batch = rng.choice(kept)
                yield batch | {"images": vary(batch["images"]), "replayed": torch.ones(())}
                continue
            batch = {name: x.to(device, non_blocking=True) for name, x in coming.result().items()}
            coming = pool.submit(next, source)
            allowed += MOST_SHOWINGS - 1
            kept.append(batch)
            room -= batch["images"].nbytes
            while room < 0 and len(kept) > 1:
                room += kept.popleft()["images"].nbytes
            yield batch


def relit(images: Tensor, invert: float) -> Tensor:
    """(B, H, W, 3) uint8 images in other colours and noise; `invert` is a negative's chance."""

    def uniform(low: float, high: float, channels: int = 1) -> Tensor:
        return torch.empty(len(images), 1, 1, channels, device=images.device).uniform_(low, high)

    pixels = images / 255
    pixels = torch.where(uniform(0, 1) < 0.15, pixels.flip(3), pixels)
    pixels = pixels.lerp(pixels.mean(3, keepdim=True), uniform(-0.3, 0.4)).clamp_(0, 1)
    pixels = torch.where(uniform(0, 1) < invert, 1 - pixels, pixels) ** uniform(-0.3, 0.3).exp()
    pixels = pixels * (255 * uniform(0.8, 1.05) * uniform(0.93, 1.07, 3))
    noise = torch.randn_like(pixels[..., :1]) * uniform(-3, 3).clamp(min=0)
    return (pixels + noise).round_().clamp_(0, 255).to(torch.uint8)


def wobbled(crops: Tensor) -> Tensor:
    """Word crops with their pixels moved by a smooth field, which leaves both ends in place."""
    count, height, width, _ = crops.shape
    knots = torch.randn(count, 2, 2, 2 + width // 24, device=crops.device)
    knots[:, 0, :, :: knots.shape[3] - 1] = 0
    x, y = functional.interpolate(
        knots, (height, width), mode="bilinear", align_corners=True
    ).unbind(1)
    x = (1.2 * x + torch.arange(width, device=crops.device)) * (2 / (width - 1)) - 1
    y = (0.8 * y + torch.arange(height, device=crops.device)[:, None]) * (2 / (height - 1)) - 1
    moved = functional.grid_sample(
        crops.permute(0, 3, 1, 2).float(),
        torch.stack([x, y], -1),
        mode="bicubic",
        padding_mode="border",
        align_corners=True,
    )
    return moved.permute(0, 2, 3, 1).round().clamp(0, 255).to(torch.uint8).contiguous()
