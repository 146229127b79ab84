# ruff: noqa: RUF001
"""The languages that quadtext knows of, each with its script and its letters."""

from dataclasses import dataclass
from string import ascii_lowercase
from typing import Literal

Script = Literal["LATIN", "CYRILLIC", "GREEK"]
"""The first word of the Unicode names of its letters."""

# By BCP 47 code: the small letters that each language adds to a to z.
_LATIN = {
    "az": "çəğıöşü",
    "br": "âêîñôùûü",
    "bs": "čćđšž",
    "ca": "àçèéíïòóúü",
    "cs": "áčďéěíňóřšťúůýž",
    "cy": "àáâäèéêëìíîïòóôöùúûüŵýŷÿ",
    "da": "åæéø",
    "de": "äéöüß",
    "dsb": "čćěłńóŕšśžź",
    "en": "",
    "es": "áéíñóúü",
    "et": "äõöšüž",
    "eu": "çñü",
    "fi": "åäö",
    "fo": "áæðíóøúý",
    "fr": "àâæçèéêëîïôœùûüÿ",
    "fy": "âäéêëïôöúûü",
    "ga": "áéíóú",
    "gd": "àèìòù",
    "gl": "áéíïñóúü",
    "hr": "čćđšž",
    "hsb": "čćěłńóřšžź",
    "hu": "áéíóöőúüű",
    "is": "áæðéíóöúýþ",
    "it": "àèéìíîòóùú",
    "la": "",
    "lb": "äéëöü",
    "lt": "ąčėęįšųūž",
    "lv": "āčēģīķļņšūž",
    "mt": "àċèġħìòùż",
    "nb": "àåæéòóôø",
    "nl": "áäèéëíïóöúü",
    "nn": "àåæéòóôø",
    "no": "àåæéòóôø",
    "oc": "àáçèéíïòóúü",
    "pl": "ąćęłńóśźż",
    "pt": "àáâãçéêíóôõú",
    "rm": "àèéìòöùü",
    "ro": "ăâîșțşţ",
    "se": "áčđŋšŧž",
    "sk": "áäčďéíĺľňóôŕšťúýž",
    "sl": "čćđšž",
    "sq": "çë",
    "sr-Latn": "čćđšž",
    "sv": "åäéö",
    "tr": "âçğıîöşûü",
    "vi": "àáảãạăằắẳẵặâầấẩẫậđèéẻẽẹêềếểễệìíỉĩịòóỏõọôồốổỗộơờớởỡợùúủũụưừứửữựỳýỷỹỵ",
}
_CYRILLIC = {
    "be": "абвгдеёжзійклмнопрстуўфхцчшыьэюя",
    "bg": "абвгдежзиѝйклмнопрстуфхцчшщъьюя",
    "mk": "абвгдѓеѐжзѕиѝјклљмнњопрстќуфхцчџш",
    "ru": "абвгдеёжзийклмнопрстуфхцчшщъыьэюя",
    "sr": "абвгдђежзијклљмнњопрстћуфхцчџш",
    "uk": "абвгґдеєжзиіїйклмнопрстуфхцчшщьюя",
}
_GREEK = {"el": "αάβγδεέζηήθιίϊΐκλμνξοόπρσςτυύϋΰφχψωώ"}


@dataclass(frozen=True, slots=True)
class Language:
    """`letters` holds both cases."""

    script: Script
    letters: str


def _language(script: Script, small: str) -> Language:
    capitals = "".join(c.upper() for c in small if len(c.upper()) == 1) + "İ" * ("ı" in small)
    return Language(script, "".join(dict.fromkeys(small + capitals)))


LANGUAGES = {
    **{code: _language("LATIN", ascii_lowercase + more) for code, more in _LATIN.items()},
    **{code: _language("CYRILLIC", letters) for code, letters in _CYRILLIC.items()},
    **{code: _language("GREEK", letters) for code, letters in _GREEK.items()},
}
