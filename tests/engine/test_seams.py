"""No word is broken by where a tile or a packed piece ends."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from quadtext import geometry
from quadtext.detection.merging import merge
from quadtext.detection.nms import Detections
from quadtext.detection.packing import packed, tiles
from quadtext.detection.seams import stitched
from tests.support.pictures import draw

ANYWHERE = (-np.inf, -np.inf, np.inf, np.inf)


def kept(*seen):
    """What is left of (quad, score, window) detections."""
    quads, scores, windows = (np.array(column, np.float32) for column in zip(*seen, strict=True))
    return merge(*stitched(Detections(quads, scores), windows)).quads


@given(st.integers(100, 2000), st.integers(40, 2800), st.floats(-8, 8), st.booleans(), st.randoms())
def test_the_parts_that_tiles_show_of_a_word_become_one(start, length, degrees, vertical, random):
    """Each tile's view stops up to a letter short of the seam, and may outscore a whole view."""
    slope, seen = np.tan(np.radians(degrees)), []

    def part(left, right):
        quad = geometry.rectangle(left, 400, right, 424)
        quad[:, 1] += slope * (quad[:, 0] - start)
        return quad[::-1, ::-1] if vertical else quad

    for left, _, right, _ in tiles((0, 0, 5000, 900)):
        first = max(start, left + random.uniform(0, 20))
        last = min(start + length, right - random.uniform(0, 20))
        if last - first > 24:
            window = (-np.inf, left, np.inf, right) if vertical else (left, -np.inf, right, np.inf)
            seen.append((part(first, last), random.uniform(0.6, 1), window))
    [word] = kept(*seen)
    whole = part(start, start + length)
    np.testing.assert_allclose(geometry.bounds(word), geometry.bounds(whole), atol=24)


def test_two_views_of_one_fragment_do_not_replace_the_whole_word():
    whole = geometry.rectangle(700, 0, 886, 36)
    left = kept(
        (geometry.rectangle(700, 0, 799, 36), 0.66, (0, -np.inf, 800, np.inf)),
        (geometry.rectangle(700, 0, 816, 36), 0.98, (680, -20, 816, 60)),
        (whole, 0.8, ANYWHERE),
    )
    np.testing.assert_array_equal(left, [whole])


def test_neighbours_on_both_sides_of_a_seam_stay_apart():
    first, second = geometry.rectangle(0, 0, 98, 20), geometry.rectangle(96, 0, 200, 20)
    window = (-np.inf, -np.inf, 100, np.inf)
    assert len(kept((first, 0.9, window), (second, 0.9, (-60, -np.inf, np.inf, np.inf)))) == 2


@pytest.mark.parametrize("vertical", [False, True])
def test_words_on_the_seams_of_a_panorama_are_outlined_whole(reader, vertical):
    sheets = packed([(0, 0, 250, 3500) if vertical else (0, 0, 3500, 250)])
    edges = (edge for sheet in sheets for tile, _ in sheet.places for edge in tile[vertical::2])
    seams = sorted({2 * edge for edge in edges})[1:-1]
    centres = [
        (x + shift, 70 + 120 * row) for x in seams for row, shift in enumerate((-60, -20, 25, 70))
    ]
    page = draw((7000, 500), [("TICKETS", centre) for centre in centres], 44)
    if vertical:
        page = page.transpose(Image.Transpose.ROTATE_270)
    words = reader.read(np.array(page), recognize=False).words
    spans = geometry.bounds(np.array([word.quad for word in words]))[:, int(vertical) :: 2]

    np.testing.assert_allclose(np.sort(spans.mean(1)), sorted(x for x, _ in centres), atol=15)
    assert np.diff(spans).min() > 150


def test_a_weak_whole_view_does_not_stop_two_parts_from_being_joined():
    [word] = kept(
        (geometry.rectangle(0, 0, 215, 60), 0.96, (-900, -np.inf, 220, np.inf)),
        (geometry.rectangle(45, 0, 430, 60), 0.89, (30, -np.inf, 1800, np.inf)),
        (geometry.rectangle(-10, 0, 455, 60), 0.41, ANYWHERE),
    )
    np.testing.assert_allclose(geometry.bounds(word), (0, 0, 430, 60), atol=0.1)
