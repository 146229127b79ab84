"""COCO-Text's labels, in the JSON of either of its versions."""

from collections import defaultdict
from pathlib import Path

from pydantic import BaseModel, ValidationError

from quadtext import geometry
from quadtext.datasets.labels import DONT_CARE, Label, Photo, label_text, read_text
from quadtext.errors import DatasetError

FILE_NAMES = ("cocotext.v2.json", "COCO_Text.json")


class _Image(BaseModel):
    file_name: str


class _Annotation(BaseModel):
    image_id: int
    bbox: tuple[float, float, float, float]
    legibility: str
    language: str
    utf8_string: str = ""


class _File(BaseModel):
    imgs: dict[int, _Image]
    anns: dict[int, _Annotation]


def read_coco_text(path: Path) -> list[Photo]:
    """The photos that are in `images/` beside the file. Legible English words are scored."""
    try:
        file = _File.model_validate_json(read_text(path))
    except ValidationError as error:
        fault = error.errors()[0]
        raise DatasetError(f"{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    labels = defaultdict(list)
    for word in file.anns.values():
        left, top, width, height = word.bbox
        scored = word.legibility == "legible" and word.language == "english"
        text = label_text(word.utf8_string) * scored or DONT_CARE
        labels[word.image_id].append(
            Label(geometry.rectangle(left, top, left + width, top + height), text)
        )
    paths = {key: path.parent / "images" / image.file_name for key, image in file.imgs.items()}
    return [Photo(image, labels[key]) for key, image in paths.items() if image.is_file()]
