"""Write the font of a searchable PDF's text: one glyph, half an em wide, that covers no area.

python scripts/make-blank-font.py engine/quadtext/outputs/pdf/blank.ttf
"""

import sys

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

# Viewers take a selection's box from the outline, so it is a line from corner to corner.
pen = TTGlyphPen(None)
pen.moveTo((0, -200))
pen.lineTo((500, 800))
pen.closePath()
glyphs = {".notdef": TTGlyphPen(None).glyph(), "blank": pen.glyph()}

font = FontBuilder(1000)
font.setupGlyphOrder(list(glyphs))
font.setupCharacterMap({})
font.setupGlyf(glyphs)
font.setupHorizontalMetrics(dict.fromkeys(glyphs, (500, 0)))
font.setupHorizontalHeader(ascent=800, descent=-200)
font.setupNameTable({"familyName": "QuadtextBlank", "styleName": "Regular"}, mac=False)
font.setupPost(keepGlyphNames=False)
font.save(sys.argv[1])
