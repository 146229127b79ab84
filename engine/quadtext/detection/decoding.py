"""From the detector's raw outputs for one image to its words."""

import numpy as np

from quadtext import geometry
from quadtext.arrays import Floats, sigmoid
from quadtext.detection.default_boxes import DefaultBoxes, decode_quads
from quadtext.detection.nms import Detections, cascaded_nms


def find_words(
    logits: Floats, offsets: Floats, boxes: DefaultBoxes, size: tuple[int, int], min_score: float
) -> Detections:
    """Decode (N,) logits and (N, 8) offsets of an input of `size`, its height and width."""
    numbers = np.flatnonzero(logits > np.log(min_score / (1 - min_score)))
    quads = decode_quads(offsets[numbers], boxes.at(numbers, *size))
    found = Detections(quads, sigmoid(logits[numbers]))
    found = found.take(geometry.signed_areas(quads) > 1)
    return found.take(cascaded_nms(found.quads, found.scores))
