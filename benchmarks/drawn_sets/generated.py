"""Pages whose texts come from training's generators, drawn by Pillow."""

import random
from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image, ImageDraw

from quadtext.recognition.alphabet import Alphabet
from quadtext.training.data import augmentation
from quadtext.training.synthetic import fields
from quadtext.training.synthetic.fonts import EM, Font, FontLibrary, Style
from quadtext.training.synthetic.prose import CODE, TEXT_FOLDERS, Prose, read_texts

type Rows = list[list[str]]
type Page = tuple[np.ndarray, Rows]


class Generated:
    def __init__(self, rng: random.Random, fonts: FontLibrary) -> None:
        self.rng, self.prose = rng, Prose(Alphabet(), read_texts(TEXT_FOLDERS))
        self.all_fonts, self.fonts = fonts, fonts.split()[1]

    def report(self) -> Page:
        """Prose and a table, as a scanner gives them."""
        rng = self.rng

        def rows() -> Rows:
            prose = [[self.prose.phrase(rng, "en", 62)] for _ in range(6)]
            table = [[self.label(), *(fields.value(rng) for _ in "ab")] for _ in range(6)]
            return [*prose, *table]

        ink, text = self.set(rows, "print", rng.randint(18, 30), rules=rng.random() < 0.5)
        page = self.turned(255 - ink, rng.uniform(-1.2, 1.2))
        page = augmentation.noisy(rng, cv2.GaussianBlur(page, (0, 0), 0.7), 6)
        if rng.random() < 0.4:
            page = cv2.merge([cv2.threshold(page[..., 1], 175, 255, cv2.THRESH_BINARY)[1]] * 3)
        return augmentation.compressed(rng, page), text

    def screen(self) -> Page:
        def rows() -> Rows:
            return [[self.prose.phrase(self.rng, CODE, self.rng.randint(12, 55))] for _ in range(9)]

        ink, text = self.set(rows, "mono", self.rng.randint(12, 26))
        return (255 - ink if self.rng.random() < 0.5 else 30 + ink // 4 * 3), text

    def receipt(self) -> Page:
        """A till roll on a table, from a phone. Only its amounts have digits."""
        rng = self.rng

        def rows() -> Rows:
            forms = ["#.##", "##.##", "$#.##", "-#.##", "-$##.00", "#,##", "€##,##", "###.##"]
            return [
                [self.label().upper(), fields.filled(rng, rng.choice(forms))] for _ in range(12)
            ]

        ink, text = self.set(rows, "mono", rng.randint(20, 32))
        paper = 235 - cv2.convertScaleAbs(
            augmentation.rippled(rng, ink, 5), alpha=rng.uniform(0.45, 0.8)
        )
        page = cv2.copyMakeBorder(paper, *[80] * 4, cv2.BORDER_CONSTANT, value=(110, 80, 60))
        corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * page.shape[1::-1]
        moved = corners + np.float32([rng.uniform(-55, 55) for _ in range(8)]).reshape(4, 2)
        view = cv2.getPerspectiveTransform(np.float32(corners), np.float32(moved))
        page = cv2.warpPerspective(page, view, page.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        page = augmentation.blurred(rng, augmentation.unevenly_lit(rng, page), 2)
        return augmentation.compressed(rng, augmentation.noisy(rng, page, 3)), text

    def phrases(self, languages: list[str], fonts: FontLibrary | None = None) -> Page:
        language = self.rng.choice(languages)

        def rows() -> Rows:
            return [
                [self.prose.phrase(self.rng, language, self.rng.randint(8, 28))] for _ in range(4)
            ]

        ink, text = self.set(rows, "print", self.rng.randint(20, 40), fonts=fonts)
        return 255 - ink, text

    def other_script(self) -> Page:
        """No held-out family has these scripts. The true text is empty: any word is made up."""
        rng, language = self.rng, self.rng.choice(["zh", "ja", "ko", "ar", "he"])
        gap = "" if language in ("zh", "ja") else " "

        def rows() -> Rows:
            return [
                [gap.join(self.prose.word(rng, language) for _ in range(rng.randint(1, 5)))]
                for _ in range(3)
            ]

        return 255 - self.set(rows, "print", rng.randint(22, 48), fonts=self.all_fonts)[0], []

    def label(self) -> str:
        return self.prose.word(self.rng, "en").capitalize()

    def set(
        self,
        make: Callable[[], Rows],
        style: Style,
        size: int,
        *,
        rules: bool = False,
        fonts: FontLibrary | None = None,
    ) -> Page:
        """White ink on black. The cells of a row stand in columns."""
        font: Font | None = None
        while font is None or font.only_capitals:
            rows = make()
            font = (fonts or self.fonts).covering(self.rng, "".join(map("".join, rows)), style)
        leading = round(size * self.rng.uniform(1.25, 1.7))
        image = Image.new("L", (70 * size, leading * (len(rows) + 2)))
        pen = ImageDraw.Draw(image)
        for number, row in enumerate(rows):
            y, x = round(leading * (number + 1.7)), 0.0
            for column, cell in enumerate(row):
                x = max(x + size, size * (2 + 12 * column))
                for word in cell.split():
                    x = font.write(pen, x, y, word, size) + font.space * size / EM
            if rules and len(row) > 1:
                pen.line([size, y + 0.33 * size, 38 * size, y + 0.33 * size], 200)
        return np.asarray(
            image.crop((0, 0, image.getbbox()[2] + 2 * size, image.height)).convert("RGB")
        ), rows

    @staticmethod
    def turned(page: np.ndarray, degrees: float) -> np.ndarray:
        turn = cv2.getRotationMatrix2D((page.shape[1] / 2, page.shape[0] / 2), degrees, 1)
        return cv2.warpAffine(page, turn, page.shape[1::-1], borderValue=(255, 255, 255))
