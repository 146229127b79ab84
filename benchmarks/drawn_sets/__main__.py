"""Draws validation sets, for `quadtext evaluate` and for benchmarks.validate.

Needs the dev extra, Chromium, scripts/fetch-fonts.sh and scripts/fetch-texts.sh.
"""

import random
import shutil
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks import chinese_forms
from benchmarks.drawn_sets import paperwork, streets, textless
from benchmarks.drawn_sets.browser import Browser
from benchmarks.drawn_sets.drawing import Drawing
from benchmarks.drawn_sets.generated import Generated, Page
from quadtext.arrays import Pixels
from quadtext.training.launch import FONT_FOLDERS
from quadtext.training.synthetic.fonts import FontLibrary, font_families

_CHINESE = FONT_FOLDERS[-1] / "NotoSansCJK-Regular.ttc"

type Sample = Drawing | tuple[Pixels, str]


def save(folder: Path, samples: Iterable[Sample]) -> None:
    """A drawing gets ICDAR's labels and a picture of its ink, and any other picture its text."""

    def place(name: str) -> Path:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        return folder / name

    for number, sample in enumerate(samples):
        if isinstance(sample, Drawing):
            pixels, name = sample.pixels, f"labels/gt_{number}.txt"
            text = "\n".join(
                ",".join([*(f"{value:.1f}" for value in label.outline.flat), label.text])
                for label in sample.labels
            )
            Image.fromarray(sample.ink > 127).save(place(f"ink/{number}.png"))
        else:
            (pixels, text), name = sample, f"text/{number}.txt"
        Image.fromarray(pixels).save(place(f"images/{number}.png"), compress_level=1)
        place(name).write_text(text, "utf-8")


def _pages(count: int, draw: Callable[[], Page]) -> Iterable[Sample]:
    for pixels, rows in (draw() for _ in range(count)):
        yield pixels, "\n".join(map("\t".join, rows))


def main(
    out: Path,
    photos: Annotated[
        list[Path],
        typer.Option(help="A labelled set. Word-free parts of its held-out photos are used."),
    ] = [],  # noqa: B006
    plain: Annotated[list[Path], typer.Option(help="A folder of JPEG photos without text.")] = [],  # noqa: B006
    seed: int = 0,
) -> None:
    """Draw each set that OUT lacks. Number plates need --photos."""
    families, rng = font_families(FONT_FOLDERS[-1:]), random.Random()
    pages, regions = Generated(rng, FontLibrary(families)), list(textless.word_free_regions(photos))
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        browser = Browser(chromium, FONT_FOLDERS[-1], families)
        crops = partial(streets.sign_crops, rng, browser)
        sets: dict[str, Iterable[Sample]] = {
            "reports": _pages(16, pages.report),
            "screens": _pages(24, pages.screen),
            "receipts": _pages(20, pages.receipt),
            "latin": _pages(42, partial(pages.phrases, ["pl", "cs", "tr", "ro", "hu", "lt", "vi"])),
            "cyrillic-greek": _pages(40, partial(pages.phrases, ["ru", "uk", "bg", "el"])),
            "other-scripts": _pages(40, pages.other_script),
            "chinese-forms": (chinese_forms.form(_CHINESE, 100 + seed + n) for n in range(8)),
            "forms": (paperwork.form(rng, browser) for _ in range(16)),
            "statements": (paperwork.statement(rng, browser) for _ in range(8)),
            "plates": (streets.car(rng, browser, street) for street in regions[:80]),
            "vi-words": chain.from_iterable(crops(whole=False) for _ in range(50)),
            "vi-lines": chain.from_iterable(crops(whole=True) for _ in range(20)),
            "word-free": ((region, "") for region in regions),
            "textless": ((photo, "") for photo in textless.shrunk_photos(plain)),
        }
        for name, samples in sets.items():
            if not (out / name).exists():
                rng.seed(f"{name} {seed}")
                shutil.rmtree(unfinished := out / f".{name}", ignore_errors=True)
                save(unfinished, samples)
                if unfinished.exists():
                    unfinished.rename(out / name)


if __name__ == "__main__":
    typer.run(main)
