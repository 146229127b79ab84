"""Reading order and blocks, on word boxes set by a small typesetter."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quadtext import geometry
from quadtext.layout.boxes import Boxes
from quadtext.layout.order import arrange
from tests.support.quads import crowd

seeds = st.integers(0, 2**31)
EM = 20
WORDS = ["the", "of", "river", "table", "and", "harbour", "in", "market", "northern", "with"]


class Page:
    """Words in the order in which they are set. Lengths are in ems, and a letter is half of one."""

    def __init__(self, seed=0):
        self.rng, self.quads, self.texts = random.Random(seed), [], []

    def line(self, text, x, y, size=1, width=None):
        """Justified if `width` is given."""
        words = text.split()
        lengths = [len(word) * size / 2 for word in words]
        space = (width - sum(lengths)) / max(len(words) - 1, 1) if width else 0.3 * size
        for word, length in zip(words, lengths, strict=True):
            self.quads.append(geometry.rectangle(x, y, x + length, y + size) * EM)
            self.texts.append(word)
            x += length + space

    def prose(self, x, y, width, rows, justify=True, opens=True, closes=True):
        for row in range(rows):
            words = [self.rng.choice(WORDS)]
            while len(" ".join([*words, word := self.rng.choice(WORDS)])) < 2 * width - 1:
                words.append(word)
            text = " ".join(words) + "." * (closes and row == rows - 1)
            text = text.capitalize() if opens and not row else text
            self.line(text, x, y + 1.25 * row, width=width if justify else None)

    def row(self, cells, places, y):
        for cell, x in zip(cells, places, strict=True):
            self.line(cell, x, y)

    def blocks(self, degrees=0, read=True, lean=0):
        """Blocks of indices into the words as they were set, which `arrange` gets shuffled."""
        order = self.rng.sample(range(len(self.texts)), len(self.texts))
        quads = np.array(self.quads)[order]
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        quads = quads / (1 + lean * quads[..., 1:]) @ [[cos, sin], [-sin, cos]]
        found = arrange(quads.astype(np.float32), [self.texts[i] if read else None for i in order])
        return [[[[order[i] for i in line] for line in row] for row in block] for block in found]

    def text(self, **options):
        return [
            ["\t".join(" ".join(self.texts[i] for i in line) for line in row) for row in block]
            for block in self.blocks(**options)
        ]

    def assert_in_order(self, **options):
        assert flat(self.blocks(**options)) == list(range(len(self.texts)))


def flat(blocks):
    return [word for block in blocks for row in block for line in row for word in line]


@given(seeds, st.integers(0, 120), st.booleans())
def test_any_quads_come_back_once_each(seed, count, read):
    quads, rng = crowd(seed, count)[0], random.Random(seed)
    quads[: count // 10] = quads[: count // 10, :1]
    texts = [rng.choice(["a", "Word.", "12", "", "שלום"]) if read else None for _ in quads]
    blocks = arrange(quads, texts)
    assert sorted(flat(blocks)) == list(range(count))
    assert all(block and all(row and all(row) for row in block) for block in blocks)


@given(seeds)
def test_overprinted_columns_of_any_size_come_back_once_each(seed):
    page = Page(seed)
    for _ in range(10):
        place = page.rng.uniform(0, 60), page.rng.uniform(0, 60)
        page.prose(*place, page.rng.uniform(7, 25), page.rng.randint(1, 12))
        page.line("Some Title", page.rng.uniform(0, 60), page.rng.uniform(0, 60), size=2)
    assert sorted(flat(page.blocks())) == list(range(len(page.texts)))


@given(seeds, st.integers(1, 60))
def test_the_neighbour_search_equals_a_plain_one(seed, count):
    rng = np.random.default_rng(seed)
    left, y, x, top = rng.uniform(0, 900, (4, count))
    right, x_end, bottom = np.array([left, x, top]) + rng.uniform(0, 300, (3, count))
    boxes = Boxes(left, right, y, np.full(count, 5.0), np.zeros(count))
    meets = (left <= x_end[:, None]) & (right >= x[:, None])
    expected = np.argwhere(meets & (y >= top[:, None]) & (y < bottom[:, None]))
    assert sorted(np.transpose(boxes.within(x, top, x_end, bottom)).tolist()) == expected.tolist()


@given(
    seeds, st.integers(2, 4), st.floats(1, 3), st.floats(-180, 180), st.booleans(), st.booleans()
)
def test_columns_under_a_heading_are_read_in_turn(seed, count, gutter, degrees, justify, read):
    page = Page(seed)
    page.line("A heading across the columns", 0, 0, size=2)
    for column in range(count):
        page.prose(column * (18 + gutter), 3, 18, 12, justify)
    page.assert_in_order(degrees=degrees, read=read)


@given(st.floats(-180, 180))
def test_a_sign_is_read_by_lines_at_any_angle(degrees):
    page = Page()
    for y, line in enumerate(["NO PARKING HERE", "AT ANY TIME"]):
        page.line(line, 0, 1.4 * y)
    assert page.text(degrees=degrees) == [["NO PARKING HERE", "AT ANY TIME"]]


def test_two_signs_side_by_side_are_not_read_across():
    page = Page()
    for y, line in enumerate(["GRAND", "HOTEL"]):
        page.line(line, 0, 3.5 * y, size=3)
    for y, line in enumerate(["Deliveries", "use the", "rear door"]):
        page.line(line, 20, 1.5 + 1.3 * y)
    assert page.text() == [["GRAND", "HOTEL"], ["Deliveries", "use the", "rear door"]]


def test_columns_photographed_at_an_angle_keep_their_order():
    page = Page()
    for column in range(3):
        for paragraph in range(5):
            page.prose(19 * column, 12 * paragraph, 18, 8)
    page.assert_in_order(lean=1e-4)


def test_an_article_ends_before_the_headline_of_the_next():
    page = Page()
    for y in (0, 20):
        page.line("Short title", 0, y, size=2)
        for column in range(3):
            page.prose(19 * column, y + 3, 18, 12)
    page.assert_in_order()


def test_a_header_comes_first_and_a_footer_last():
    page = Page()
    page.row(["The Journal", "March issue"], [0, 30], 0)
    page.prose(0, 3, 18, 12)
    page.prose(19, 3, 18, 12)
    page.row(["Printed weekly", "Page 12"], [0, 30], 20)
    page.assert_in_order()


def test_a_pull_quote_follows_the_columns_that_wrap_around_it():
    page = Page()
    for x, narrowed in ((0, 0), (21, 28)):
        page.prose(x, 0, 20, 8, closes=False)
        page.prose(narrowed, 10, 13, 6, opens=False, closes=False)
        page.prose(x, 17.5, 20, 8, opens=False)
    page.line("Words to live by", 14.5, 11.5, size=1.5)
    page.line("set large here", 15.5, 13.5, size=1.5)
    page.assert_in_order()


def test_columns_jump_over_a_picture_and_its_caption():
    page = Page()
    for x in (0, 19):
        page.prose(x, 0, 18, 8, closes=False)
        page.prose(x, 25, 18, 8, opens=False)
    page.line("The harbour at dawn, seen from the northern end of the market.", 0, 22, size=0.9)
    page.assert_in_order()


def test_a_sidebar_is_read_apart_from_the_text():
    page = Page()
    page.prose(0, 0, 30, 16)
    for row, line in enumerate(
        ["Key facts", "Founded in spring", "Two halls", "Open daily", "Free"]
    ):
        page.line(line, 33, 4 + 1.25 * row)
    page.assert_in_order()


def test_a_drop_cap_starts_the_first_line():
    page = Page()
    page.line("T", 0, 0, size=3.5)
    page.prose(2, 0, 16, 3, opens=False, closes=False)
    page.prose(0, 3.75, 18, 3, opens=False)
    page.assert_in_order()
    assert [len(block) for block in page.blocks()] == [6]


def test_an_indent_or_a_blank_line_starts_a_paragraph():
    page = Page()
    page.prose(0, 0, 20, 4)
    page.prose(1.5, 5, 18.5, 1, closes=False)
    page.prose(0, 6.25, 20, 4, opens=False)
    page.prose(0, 12.5, 20, 3)
    assert [len(block) for block in page.blocks()] == [4, 5, 3]


@pytest.mark.parametrize("degrees", [0, 2, -7, 90])
def test_a_table_is_one_block_of_rows_of_cells(degrees):
    rows = [
        ["Item", "Qty", "Amount"],
        *([f"Green tea no {n}", str(n), f"{n}4.50"] for n in range(6)),
    ]
    page = Page()
    for number, cells in enumerate(rows):
        page.row(cells, [0, 12, 16], 1.5 * number)
    assert page.text(degrees=degrees) == [["\t".join(cells) for cells in rows]]


def test_amounts_stay_in_the_row_of_their_wrapped_descriptions():
    page = Page()
    for entry in range(4):
        y = 7.5 * entry
        page.line(f"A-{entry}00", 0, y)
        for row in range(5):
            for x in (5, 22):
                page.prose(x, y + 1.25 * row, 15, 1, justify=False, opens=not row, closes=row == 4)
            if not row:
                page.line("129.00", 40, y)
    page.assert_in_order()


def test_a_table_across_two_columns_is_not_cut_by_their_gutter():
    page = Page()
    page.prose(0, 0, 18, 10)
    page.prose(19, 0, 18, 10)
    for number in range(4):
        page.row(["North", "12.50", "13.75", "99.10"], [0, 10, 21, 31], 14 + 1.25 * number)
    page.assert_in_order()


def test_a_credit_up_the_margin_comes_after_the_page():
    page = Page()
    page.prose(0, 0, 18, 8)
    count = len(page.quads)
    page.line("Photograph courtesy", -10, -2)
    page.quads[count:] = [quad[:, ::-1] * (1, -1) for quad in page.quads[count:]]
    page.assert_in_order()


def test_right_to_left_lines_keep_their_latin_names_in_order():
    page = Page()
    page.line("היום New York אל נסענו", 0, 0)
    page.line("מאוד 25 טוב", 5, 1.3)
    assert page.text() == [["נסענו אל New York היום", "טוב 25 מאוד"]]


def test_a_large_word_beside_a_menu_is_no_cell_but_a_large_total_is():
    menu = Page()
    for y, line in enumerate(["Espresso 2.40", "Fresh bread", "Soup of the day"]):
        menu.line(line, 0, 1.5 * y)
    menu.line("OPEN", 14, 1, size=2)
    assert menu.text() == [["Espresso 2.40", "Fresh bread", "Soup of the day"], ["OPEN"]]
    bill = Page()
    bill.line("Total", 0, 0.5)
    bill.line("12.50", 14, 0, size=2)
    assert bill.text() == [["Total\t12.50"]]
