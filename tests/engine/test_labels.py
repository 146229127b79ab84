"""Labelled sets as people save them."""

import json

import pytest

from quadtext.datasets import labelled
from quadtext.errors import DatasetError

TYPED, CLEAN = "Cafe\u0301 d\u2019Arc", "Café d'Arc"
COCO = {
    "imgs": {"1": {"file_name": "a.png"}},
    "anns": {
        "1": {"image_id": 1, "bbox": [0, 0, 9, 9], "utf8_string": TYPED}
        | {"legibility": "legible", "language": "english"}
    },
}


def make_set(folder, name, text, image="a.png"):
    for part in ("images", "labels"):
        (folder / part).mkdir()
    (folder / "images" / image).touch()
    (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("labels/gt_a.txt", f"0,0,9,0,9,9,0,9,{TYPED}"),
        ("labels/a.tsv", f"0,0,9,0,9,9\t{TYPED}"),
        ("cocotext.v2.json", json.dumps(COCO)),
    ],
)
def test_a_photos_labels_are_normalised(tmp_path, name, text):
    [photo] = labelled.read_photos(make_set(tmp_path, name, text))
    assert [label.text for label in photo.labels] == [CLEAN]


def test_a_cut_words_text_is_normalised_and_its_file_name_is_not(tmp_path):
    image = "e\u0301.png"
    [word] = labelled.read_words(make_set(tmp_path, "gt.tsv", f"{image}\t{TYPED}", image))
    assert (word.path.name, word.text) == (image, CLEAN)


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ('a.png\tsay "hi"', 'say "hi"'),
        ('a.png\t"hi"', '"hi"'),
        ('a.png\t"say ""hi"""', 'say "hi"'),
        ('"a.png"\t"hi"', "hi"),
        (" a.png \tsay\u00a0hi\t\t", "say hi"),
    ],
)
def test_a_spreadsheets_quotes_and_spaces_are_not_part_of_a_text(tmp_path, line, text):
    [word] = labelled.read_words(make_set(tmp_path, "gt.tsv", line))
    assert word.text == text


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("gt.tsv", "a.png\thi\ta remark", "line 1: expected two columns"),
        ("gt.tsv", "a.png\thi\nb.png\tho", r"line 2: there is no file 'b\.png'"),
        ("labels/a.tsv", "0,0,9,0,9,9\thi\ta remark", "line 1: expected two columns"),
        ("labels/gt_a.txt", "0,0,9,0,9,9,0,9,hi,\n" * 3, "every line ends in a comma"),
    ],
)
def test_a_file_that_would_be_misread_is_refused_with_the_cause(tmp_path, name, text, cause):
    read = labelled.read_words if name == "gt.tsv" else labelled.read_photos
    with pytest.raises(DatasetError, match=cause):
        read(make_set(tmp_path, name, text))
