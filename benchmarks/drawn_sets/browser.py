"""Pages drawn by Chromium, so that no stroke of them comes from training's own code."""

import base64
import html
import io
import random
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from playwright.sync_api import Browser as Chromium

from benchmarks.drawn_sets.drawing import Drawing
from quadtext import geometry
from quadtext.arrays import Pixels
from quadtext.datasets.labels import Label
from quadtext.training.synthetic.fonts import Font, FontLibrary

# For each use: training's name for a family, and the files of one of its fonts.
FONTS = {
    "typewriter": {
        "special-elite": "special-elite-latin-400-normal.*",
        "cmuntt": "cmuntt.*",
        "NotoMono": "NotoMono-Regular.*",
        "reddit-mono": "reddit-mono-latin-400-normal.*",
    },
    "print": {
        "P052": "P052-Roman.*",
        "NotoSerif": "NotoSerif-Regular.*",
        "gelasio": "gelasio-latin-400-normal.*",
        "ClearSans": "ClearSans-Regular.*",
        "ibm-plex-sans": "ibm-plex-sans-latin-400-normal.*",
        "source-sans": "source-sans-3-latin-400-normal.*",
    },
    "heading": {
        "texgyreheros-bold": "texgyreheros-bold.*",
        "P052": "P052-Bold.*",
        "NotoSerif": "NotoSerif-Bold.*",
        "ClearSans": "ClearSans-Bold.*",
    },
    "plate": {
        "saira-extra-condensed": "saira-extra-condensed-latin-600-normal.*",
        "khand": "khand-latin-600-normal.*",
        "pathway-gothic-one": "pathway-gothic-one-latin-400-normal.*",
        "roboto-condensed": "roboto-condensed-latin-600-normal.*",
        "share-tech-mono": "share-tech-mono-latin-400-normal.*",
    },
    "vietnamese": {
        "roboto-condensed": "roboto-condensed-[lv]*-700-normal.*",
        "saira-extra-condensed": "saira-extra-condensed-[lv]*-700-normal.*",
        "paytone-one": "paytone-one-[lv]*-400-normal.*",
        "ibm-plex-sans": "ibm-plex-sans-[lv]*-700-normal.*",
        "gelasio": "gelasio-[lv]*-400-italic.*",
        "prata": "prata-[lv]*-400-normal.*",
        "source-sans": "source-sans-3-[lv]*-700-normal.*",
    },
}
_ZOOM = 2
_STYLE = "*{box-sizing:border-box}body{margin:0;overflow:hidden}w{white-space:nowrap}"
_INK_ALONE = """*{visibility:hidden!important}html,body{background:#fff!important}
w,w *{visibility:visible!important;color:#000!important;opacity:1!important;
text-shadow:none!important;-webkit-text-stroke:0!important}"""
# Squeezes each element to its `data-fit` width, as the dies of a crowded number plate are.
_WORD_BOXES = """async () => {
  await Promise.all([...document.fonts].map(font => font.load()));
  for (const each of document.querySelectorAll('[data-fit]'))
    each.style.scale = `${Math.min(each.dataset.fit / each.offsetWidth, 1.15)} 1`;
  const pen = document.createElement('canvas').getContext('2d');
  return [...document.querySelectorAll('w')].map(word => {
    const box = word.getBoundingClientRect();
    const style = getComputedStyle(word);
    pen.font = `${style.fontSize} ${style.fontFamily}`;
    const size = pen.measureText(word.textContent), base = box.top + size.fontBoundingBoxAscent;
    const top = base - size.actualBoundingBoxAscent, bottom = base + size.actualBoundingBoxDescent;
    const label = word.dataset.label ?? word.textContent;
    return [label, parseFloat(style.fontSize), box.left, top - 1, box.right, bottom + 1];
  });
}"""


def words(text: str, label: str | None = None) -> str:
    """Markup for words that are to be labelled: with their own text, or else each with `label`."""
    tag = f"<w data-label='{label}'>" if label else "<w>"
    return " ".join(f"{tag}{html.escape(word)}</w>" for word in text.split())


class Browser:
    def __init__(
        self, chromium: Chromium, folder: Path, families: Mapping[str, list[Font]]
    ) -> None:
        """`families` are those of the fonts in `folder`."""
        used = {name: families[name] for fonts in FONTS.values() for name in fonts}
        if FontLibrary(used).split()[0].covering(random.Random(), "A"):
            raise ValueError("training no longer holds out every family in FONTS")
        self._tab, self._folder = chromium.new_page(device_scale_factor=_ZOOM), folder
        self._faces: dict[str, str] = {}

    def font(self, rng: random.Random, use: str) -> str:
        """A declaration of a font, for the next page."""
        pattern, names = rng.choice(list(FONTS[use].values())), []
        # The Vietnamese subset comes first, or its letters would be pieced together from others.
        for path in sorted(self._folder.rglob(pattern), reverse=True):
            data = base64.b64encode(path.read_bytes()).decode()
            names.append(name := f"f-{path.stem}")
            self._faces[name] = f"@font-face{{font-family:{name};src:url(data:;base64,{data})}}"
        if not names:
            raise FileNotFoundError(f"there is no {pattern} in {self._folder}")
        return f"font-family:{','.join(names)};"

    def draw(self, body: str, width: int, height: int) -> Drawing:
        """At twice the size. A word's box is its ink's, and a tenth of an em all round."""
        self._tab.set_viewport_size({"width": width, "height": height})
        faces, self._faces = "".join(self._faces.values()), {}
        self._tab.set_content(f"<!doctype html><style>{_STYLE}{faces}</style>{body}")
        found, pixels = self._tab.evaluate(_WORD_BOXES), self._screenshot()
        ink, labels = 255 - self._screenshot(_INK_ALONE)[..., 1], []
        for text, em, *box in found:
            if min(box) < 0 or box[2] > width or box[3] > height:
                raise ValueError(f"{text!r} is off the page")
            left, top, right, bottom = (round(_ZOOM * edge) for edge in box)
            x, y, across, down = cv2.boundingRect(np.uint8(ink[top:bottom, left:right] > 96))
            margin = _ZOOM * em / 10
            outline = geometry.rectangle(-margin, -margin, across + margin, down + margin)
            labels.append(Label(outline + np.float32([left + x, top + y]), text))
        return Drawing(pixels, ink, labels)

    def _screenshot(self, style: str | None = None) -> Pixels:
        return np.asarray(Image.open(io.BytesIO(self._tab.screenshot(style=style))).convert("RGB"))
