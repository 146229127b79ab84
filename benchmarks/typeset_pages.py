"""Random magazine, newspaper and report pages, laid out by Chromium. Their order is known."""

import html
import random
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pydoc_data.topics import topics

import numpy as np
from playwright.sync_api import sync_playwright

from quadtext.arrays import Floats

WIDTH, HEIGHT, ZOOM = 850, 1100, 2
SENTENCES = re.findall(
    r"(?<=\. )[A-Z][a-z]*(?:,? [A-Za-z]{1,12}){5,28}\.", " ".join(" ".join(topics.values()).split())
)
_FONTS = ["'Liberation Serif', serif", "'Liberation Sans', sans-serif", "'DejaVu Serif', serif"]

# Deletes the words that overflow their frame, and lists the rest in the order of the source.
_WORD_BOXES = """() => {
  const words = [], hidden = [];
  for (const word of document.querySelectorAll('w')) {
    const box = word.getBoundingClientRect();
    const frame = word.closest('.frame').getBoundingClientRect();
    if (box.right > frame.right + 2 || box.bottom > frame.bottom + 2) {
      hidden.push(word);
      continue;
    }
    const em = parseFloat(getComputedStyle(word).fontSize), middle = (box.top + box.bottom) / 2;
    words.push([word.textContent, box.left, middle - em / 2, box.right, middle + em / 2]);
  }
  hidden.forEach(word => word.style.visibility = 'hidden');
  return words;
}"""


@dataclass(frozen=True)
class Page:
    """`boxes` is (N, 4) in the pixels of `png`, one em high, in reading order."""

    kind: str
    texts: list[str]
    boxes: Floats
    png: bytes | None


def _words(text: str) -> str:
    return " ".join(f"<w>{html.escape(word)}</w>" for word in text.split())


class _Typesetter:
    def __init__(self, seed: int) -> None:
        self.rng = rng = random.Random(seed)
        self.size, self.leading = rng.uniform(10.5, 14), rng.uniform(1.08, 1.45)
        self.gutter = self.size * rng.choice([1, 1, 1.2, 1.5, 2.2])
        self.align = rng.choice(["justify", "justify", "left"])
        self.paragraph = rng.choice(["text-indent:1.2em;margin:0"] * 2 + ["margin:0 0 .8em"])
        self.font = rng.choice(_FONTS)

    def prose(self, sentences: int) -> str:
        return " ".join(self.rng.choices(SENTENCES, k=sentences))

    def phrase(self, least: int, most: int) -> str:
        return _words(" ".join(self.prose(3).split()[: self.rng.randint(least, most)]).rstrip(".,"))

    def frame(self, x: float, y: float, w: float, h: float, body: str, style: str = "") -> str:
        place = f"left:{x}px;top:{y}px;width:{w}px;height:{h}px"
        return f'<div class=frame style="position:absolute;{place};{style}">{body}</div>'

    def picture(self, height: float) -> str:
        caption = f"<div style='font-size:.85em;text-align:left'>{_words(self.prose(1))}</div>"
        fill = f"<div style='height:{height}px;background:linear-gradient(#444,#bbb)'></div>"
        return f"<div style='break-inside:avoid;margin:.6em 0'>{fill}{caption}</div>"

    def table(self, columns: int, rows: int) -> str:
        def row() -> str:
            amounts = (_words(f"{self.rng.uniform(0, 900):.2f}") for _ in range(columns - 1))
            cells = "".join(f"<td align=right>{amount}" for amount in amounts)
            return f"<tr><td align=left>{self.phrase(1, 2)}{cells}"

        style = "width:100%;font:inherit;white-space:nowrap;break-inside:avoid;margin:.8em 0"
        return f"<table style='{style}'>{''.join(row() for _ in range(rows))}</table>"

    def body(self, area: float, extras: bool = True) -> str:
        """More than enough paragraphs to fill so many square pixels."""
        rng, parts = self.rng, []
        if rng.random() < 0.3:
            cap = "<w style='float:left;font-size:3.4em;line-height:.9;margin-right:3px'>A</w>"
            parts.append(f"<p style='text-indent:0'>{cap}{_words(self.prose(3).lower())}</p>")
        for _ in range(int(area / self.size**2 / 70) + 2):
            parts.append(f"<p>{_words(self.prose(rng.randint(1, 5)))}</p>")
            chance = rng.random() if extras else 1
            if chance < 0.1:
                style = "font-size:1.15em;font-weight:bold;margin:.8em 0 .3em;text-align:left"
                parts.append(f"<div style='{style}'>{self.phrase(1, 4)}</div>")
            elif chance < 0.15:
                parts.append(self.picture(rng.uniform(60, 180)))
            elif chance < 0.18:
                parts.append(self.table(2, rng.randint(3, 6)))
        return "".join(parts)

    def columns(self, x: float, y: float, w: float, h: float, count: int) -> str:
        style = f"columns:{count};column-gap:{self.gutter}px;column-fill:auto"
        return self.frame(x, y, w, h, self.body(w * h), style)

    def article(self, x: float, y: float, w: float, h: float, count: int) -> str:
        size = self.size * self.rng.uniform(1.5, 2 + 0.4 * count)
        align = self.rng.choice(["left", "left", "center"])
        style = f"font-size:{size}px;line-height:1.1;font-weight:bold;text-align:{align}"
        head = self.frame(x, y, w, 1.25 * size, self.phrase(2, 8), style)
        return head + self.columns(x, y + 1.5 * size, w, h - 1.5 * size, count)

    def newspaper(self, x: float, y: float, w: float, h: float, count: int) -> str:
        """Articles in nested rectangles."""
        chance = self.rng.random()
        if count > 2 and chance < 0.45:
            first = self.rng.randint(1, count - 1)
            step = (w + self.gutter) * first / count
            left = self.newspaper(x, y, step - self.gutter, h, first)
            return left + self.newspaper(x + step, y, w - step, h, count - first)
        if h > 450 and chance < 0.9:
            step = h * self.rng.uniform(0.35, 0.65)
            upper = self.newspaper(x, y, w, step - self.size, count)
            return upper + self.newspaper(x, y + step, w, h - step, count)
        return self.article(x, y, w, h, count)

    def inset(self, x: float, y: float, w: float, h: float, count: int) -> str:
        """A pull quote or picture across a gutter. The text wraps around it, or jumps over it."""
        rng, step = self.rng, (w + self.gutter) / count
        first, top = rng.randrange(count - 1), rng.uniform(0.15, 0.5) * h
        wide = step - self.gutter
        reach, tall = wide * rng.choice([0.3, 0.45, 1]), rng.uniform(140, 260)
        parts = []
        for column in range(count):
            floats, side = "", {first: "right", first + 1: "left"}.get(column)
            if side:
                floats = f"<div style='float:{side};height:{top}px'></div>"
                floats += f"<div style='float:{side};clear:both;width:{reach}px;height:{tall}px'>"
                floats += "</div>"
            body = floats + self.body(wide * h, extras=not side)
            parts.append(self.frame(x + column * step, y, wide, h, body))
        quote = f"<div style='font-size:1.5em;text-align:center'>{_words(self.prose(1))}</div>"
        body = rng.choice([quote, self.picture(tall - 80)])
        left, across = x + first * step + wide - reach + 12, 2 * reach + self.gutter - 24
        return "".join(parts) + self.frame(left, y + top + 14, across, tall - 24, body)

    def sidebar(self, x: float, y: float, w: float, h: float, count: int) -> str:
        side, top = w * 0.24, self.rng.uniform(0, 0.4) * h
        notes = "".join(f"<p style='margin:0 0 .5em'>{self.phrase(2, 12)}</p>" for _ in range(14))
        main = self.article(x, y, w - side - 1.5 * self.gutter, h, max(count - 1, 1))
        style = "font-size:.9em;text-align:left;background:#eee"
        return main + self.frame(x + w - side, y + top, side, h - top, notes, style)

    def report(self, x: float, y: float, w: float, h: float, count: int) -> str:
        """A title, a wide abstract, columns, and a table across them."""
        foot = self.frame(x, y + h - 200, w, 200, self.table(self.rng.randint(3, 6), 7))
        return self.article(x, y, w, 170, 1) + self.columns(x, y + 185, w, h - 395, count) + foot

    def page(self, kind: str) -> str:
        count = self.rng.choice({"newspaper": [4, 5], "article": [2, 3, 4]}.get(kind, [2, 3]))
        body = getattr(self, kind)(45, 65, WIDTH - 90, HEIGHT - 130, count)
        running = "display:flex;justify-content:space-between;font-size:.85em"
        header, footer = (
            self.frame(45, y, WIDTH - 90, 20, f"<i>{self.phrase(1, 4)}</i>{_words('54')}", running)
            for y in (30, HEIGHT - 45)
        )
        font = f"{self.size}px/{self.leading} {self.font}"
        style = f"body{{font:{font};text-align:{self.align};overflow:hidden}}p{{{self.paragraph}}}"
        return f"<!doctype html><style>{style}</style>{header}{body}{footer}"


KINDS = ("article", "newspaper", "inset", "sidebar", "report")


def typeset(seeds: Iterable[int], pictures: bool) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(
            viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=ZOOM
        )
        for seed in seeds:
            kind = KINDS[seed % len(KINDS)]
            tab.set_content(_Typesetter(seed).page(kind))
            words = tab.evaluate(_WORD_BOXES)
            boxes = ZOOM * np.array([word[1:] for word in words], np.float32)
            yield Page(
                kind, [word[0] for word in words], boxes, tab.screenshot() if pictures else None
            )
        browser.close()
