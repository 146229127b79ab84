"""A model folder: two networks, and the manifest that says how to use them."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from quadtext.detection.default_boxes import DefaultBoxes
from quadtext.errors import ModelError
from quadtext.proposals.ranking import RANKERS, Rankers, parse_rankers
from quadtext.recognition import crops
from quadtext.recognition.added import AddedRecognizer
from quadtext.recognition.fusion import ScoreMaps
from quadtext.recognition.language_model import LANGUAGE_MODEL, LanguageModel, Trie
from quadtext.schema import Score
from quadtext.thresholds import Thresholds

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
SHIPPED = Path(__file__).parents[1] / "weights"


class Manifest(BaseModel, frozen=True):
    """Both networks take uint8 RGB pixels as (batch, height, width, 3), and normalise inside."""

    format_version: int = FORMAT_VERSION
    alphabet: str = Field(min_length=1)
    reads_lines: bool = Field(
        False, description="Whether the recogniser reads a line, or one word."
    )
    default_boxes: DefaultBoxes
    crop_height: int = Field(crops.HEIGHT, ge=crops.HEIGHT, le=crops.HEIGHT)
    calibration: tuple[float, ...] = Field(
        (1, 0),
        min_length=2,
        max_length=3,
        description="A slope and a shift for the detector's logits, and a weight for the heat.",
    )
    score_map: tuple[Score, ...] = Field(
        (), description="A word's score at evenly spaced values of Eq. 8. Linear if empty."
    )
    document_score_map: tuple[Score, ...] = Field(
        (), description="The same on a page of much text. If empty, `score_map` serves there too."
    )
    thresholds: Thresholds = Thresholds()
    presets: dict[str, Thresholds] = Field({}, description="Other ways to run the same weights.")
    known_words: list[str] = Field([], description="What the model reads in the built-in image.")
    sha256: dict[str, str] = Field(description="Each file of the folder, by name.")

    @property
    def score_maps(self) -> ScoreMaps:
        return ScoreMaps(self.score_map, self.document_score_map)

    def preset(self, name: str) -> "Manifest":
        if name != "default" and name not in self.presets:
            known = ", ".join(["default", *self.presets])
            raise ModelError(f"no model is named {name!r}; known: {known}")
        return self.model_copy(update={"thresholds": self.presets.get(name, self.thresholds)})


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    manifest: Manifest
    name: str = "default"
    added: tuple[AddedRecognizer, ...] = ()
    """The recognisers that read what this model leaves."""

    @classmethod
    def open(cls, path: Path | None = None, name: str = "default") -> "ModelFolder":
        """The model in `path`, or the one that ships with the package, in one of its presets."""
        path = path or SHIPPED
        try:
            fields = json.loads((path / MANIFEST).read_bytes())
            version = fields.get("format_version") if isinstance(fields, dict) else None
            if version not in range(1, FORMAT_VERSION + 1):
                raise ModelError(
                    f"{path} has model format {version}; this release reads 1 to {FORMAT_VERSION}"
                )
            return cls(path, Manifest.model_validate(fields).preset(name), name)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise ModelError(f"{path / MANIFEST}: {place}: {fault['msg']}") from error
        except (OSError, ValueError) as error:
            raise ModelError(f"{path} is not a model folder: {error}") from error

    @cached_property
    def rankers(self) -> Rankers:
        return parse_rankers(self.file(RANKERS))

    @cached_property
    def spelling(self) -> LanguageModel | None:
        """A folder may come without a spelling model."""
        listed = LANGUAGE_MODEL in self.manifest.sha256
        return LanguageModel(Trie.load(self.file(LANGUAGE_MODEL))) if listed else None

    def file(self, name: str) -> Path:
        """The path of one of the model's files, once it is seen to match its hash."""
        path = self.path / name
        if name not in self.manifest.sha256 or not path.is_file():
            raise ModelError(f"the model in {self.path} lacks {name}")
        if digest(path) != self.manifest.sha256[name]:
            raise ModelError(
                f"{path} does not match its hash in {MANIFEST}: copy or export it again"
            )
        return path


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def write_manifest(path: Path, manifest: Manifest) -> None:
    (path / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
