#!/bin/sh
# Makes docs/weibull.png: the top of the first page of the Weibull family's sheet. Needs pdflatex and pdftoppm.
set -eu
cd "$(dirname "$0")/.."
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
symgeom derive examples/weibull.toml --out "$out" --pdf --width two-column >/dev/null
pdftoppm -png -gray -singlefile -r 160 -x 100 -y 130 -W 1130 -H 717 "$out/weibull.pdf" docs/weibull
