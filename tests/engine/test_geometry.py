import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from quadtext import geometry
from quadtext.detection import canvases
from quadtext.detection.canvases import lay_out, paint
from quadtext.detection.default_boxes import VARIANCE, DefaultBoxes, decode_quads
from quadtext.detection.heat import HeatMap
from quadtext.detection.levels import Level
from quadtext.detection.merging import merge, voted
from quadtext.detection.nms import Detections, cascaded_nms
from quadtext.detection.packing import area_of, packed
from quadtext.detection.pyramid import merged, search
from quadtext.models import offsets
from quadtext.runtime.scheduler import run
from quadtext.steps import Plan
from tests.support.pictures import dense_page, draw
from tests.support.quads import crowd, plain_nms, shapely_iou

seeds = st.integers(0, 2**31)


def turned_about_origin(quads, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return (quads @ [[cos, -sin], [sin, cos]]).astype(np.float32)


@given(seeds)
def test_iou_agrees_with_shapely(seed):
    first, *others = crowd(seed, 5)[0]
    for other in others:
        assert geometry.iou(first, other) == pytest.approx(shapely_iou(first, other), abs=2e-3)


@given(seeds, st.integers(0, 40))
def test_touching_pairs_are_those_whose_rectangles_overlap(seed, count):
    quads = crowd(seed, count)[0]
    boxes = geometry.bounds(quads)
    expected = np.argwhere(np.triu(geometry.box_overlaps(boxes, boxes)[2] > 0, 1))
    assert geometry.touching_pairs(quads) == expected.tolist()


@given(seeds, st.integers(0, 30))
def test_the_cascaded_nms_equals_a_plain_one(seed, count):
    quads, scores = crowd(seed, count)
    real = geometry.signed_areas(quads) > 1
    assert cascaded_nms(quads[real], scores[real]).tolist() == plain_nms(quads[real], scores[real])


def test_neighbouring_diagonal_lines_both_survive():
    lines = np.stack([geometry.rectangle(0, y, 400, y + 20) for y in (0, 24)])
    assert len(cascaded_nms(turned_about_origin(lines, 45), np.array([0.9, 0.8]))) == 2


@given(st.floats(-44, 44), st.integers(0, 3))
def test_upright_finds_the_top_left_corner(degrees, quarters):
    quad = turned_about_origin(geometry.rectangle(0, 0, 90, 20), degrees)
    np.testing.assert_array_equal(geometry.upright(geometry.turned(quad, quarters)[None])[0], quad)


@given(seeds)
def test_offsets_decode_to_their_quads_in_numpy_and_in_torch(seed):
    quads, layout = crowd(seed, 8)[0], DefaultBoxes((8, 128), (((24, 10),), ((300, 90),)))
    boxes = np.random.default_rng(seed).choice(layout.all(64, 192), 8)
    corners = boxes[:, None, :2] + boxes[:, None, 2:] * geometry.CORNER_SIGNS / 2
    coded = ((quads - corners) / boxes[:, None, 2:] / VARIANCE).reshape(-1, 8)

    np.testing.assert_allclose(decode_quads(coded, boxes), quads, atol=1e-2)
    in_torch = offsets.decode_quads(torch.from_numpy(coded), torch.from_numpy(boxes))
    np.testing.assert_allclose(in_torch, quads, atol=1e-2)


@given(st.integers(1, 4000), st.integers(1, 4000))
def test_canvases_show_every_pixel_and_their_pieces_do_not_overlap(width, height):
    page = np.broadcast_to(np.uint8(0), (height, width, 3))
    seen = np.zeros((height, width), bool)
    for canvas in canvases.lay_out([(0, 0, width, height)], 1, page):
        used = np.zeros((canvas.height, canvas.width), bool)
        for piece in canvas.pieces:
            (left, top, right, bottom), (x, y, x_end, y_end) = piece.source, piece.target
            tall, wide = used[y:y_end, x:x_end].shape
            assert (tall, wide) == (y_end - y, x_end - x)
            for shown, own in ((tall, bottom - top), (wide, right - left)):
                assert 0.88 * own - 1 <= shown <= own
            assert not used[y:y_end, x:x_end].any()
            seen[top:bottom, left:right] = used[y:y_end, x:x_end] = True
    assert seen.all()


@given(seeds, st.integers(1, 60))
def test_packed_boxes_each_get_one_place_of_their_own(seed, count):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, rng.choice([60, 300, 1200]), (count, 2)).tolist()
    boxes = [(index, 0, index + wide, tall) for index, (wide, tall) in enumerate(sizes)]
    sheets = packed(boxes)
    assert sorted(box for sheet in sheets for box, _ in sheet.places) == boxes
    for height, width, places in sheets:
        used = np.zeros((height, width), bool)
        for _, (x, y, x_end, y_end) in places:
            used[y:y_end, x:x_end] = True
        assert used.sum() == area_of(place for _, place in places)


def test_lengthening_adds_to_the_ends_alone():
    longer = geometry.lengthened(geometry.rectangle(0, 0, 100, 20)[None], np.array([0.05]))
    np.testing.assert_allclose(longer[0], geometry.rectangle(-5, 0, 105, 20), atol=1e-4)


def test_a_word_that_two_scales_see_outscores_one_that_a_single_scale_likes_more():
    word, fragment = geometry.rectangle(0, 0, 100, 20), geometry.rectangle(0, 0, 30, 20)
    coarse = Detections(word[None], np.array([0.6], np.float32))
    fine = Detections(np.stack([word + 1, fragment]), np.array([0.6, 0.7], np.float32))
    first, second = voted([coarse, fine])
    assert first.scores[0] == second.scores[0] == pytest.approx(0.6)
    assert second.scores[1] < 0.55


@pytest.mark.parametrize("scale", [0.5, 0.4, 1 / 6, 0.07])
def test_shrinking_keeps_a_lines_place_and_its_ink(scale):
    page = np.zeros((901, 1203, 3), np.uint8)
    page[:, 700:703] = 255
    width, height = int(1203 * scale), int(901 * scale)
    [canvas] = lay_out([(0, 0, width, height)], scale, page)
    row = paint(canvas, page)[5, :, 0].astype(float)
    place = np.full((1, 4, 2), np.average(np.arange(len(row)) + 0.5, weights=row))
    assert canvas.to_page(place, [0])[0, 0, 0] == pytest.approx(701.5, abs=1 / scale)
    assert row.sum() == pytest.approx(3 * 255 * scale, rel=0.7)


@given(st.floats(0, 180))
def test_a_hot_patch_is_outlined_clockwise_at_any_angle(degrees):
    quad, cells = cv2.boxPoints(((200, 200), (240, 48), degrees)), np.zeros((400, 400), np.float32)
    geometry.fill(cells, quad[None], 1)
    heat = HeatMap(cv2.resize(cells, (50, 50), interpolation=cv2.INTER_AREA), 8)
    outline = heat.patch(np.array([200, 200]), 300, 0.6)
    assert geometry.iou(outline, quad) > 0.8
    assert geometry.signed_areas(outline) > 0
    assert (
        heat.patch(np.array([4, 4]), 300, 0.6) is heat.patch(np.array([900, -90]), 9, 0.6) is None
    )


def test_a_block_around_a_better_word_goes_but_a_long_word_around_its_part_stays():
    word = geometry.rectangle(0, 0, 30, 12)
    block, whole = geometry.rectangle(0, 0, 60, 200), geometry.rectangle(0, 0, 300, 12)
    for other, count in ((block, 1), (whole, 2)):
        words = Detections(np.stack([word, other]), np.array([0.8, 0.5], np.float32))
        assert len(merge(words, np.zeros(2, bool))) == count


def test_a_thin_word_gives_way_to_a_finer_level_but_stands_where_that_finds_none():
    def level(scale, quads, score):
        words = Detections(np.stack(quads), np.full(len(quads), score, np.float32))
        whole = np.tile(np.float32([-np.inf, -np.inf, np.inf, np.inf]), (len(quads), 1))
        return Level(scale, words, whole, np.zeros((1, 1), np.float32))

    left, right = geometry.rectangle(0, 0, 80, 28), geometry.rectangle(100, 0, 180, 28)
    found = merged([level(0.5, [left + 3, right], 0.7), level(1, [left], 0.5)])
    np.testing.assert_array_equal(found.quads, [right, left])


@pytest.mark.parametrize("size", [(1275, 1650), (1700, 2200), (2550, 3300), (3508, 2480)])
def test_the_canvases_of_a_scanned_page_add_under_a_third_to_its_pixels(size):
    page = np.broadcast_to(np.uint8(0), (size[1], size[0], 3))
    shapes = [(canvas.height, canvas.width) for canvas in lay_out([(0, 0, *size)], 1, page)]
    assert set(shapes) <= set(canvases.SIZES)
    assert np.prod(shapes, 1).sum() < 4 / 3 * size[0] * size[1]


def test_resolved_print_is_not_seen_again_but_a_footnote_in_it_is(reader):
    image, centres = dense_page(10, 16)
    page = draw((1700, 1000), {"footnote": (700, 930)}, 13)
    page.paste(image.resize((2 * image.width, 2 * image.height)))
    pixels = np.array(page)
    levels = run(reader.backend, Plan(pixels, search(pixels, reader.model.manifest.thresholds)))
    found = geometry.centres(merged(levels).quads)

    assert sum(np.count_nonzero(level.heat) for level in levels if level.scale > 0.5) < 2000
    for centre in [*2 * centres, (700, 930)]:
        assert np.hypot(*(found - centre).T).min() < 12
