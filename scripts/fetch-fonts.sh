#!/usr/bin/env bash
# Puts the openly licensed fonts that training draws from in ~/.cache/quadtext/fonts.
# Needs Debian's apt-get and dpkg-deb, and npm. Installs nothing, so it needs no root.
set -euo pipefail
lists=$(cd "$(dirname "$0")" && pwd)
fonts=${1:-$HOME/.cache/quadtext/fonts}
mkdir -p "$fonts"
fonts=$(cd "$fonts" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Not every Debian release has every package.
comm -12 <(xargs -n1 <"$lists/fonts-debian.txt" | sort) <(apt-cache pkgnames fonts- | sort) |
    xargs apt-get download -qq
for package in *.deb; do dpkg-deb -x "$package" unpacked; done
find unpacked -type f \( -name '*.ttf' -o -name '*.otf' -o -name '*.ttc' \) -exec mv -t "$fonts" -n {} +

# Version 6 of these packages has other subsets and no WOFF files.
xargs printf '@fontsource/%s@<6\n' <"$lists/fonts-fontsource.txt" | xargs -n 20 -P 4 npm pack --silent >/dev/null
for package in *.tgz; do tar xzf "$package"; done
subsets='latin|latin-ext|vietnamese|cyrillic|greek'
find package -regextype egrep -regex ".*-($subsets)-([34679]00-normal|[47]00-italic)\.woff" \
    -exec mv -t "$fonts" {} +
echo "$(find "$fonts" -type f | wc -l) fonts are in $fonts"
