"""A model folder: two networks, and the manifest that says how to use them."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from quadtext.detection.default_boxes import DefaultBoxes
from quadtext.errors import ModelError
from quadtext.imaging import crops
from quadtext.proposals.ranking import RANKERS, Rankers, parse_rankers
from quadtext.recognition.spelling import SPELLING, Spelling, Trie
from quadtext.schema import Score

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
SHIPPED = Path(__file__).parent / "weights"


class Thresholds(BaseModel, frozen=True):
    zoom: float = Field(1, ge=0.25, le=2, description="A factor on the automatic scales.")
    candidate: float = Field(0.33, gt=0, lt=1, description="The least raw score of a quad.")
    readable: Score = Field(0, description="The calibrated score from which a quad is read.")
    completion: Score = Field(
        0.6, description="The mean probability of a character from which a longer quad is tried."
    )
    heat: Score = Field(0.25, description="The heat that asks for a look at a finer scale.")
    margin: float = Field(0, ge=0, le=1, description="Heights added to each end of a word's crop.")
    temperature: float = Field(1, ge=0.5, le=3, description="What divides the recogniser's logits.")
    detection: Score = Field(0.4, description="`min_score` without recognition.")
    multi_scale: Score = Field(0.7, description="The same with several `scales`, which find more.")
    fused: Score = Field(0.4, description="`min_score` for a word read freely.")
    lexicon: Score = Field(0.2, description="`min_score` for a word of a short lexicon.")
    proposal: Score = Field(0.4, description="`min_score` with `detector=proposals`.")
    preference: Score = Field(
        0.01, description="The share of the free reading's odds that a short lexicon's word needs."
    )
    spotting: Score = Field(0.005, description="The probability that `lexicon_mode=only` needs.")


# What `export` starts from. The class's own defaults are for folders that lack a field.
EXPORTED = Thresholds(
    candidate=0.3,
    readable=0.35,
    completion=0.8,
    heat=0.12,
    margin=0.1,
    temperature=1.4,
    multi_scale=0.57,
    preference=1e-4,
)
# The `fast` preset sees the page smaller, follows up fewer faint signs, and completes no word.
FAST = {
    "zoom": 0.7,
    "candidate": 0.36,
    "readable": 0.6,
    "completion": 1.0,
    "heat": 0.55,
    "margin": 0.0,
}


class Manifest(BaseModel, frozen=True):
    """Both networks take uint8 RGB pixels as (batch, height, width, 3), and normalise inside."""

    format_version: int = FORMAT_VERSION
    alphabet: str = Field(min_length=1)
    default_boxes: DefaultBoxes
    crop_height: int = Field(crops.HEIGHT, ge=crops.HEIGHT, le=crops.HEIGHT)
    calibration: tuple[float, ...] = Field(
        (1, 0),
        min_length=2,
        max_length=3,
        description="A slope and a shift for the detector's logits, and a weight for the heat.",
    )
    thresholds: Thresholds = Thresholds()
    presets: dict[str, Thresholds] = Field({}, description="Other ways to run the same weights.")
    known_words: list[str] = Field([], description="What the model reads in the built-in image.")
    sha256: dict[str, str] = Field(description="Each file of the folder, by name.")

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

    @classmethod
    def open(cls, path: Path | None = None, name: str = "default") -> "ModelFolder":
        """The model in `path`, or the one that ships with the package, in one of its presets."""
        path = path or SHIPPED
        try:
            fields = json.loads((path / MANIFEST).read_bytes())
            version = fields.get("format_version") if isinstance(fields, dict) else None
            if version != FORMAT_VERSION:
                raise ModelError(
                    f"{path} has model format {version}, and this release reads {FORMAT_VERSION}"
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
    def spelling(self) -> Spelling | None:
        """A folder may come without a spelling model."""
        listed = SPELLING in self.manifest.sha256
        return Spelling(Trie.load(self.file(SPELLING))) if listed else None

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
