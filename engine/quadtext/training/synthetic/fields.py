# ruff: noqa: RUF001, SIM905
"""Made-up amounts, dates, codes, plates and terminal lines, in which every character counts."""

import random
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

# In a form, each of these stands for a random one of its characters.
_POOLS = {
    "#": "0" + digits,
    "@": ascii_uppercase,
    "&": ascii_lowercase,
    "?": ascii_uppercase + digits + "O0I1",
    "~": digits + "abcdef",
}
_SIGNS_BEFORE = [*"$$$$$$€€€£££¥₹₺₩", "R$", "RM", "US$", "CHF ", "EUR ", "USD ", "$ ", "€ ", "RM "]
_SIGNS_AFTER = [
    *"€%%%₽₴₫¢‰",
    " €",
    " €",
    " %",
    " zł",
    " Kč",
    " kr",
    " Ft",
    " ₽",
    " EUR",
    " CR",
    " T",
]
_UNITS = "kg g ml l km m cm mm m² m³ °C °F kWh MB GB ms W V x k M".split()
_DATES = """
##/##/20## ##/##/## #/#/20## ##.##.20## 20##-##-## ##-##-20## ##:## #:## ##:##:## #:##am #:##PM
20##-##-##T##:##:##Z 19## 20## Q#/20## 19##–20## ##–## ##-## #:##-##:## 20##/##
""".split()
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_CODES = """
????-????-???? @@-###### @@@-##### INV-20##-#### ############# ###-##-#### ###.###.#.##
##.#.##.###:#### v#.##.# #.#.# ~~~~~~~ ~~~~~~~~-~~~~-~~~~ 0x~~~~~~~~ ~~:~~:~~:~~ ****####
1Z??????#### @@##_????_####_####_## (###)_###-#### +##_###_###_#### +#-###-###-####
####_####_####_#### @#@_#@# ###-####### #/## [##] (#) (&) §_## №_### #×## #_x_## ±#.# ≤## ≥#.# #½ #¼
#¾ #.#e-## ##°##'##" @@/##/####
""".split()
_PLATES = """
@@##_@@@ @@-###-@@ @_@@_#### #@@@### @@@-#### @@@_### ####_@@@ ##-@@@-# @@_##### @###@@ @@@#@##
##_@@_#### @@_##_@@_#### ??????? @@@#### ###_@@@ @@·###·@@ @@_@_### @@@_@@_## @@_###@@
@@_###_@@ @@@_#### #@@_#### @#_#### ###-@@@ ##-@@-## #-@@@-### @@_####_@@
???_??? ?????? @##_@@@ @@-##-@@
""".split()
# Here ^ stands for a word, # for a digit, and nothing else for anything.
_TERMINAL = r"""-rw-r--r-- # ^ ^ ####
drwxr-xr-x # root root 4096 ^
lrwxrwxrwx # ^ -> ../^
^@^-##:~/^$ ^ -la
$ ^ --^=## | ^ -n && ^
/usr/^/^/^.so.#
C:\^\^\^.txt
[20##-##-## ##:##:##] INFO ^
^.py:###: ^_^: ^
GET /^/##?^=#&^ HTTP/1.1 #0#
{"^": ##.#, "^": ["^"]}
<^ ^="^">^</^>
^ => ^[#] != ^(#);
^.^@^.com
https://^.org/^/####
`^` *^* ~/.^""".splitlines()
_SEPARATORS = [*"---–—/|:&+=•·×*@x→", "...", "->"]


def filled(rng: random.Random, form: str) -> str:
    """The form with its marks drawn from their pools, and its underscores as spaces."""
    return "".join(rng.choice(_POOLS.get(mark, mark)) for mark in form).replace("_", " ")


def number(rng: random.Random) -> str:
    """Unsigned, in one of the world's formats."""
    marks = rng.choice([",.", ",.", ",.", ".,", ".,", " ,", "'.", "_.", "_.", "_,"])
    group, point = marks[0], marks[1]
    whole = f"{int(10 ** (rng.choice([2, 3, 3, 5, 8]) * rng.random())) - (rng.random() < 0.3):,}"
    decimals = filled(rng, rng.choice(["", "", "#", "##", "##", "##", "#0", "00", "99", "###"]))
    return whole.replace(",", group.strip("_")) + (point + decimals) * bool(decimals)


def amount(rng: random.Random) -> str:
    text, kind = number(rng), rng.random()
    sign = rng.choice(["", "", "", "", "-", "-", "+"])
    if kind < 0.35:
        currency = rng.choice(_SIGNS_BEFORE)
        text = currency + sign + text if rng.random() < 0.2 else sign + currency + text
    elif kind < 0.55:
        text = sign + text + rng.choice(_SIGNS_AFTER)
    elif kind < 0.62:
        text = sign + text + rng.choice(["", " "]) + rng.choice(_UNITS)
    else:
        text = text + sign if rng.random() < 0.1 else sign + text
    return f"({text})" if not sign and rng.random() < 0.07 else text


def date(rng: random.Random) -> str:
    if rng.random() < 0.8:
        return filled(rng, rng.choice(_DATES))
    return filled(rng, rng.choice(["##_{}_20##", "{}_#,_20##", "##-{}-##"])).format(
        rng.choice(_MONTHS)
    )


def code(rng: random.Random) -> str:
    kind = rng.random()
    if kind < 0.45:
        return filled(rng, "?" * rng.randint(4, 12))
    if kind < 0.57:
        return "".join(rng.choices(ascii_letters + 2 * digits + "Il1O0", k=rng.randint(5, 20)))
    return "#" * (rng.random() < 0.05) + filled(rng, rng.choice(_CODES))


def plate(rng: random.Random) -> str:
    return filled(rng, rng.choice(_PLATES))


def value(rng: random.Random) -> str:
    return rng.choices([amount, date, code, plate], [0.52, 0.14, 0.3, 0.04])[0](rng)


def separator(rng: random.Random) -> str:
    """A sign that stands between spaces."""
    return rng.choice(_SEPARATORS)


def machine_readable(rng: random.Random, names: list[str]) -> str:
    """A stretch of a passport's machine-readable zone."""
    line = rng.choice(
        [
            filled(rng, "P<@@@") + "<<".join(names).upper(),
            filled(rng, "??#######<#@@@#######@#######" + "?" * rng.randint(0, 9)),
        ]
    ).ljust(42, "<") + rng.choice(["<<", filled(rng, "##")])
    start = rng.randint(0, 20)
    return line[start : start + rng.randint(16, 44)]


def terminal(rng: random.Random, words: list[str]) -> str:
    """A line of a shell, a log or a configuration file, with some of the words in it."""
    pools = {"^": words, "#": list(digits)}
    return "".join(rng.choice(pools.get(mark, [mark])) for mark in rng.choice(_TERMINAL))
