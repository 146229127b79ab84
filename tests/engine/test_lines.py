"""Words into lines, and what the recognisers read in them."""

import random

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from quadtext import geometry
from quadtext.detection.heat import HeatMap
from quadtext.detection.nms import Detections
from quadtext.layout.lines import along_lines, straight_runs
from quadtext.recognition import text_lines
from quadtext.recognition.alphabet import alphabet_of
from quadtext.recognition.decoder import Decoder
from quadtext.recognition.direction import read_upright
from quadtext.recognition.line_ends import extended
from quadtext.recognition.transcriber import Transcriber
from quadtext.recognition.unread import unread_places
from quadtext.recognition.words import FoundWord
from quadtext.runtime import scheduler
from quadtext.steps import Plan
from quadtext.thresholds import EXPORTED
from tests.support.pictures import draw, in_dejavu

NEED_LINES = ("then I said", "Total -$89.00", "Open 9:00 - 17:00")


@pytest.fixture(params=["shipped", "released"])
def reader(request, reader):
    """Each test runs with the shipped recogniser, which reads lines, and with one of words."""
    return reader if request.param == "shipped" else request.getfixturevalue("released")


@given(st.integers(0, 999), st.floats(-180, 180))
def test_the_rows_of_a_page_are_its_runs_at_any_angle(seed, degrees):
    rng, boxes, rows = random.Random(seed), [], []
    for row in range(5):
        x, start = 0, len(boxes)
        for width in rng.sample([9, 30, 60, 80, 100, 120], 6):
            boxes.append((x, 26 * row, x + width, 26 * row + 20))
            x += width + rng.uniform(3, 12)
        rows.append(set(range(start, len(boxes))))
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2].astype(np.float32)
    quads = along_lines(geometry.corners(np.float32(boxes)) @ turn.T)
    found = straight_runs(quads, 1.8)

    assert sorted((set(run.indices) for run in found), key=min) == rows
    for run in found:
        line = shapely.Polygon(run.quad.array())
        assert line.buffer(0.1).covers(shapely.MultiPoint(quads[run.indices].reshape(-1, 2)))
        assert geometry.sides(run.quad.array())[1] == pytest.approx(20, abs=0.1)


@given(st.integers(0, 999))
def test_any_quads_are_each_in_one_run(seed):
    rng = np.random.default_rng(seed)
    shapes = zip(
        rng.uniform(0, 200, (30, 2)),
        rng.uniform(0.1, (90, 30), (30, 2)),
        rng.normal(0, 20, 30),
        strict=True,
    )
    quads = along_lines(np.stack([cv2.boxPoints(shape) for shape in shapes]))
    assert sorted(i for run in straight_runs(quads, 1.8) for i in run.indices) == list(range(30))


def test_a_column_of_narrow_digits_is_not_a_line():
    quads = along_lines(np.stack([geometry.rectangle(0, y, 9, y + 20) for y in range(0, 78, 26)]))
    assert len(straight_runs(quads, 1.8)) == 3


def read_detections(reader, page, boxes, scores, heat):
    """The texts and detection scores that the recogniser's stages make of these detections."""
    manifest = reader.model.manifest
    alphabet, found = (
        alphabet_of(manifest.alphabet),
        Detections(geometry.corners(np.float32(boxes)), np.array(scores)),
    )
    lines = text_lines.joined_words(found, manifest.thresholds, reads_lines=manifest.reads_lines)

    def steps():
        transcriber = Transcriber(alphabet, manifest.thresholds.temperature)
        readings = yield from read_upright(extended(lines, heat, page), transcriber)
        return (yield from Decoder(alphabet, ["LATIN"], None).words(readings))

    words = scheduler.run(reader.backend, Plan(page, steps()))
    return [(word.text, round(word.detection, 2)) for word, _ in words]


@pytest.mark.parametrize("stray", [(20, 34, 220, 86), (96, 36, 150, 84)], ids=["wide", "close"])
def test_a_stray_quad_over_a_lone_digit_neither_repeats_nor_replaces_it(reader, stray):
    page, cold = np.asarray(draw((240, 120), {"6": (120, 60)})), HeatMap(np.zeros((15, 30)), 8)
    assert read_detections(reader, page, [(106, 40, 134, 80), stray], [0.9, 0.3], cold) == [
        ("6", 0.9)
    ]


@pytest.mark.parametrize("overlap", [0, 60])
def test_the_end_of_a_long_word_with_a_firm_quad_of_its_own_is_joined_to_it(reader, overlap):
    text = "www.exhibition-library.com/window"
    page = np.asarray(draw((800, 120), {text: (400, 60)}))
    left, right = np.flatnonzero(page.min((0, 2)) < 128)[[0, -1]]
    boxes = [(left - 3, 46, left + 62, 76), (left + 60 - overlap, 40, right + 3, 82)]
    values = np.zeros((15, 100), np.float32)
    values[5:10, left // 8 : right // 8 + 1] = 1
    assert read_detections(reader, page, boxes, [0.9, 0.6], HeatMap(values, 8)) == [(text, 0.6)]


@pytest.mark.parametrize(
    "line",
    [
        "then I said",
        "such a day",
        "I went home",
        "gate number 7",
        "Total -$89.00",
        "Open 9:00 - 17:00",
        "W1NTER 6.213",
    ],
)
def test_short_words_signs_and_codes_are_read_as_drawn(reader, line, request):
    if not reader.model.manifest.reads_lines and line in NEED_LINES:
        reason = "a recogniser of words loses what lies between the detector's quads"
        request.applymarker(pytest.mark.xfail(strict=True, reason=reason))
    assert reader.read(np.asarray(draw((640, 120), {line: (320, 60)}, 32))).text == line


def test_prose_keeps_its_short_words_and_its_stops(reader, request):
    if not reader.model.manifest.reads_lines:
        reason = "a recogniser of words loses an 'a' that the detector misses"
        request.applymarker(pytest.mark.xfail(strict=True, reason=reason))
    lines = [
        "Today we found a small shop, and",
        "I bought a map of the old town.",
        "It was a gift.",
    ]
    page = draw((900, 300), [(line, (450, 90 + 48 * i)) for i, line in enumerate(lines)], 30)
    assert reader.read(np.asarray(page)).text.splitlines() == lines


@pytest.mark.parametrize("height", [16, 24, 36])
def test_negative_amounts_keep_their_signs(reader, height):
    rng = random.Random(height)
    amounts = [f"-{rng.uniform(1, 999):.2f}" for _ in range(10)]
    assert reader.read(in_dejavu(amounts, height)).text.split() == amounts


@pytest.mark.xfail(strict=True, reason="it is read with a stray space, and scores too low")
def test_a_string_of_300_characters_is_read_whole(reader):
    text = "".join(random.Random(0).choices("ABCDEFGHJKLMNPRTUVWXY23456789", k=300))
    assert reader.read(in_dejavu([text], 22, "DejaVuSansMono.ttf")).text == text


@pytest.mark.parametrize("degrees", [90, 180])
def test_a_lone_digit_does_not_turn_with_words_that_are_far_away(reader, degrees):
    words = draw((400, 400), {"MARKET": (200, 160), "STATION": (200, 240)}).rotate(degrees)
    page = draw((1000, 400), {"6": (850, 200)})
    page.paste(words)
    assert sorted(reader.read(np.asarray(page)).text.split()) == ["6", "MARKET", "STATION"]


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_page_reads_as_the_upright_one(reader, quarters):
    lines = [
        "Three green doors were painted",
        "after lunch on platform 6",
        "for the sum of",
        "906",
        "pounds each",
    ]
    page = Image.fromarray(in_dejavu(lines, 26)).rotate(90 * quarters, expand=True)
    assert reader.read(np.asarray(page)).text.splitlines() == lines


def test_a_sure_detection_without_a_word_is_unread_but_one_under_min_score_is_not():
    quads = np.stack([geometry.rectangle(0, y, 90, y + 20) for y in (0, 50, 100, 150)])
    found = Detections(quads, np.array([0.93, 0.93, 0.93, 0.4]))
    good, bad = FoundWord(quads[0], 0.93, "fine", 0.9), FoundWord(quads[1], 0.93, "x7?", 0.11)
    places = unread_places(found, [good, bad], [], EXPORTED)
    np.testing.assert_allclose([place.quad for place in places], quads[1:3])
    assert len(unread_places(found, [good, bad], [bad], EXPORTED)) == 1
