"""A picture with its labelled words, and what a camera or a scanner does to it."""

import io
import random
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from PIL import Image

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.datasets.labels import Label


@dataclass(frozen=True, eq=False)
class Drawing:
    """`ink` is (H, W): how much of each pixel the words alone cover, to 255."""

    pixels: Pixels
    ink: Pixels
    labels: list[Label]

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    def scaled(self, factor: float) -> Self:
        pixels, ink = (
            cv2.resize(each, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
            for each in (self.pixels, self.ink)
        )
        labels = [Label(label.outline * factor, label.text) for label in self.labels]
        return replace(self, pixels=pixels, ink=ink, labels=labels)

    def placed(self, corners: Floats, ground: Pixels) -> Self:
        """Laid on `ground`, with its own corners at these."""
        own = geometry.rectangle(0, 0, *self.size)
        view = cv2.getPerspectiveTransform(np.float32(own), np.float32(corners))
        size = ground.shape[1::-1]
        pixels = cv2.warpPerspective(
            self.pixels, view, size, ground.copy(), borderMode=cv2.BORDER_TRANSPARENT
        )
        labels = [
            Label(cv2.perspectiveTransform(np.float32([label.outline]), view)[0], label.text)
            for label in self.labels
        ]
        ink = cv2.warpPerspective(self.ink, view, size)
        return replace(self, pixels=pixels, ink=ink, labels=labels)

    def skewed(self, degrees: float) -> Self:
        """As paper that a scanner took in askew."""
        turn = cv2.getRotationMatrix2D(tuple(side / 2 for side in self.size), degrees, 1)
        corners = cv2.transform(geometry.rectangle(0, 0, *self.size)[None], turn)[0]
        return self.placed(corners, np.full_like(self.pixels, 255))


def seen_obliquely(rng: random.Random, size: tuple[int, int], yaw: float, roll: float) -> Floats:
    """A board's corners about its centre, for a camera up to so many degrees off."""
    angles = np.radians([rng.uniform(-most, most) for most in (yaw / 3, yaw, roll)])
    flat = geometry.rectangle(0, 0, *size) - np.divide(size, 2)
    points = flat @ cv2.Rodrigues(angles)[0][:, :2].T
    return points[:, :2] / (1 + points[:, 2:] / (2.5 * max(size)))


def grain(rng: random.Random, shape: tuple[int, ...], scale: float = 1) -> Floats:
    """(H, W) normal noise, in blotches of about `scale` pixels."""
    cells = [max(round(side / scale), 2) for side in shape[:2]]
    noise = np.random.default_rng(rng.getrandbits(32)).standard_normal(cells, np.float32)
    return cv2.resize(noise, shape[1::-1], interpolation=cv2.INTER_CUBIC)


def photographed(rng: random.Random, drawing: Drawing, blur: float) -> Drawing:
    """In patchy light, through a lens that blurs by up to `blur` pixels, and saved as a JPEG."""
    shape = drawing.pixels.shape
    light = rng.uniform(0.55, 1) * (1 + 0.12 * grain(rng, shape, max(shape) / 5))
    tint, haze = np.float32([rng.uniform(0.9, 1.1) for _ in "rgb"]), rng.uniform(0, 40)
    pixels = drawing.pixels * light[..., None] * tint + haze
    pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, blur), sigmaY=rng.uniform(0.4, blur))
    pixels += rng.uniform(1, 5) * grain(rng, shape)[..., None]
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
        file := io.BytesIO(), "JPEG", quality=rng.randint(55, 92)
    )
    return replace(drawing, pixels=np.asarray(Image.open(file)))
