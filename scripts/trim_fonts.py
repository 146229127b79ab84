"""Copy fonts in a form that packs small: trim_fonts.py FONTS TEXTS OUT.

Fonts of scripts that training never draws are left out, large ones keep only the characters that
it draws, and web fonts are decompressed so that one archive can compress them together.
"""

import sys
from pathlib import Path

from fontTools.subset import Options, Subsetter
from fontTools.ttLib import TTFont

from quadtext.recognition.alphabet import Alphabet
from quadtext.training.synthetic.prose import Prose, read_texts

LARGE_BYTES = 1_500_000

fonts, texts, out = map(Path, sys.argv[1:])
alphabet = Alphabet()
prose = Prose(alphabet, read_texts([texts]))
words = (word for language in set(prose.unknown_languages) for word in prose.words(language))
drawn = {ord(character) for word in words for character in word} | set(map(ord, alphabet.classes))
letters = {code for code in drawn if chr(code).isalpha()}
out.mkdir(parents=True, exist_ok=True)
for path in sorted(fonts.iterdir()):
    font = TTFont(path, fontNumber=0, lazy=True, recalcBBoxes=False)
    if len(letters.intersection(font.getBestCmap() or ())) < 5:
        continue
    if path.stat().st_size > LARGE_BYTES:
        subsetter = Subsetter(Options(notdef_outline=True, name_IDs=["*"]))
        subsetter.populate(unicodes=drawn)
        subsetter.subset(font)
    else:
        font = TTFont(path, fontNumber=0, lazy=True)  # Tables that were never read are copied.
    font.flavor = None
    font.save(out / path.with_suffix(".ttf").name)
