"""Readers for labelled sets: photos with word outlines, and ready-cut words."""

import csv
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from quadtext.datasets import coco_text
from quadtext.datasets.labels import DONT_CARE, Label, Photo, WordImage, label_text, read_text
from quadtext.errors import DatasetError

# What Windows leaves in a folder of pictures.
_CLUTTER = ("thumbs.db", "desktop.ini")


def is_held_out(path: Path) -> bool:
    """One training image in ten is kept for validation, chosen by its name alone."""
    return zlib.crc32(path.stem.encode()) % 10 == 0


def holds_words(folder: Path) -> bool:
    """Whether a set is one of ready-cut words, rather than of photos."""
    return (folder / "gt.tsv").is_file()


def read_words(folder: Path) -> list[WordImage]:
    """Read `gt.tsv`, whose lines hold a file name in `images/`, a tab and the text."""
    words = []
    for place, line in _lines(folder / "gt.tsv"):
        name, text = _two_cells(place, line)
        if not text:
            raise DatasetError(f"{place}: expected the name of a file in images/, a tab and a text")
        if not (folder / "images" / name).is_file():
            raise DatasetError(f"{place}: there is no file {name!r} in images/")
        words.append(WordImage(folder / "images" / name, text))
    return words


def read_photos(folder: Path) -> list[Photo]:
    """Read `images/`, with COCO-Text's file beside it or a file in `labels/` for each."""
    coco = next(filter(Path.is_file, (folder / name for name in coco_text.FILE_NAMES)), None)
    images = (p for p in (folder / "images").glob("[!.]*") if p.name.lower() not in _CLUTTER)
    photos = coco_text.read_coco_text(coco) if coco else list(map(_labelled, sorted(images)))
    if not photos:
        raise DatasetError(f"{folder} has no images: expected the folders images/ and labels/")
    return photos


def training_texts(folder: Path) -> list[str]:
    """What the labels of a set say, outside its validation part."""
    if holds_words(folder):
        return [word.text for word in read_words(folder) if not is_held_out(word.path)]
    photos = (photo for photo in read_photos(folder) if not is_held_out(photo.path))
    return [label.text for photo in photos for label in photo.labels if label.text != DONT_CARE]


def _labelled(image: Path) -> Photo:
    """From `gt_<stem>.txt` (ICDAR) or `<stem>.tsv` (polygons)."""
    names = [image.parents[1] / "labels" / n for n in (f"gt_{image.stem}.txt", f"{image.stem}.tsv")]
    found = next(filter(Path.is_file, names), None)
    if found is None:
        raise DatasetError(f"{image} has no labels: expected {names[0]}")
    return Photo(image, read_labels(found))


def read_labels(path: Path) -> list[Label]:
    polygons = path.suffix == ".tsv"
    form = "x1,y1,x2,y2,..., a tab and the text" if polygons else "x1,y1,...,x4,y4,text"
    lines, labels = list(_lines(path)), []
    if not polygons and len(lines) > 2 and all(line.endswith(",") for _, line in lines):
        raise DatasetError(
            f"{path}: every line ends in a comma; remove the empty column, or quote the texts"
        )
    for place, line in lines:
        coordinates, text = _two_cells(place, line) if polygons else _icdar_cells(line)
        try:
            numbers = np.array(coordinates.split(","), np.float32)
            outline = numbers.reshape(-1 if polygons else 4, 2)
            if len(outline) < 3 or not np.isfinite(outline).all():
                raise ValueError
        except ValueError:
            raise DatasetError(f"{place}: expected {form}, but found {line[:80]!r}") from None
        labels.append(Label(outline, text or DONT_CARE))
    return labels


def _icdar_cells(line: str) -> tuple[str, str]:
    """The coordinates and the text, which may hold commas without being quoted."""
    if line.startswith('"'):  # A spreadsheet has quoted every cell.
        line = ",".join(next(csv.reader([line])))
    *coordinates, text = line.split(",", 8)
    return ",".join(coordinates), label_text(_unquoted(text.strip()))


def _two_cells(place: str, line: str) -> tuple[str, str]:
    """What stands before a line's tab, and the text after it."""
    cells = [cell.strip() for cell in line.rstrip().split("\t")]
    if len(cells) > 2:
        raise DatasetError(f"{place}: expected two columns, but found {len(cells)}")
    first, text = [*cells, ""][:2]
    if first.startswith('"'):  # A spreadsheet has quoted the cells.
        return first.strip('"'), label_text(",".join(next(csv.reader([text]))))
    return first, label_text(_unquoted(text))


def _unquoted(text: str) -> str:
    """Undo the quotes that a spreadsheet puts around a text with a comma or a quote in it."""
    if len(text) > 2 and text[0] == text[-1] == '"' and ("," in text or '""' in text):
        return ",".join(next(csv.reader([text])))
    return text


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not empty, with its file and number for messages."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip(", \t"):
            yield f"{path}, line {number}", line
