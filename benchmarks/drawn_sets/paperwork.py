# ruff: noqa: RUF001
"""Typewritten forms that have been faxed, and statements with what a detector tends to miss."""

import html
import random
import string
from dataclasses import replace

import cv2
import numpy as np

from benchmarks.drawn_sets.browser import Browser, words
from benchmarks.drawn_sets.drawing import Drawing, grain
from benchmarks.typeset_pages import SENTENCES

# US Letter, in CSS pixels of 1/96 inch.
_PAGE = 816, 1056
_TITLES = (
    "PURCHASE REQUISITION|FACSIMILE TRANSMITTAL SHEET|SAMPLE REQUEST FORM|Project Authorization"
    "|QUARTERLY PROGRESS REPORT|Change of Specification|TRAVEL EXPENSE VOUCHER|Shipping Order"
)
_THINGS = (
    "Corrugated cartons|Filter paper, 85 mm|Display racks (wire)|Freight & handling|Lab. supplies"
    "|Printing - 4 color|Coupon redemption|Solvent, 5 gal.|Field interviews|Postage|Overtime|N/A"
)
_OFFICES = (
    "Quality Assurance|Accounts Payable|R&D Center|Eastern Region|Legal Dept.|Plant No. 2"
    "|Marketing Research|Traffic Division|Office of the Controller|Purchasing"
)
_PLACES = "Dayton, OH|Macon, Georgia|New York, N.Y.|Tulsa, Okla.|Fresno, CA|Albany, NY"
# Each field's captions, and the forms of its values, in which # is a digit and @ a capital.
_FIELDS = {
    "TO:|FROM:|cc:|Department:|Requested by:|Approved by|Attn:": _OFFICES,
    "DATE:|Date Required|Effective Date:|Rec'd": "#/1#/9#|1#/2#/8#|March #, 198#|2#-Oct-9#",
    "FAX NO.:|Telephone:|Phone #": "(###) ###-####|###/###-####|###-#### Ext. ###",
    "Account No.|P.O. Number:|Code:|Ref.|Lot No.": "@@-#####|####-###|@###-@#|#######|##.###@",
    "Amount:|Est. Cost|BUDGET:|Balance": "$#,###.##|$##,###|###.##|($###.##)|$#.# MM",
    "Quantity:|Weight|Pages (incl. cover):|Moisture": "#|##|#,### lbs.|##.#%|#.## mg|## cases",
    "Ship to:|Location|ADDRESS:": _PLACES,
    "SUBJECT:|Description:|Item|RE:": _THINGS,
}


def choice(rng: random.Random, choices: str) -> str:
    return rng.choice(choices.split("|"))


def filled(rng: random.Random, forms: str) -> str:
    """One of the forms, with a digit for each # and a capital for each @."""
    kinds = {"#": string.digits, "@": string.ascii_uppercase}
    return "".join(rng.choice(kinds.get(each, each)) for each in choice(rng, forms))


def _prose(rng: random.Random, count: int) -> str:
    return " ".join(" ".join(rng.choices(SENTENCES, k=count)).split()[:count])


def form(rng: random.Random, browser: Browser) -> Drawing:
    """At 90 dpi."""
    typing = browser.font(rng, "typewriter") + f"font-size:{rng.uniform(12, 14.5)}px"
    printing = browser.font(rng, rng.choice(["print", "heading"]))
    wear, casing = rng.uniform(0.1, 0.5), rng.choice([str, str, str.upper])

    def struck(letter: str) -> str:
        style = f"position:relative;top:{rng.gauss(0, wear)}px;opacity:{1 - wear * rng.random()}"
        return f"<span style='{style}'>{html.escape(letter)}</span>"

    def typed(text: str) -> str:
        each = (f"<w>{''.join(map(struck, word))}</w>" for word in casing(text).split())
        return f"<span style='{typing}'>{' '.join(each)}</span>"

    def field(width: int) -> str:
        captions, forms = rng.choice(list(_FIELDS.items()))
        rule = f"flex:1;padding-left:{rng.randint(3, 20)}px;border-bottom:1px solid"
        sunk = f"position:relative;top:{rng.uniform(-2, 4)}px"
        value = f"<div style='{rule}'><div style='{sunk}'>{typed(filled(rng, forms))}</div></div>"
        style = f"display:flex;gap:6px;align-items:end;width:{width}%;height:31px;padding-right:9px"
        return f"<div style='{style}'><div>{words(choice(rng, captions))}</div>{value}</div>"

    def fields() -> str:
        width = rng.choice([50, 50, 100])
        rows = "".join(field(width) for _ in range(rng.randint(3, 5) * 100 // width))
        return f"<div style='display:flex;flex-wrap:wrap'>{rows}</div>"

    def table() -> str:
        columns = {"Item": _THINGS, "Qty.": "#|##|#,###", "Unit Price": "$#.##|.###|##.##"}
        columns |= {"Stock No.": "@#-####|###-##", "Total": "$#,###.##|###.##|-##.##"}
        head = "".join(f"<td align=center>{words(name)}" for name in columns)
        rows = "".join(
            "<tr>" + "".join(f"<td>{typed(filled(rng, forms))}" for forms in columns.values())
            for _ in range(rng.randint(2, 5))
        )
        style = "width:100%;border-collapse:collapse;font:inherit;border-color:#000"
        return f"<table border=1 cellpadding=3 style='{style}'><tr>{head}{rows}</table>"

    def boxes() -> str:
        box = "display:inline-block;width:12px;height:12px;border:1px solid;margin:0 5px 0 22px"
        options = choice(
            rng, "Yes,No,Pending|Air,Rail,Truck,Pick-up|Urgent,For Review,Please Reply"
        )
        return "".join(f"<i style='{box}'></i>{words(each)}" for each in options.split(","))

    def remarks() -> str:
        caption = words(choice(rng, "REMARKS:|Comments:|Special Instructions|PURPOSE:"))
        return (
            f"{caption}<div style='margin:4px 30px'>{typed(_prose(rng, rng.randint(12, 40)))}</div>"
        )

    stamp = filled(
        rng, "0#/1#/9# 1#:2# FAX ### ### #### P.0#|JUN-1#-199# 0#:4# ###-###-#### P.0#/09"
    )
    title = browser.font(rng, "heading") + f"font-size:{rng.randint(15, 22)}px;text-align:center"
    parts = [
        f"<div style='{typing};font-size:11px;word-spacing:14px'>{words(stamp)}</div>",
        f"<div style='{title}'>{words(choice(rng, _TITLES))}</div>",
        *(part() for part in [fields, *rng.sample([fields, table, boxes, remarks], 4)]),
        f"<small>{words(_prose(rng, 22))} {words(filled(rng, 'Form ###-@ (Rev. #/8#)'))}</small>",
    ]
    style = f"{printing}font-size:{rng.uniform(11, 13.5)}px;padding:20px 70px;display:grid;gap:24px"
    body = "".join(f"<div>{part}</div>" for part in parts)
    page = browser.draw(f"<div style='{style}'>{body}</div>", *_PAGE)
    return _faxed(rng, page.skewed(rng.uniform(-1.2, 1.2))).scaled(90 / 192)


def _faxed(rng: random.Random, page: Drawing) -> Drawing:
    """Black or white, with specks and a streak. A fax's standard mode has half as many rows."""
    grey = cv2.GaussianBlur(np.float32(page.pixels[..., 1]), (0, 0), rng.uniform(0.6, 1.1))
    grey += 12 * grain(rng, grey.shape, 2) + 6 * grain(rng, grey.shape, 150)
    rows = cv2.resize(grey, None, fx=1, fy=rng.choice([0.5, 1]), interpolation=cv2.INTER_AREA)
    white = (rows > rng.uniform(165, 205)) & (grain(rng, rows.shape, 2.5) < rng.uniform(3.2, 4))
    white[:, rng.randrange(white.shape[1])] &= rng.random() < 0.6
    scan = cv2.resize(255 * np.uint8(white), page.size, interpolation=cv2.INTER_NEAREST)
    return replace(page, pixels=cv2.merge([scan] * 3))


def statement(rng: random.Random, browser: Browser) -> Drawing:
    """At 120 to 190 dpi, with lone signs, one-letter words, code and a machine-readable zone."""
    mono, colour = browser.font(rng, "typewriter"), choice(rng, "#123|#036|#612|#333")
    columns = {
        "#": "#|@",
        "Date": "202#-0#-1#|1#.0#.202#|# May",
        "Description": _THINGS,
        "Qty": "# x|#|-|# @",
        "Rate": "#.## %|#.#%|–|n/a",
        "Amount": "-$##.##|$ #,###.##|€ ##,##|(###.##)|+ #.##|£###.##|- ##.##",
    }
    head = "".join(f"<td>{words(name)}" for name in columns)
    rows = "".join(
        f"<tr style='background:{'#eee' if number % 2 else '#fff'}'>"
        + "".join(f"<td>{words(filled(rng, forms))}" for forms in columns.values())
        for number in range(7)
    )
    notes = [
        "Open #:00 - 1#:30 or see example.org/help?id=###",
        "Plan @ & plan @ : a total of # + # = ## a day",
        "I owe $ ## / month (see § # a)",
    ]
    code = "if (n <= ##) { total += a[i] * #; }|x = f(y, -#.#) / # ;|$ tar -xf v#.#.tgz && cd ~/src"
    zone = [
        ("P<" + filled(rng, "@@@@@@@@@<<@@@@@<@@@@")).ljust(44, "<"),
        filled(rng, "@#########@@@#######@#######") + "<" * 14 + filled(rng, "##"),
    ]
    listed = "".join(f"<div>{words('• ' + filled(rng, n))}</div>" for n in notes)
    body = f"""
    <div style='{browser.font(rng, "heading")}font-size:30px;color:{colour}'>
      {words(filled(rng, "Statement No. #####|Invoice @-####|Annex @ – Costs"))}</div>
    <div style='columns:2;text-align:justify'>{words(_prose(rng, 70))}</div>
    <table cellpadding=4 style='border-collapse:collapse;font:inherit'>
      <tr style='background:{colour};color:#fff'>{head}{rows}</table>
    <div>{listed}</div>
    <div style='{mono}background:#f3f3f3;padding:8px'>{words(filled(rng, code))}</div>
    <div style='{mono}font-size:19px'>{"<br>".join(map(words, zone))}</div>
    <small style='color:#666'>{words("* " + _prose(rng, 25))}</small>
    <div style='text-align:center'>{words(filled(rng, "#|- # -|# / 9"))}</div>"""
    style = f"font-size:{rng.uniform(12, 15)}px;line-height:1.45;padding:60px;display:grid;gap:26px"
    page = browser.draw(f"<div style='{browser.font(rng, 'print')}{style}'>{body}</div>", *_PAGE)
    return page.skewed(rng.choice([0, rng.uniform(-1, 1)])).scaled(rng.uniform(0.62, 1))
