"""Labels of words for the detector, made from labels of printed lines by the gaps in their ink."""

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, Pixels
from quadtext.datasets.labels import Photo
from quadtext.recognition.crops import rectify
from quadtext.training.data.corpus import Scene, Source

# In heights of the ink: a word's margin, the narrowest space, and the widest gap within a word.
_MARGIN, _SPACE, _GAP = 0.12, 0.2, 0.75
# A line's spaces must all be this much wider than its other gaps.
_CLEAR = 1.2


def word_scenes(source: Source) -> list[Scene]:
    """The set's scenes, labelled by word. A line whose spaces are unclear becomes don't-care."""
    return list(map(_by_word, source.scenes, source.photos)) if source.of_lines else source.scenes


def _by_word(scene: Scene, photo: Photo) -> Scene:
    quads, wanted = [scene.quads[:0]], list[bool]()
    for quad, keep, label in zip(scene.quads, scene.wanted, photo.labels, strict=True):
        words = parted(scene.image, quad, len(label.text.split())) if keep else None
        quads.append(quad[None] if words is None else words)
        wanted += [words is not None] * len(quads[-1])
    return Scene(scene.image, np.concatenate(quads), np.array(wanted, bool))


def parted(image: Pixels, line: Floats, count: int) -> Floats | None:
    """The quads of a line's `count` words, if its ink clearly has that many."""
    width, height = (max(round(side), 2) for side in geometry.sides(line).tolist())
    grey = cv2.cvtColor(rectify(image, line, width, height), cv2.COLOR_RGB2GRAY)
    ink = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1] > 0
    ink = ~ink if ink.mean() > 0.5 else ink
    marks = np.flatnonzero(np.diff(ink.any(0), prepend=False, append=False)).reshape(-1, 2)
    if len(marks) < count:
        return None
    tall, gaps = int(ink.any(1).sum()), marks[1:, 0] - marks[:-1, 1]
    order = np.argsort(-gaps)
    spaces, widest = np.sort(order[: count - 1]), gaps[order[count - 1 :]].max(initial=0)
    if widest > _GAP * tall or (gaps[spaces] < max(_CLEAR * widest, _SPACE * tall)).any():
        return None
    boxes = []
    for left, right in zip(marks[[0, *spaces + 1], 0], marks[[*spaces, -1], 1], strict=True):
        rows = np.flatnonzero(ink[:, left:right].any(1))
        # The box of a lone dash or stop is as high as that of a small letter.
        top, bottom, margin = rows[0], rows[-1] + 1, _MARGIN * tall
        spare = margin + max(0.6 * tall - (bottom - top), 0) / 2
        boxes.append(geometry.rectangle(left - margin, top - spare, right + margin, bottom + spare))
    matrix = cv2.getPerspectiveTransform(geometry.rectangle(0, 0, width, height), line)
    return cv2.perspectiveTransform(np.array(boxes), matrix)
