"""Pictures of an evaluation: curves, and a sheet of the worst errors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from quadtext import geometry
from quadtext.arrays import Floats
from quadtext.datasets.labels import DONT_CARE, Photo
from quadtext.evaluation import icdar2015
from quadtext.evaluation.protocols import Protocol
from quadtext.inputs.document import load_first_page
from quadtext.schema import Word

type Curves = Mapping[str, tuple[Sequence[float] | Floats, Sequence[float] | Floats]]
_COLUMNS, _ROWS_A_KIND = 6, 3
_KINDS = ("misread", "missed", "invented")


def plot(path: Path, curves: Curves, x: str, y: str, *, logarithmic: bool = False) -> None:
    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, points in curves.items():
        axes.plot(*points, label=name)
    axes.set(xlabel=x, ylabel=y, ylim=(0, 1), xscale="log" if logarithmic else "linear")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


@dataclass(frozen=True, slots=True, eq=False)
class _Error:
    """A wrong word is the worse for its confidence, and a missed one for its size."""

    kind: str
    badness: float
    photo: Path
    outline: Floats
    caption: str


def _errors(photo: Photo, words: Sequence[Word], protocol: Protocol) -> Iterator[_Error]:
    labels, quads = protocol.shapes(photo.labels, words)
    pairs, counted = icdar2015.match(labels, quads, protocol.iou)
    for index, label in enumerate(labels):
        if index in pairs:
            word = words[pairs[index]]
            if word.text is not None and not icdar2015.reads_as(label.text, word.text):
                caption = f"{label.text} as {word.text}"
                yield _Error("misread", word.score, photo.path, quads[pairs[index]], caption)
        elif label.text != DONT_CARE:
            size = float(geometry.sides(label.quad).min())
            yield _Error("missed", size, photo.path, label.outline, label.text)
    for index in set(counted) - set(pairs.values()):
        word = words[index]
        yield _Error("invented", word.score, photo.path, quads[index], word.text or "")


def draw_errors(
    path: Path, results: Sequence[tuple[Photo, Sequence[Word]]], protocol: Protocol
) -> None:
    errors = [error for photo, words in results for error in _errors(photo, words, protocol)]
    errors.sort(key=lambda error: -error.badness)
    figure = Figure((2.6 * _COLUMNS, 1.5 * _ROWS_A_KIND * len(_KINDS)), layout="constrained")
    grid = figure.subplots(_ROWS_A_KIND * len(_KINDS), _COLUMNS)
    for axes in grid.flat:
        axes.axis("off")
    for kind, cells in zip(_KINDS, grid.reshape(len(_KINDS), -1), strict=True):
        for axes, error in zip(cells, (e for e in errors if e.kind == kind), strict=False):
            left, top, right, bottom = geometry.bounds(error.outline)
            zoom = 0.7 / max((right - left) / 240, (bottom - top) / 110, 0.2)
            shift = np.array([120, 55]) - zoom * np.array([left + right, top + bottom]) / 2
            matrix = np.column_stack([zoom * np.eye(2), shift])
            axes.imshow(cv2.warpAffine(load_first_page(error.photo), matrix, (240, 110)))
            axes.fill(*(error.outline * zoom + shift).T, fill=False, edgecolor="lime")
            title = f"{kind}: {error.caption[:28]}\n{error.photo.name}"
            axes.set_title(title, fontsize=8, parse_math=False)
    figure.savefig(path, dpi=100)
