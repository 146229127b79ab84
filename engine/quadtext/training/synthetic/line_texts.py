# ruff: noqa: RUF001
"""What lines of print say, and the style of font that suits each."""

import random
import re
from dataclasses import dataclass
from typing import Literal

from quadtext.recognition.languages import LANGUAGES
from quadtext.training.synthetic import fields
from quadtext.training.synthetic.fonts import Style
from quadtext.training.synthetic.forms import form_line, receipt_line
from quadtext.training.synthetic.prose import CODE, Prose

Kind = Literal["prose", "values", "code", "forms", "spacing", "languages"]


@dataclass(frozen=True, slots=True)
class LineText:
    """`till` asks for a receipt printer's dots. `wide_gaps` is a wide space's chance."""

    text: str
    style: Style = "print"
    till: bool = False
    wide_gaps: float = 0.05
    on_screen: bool = False


def line_text(rng: random.Random, prose: Prose, kind: Kind) -> LineText:
    length = rng.choice([rng.randint(1, 12), rng.randint(6, 20), rng.randint(12, 34)])
    length = rng.randint(40, 75) if rng.random() < 0.025 else length
    if kind == "forms":
        return LineText(form_line(rng, prose, length), "form", wide_gaps=0.15)
    if kind == "spacing":
        return LineText(_spacing(rng, prose, length), rng.choice(["print", "print", "mono"]))
    if kind == "code":
        names = [prose.word(rng, "en") for _ in range(4)]
        text = (
            fields.terminal(rng, names) if rng.random() < 0.2 else prose.phrase(rng, CODE, length)
        )
        style: Style = "mono" if rng.random() < 0.88 else "print"
        return LineText(text, style, on_screen=rng.random() < 0.65)
    if kind == "values":
        return _values(rng, prose, length)
    language = "en" if kind == "prose" else prose.language(rng)
    scrambled = language in LANGUAGES and language != "en" and rng.random() < 0.3
    words = (prose.scrambled if scrambled else prose.phrase)(rng, language, length).split()
    if rng.random() < 0.15:
        extra = rng.choice([fields.value, fields.separator, fields.number])(rng)
        words.insert(rng.randint(0, len(words)), extra)
    elif rng.random() < 0.2:
        extra = rng.choice("IIaA") if language == "en" else prose.word(rng, "en").capitalize()
        words.insert(rng.randint(0, len(words)), extra)
    return LineText(" ".join(words), "mono" if rng.random() < 0.07 else "print")


def _spacing(rng: random.Random, prose: Prose, length: int) -> str:
    """Short tokens and the signs between them, where only the gaps say what belongs together."""

    def token() -> str:
        short = fields.filled(rng, rng.choice(["#", "#", "##", "1#", "#1", "#.#1", "@", "&", "#@"]))
        return rng.choice([short, short, fields.number(rng), prose.word(rng, "en")])

    text = token()
    while len(text) < max(length, 5):
        sign = rng.choice("--–––———/+=x:._§")
        text += rng.choice(
            [" ", " ", sign, sign, f" {sign} ", f" {sign} ", f" {rng.choice('-$(')}"]
        )
        text += token()
    return text


def _values(rng: random.Random, prose: Prose, length: int) -> LineText:
    """A row of a table, a form, a receipt or a display."""
    kind = rng.random()
    if kind < 0.04:
        return LineText(fields.machine_readable(rng, [prose.word(rng, "en") for _ in "ab"]), "mono")
    if kind < 0.1:
        form = rng.choice(["##.#", "###.#", "#.###", "###.##", "-##.#", "##:##", "####", "#####.#"])
        return LineText(fields.filled(rng, form), "segment")
    if kind < 0.28:
        style: Style = "mono" if rng.random() < 0.8 else "print"
        return LineText(receipt_line(rng, prose), style, till=True, wide_gaps=0.25)
    words = [fields.value(rng)]
    while len(" ".join(words)) < length - 6:
        label = rng.choice([str.capitalize, str.upper])(prose.word(rng, "en"))
        more = [label, label + ":", fields.value(rng), fields.value(rng), fields.separator(rng)]
        words.insert(rng.randint(0, len(words)), rng.choice(more))
    till = kind < 0.34
    text = " ".join(words)
    if kind > 0.96:  # A row of a table of contents, or of a price list.
        leader = rng.choice([".", ".", ". ", "-"]) * rng.randint(5, 14)
        parts = prose.word(rng, "en").capitalize(), leader.strip(), fields.amount(rng)
        text = (" " if "-" in leader else rng.choice(["", " "])).join(parts)
    if not till and rng.random() < 0.2:
        text = re.sub(r"(?<![^ (])-(?=[\d$€£])", "−", text)
    return LineText(text, "mono" if till or kind < 0.46 else "print", till, wide_gaps=0.2)


def as_labelled(text: str) -> str:
    """A minus sign is read as the hyphen that programs parse, and an ellipsis as three stops.

    A dot leader is read as a space, so that none of its dots becomes a decimal point.
    """
    text = re.sub(r" ?(\. ?){5,}", " ", text).strip()
    return text.replace("−", "-").replace("…", "...").replace("µ", "μ")
