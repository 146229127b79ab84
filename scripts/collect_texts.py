"""collect_texts.py ROOT OUT: a text file for each language of some unpacked Debian packages."""

import gettext
import random
import re
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

MOST_LINES = 30_000
# Keyboard accelerators, format strings and markup.
NOT_TEXT = re.compile(r"\(_.\)|_|%[\d$.'-]*l*[a-zA-Z]|<[^>]*>|\{[^}]*\}")
NAMES = {"zh_CN": "zh", "sr@latin": "sr-Latn"}
LANGUAGES = """
ar az be bg br bs ca cs cy da de el es et eu fa fi fo fr fy ga gd gl he hi hr hu hy is it ja ka ko
lt lv mk mt nb nl nn oc pl pt ro ru sk sl sq sr sr@latin sv th tr uk vi zh_CN
""".split()  # noqa: SIM905


def lines_of(paths: Iterable[Path]) -> list[str]:
    return [
        line
        for p in sorted(paths)
        if p.is_file()
        for line in p.read_text("utf-8", "ignore").splitlines()
    ]


def collect(root: Path) -> dict[str, list[str]]:
    texts = defaultdict(list)
    for language in LANGUAGES:
        for path in sorted(root.glob(f"usr/share/locale/{language}/*/*.mo")):
            if path.stem.startswith("iso") and path.stem != "iso_3166-1":
                continue
            with path.open("rb") as file:
                catalogue = gettext.GNUTranslations(file)._catalog
            for source, message in catalogue.items():
                if source and source != message:
                    texts[NAMES.get(language, language)] += NOT_TEXT.sub("", message).splitlines()
    fortunes = root.glob("usr/share/games/fortunes/*.u8")
    texts["en"] = [
        line for line in lines_of(p for p in fortunes if "art" not in p.name) if len(line) > 20
    ]
    for paths in (
        Path(sysconfig.get_path("stdlib")).glob("*.py"),
        root.glob("usr/include/linux/[a-f]*.h"),
        root.glob("usr/share/javascript/jquery/jquery.js"),
        root.glob("usr/share/bash-completion/completions/[a-c]*"),
    ):
        lines = [line for line in lines_of(paths) if re.search(r"[=(\[]", line)]
        texts["code"] += random.Random(0).sample(lines, min(len(lines), 12_000))
    return texts


if __name__ == "__main__":
    root, out = map(Path, sys.argv[1:])
    out.mkdir(parents=True, exist_ok=True)
    for name, lines in collect(root).items():
        kept = sorted(
            {" ".join(line.split()) for line in lines if line.expandtabs().isprintable()} - {""}
        )
        random.Random(0).shuffle(kept)
        (out / f"{name}.txt").write_text("\n".join(kept[:MOST_LINES]) + "\n", "utf-8")
    print(f"{len(list(out.glob('*.txt')))} texts are in {out}")
