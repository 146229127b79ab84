#!/usr/bin/env bash
# Puts the real text that training draws lines from in ~/.cache/quadtext/texts: message catalogues
# in many languages, English prose and source code. Needs Debian's apt-get and dpkg-deb, but no root.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)
texts=$(realpath -m "${1:-$HOME/.cache/quadtext/texts}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

apt-get download -qq gnome-control-center-data evolution-common gnucash-common libgtk-3-common \
    iso-codes fortunes linux-libc-dev libjs-jquery bash-completion
for package in *.deb; do dpkg-deb -x "$package" unpacked; done
python3 "$scripts/collect_texts.py" unpacked "$texts"
