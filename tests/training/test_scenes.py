import random

import cv2
import numpy as np
import pytest

from quadtext import geometry
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.crops import rectify
from quadtext.training.data.corpus import RealText, Scene
from quadtext.training.data.pasting import pasted
from quadtext.training.data.word_labels import parted
from quadtext.training.synthetic import media
from quadtext.training.synthetic.fonts import FontLibrary, font_families
from quadtext.training.synthetic.pages import PageWriter
from quadtext.training.synthetic.prose import Prose
from quadtext.training.synthetic.sheets import Column, Sheet


def test_a_drawn_pages_labels_cover_its_letters_at_every_turn(fonts, monkeypatch):
    monkeypatch.setattr(
        media, "any_medium", lambda *_, **__: lambda _, ink, __: np.dstack([ink] * 3)
    )
    monkeypatch.setattr(Sheet, "rule", lambda *_: None)
    monkeypatch.setattr("quadtext.training.synthetic.pages._SECTIONS", PLAIN_SECTIONS)
    writer = PageWriter(FontLibrary(font_families([fonts])), Prose(Alphabet(), {}))
    rng, upright = random.Random(0), 0
    for _ in range(40):
        scene = writer.page(rng, 192, 320)
        ink, labelled = scene.image[..., 0] > 127, np.zeros((192, 320), np.uint8)
        geometry.fill(labelled, scene.quads, 1)
        assert labelled[ink].sum() >= 0.97 * ink.sum()
        upright += bool(len(scene.quads)) and scene.quads[0, 1, 0] > scene.quads[0, 0, 0] + 2
    assert 20 < upright < 40


PLAIN_SECTIONS = dict.fromkeys(
    ["report", "form", "receipt", "code", "strings"],
    (Column.paragraph, Column.listing, Column.form, Column.prices),
)


def barred(spans, paper=255):
    image = np.full((40, 220, 3), paper, np.uint8)
    for left, right in spans:
        image[12:28, left:right] = 255 - paper
    return image


@pytest.mark.parametrize("paper", [255, 0])
def test_a_lines_label_is_parted_into_words_at_its_widest_gaps(paper):
    image = barred([(20, 30), (33, 43), (55, 65), (68, 78), (100, 110)], paper)
    quads = parted(image, geometry.rectangle(10, 5, 120, 35), 3)
    boxes = [geometry.bounds(quad) for quad in quads]
    expected = [(18, 10, 45, 30), (53, 10, 80, 30), (98, 10, 112, 30)]
    np.testing.assert_allclose(boxes, expected, atol=0.5)


@pytest.mark.parametrize("count", [1, 2, 9])
def test_a_line_whose_ink_disagrees_with_its_label_is_not_parted(count):
    image = barred([(20, 40), (55, 75), (90, 110)])
    assert parted(image, geometry.rectangle(10, 5, 120, 35), count) is None


def test_pasted_words_lie_under_their_labels_and_apart():
    image = np.full((60, 160, 3), 255, np.uint8)
    cv2.putText(image, "EXIT", (20, 45), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (0, 0, 0), 4)
    word = RealText(image, geometry.rectangle(16, 10, 125, 50), "EXIT")
    empty = np.zeros((0, 4, 2), np.float32), np.zeros(0, bool)
    rng, scene = random.Random(1), Scene(np.full((400, 400, 3), 128, np.uint8), *empty)
    for _ in range(30):
        scene = pasted(rng, scene, word)
    assert len(scene.quads) > 8
    assert not len(geometry.touching(scene.quads))
    original = rectify(image, word.quad, 96)[..., 0]
    for quad in scene.quads:
        crop = rectify(scene.image, quad, 96)[..., 0]
        assert abs(np.corrcoef(crop.ravel(), original.ravel())[0, 1]) > 0.7
