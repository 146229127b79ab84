"""What light, lenses, sensors and compression do to an image, and a detector to its quads."""

import math
import random
from bisect import bisect_left
from functools import cache

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.recognition.crops import HEIGHT, WIDTHS, crop_widths, rectify
from quadtext.training.synthetic import painting

_WIDTHS: list[int] = WIDTHS.tolist()
_NOISE = np.random.default_rng(0).normal(0, 1, (1280, 1280, 1)).astype(np.float32)
_NOISE = (0.85 * _NOISE + 0.5 * np.dstack([np.roll(_NOISE, n, 0) for n in (7, 19, 43)])) * 16
_NOISE = _NOISE.astype(np.int8)
_GREY_NOISE = _NOISE[..., 0].copy()


def recoloured(rng: random.Random, image: Pixels, invert: float) -> Pixels:
    """Change hue, saturation, contrast and brightness; `invert` is the chance of a negative."""
    saturation = rng.choice([0, 1, 1, rng.uniform(0.3, 1.5), rng.uniform(0.3, 1.5)])
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    if rng.random() < 0.25:
        mix = mix[rng.sample(range(3), 3)]
    gain = rng.uniform(0.6, 1.3) * (-1 if rng.random() < invert else 1)
    offset = [120 - 120 * gain + rng.uniform(-30, 30)] * 3
    return cv2.transform(image, np.column_stack([gain * mix, offset]))


def faded(rng: random.Random, image: Pixels) -> Pixels:
    """Little contrast, as in shade or behind glare."""
    gain = rng.uniform(0.25, 0.6)
    return cv2.convertScaleAbs(image, alpha=gain, beta=255 * (1 - gain) * rng.random() ** 2)


def overexposed(rng: random.Random, image: Pixels) -> Pixels:
    """Light parts are burnt out and spread into the dark ones, as lit signs do."""
    soft = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.6, 1.3))
    mean, deviation = (float(each.mean()) for each in cv2.meanStdDev(soft))
    white = max(mean + deviation * rng.uniform(0.7, 1.6), 60)
    return cv2.convertScaleAbs(soft, alpha=255 / white)


def unevenly_lit(rng: random.Random, image: Pixels) -> Pixels:
    """A shadow or a glare over a part of the image."""
    height, width = image.shape[:2]
    knots = np.array([rng.gauss(0, 1) for _ in range(8)], np.float32).reshape(2, 4)
    field = cv2.max(cv2.resize(knots, (width, height)), 0)
    cover = cv2.convertScaleAbs(field, alpha=255 * rng.choice([0.7, 8]))
    cover = cv2.convertScaleAbs(cover, alpha=rng.uniform(0.25, 0.65))
    return painting.blend(image, np.full_like(image, rng.choice([0, 255])), cover)


def blurred(rng: random.Random, image: Pixels, reach: float) -> Pixels:
    """Defocus or shake of up to about `reach` pixels."""
    if rng.random() < 0.6:
        return cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, max(reach / 2, 0.4)))
    half = max(round(reach), 1)
    x, y = rng.randint(1, half), round(rng.uniform(-half, half) * rng.random())
    kernel = np.zeros((2 * half + 1,) * 2, np.float32)
    cv2.line(kernel, (half - x, half - y), (half + x, half + y), (1,))
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def noisy(rng: random.Random, image: Pixels, deviation: float) -> Pixels:
    height, width = image.shape[:2]
    field = _NOISE if image.ndim == 3 else _GREY_NOISE
    if width > len(field):
        field = np.concatenate([field[:height]] * (width // len(field) + 1), 1)
    top, left = rng.randint(0, len(field) - height), rng.randint(0, field.shape[1] - width)
    noise = field[top : top + height, left : left + width]
    return cv2.addWeighted(image, 1, noise, deviation / 16, 0, dtype=cv2.CV_8U)


def compressed(rng: random.Random, image: Pixels) -> Pixels:
    data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(25, 90)])[1]
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED))


def sharpened(rng: random.Random, image: Pixels) -> Pixels:
    """With the halos that a camera's sharpening leaves."""
    gain = rng.uniform(0.5, 1.5)
    return cv2.addWeighted(image, 1 + gain, cv2.GaussianBlur(image, (5, 5), 1.2), -gain, 0)


def coarsened(rng: random.Random, crop: Pixels, rows: int) -> Pixels:
    """A word crop as it would be had the camera given it only so many rows of pixels."""
    height, width = crop.shape[:2]
    columns = max(round(width * max(rows / height * rng.uniform(0.7, 1.1), 0.3)), 4)
    # Several times as fast as INTER_AREA.
    small = cv2.resize(cv2.blur(crop, (3, 3)) if rows < 0.55 * height else crop, (columns, rows))
    if rng.random() < 0.2:
        small = sharpened(rng, small)
    if rng.random() < 0.6:
        small = noisy(rng, small, rng.uniform(1, 8))
    if rng.random() < 0.4:
        small = compressed(rng, small)
    return cv2.resize(small, (width, height))


def rippled(rng: random.Random, crop: Pixels, reach: float = 1.3) -> Pixels:
    """Move the pixels by a smooth random field."""
    height, width = crop.shape[:2]
    knots = np.array([rng.gauss(0, reach) for _ in range(20)], np.float32).reshape(2, 5, 2)
    field = cv2.resize(knots, (width, height), interpolation=cv2.INTER_CUBIC)
    x = field[..., 0] + np.arange(width, dtype=np.float32)
    y = field[..., 1] + np.arange(height, dtype=np.float32)[:, None]
    return cv2.remap(crop, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def scratch(rng: random.Random, crop: Pixels) -> None:
    """A wire or a pole in front of the word."""
    height, width = crop.shape[:2]
    x = rng.randrange(width)
    ends = (x, 0), (x + rng.randint(-width // 2, width // 2), height)
    cv2.line(crop, *ends, painting.any_colour(rng), rng.choice([1, 1, 2]), cv2.LINE_AA)


def jittered(rng: random.Random, quad: Floats, margin: float, wobble: float) -> Floats:
    """The quad as a detector might give it. Both amounts are fractions of its height.

    Half of the quads get longer ends, as serving adds them so that no letter is cut.
    """
    axes = geometry.axes(quad)
    length, height = (math.hypot(*axis) for axis in axes.tolist())
    axes[0] *= height / max(length, 1)
    reach = rng.choice([1.3 * margin, 0.3 + margin])
    left, right = (reach * rng.uniform(-0.12, 1) for _ in range(2))
    top, bottom = (margin * rng.uniform(-0.2, 1) for _ in range(2))
    moves = [-left, -top, right, -top, right, bottom, -left, bottom]
    moves = [move + rng.gauss(0, wobble) for move in moves]
    return np.asarray(quad + np.array(moves, np.float32).reshape(4, 2) @ axes, np.float32)


def sheared(rng: random.Random, quad: Floats) -> Floats:
    """A longer quad, in which the letters lean."""
    along = geometry.axes(quad)[0]
    length, height = geometry.sides(quad).tolist()
    lean = rng.gauss(0, 0.2) * height / max(length, 1)
    moves = np.array([min(lean, 0), max(lean, 0), max(-lean, 0), min(-lean, 0)], np.float32)
    return np.asarray(quad + moves[:, None] * along, np.float32)


def curved(rng: random.Random, image: Pixels, quad: Floats, letters: int) -> Pixels:
    """The crop that a word would give if it ran along an arch or a wave."""
    length, height = geometry.sides(quad).tolist()
    # All lengths are in heights of the word. The strip around it is cut first, and then bent.
    aspect = max(length / max(height, 1), 1)
    sag, spare = min(rng.uniform(0.05, 0.22) * aspect, 0.9), 0.5
    reach = geometry.CORNER_SIGNS * np.array([spare / aspect, sag], np.float32)
    width = crop_width(rng, geometry.rectangle(0, 0, aspect, 1 + sag), letters)
    across, down = width / aspect, HEIGHT / (1 + sag)
    shape = round(across * (aspect + 2 * spare)), round(down * (1 + 2 * sag))
    strip = rectify(image, quad + reach @ geometry.axes(quad), *shape)
    x = (np.arange(width, dtype=np.float32) + 0.5) * ((aspect + sag / 2) / width) - sag / 4
    turns, phase = rng.choice([(0.5, 0), (0.5, 0), (0.35, 0), (0.35, 0.15), (0.8, rng.random())])
    wave = rng.choice([-1, 1]) * np.sin(2 * math.pi * (turns * x / aspect + phase))
    top = (wave - wave.min()) * (sag / np.ptp(wave))
    y = (np.arange(HEIGHT, dtype=np.float32)[:, None] + 0.5) / down - top
    # The letters turn with the curve, or stay upright.
    slope = np.gradient(top) * (across * rng.choice([1, 1, 0]))
    columns = (x + spare + (y - 0.5) * slope) * (shape[0] / (aspect + 2 * spare)) - 0.5
    rows = (y + sag) * (shape[1] / (1 + 2 * sag)) - 0.5
    return cv2.remap(strip, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def askew(rng: random.Random, quad: Floats) -> Floats:
    """A looser quad, in which the word slopes or tapers."""
    down = geometry.axes(quad)[1]
    slope = rng.uniform(0.1, 0.7)
    moves = rng.choice([(-1, 0, 1, 0), (0, -1, 0, 1), (-0.5, 0, 0, 0.5), (0, -0.5, 0.5, 0)])
    return np.asarray(quad + slope * np.outer(moves, down), np.float32)


def crop_width(rng: random.Random, quad: Floats, letters: int, stretch: float = 1) -> int:
    """A width near the one that serving would give the quad, with frames enough for its letters."""
    length, height = geometry.sides(quad).tolist()
    aspect = length * stretch * rng.uniform(0.85, 1.2) / max(height, 1e-3)
    least = _WIDTHS[bisect_left(_WIDTHS, 5.8 * letters, hi=len(_WIDTHS) - 1)]
    most = _WIDTHS[bisect_left(_WIDTHS, 64 * letters + 64, hi=len(_WIDTHS) - 1)]
    return max(min(_served_width(round(20 * aspect)), most), least)


@cache
def _served_width(twentieths: int) -> int:
    """The width of a crop with this aspect ratio."""
    return int(crop_widths(geometry.rectangle(0, 0, 5 * twentieths, 100)))
