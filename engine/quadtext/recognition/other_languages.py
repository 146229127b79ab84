"""Languages in the scripts that only an added recogniser reads."""

from quadtext.recognition.alphabet import script_of

# By BCP 47 code: common letters, which a recogniser of the language must have.
SAMPLES = {
    "am": "ሀለመረሰበተነአ",
    "ar": "ابتةعلمنهوي",
    "bn": "অকতনবমরল",
    "fa": "ابپچژکگلمنی",
    "gu": "અકતનમરલ",
    "he": "אבהוילמםרשת",
    "hi": "अकतनमरलह",
    "hy": "աեիկմնոր",
    "ja": "のにはをアスン日本語",
    "ka": "აეილმნორს",
    "km": "កតនមរលស",
    "kn": "ಅಕತನಮರಲ",
    "ko": "가는다를에의이한",
    "lo": "ກງດນມລອ",
    "ml": "അകതനമരല",
    "mr": "अकतनमरलळ",
    "my": "ကတနမရလသ",
    "ne": "अकतनमरलह",
    "pa": "ਅਕਤਨਮਰਲ",
    "si": "අකතනමරල",
    "ta": "அகதநமரல",
    "te": "అకతనమరల",
    "th": "กงดนมรอเ",
    "ug": "ابپچڭگلمنۇې",
    "ur": "ابپٹڈکگںہیے",
    "zh": "的一是不人中这个们",
    "zh-Hant": "的一是不人中這個們",
}
# What Unicode's names call the other letters that go with Chinese characters.
_WITH_HAN = {"CJK", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH", "KATAKANA-HIRAGANA"}
UNSPACED = _WITH_HAN | {"HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR"}
"""The scripts that put no spaces between words."""


def scripts_in(code: str) -> set[str | None]:
    """The scripts that a language is written in, as `script_of` names them."""
    scripts = set(map(script_of, SAMPLES[code]))
    return scripts | _WITH_HAN if scripts & {"CJK", "HANGUL"} else scripts
