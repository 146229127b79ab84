"""What labelled sets are made of."""

from dataclasses import dataclass
from pathlib import Path

from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.errors import DatasetError
from quadtext.unicode_text import normalised

DONT_CARE = "###"


@dataclass(frozen=True, slots=True, eq=False)
class Label:
    """One word: its (N, 2) outline and its text, which is DONT_CARE if it is not to be scored."""

    outline: Floats
    text: str

    @property
    def quad(self) -> Floats:
        """The outline as a clockwise quad. A longer one runs along the top, then back."""
        points = self.outline
        if len(points) != 4:
            half = len(points) // 2
            return geometry.enclosing(
                points, points[half - 1] + points[-half] - points[0] - points[-1]
            )
        return points if geometry.signed_areas(points) >= 0 else points[[0, 3, 2, 1]]


@dataclass(frozen=True, slots=True)
class Photo:
    path: Path
    labels: list[Label]


@dataclass(frozen=True, slots=True)
class WordImage:
    path: Path
    text: str


def label_text(text: str) -> str:
    """As a lexicon's entry is normalised, and with plain spaces."""
    return normalised(text).replace("\u00a0", " ").strip()


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise DatasetError(f"{path} is not UTF-8 text: save it as UTF-8") from error
