"""A model's figures on the sets of benchmarks.drawn_sets."""

import json
import re
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
import shapely
import typer
from PIL import Image

from benchmarks.chinese_forms import character_f
from quadtext.datasets import labelled
from quadtext.datasets.labels import DONT_CARE, Photo
from quadtext.evaluation import pages, reliability
from quadtext.evaluation.coverage import ink_covered
from quadtext.evaluation.protocols import Protocol
from quadtext.evaluation.sets import counts_by_threshold, on_all_cores, read_all
from quadtext.inputs.document import load_first_page
from quadtext.reader import Reader
from quadtext.schema import Result, Word

type Figures = dict[str, float]
_DOCUMENTS = ("reports", "screens", "receipts", "statements", "forms")
_TURNED_A_SET, _LEAST_IN_A_TENTH = 3, 30


def plate_is_read(photo: Photo, words: list[Word]) -> bool:
    """Whether the words on the plate's number spell its letters and digits, and nothing more."""
    labels = [label for label in photo.labels if label.text != DONT_CARE]
    plate = shapely.MultiPoint(np.concatenate([label.outline for label in labels])).convex_hull
    on_it = [word for word in words if plate.contains(shapely.Point(np.mean(word.quad, 0)))]
    true, read = (re.sub(r"\W", "", "".join(w.text for w in each)) for each in (labels, on_it))
    return true == read


class Measures:
    def __init__(self, reader: Reader, folder: Path) -> None:
        self._reader, self._folder = reader, folder
        self._read = cache(self._read_set)

    def text(self, name: str) -> Figures:
        return pages.text_figures([(truth, result.text) for _, truth, result in self._read(name)])

    def words(self, name: str) -> Figures:
        return {"words": self.text(name)["words"]}

    def characters(self, name: str) -> Figures:
        pairs = [(truth, result.text) for _, truth, result in self._read(name)]
        return {"characters": character_f(pairs)}

    def invented(self, name: str) -> Figures:
        results = [result for *_, result in self._read(name)]
        return {
            "pictures": len(results),
            "words": sum(len(result.words) for result in results),
            "with_unread": sum(bool(result.unread) for result in results),
        }

    def page(self, name: str) -> Figures:
        """`ink` is the share that the quads of recognize=false cover."""
        found = read_all(self._reader, self._photos(name), lambda _: {"recognize": False})
        inks = (np.asarray(Image.open(self._folder / name / "ink" / p.path.name)) for p, _ in found)
        ink = ink_covered(zip(inks, (words for _, words in found), strict=True))
        return self._located(name) | self.text(name) | {"ink": ink}

    def plates(self, name: str) -> Figures:
        whole = np.mean([plate_is_read(*each) for each in self._scored(name)])
        silent = sum(not (result.words or result.unread) for *_, result in self._read(name))
        return {"whole_plates": whole, **self._located(name), "empty_replies": silent}

    def turned(self, *names: str) -> Figures:
        """Against the upright pages: the F of the tokens, and how many texts are the same."""
        upright = [each for name in names for each in self._read(name)[:_TURNED_A_SET]]
        figures: Figures = {"pages": len(upright)}
        for quarters in (1, 2, 3):
            images = [np.rot90(load_first_page(path), quarters).copy() for path, *_ in upright]
            results = on_all_cores(self._reader, self._reader.read, images)
            pairs = [(a.text, b.text) for (*_, a), b in zip(upright, results, strict=True)]
            figures[f"tokens_{90 * quarters}"] = pages.text_figures(pairs)["exact"]
            figures[f"same_{90 * quarters}"] = sum(a == b for a, b in pairs)
        return figures

    def scores(self, *names: str) -> Figures:
        """For each tenth of the score with enough words: the share right less the mean score."""
        read = [(truth, result.words) for name in names for _, truth, result in self._read(name)]
        return {
            f"{tenth['score']:.2f}": tenth["right"] - tenth["score"]
            for tenth in reliability.by_tenth(reliability.page_verdicts(read))
            if tenth["words"] >= _LEAST_IN_A_TENTH
        }

    def _located(self, name: str) -> Figures:
        counts = counts_by_threshold(self._scored(name), Protocol(), [0])[0]
        return {task: each["f"] for task, each in counts.figures().items()}

    def _photos(self, name: str) -> list[Photo]:
        return labelled.read_photos(self._folder / name)

    def _scored(self, name: str) -> list[tuple[Photo, list[Word]]]:
        words = (result.words for *_, result in self._read(name))
        return list(zip(self._photos(name), words, strict=True))

    def _read_set(self, name: str) -> list[tuple[Path, str, Result]]:
        texts = pages.read_pages(self._folder / name)
        texts = texts or [(photo.path, pages.text_of(photo)) for photo in self._photos(name)]
        results = on_all_cores(self._reader, lambda page: self._reader.read(page[0]), texts)
        return [(*page, result) for page, result in zip(texts, results, strict=True)]


type Row = tuple[str, Callable[..., Figures], tuple[str, ...]]


def _own_rows() -> Iterator[Row]:
    """Each row's name, its measure and its sets."""
    for measure, names in {
        Measures.text: ("reports", "screens", "receipts"),
        Measures.words: ("latin", "cyrillic-greek", "vi-words", "vi-lines"),
        Measures.page: ("forms", "statements"),
        Measures.plates: ("plates",),
        Measures.invented: ("other-scripts", "textless", "word-free"),
    }.items():
        yield from ((name, measure, (name,)) for name in names)
    yield "turned", Measures.turned, ("reports", "statements", "forms")
    yield "scores", Measures.scores, _DOCUMENTS


def main(
    sets: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    model_dir: Path | None = None,
    only: Annotated[str | None, typer.Option(help="Rows, such as forms,plates.")] = None,
    chinese: Annotated[str | None, typer.Option(help="A recogniser for the Chinese forms.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object a row.")] = False,
) -> None:
    """Print a row of figures for each set."""
    readers = {(): list(_own_rows())}
    if chinese:
        readers[(chinese,)] = [("chinese-forms", Measures.characters, ("chinese-forms",))]
    known = [name for rows in readers.values() for name, *_ in rows]
    if unknown := set(wanted := only.split(",") if only else known) - set(known):
        raise typer.BadParameter(f"no row {', '.join(unknown)}; there are {', '.join(known)}")
    for recognizers, rows in readers.items():
        with Reader(model_dir, recognizers=recognizers) as reader:
            measures = Measures(reader, sets)
            for name, measure, needs in (row for row in rows if row[0] in wanted):
                drawn = all((sets / each).is_dir() for each in needs)
                figures = measure(measures, *needs) if drawn else {}
                figures = {key: round(value, 4) for key, value in figures.items()}
                row = "  ".join(f"{key} {value:g}" for key, value in figures.items()) or "not drawn"
                print(json.dumps({name: figures}) if as_json else f"{name:16}{row}", flush=True)
    typer.echo(f"{time.process_time():.0f} s of processor time", err=True)


if __name__ == "__main__":
    typer.run(main)
