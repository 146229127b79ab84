"""How letters are made: painted, outlined, raised, lit, worn or built of dots."""

import random

import cv2
import numpy as np

from quadtext.arrays import Pixels
from quadtext.training.synthetic.painting import Colour, blend, contrasting, filled, shaded


def letter(rng: random.Random, ground: Pixels, ink: Pixels, text_height: float) -> Pixels:
    """Paint an ink mask on a ground of its size."""
    height, width = ink.shape
    mean, deviation = cv2.meanStdDev(ground, mask=ink)
    behind, least = mean.ravel().tolist(), min(45 + 1.3 * float(deviation.mean()), 115)
    colour = contrasting(rng, behind, least)
    effect = rng.random() if text_height > 14 else 1
    reach = max(round(text_height * rng.uniform(0.02, 0.08)), 1)
    step = rng.randint(-reach, reach), rng.choice([-reach, reach])

    def lay(paint: Colour, mask: Pixels) -> Pixels:
        return blend(ground, filled(paint, height, width), mask)

    if effect < 0.13:
        rim = cv2.dilate(ink, np.ones((2 * reach + 1,) * 2, np.uint8))
        if effect < 0.025:
            return lay(colour, cv2.subtract(rim, ink))
        ground, colour = lay(colour, rim), contrasting(rng, colour, 80)
    elif effect < 0.22:
        shadow = np.roll(ink, step, (0, 1))
        shadow = cv2.blur(shadow, (2 * reach + 1,) * 2) if effect < 0.17 else shadow
        ground = lay(contrasting(rng, colour, 80), shadow)
    elif effect < 0.27:
        depth = rng.uniform(1, 2.2) / 3
        sides = [np.roll(ink, [round(n * depth * s) for s in step], (0, 1)) for n in (1, 2, 3)]
        ground = lay(contrasting(rng, colour, 70), np.maximum.reduce(sides))
    elif effect < 0.3:
        glow = cv2.blur(ink, (4 * reach + 1,) * 2)
        ground = lay(colour, cv2.convertScaleAbs(glow, alpha=rng.uniform(0.6, 1.1)))
    elif effect < 0.325:
        return embossed(rng, ground, ink, step)
    elif effect < 0.38:
        ink = _worn(rng, ink, text_height)
    elif effect < 0.395:
        ink = _dotted(ink, max(round(text_height / 10), 2))
    elif effect < 0.46:
        # Colours that change from letter to letter, or from top to bottom.
        across = min(round(1.5 * width / text_height) + 2, 12)
        shape = rng.choice([(1, across), (min(round(height / text_height) + 1, 12), 1)])
        colours = [contrasting(rng, behind, least) for _ in range(shape[0] * shape[1])]
        knots = np.array(colours, np.uint8).reshape(*shape, 3)
        # Between a lighter colour and a darker one lies the ground's own.
        mixed = np.ptp(np.sign(knots.mean(2) - np.mean(behind))) > 0
        steps = cv2.INTER_NEAREST if mixed else cv2.INTER_LINEAR
        return blend(ground, cv2.resize(knots, (width, height), interpolation=steps), ink)
    return blend(ground, shaded(rng, colour, height, width, rng.choice([0, 0, 12, 35])), ink)


def embossed(rng: random.Random, ground: Pixels, ink: Pixels, light: tuple[int, int]) -> Pixels:
    """Letters of the ground's own stuff, which show by their lit and shaded edges."""
    relief = (ink.astype(np.float32) - np.roll(ink, light, (0, 1))) * rng.uniform(0.2, 0.45)
    shown = 0.7 * ground + 38 + (relief + ink * rng.uniform(-0.1, 0.1))[..., None]
    return np.asarray(shown.clip(0, 255), np.uint8)


def _worn(rng: random.Random, ink: Pixels, text_height: float) -> Pixels:
    grain = max(text_height * rng.uniform(0.04, 0.2), 1)
    cells = [round(side / grain) + 1 for side in ink.shape]
    left = np.random.default_rng(rng.getrandbits(32)).uniform(0.2, 1.7, cells).astype(np.float32)
    return np.asarray(ink * cv2.resize(left, ink.shape[::-1]).clip(0, 1), np.uint8)


def _dotted(ink: Pixels, pitch: int) -> Pixels:
    rows, columns = (
        np.where(np.arange(n) % pitch < max(pitch // 3, 1), 0.33, 1) for n in ink.shape
    )
    return np.asarray(
        cv2.dilate(ink, np.ones((2, 2), np.uint8)) * np.outer(rows, columns), np.uint8
    )
