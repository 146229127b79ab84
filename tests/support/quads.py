"""Random quads, and the cascaded NMS written plainly with shapely."""

import numpy as np
import shapely

from quadtext import geometry


def crowd(seed, count):
    """Clusters of near-copies with tied scores; some are concave, crossed, flat or repeated."""
    rng = np.random.default_rng(seed)
    words = max(count // 5, 1)
    half = geometry.CORNER_SIGNS * rng.uniform([8, 3], [60, 14], (words, 2))[:, None]
    angles = rng.uniform(0, 2 * np.pi, words) * (rng.random(words) < 0.6)
    turns = np.array([[np.cos(angles), np.sin(angles)], [-np.sin(angles), np.cos(angles)]])
    places = rng.uniform(0, 40 * np.sqrt(words), (words, 1, 2)) + rng.choice([0, 1000])
    quads = (half @ turns.transpose(2, 0, 1) + places)[rng.integers(words, size=count)]
    quads += rng.normal(0, 2.5, quads.shape)
    for index, kind in enumerate(rng.integers(20, size=count)):
        if kind == 0:
            quads[index, 2] = quads[index].T @ [0.6, 0.15, 0.1, 0.15]
        elif kind == 1:
            quads[index] = quads[index, [0, 1, 3, 2]]
        elif kind == 2:
            quads[index, 2:] = quads[index, [1, 0]]
        elif kind == 3:
            quads[index, 3] = quads[index, 2]
        elif kind == 4:
            quads[index] = quads[0]
    return quads.astype(np.float32), (rng.integers(1, 12, count) / 12).astype(np.float32)


def shapely_iou(a, b):
    a, b = (shapely.MultiPoint(quad).convex_hull for quad in (a, b))
    return a.intersection(b).area / a.union(b).area if a.area and b.area else 0


def _rectangles_clash(best, other):
    boxes = [geometry.rectangle(*geometry.bounds(quad)) for quad in (best, other)]
    middle = shapely.Polygon(best.mean(0) + geometry.CORNER_SIGNS @ geometry.axes(best) / 2)
    return shapely_iou(*boxes) > 0.5 and middle.covers(shapely.Point(other.mean(0)))


def plain_nms(quads, scores):
    kept = sorted(range(len(quads)), key=lambda index: -scores[index])
    for clash in (_rectangles_clash, lambda a, b: shapely_iou(a, b) > 0.2):
        waiting, kept = kept, []
        for index in waiting:
            if not any(clash(quads[better], quads[index]) for better in kept):
                kept.append(index)
    return kept
