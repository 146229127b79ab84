# ruff: noqa: SIM905
"""What business forms, memos and till receipts say."""

import random

from quadtext.training.synthetic import fields
from quadtext.training.synthetic.prose import Prose
from quadtext.training.synthetic.texts import label_casing

_LABELS = """
To From Date Subject Re cc Attn Fax Phone Tel. Ext. Name Title Company Address City State Zip No.
Page Pages Dept. Division Account Project Code Brand Product Description Quantity Amount Total Cost
Budget Signature Approved Received Requested By Comments Remarks Type Size Number Sample Test Item
Yes No Other Time Period Location Region Contact Prepared Authorized Submitted Purpose Status Ref.
""".split()
_ABBREVIATIONS = """
Inc. Co. Corp. Ltd. Mr. Mrs. Ms. Dr. Jr. Ph.D. St. Ave. Rd. Blvd. P.O. U.S. N.Y. N/A a.m. p.m. A.M.
P.M. etc. e.g. vs. approx. Est. Mfg. R&D & # % (s) w/ c/o lbs. mg mm oz. Jan. Feb. Aug. Sept. Oct.
Nov. Dec. January March April June July X x
""".split()
_FIELDS = """
#/##/## ##/##/## #/#/## ##-##-## #-##-## 19## ##,_19## (###)_###-#### ###-###-#### ###/###-####
###-#### ##### #####-#### ######## $#,###.## $##,### $###.## ##.#% #.## .### ##.# #. (#) #) @. @.@.
@@ @@@ @@@@ @-### ###-## @@-#### #:## ##:## P.0## ###'s #"
""".split()
_TILL_LABELS = """
Total Subtotal Sub-total Tax VAT GST Cash Change Card Visa Balance Due Discount Savings Tip Amount
Qty Item Net Tender Paid Rounding Summe MwSt TVA Totale IVA
""".split()
_PRICES = (
    "#.## #.## #.## ##.## ##.## #.#9 #.#0 ##.00 0.## ###.## #,## ##,## #,###.## ##.000".split()
)


def form_line(rng: random.Random, prose: Prose, length: int) -> str:
    """Labels, names, fields and prose, of about so many characters."""
    casing = label_casing(rng)
    parts: list[str] = []
    while len(" ".join(parts)) < length:
        kind = rng.random()
        if kind < 0.22:
            part = casing(rng.choice(_LABELS)) + rng.choice(["", ":", ":"])
        elif kind < 0.42:
            part = fields.filled(rng, rng.choice(_FIELDS))
        elif kind < 0.5:
            part = rng.choice(_ABBREVIATIONS)
        elif kind < 0.6:  # Rare words stand in for surnames.
            initials = fields.filled(rng, rng.choice(["@._@._", "@._", "@.@._", ""]))
            part = initials + casing(rng.choice(prose.words("en")).capitalize())
        elif kind < 0.8:
            part = casing(prose.word(rng, "en")) + rng.choice([*"::,./", "(s)", *[""] * 14])
        else:
            part = prose.phrase(rng, "en", rng.randint(1, length))
        parts.append(part)
    return " ".join(parts)


def receipt_line(rng: random.Random, prose: Prose) -> str:
    """An item or a total, its price, or both."""
    price = fields.filled(rng, rng.choice(_PRICES))
    price = rng.choice([*[""] * 8, *"$$$£€-@", "-$", "$ "]) + price
    price += rng.choice([*[""] * 12, "-", " €", "*", " *", *(" " + flag for flag in "ABFNTX"), "T"])
    kind = rng.random()
    if kind < 0.3:
        return price
    casing = rng.choice([str.upper, str.upper, str.title])
    if kind < 0.5:
        return casing(rng.choice(_TILL_LABELS)) + rng.choice([" ", " ", ": ", " : "]) + price
    # Tills cut words short, and drop their vowels.
    words = [prose.word(rng, "en")[: rng.randint(3, 9)] for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.3:
        words = [word[0] + word[1:].translate(dict.fromkeys(b"aeiou")) for word in words]
    count = fields.filled(rng, rng.choice(["", "", "", "#_", "1_", "#x_", "#_x_", "######_"]))
    return count + casing(" ".join(words)) + (" " + price) * (kind < 0.8)
