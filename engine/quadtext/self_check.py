"""What must hold before serving: the model's files load, and the back end reads a picture."""

from pathlib import Path

import numpy as np

from quadtext.arrays import Pixels
from quadtext.detection.levels import detect_level
from quadtext.errors import BackendError, ModelError, QuadtextError
from quadtext.inputs.document import load_first_page
from quadtext.models.manifest import ModelFolder
from quadtext.reader import Reader
from quadtext.runtime import scheduler
from quadtext.runtime.cpu.memory import release_freed_memory
from quadtext.steps import Plan

IMAGE = Path(__file__).with_suffix(".png")
_SURE = 0.6
# Of the reference's heat map, the share by which a back end in int8 or FP16 may differ.
_HEAT_TOLERANCE = 0.5
# What a model folder reads only on first use. The back end has loaded the networks already.
_LAZY_PARTS = ("rankers", "spelling")


def sure_words(reader: Reader) -> list[str]:
    """What a model reads so confidently that every back end must agree."""
    return _texts(reader, _SURE)


def check(reader: Reader) -> None:
    """Raise a ModelError or a BackendError, unless the reader is fit to serve. It is then warm."""
    _load_lazy_parts(reader.model)
    if known := reader.model.manifest.known_words:
        _require_words(reader, known)
    else:
        _compare_with_reference(reader)
    # Compiling the networks and loading the tables leave some 60 MB behind.
    release_freed_memory()


def _load_lazy_parts(model: ModelFolder) -> None:
    for part in _LAZY_PARTS:
        try:
            getattr(model, part)
        except QuadtextError:
            raise
        except Exception as error:  # A damaged archive can raise almost anything.
            raise ModelError(f"the {part} file in {model.path} is damaged: {error}") from error


def _require_words(reader: Reader, known: list[str]) -> None:
    read = _texts(reader, _SURE / 2)
    if not set(known) <= set(read):
        raise _failure(reader, f"read {read} in the built-in image, not {known}")


def _compare_with_reference(reader: Reader) -> None:
    """For a manifest without known words, such as that of a model for another kind of picture.

    The reference is the same model on the CPU, in floating point.
    """
    page, model = load_first_page(IMAGE), reader.model
    with Reader(model.path, "cpu", model=model.name, precision="float", threads=1) as reference:
        _require_words(reader, sure_words(reference))
        expected = reference.heat_map(page).astype(np.float32)
    heat = reader.heat_map(page)
    # One level is allowed at each pixel, for rounding.
    gap = (np.abs(heat - expected) - 1).clip(0).sum()
    if _is_blind(reader, page) or gap > _HEAT_TOLERANCE * expected.sum():
        raise _failure(reader, "does not see the text in the built-in image")
    if reader.read(page, recognize=False).words:
        result = reader.read(page, min_score=0)
        if not result.words and not result.unread:
            raise _failure(reader, "finds the text in the built-in image, but reads none of it")


def _is_blind(reader: Reader, page: Pixels) -> bool:
    """Whether the detector answers a black page just as it does this one."""
    plans = (Plan(shown, detect_level(page, 1)) for shown in (page, np.zeros_like(page)))
    seen, black = (scheduler.run(reader.backend, plan).heat for plan in plans)
    return np.array_equal(seen, black)


def _texts(reader: Reader, min_score: float) -> list[str]:
    words = reader.read(load_first_page(IMAGE), min_score=min_score).words
    return [word.text for word in words if word.text]


def _failure(reader: Reader, what: str) -> BackendError:
    return BackendError(f"the {reader.backend.info.name} back end {what}")
