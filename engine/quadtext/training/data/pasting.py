"""Copy-paste augmentation: real words on other photos, away from the places that they came with."""

import random

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.training.data import augmentation
from quadtext.training.data.corpus import RealText, Scene
from quadtext.training.synthetic.scenes import any_angle

# In heights of the word: the ground that comes with it, and fades out.
_SURROUND = 0.35


def pasted(rng: random.Random, scene: Scene, word: RealText, *, decoy: bool = False) -> Scene:
    """Paste the word where it covers no other; else change nothing.

    A decoy is a textless patch. Without those, the seam alone would give a word away.
    """
    (length, height), size = geometry.sides(word.quad), np.array(scene.image.shape[1::-1])
    tall = min(max(height * rng.uniform(0.4, 1.3), 11), 12 * 6 ** rng.random())
    wide = tall * length / height * rng.uniform(0.7, 1.25)
    corners = geometry.CORNER_SIGNS * (wide / 2, tall / 2)
    corners[:, 1] += rng.gauss(0, 0.15) * corners[:, 0]
    turn = cv2.getRotationMatrix2D((0, 0), any_angle(rng), 1)[:, :2]
    quad = (corners @ turn.T + size * (rng.random(), rng.random())).astype(np.float32)
    outline = geometry.grown(quad, _SURROUND)
    left, top, right, bottom = geometry.bounds(outline).round().astype(int)
    if min(left, top) < 0 or right > size[0] or bottom > size[1]:
        return scene
    low, high = scene.quads.min(1), scene.quads.max(1)
    if ((low < (right, bottom)) & (high > (left, top))).all(1).any():
        return scene
    area, corner = scene.image[top:bottom, left:right], np.array([left, top], np.float32)
    # Drawn at twice the size and reduced, so that thin strokes do not drop out.
    matrix = cv2.getPerspectiveTransform(word.quad - 0.5, 2 * (quad - corner) - 0.5)
    shape = right - left, bottom - top
    patch = cv2.warpPerspective(
        word.image, matrix, (2 * shape[0], 2 * shape[1]), borderMode=cv2.BORDER_REPLICATE
    )
    patch = cv2.resize(patch, shape, interpolation=cv2.INTER_AREA)
    patch = augmentation.recoloured(rng, patch, 0.3)
    cover: Floats = np.zeros(area.shape[:2], np.float32)
    geometry.fill(cover, geometry.grown(quad - corner, _SURROUND / 2)[None], 1)
    cover = cv2.blur(cover, (max(round(_SURROUND * tall), 1),) * 2)
    area[:] = cv2.blendLinear(patch, np.ascontiguousarray(area), cover, 1 - cover)
    if decoy:
        return scene
    return Scene(scene.image, np.concatenate([scene.quads, [quad]]), np.append(scene.wanted, True))
