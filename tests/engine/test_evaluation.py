import importlib
import json

import numpy as np
import pytest

from benchmarks.validate import plate_is_read
from quadtext import geometry
from quadtext.datasets import labelled
from quadtext.datasets.labels import DONT_CARE, Label, Photo
from quadtext.errors import DatasetError
from quadtext.evaluation import pages, reliability
from quadtext.evaluation.counts import Counts
from quadtext.evaluation.coverage import ink_covered
from quadtext.evaluation.protocols import Protocol, spotted
from quadtext.recognition.fusion import mapped
from quadtext.schema import Word

CLEAN = "0,0,90,0,90,20,0,20,1,000\n5,50,60,50,60,70,5,70,###\n0,80,9,80,9,99,0,99,Café\n"


def label(left, right, text="word"):
    return Label(geometry.rectangle(left, 0, right, 20), text)


def word(quad, text):
    scores = dict.fromkeys(("score", "detection_score", "recognition_score"), 1)
    return Word(quad=quad.tolist(), text=text, angle=0, line=0, page=0, **scores)


def figures(protocol, labels, found, task="detection"):
    counts = protocol.count(labels, [word(each.outline, each.text) for each in found])
    return tuple(counts.figures()[task][name] for name in ("precision", "recall"))


def test_icdar_2015_ignores_case_edge_marks_and_dont_care_regions():
    labels = [label(0, 100, "Exit!"), label(200, 300, DONT_CARE), label(400, 500, "open")]
    found = [label(5, 100, "EXIT"), label(210, 290), label(400, 480, "oven"), label(600, 700)]

    assert figures(Protocol(), labels, found) == (0.6667, 1)
    assert figures(Protocol(), labels, found, "end_to_end") == (0.3333, 0.5)
    assert figures(Protocol(iou=0.9), labels, found) == (0.3333, 0.5)


@pytest.mark.parametrize("name", ["ic13", "deteval"])
def test_splits_earn_part_credit_and_merges_earn_all(name):
    whole, halves = [label(0, 100)], [label(0, 48), label(52, 100)]

    assert figures(Protocol(name), whole, whole) == (1, 1)
    assert figures(Protocol(name), whole, halves) == (0.8, 0.8)
    assert figures(Protocol(name), [label(x, x + 30) for x in (0, 35, 70)], whole) == (1, 1)
    assert figures(Protocol(name), whole, [label(0, 70)]) == (0, 0)
    assert figures(Protocol(name), [], []) == (0, 0)


def test_word_spotting_scores_dictionary_words_alone():
    texts = ["Joe's", "(sale)", "x-ray", "50%", "to", "a.m.b"]
    assert list(map(spotted, texts)) == ["Joe", "sale", "x-ray", *[DONT_CARE] * 3]


def test_coco_text_is_read_and_scored_as_upright_boxes(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "images/a.jpg").touch()
    exit_ = {
        "image_id": 7,
        "bbox": [0, 0, 100, 100],
        "legibility": "legible",
        "language": "english",
    }
    anns = {
        "1": exit_ | {"utf8_string": "EXIT"},
        "2": exit_ | {"legibility": "illegible", "bbox": [200, 0, 9, 9]},
    }
    images = {"7": {"file_name": "a.jpg"}, "8": {"file_name": "absent.jpg"}}
    (tmp_path / "cocotext.v2.json").write_text(json.dumps({"imgs": images, "anns": anns}))
    [photo] = labelled.read_photos(tmp_path)
    diagonal = [Label(np.array([[10, 0], [100, 90], [90, 100], [0, 10]]), "exit")]

    assert figures(Protocol("coco-text"), photo.labels, diagonal, "end_to_end") == (1, 1)
    assert figures(Protocol(), photo.labels, diagonal) == (0, 0)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("0,0,90,", '"0","0","90",'),
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("1,000", '"1,000"').strip(),
    ],
)
def test_label_files_load_the_same_however_they_were_saved(tmp_path, text):
    (tmp_path / "gt.txt").write_bytes(text.encode())
    labels = labelled.read_labels(tmp_path / "gt.txt")
    assert [each.text for each in labels] == ["1,000", DONT_CARE, "Café"]
    np.testing.assert_array_equal(labels[0].quad, geometry.rectangle(0, 0, 90, 20))


def test_a_bad_line_is_named_by_file_and_number(tmp_path):
    (tmp_path / "gt_x.txt").write_text(CLEAN + "\n1,2,3,word\n", encoding="utf-8")
    with pytest.raises(DatasetError, match=r"gt_x\.txt, line 5"):
        labelled.read_labels(tmp_path / "gt_x.txt")


def test_the_score_equals_an_independent_scorers(reader, shared, monkeypatch):
    monkeypatch.syspath_prepend(shared / "referee")
    photos = labelled.read_photos(shared / "data/ic15/train")[:25]
    words = {photo.path.stem: reader.read(photo.path).words for photo in photos}
    ours = sum((Protocol().count(p.labels, words[p.path.stem]) for p in photos), Counts())
    plain = {stem: [each.model_dump() for each in found] for stem, found in words.items()}
    theirs = importlib.import_module("score").score(shared / "data/ic15/train/labels", plain)

    assert ours.read > 20
    assert {"images": 25, **ours.figures()} == theirs


def test_a_pages_numbers_count_their_signs_and_capital_labels_ignore_case():
    figures = pages.text_figures([("TOTAL: -4.20 * 7", "7 Total 4.20")])
    assert figures == pytest.approx({"words": 2 / 3, "numbers": 1 / 2, "exact": 2 / 7}, abs=1e-4)


def test_the_fitted_map_makes_scores_tell_the_share_that_is_right():
    rng = np.random.default_rng(0)
    scores = rng.random(20_000)
    right = rng.random(len(scores)) < scores**3
    score_map = reliability.fit_score_map(list(zip(scores, right, strict=True)))
    verdicts = [(mapped(s, score_map), each) for s, each in zip(scores, right, strict=True)]
    assert (np.diff(score_map) > 0).all()
    assert all(abs(row["score"] - row["right"]) < 0.05 for row in reliability.by_tenth(verdicts))


def test_ink_is_counted_once_and_over_all_the_pages():
    ink = np.zeros((40, 200), bool)
    ink[5:15, 10:50] = ink[5:15, 110:120] = True
    twice = [word(geometry.rectangle(left, 0, 60, 20), None) for left in (0, 5)]

    assert ink_covered([(ink, twice)]) == 0.8
    assert ink_covered([(ink, twice), (ink, [])]) == 0.4


@pytest.mark.parametrize(
    ("texts", "right"),
    [
        (["GB", "AB", "12-C"], True),
        (["G8", "AB-", "12C"], True),
        (["GB", "AB", "I2-C"], False),
        (["GB", "AB", "12-C1"], False),
        (["GB", "AB"], False),
    ],
)
def test_a_plate_is_read_if_the_words_on_its_number_spell_it(texts, right):
    labels = [label(0, 20, DONT_CARE), label(30, 70, "AB"), label(80, 160, "12-C")]
    words = [word(each.outline, text) for each, text in zip(labels, texts, strict=False)]

    assert plate_is_read(Photo(None, labels), words) == right
