"""A model folder from a training run."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from quadtext import self_check
from quadtext.datasets import labelled
from quadtext.datasets.labels import Photo
from quadtext.errors import ModelError
from quadtext.evaluation.pages import are_lines, has_line_labels
from quadtext.evaluation.thresholds import fit_calibration, fit_scores
from quadtext.models import checkpoints
from quadtext.models.manifest import SHIPPED, Manifest, ModelFolder, digest, write_manifest
from quadtext.models.paper import PaperTextBoxes
from quadtext.models.textboxes import TextBoxes
from quadtext.proposals.ranking import RANKERS
from quadtext.reader import Reader
from quadtext.recognition.alphabet import Alphabet
from quadtext.recognition.language_model import LANGUAGE_MODEL
from quadtext.thresholds import EXPORTED, EXPORTED_FOR_WORDS, FAST
from quadtext.training import language_model
from quadtext.training.export import graphs, quantisation
from quadtext.training.synthetic.prose import TEXT_FOLDERS, Prose, read_texts

_TRAINED = ("detector.safetensors", "recognizer.safetensors", RANKERS)
# The recogniser's normalisation, LSTM and direction head gain nothing from int8.
_FLOAT_NODES = {
    "detector": [],
    "recognizer": ["/context/.*", "/upside_down/.*", r"^/(Sub|Mul|Add|Div|ReduceMean|Sqrt)(_\d)?$"],
}


def export_folder(run: Path, out: Path, data: Sequence[Path] = ()) -> Manifest:
    """Export the run's checkpoints; the shipped model gives any part that the run lacks.

    With `data`, its training part calibrates int8 graphs and adds to the language model, and the
    validation part chooses the thresholds. Without, the graphs are float only and the rest is the
    shipped model's. `out` changes only once all has succeeded.
    """
    if not any((run / name).is_file() for name in _TRAINED):
        raise ModelError(f"{run} has none of {', '.join(_TRAINED)}")
    sets = [labelled.read_photos(folder) for folder in data if not labelled.holds_words(folder)]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name in _TRAINED:
            shutil.copyfile((run if (run / name).is_file() else SHIPPED) / name, folder / name)
        detector, _ = checkpoints.load(folder / "detector.safetensors")
        recognizer, header = checkpoints.load(folder / "recognizer.safetensors")
        if not isinstance(detector, TextBoxes | PaperTextBoxes) or not header.alphabet:
            raise ModelError(f"the checkpoints in {run} do not hold the networks that they name")
        graphs.export_detector(detector, folder / "detector.onnx")
        graphs.export_recognizer(recognizer, folder / "recognizer.onnx")
        _add_int8_graphs(folder, sets)
        _add_spelling(folder, Alphabet(header.alphabet), data)
        manifest = Manifest(
            alphabet=header.alphabet,
            reads_lines=header.reads_lines,
            default_boxes=detector.default_boxes,
            thresholds=EXPORTED if header.reads_lines else EXPORTED_FOR_WORDS,
            sha256={path.name: digest(path) for path in sorted(folder.iterdir())},
        )
        write_manifest(folder, manifest)
        manifest = _measured(folder, sets)
        out.mkdir(parents=True, exist_ok=True)
        for name in manifest.sha256:
            shutil.copyfile(folder / name, out / name)
    write_manifest(out, manifest)
    return manifest


def _add_int8_graphs(folder: Path, sets: list[list[Photo]]) -> None:
    training = [[p for p in photos if not labelled.is_held_out(p.path)] for photos in sets]
    for name, inputs in zip(_FLOAT_NODES, quantisation.calibration_inputs(training), strict=True):
        if inputs:
            source, target = folder / f"{name}.onnx", folder / f"{name}.int8.onnx"
            quantisation.quantise(source, target, inputs, _FLOAT_NODES[name])


def _add_spelling(folder: Path, alphabet: Alphabet, data: Sequence[Path]) -> None:
    """The shipped language model would argue against any character that it has not seen."""
    shipped = ModelFolder.open()
    if data:
        labels = [labelled.training_texts(each) for each in data]
        of_words, of_lines = (
            [text for texts in labels if are_lines(texts) == kind for text in texts]
            for kind in (False, True)
        )
        prose = Prose(alphabet, read_texts(TEXT_FOLDERS))
        words = language_model.weighted_words(alphabet, prose, of_words, of_lines)
        language_model.count_ngrams(words).save(folder / LANGUAGE_MODEL, language_model.CREDIT)
    elif Alphabet(shipped.manifest.alphabet).spells(alphabet.characters):
        shutil.copyfile(shipped.file(LANGUAGE_MODEL), folder / LANGUAGE_MODEL)


def _measured(folder: Path, sets: list[list[Photo]]) -> Manifest:
    held_out = [[p for p in photos if labelled.is_held_out(p.path)] for photos in sets]
    held_out = list(filter(None, held_out))
    outlined = [photo for photos in held_out if not has_line_labels(photos) for photo in photos]
    shipped = ModelFolder.open().manifest

    def update(**fields: object) -> None:
        write_manifest(folder, ModelFolder.open(folder).manifest.model_copy(update=fields))

    if outlined:
        update(calibration=fit_calibration(Reader(folder, "cpu"), outlined))
        maps, thresholds = fit_scores(Reader(folder, "cpu"), held_out)
    else:
        own = {"temperature": ModelFolder.open(folder).manifest.thresholds.temperature}
        thresholds = shipped.thresholds.model_copy(update=own)
        maps = shipped.score_maps
        update(calibration=shipped.calibration)
    update(score_map=maps.photos, document_score_map=maps.documents, thresholds=thresholds)
    reader = Reader(folder, "cpu")
    fast = reader.model.manifest.thresholds.model_copy(update=FAST)
    update(known_words=self_check.sure_words(reader), presets={"fast": fast})
    return ModelFolder.open(folder).manifest
