"""Putting a run together: its network, its data and its task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from unicodedata import normalize

import torch
from torch import nn

from quadtext.errors import BackendError, BadOptionError, ModelError
from quadtext.models import checkpoints
from quadtext.models.checkpoints import Header
from quadtext.models.crnn import CRNN
from quadtext.models.paper import PaperTextBoxes
from quadtext.models.textboxes import TextBoxes
from quadtext.recognition.alphabet import DEFAULT_CHARACTERS, Alphabet
from quadtext.runtime.cpu.cores import usable_cores
from quadtext.training.data.corpus import load_corpus
from quadtext.training.data.hard_examples import mistakes
from quadtext.training.data.line_samples import LineSampler, SyntheticLines
from quadtext.training.data.scene_samples import SceneSampler
from quadtext.training.detector_task import DetectorTask
from quadtext.training.detector_validation import DetectorValidation
from quadtext.training.distillation import Teacher
from quadtext.training.loop import Run, Schedule, Task
from quadtext.training.output_layer import ComposedLinear, for_alphabet
from quadtext.training.paper_task import STAGES, PaperTask
from quadtext.training.recognizer_task import RecognizerTask
from quadtext.training.synthetic.fonts import FontLibrary, font_families
from quadtext.training.synthetic.pages import PageWriter
from quadtext.training.synthetic.prose import TEXT_FOLDERS, Prose, read_texts
from quadtext.training.synthetic.scenes import SignWriter
from quadtext.training.synthetic.texts import Texts

FONT_FOLDERS = (
    Path("/usr/share/fonts"),
    Path("/System/Library/Fonts"),
    Path.home() / ".cache/quadtext/fonts",
)
PRESETS = {
    "default": "textboxes-mobilenetv4",
    "paper": "textboxes-paper-quad",
    "paper-rotated": "textboxes-paper-rotated",
}


@dataclass(frozen=True, slots=True)
class Recipe:
    """`start` is a model or run folder to go on from. None leaves a setting to the device.

    `preset` names a new detector. The paper's take `side`, that of their first inputs, and
    `share`, by which the steps of their stages are multiplied. `lines` says that the run is long
    enough to teach lines to a recogniser that knows only words. `teacher` is a folder
    whose recogniser this one is held close to on photos.
    """

    network: Literal["detector", "recognizer"]
    out: Path
    data: Sequence[Path]
    schedule: Schedule
    start: Path | None = None
    fonts: Sequence[Path] = FONT_FOLDERS
    alphabet: str | None = None
    device: str = "auto"
    batch_size: int | None = None
    threads: int = 1
    processes: int = 1
    workers: int | None = None
    preset: str = "default"
    side: int = 384
    share: float = 1.0
    texts: Sequence[Path] = TEXT_FOLDERS
    lines: bool = False
    teacher: Path | None = None


def train(recipe: Recipe) -> Path:
    """Train, or resume the run in `recipe.out`. Gives the best checkpoint."""
    if recipe.device == "cuda" and not torch.cuda.is_available():
        raise BackendError("PyTorch finds no CUDA device")
    on_gpu = recipe.device != "cpu" and torch.cuda.is_available()
    if recipe.processes > 1 and (on_gpu or recipe.threads > 1):
        raise BadOptionError("several processes are for a CPU, with one thread each")
    torch.set_num_threads(recipe.threads)
    torch.manual_seed(0)
    path = recipe.out / f"{recipe.network}.safetensors"
    model, header = _network(recipe, path)
    if isinstance(model, TextBoxes) and not on_gpu:
        model.trunk.freeze_costly_layers()
    device = torch.device("cuda" if on_gpu else "cpu")
    stages = list(_stages(recipe, model.to(device), header, on_gpu=on_gpu))
    recipe.out.mkdir(parents=True, exist_ok=True)
    run = Run(path, model, header, device, muon=not isinstance(model, PaperTextBoxes))
    if isinstance(model, CRNN) and recipe.start and not on_gpu:
        model.freeze_costly_layers()
    for task, schedule in stages:
        workers = recipe.workers or max(usable_cores() - 1, 1)
        run.train(task, schedule, workers=workers, processes=recipe.processes)
    return path


def _stages(
    recipe: Recipe, model: nn.Module, header: Header, *, on_gpu: bool
) -> Iterator[tuple[Task, Schedule]]:
    corpus, held_out = (load_corpus(recipe.data, held_out=part) for part in (False, True))
    fonts = FontLibrary(font_families(recipe.fonts))
    if not isinstance(model, TextBoxes | PaperTextBoxes):
        alphabet, size = Alphabet(header.alphabet), recipe.batch_size or (1024 if on_gpu else 96)
        prose = Prose(alphabet, read_texts(recipe.texts))
        drawn, unseen = (SyntheticLines(alphabet, part, prose, corpus) for part in fonts.split())
        # A GPU's run is long enough to learn the real words by heart.
        lines = LineSampler(corpus, drawn, alphabet, real_share=0.22 if on_gpu else 0.35)
        teacher = None
        if recipe.teacher:
            network, known = checkpoints.load(recipe.teacher / "recognizer.safetensors")
            network = network.to(next(model.parameters()).device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            teacher = Teacher(network, Alphabet(known.alphabet), alphabet)
        yield RecognizerTask(lines, held_out, unseen, alphabet, size, teacher), recipe.schedule
        return
    prose = Prose(Alphabet(), read_texts(recipe.texts))
    seen = (word.text for source in corpus if not source.of_lines for word in source.texts)
    writer = SignWriter(fonts, Texts(Alphabet(), seen), prose)
    scenes = SceneSampler(corpus, writer, PageWriter(fonts, prose))
    if isinstance(model, TextBoxes):
        size = recipe.batch_size or (192 if on_gpu else 16)
        # A GPU goes over every place so often that the mistakes would soon be out of date.
        if header.samples and not on_gpu:
            scenes.revisit(mistakes(model, scenes.photos, recipe.processes))
        validation = DetectorValidation(scenes, held_out, model.default_boxes, (256, 512))
        yield DetectorTask(scenes, validation, model.default_boxes, size), recipe.schedule
        return
    size = recipe.batch_size or (64 if on_gpu else 16)
    validation = DetectorValidation(scenes, held_out, model.default_boxes, (recipe.side,) * 2)
    end = 0
    for stage in STAGES:
        end += max(round(stage.steps * recipe.share), 1)
        task = PaperTask(model, stage, scenes, validation, size, recipe.side)
        yield task, replace(recipe.schedule, rate=stage.rate, decay=1e-6, last_step=end)


def _network(recipe: Recipe, path: Path) -> tuple[nn.Module, Header]:
    resume = path.with_suffix(".resume")
    if path.exists() and not resume.exists():
        raise ModelError(f"{path} would be overwritten: go on from it with --start and a new --out")
    model, header = checkpoints.load(path) if resume.exists() else _first_network(recipe, path.name)
    # A run of format 1 goes on with the plain output layer that its optimiser knows.
    if isinstance(model, CRNN) and (
        not resume.exists() or "0/characters.parts" in checkpoints.read_tensors(resume)[0]
    ):
        model.add_module("characters", ComposedLinear(model.characters, Alphabet(header.alphabet)))
    return model, header


def _first_network(recipe: Recipe, name: str) -> tuple[nn.Module, Header]:
    if recipe.start:
        model, header = checkpoints.load(recipe.start / name)
        if isinstance(model, CRNN):
            old = Alphabet(header.alphabet)
            new = Alphabet(_characters(recipe.alphabet)) if recipe.alphabet else old
            model.characters = for_alphabet(model.characters, old, new)
            reads_lines = header.reads_lines or recipe.lines
            header = replace(header, alphabet=new.characters, reads_lines=reads_lines)
        return model, header
    header = Header(PRESETS[recipe.preset])
    if recipe.network == "recognizer":
        header = Header(
            "crnn", _characters(recipe.alphabet or DEFAULT_CHARACTERS), reads_lines=True
        )
    model = checkpoints.build(header)
    if isinstance(model, TextBoxes | PaperTextBoxes):
        model.trunk.load_pretrained()
    return model, header


def _characters(alphabet: str) -> str:
    """Each printable character once. The space is always there, to part words."""
    return "".join(dict.fromkeys(filter(str.isprintable, " " + normalize("NFC", alphabet))))
