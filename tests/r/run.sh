#!/bin/bash
# Build the R package, check it, install it outside the checkout, and run its tests.
# Usage: run.sh PYTHON, where PYTHON has tauforest. If the R on the PATH lacks what is needed,
# conda-forge's is installed into the user's cache folder, once.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
# The folder is resolved and the link is not, since a virtual environment's Python is a link.
RETICULATE_PYTHON=$(cd "$(dirname "${1:?usage: run.sh PYTHON}")" && pwd)/$(basename "$1")
own_r=${XDG_CACHE_HOME:-$HOME/.cache}/tauforest-r

has_r() {
    Rscript -e 'for (name in c("generics", "png", "survival", "testthat")) find.package(name)' \
        -e 'stopifnot(getRversion() >= "4.3", packageVersion("reticulate") >= "1.43")' &>/dev/null
}

has_r || PATH=$own_r/bin:$PATH
if ! has_r; then
    if ! conda=$(type -P micromamba || type -P mamba || type -P conda); then
        echo "Install R with generics, survival, testthat and reticulate 1.43 or newer," \
            "or else micromamba, with which this script does so." >&2
        exit 1
    fi
    "$conda" create --yes --quiet --prefix "$own_r" --override-channels --channel conda-forge \
        r-base r-generics 'r-reticulate>=1.43' r-survival r-testthat
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir library
export RETICULATE_PYTHON R_LIBS=$work/library${R_LIBS:+:$R_LIBS}

R CMD build "$here/../../src/r"
# With no repositories, the check needs no network.
echo 'options(repos = character())' >profile
R_PROFILE_USER=$work/profile R CMD check --no-manual tauforest_*.tar.gz
if grep -E '^Status: .*(ERROR|WARNING)' tauforest.Rcheck/00check.log; then
    exit 1
fi
R CMD INSTALL --library=library tauforest_*.tar.gz

cp "$here"/*.R "$here/reference.py" "$here/../../docs/r.md" .
"$(dirname "$RETICULATE_PYTHON")/tauforest" example rotterdam.csv
"$RETICULATE_PYTHON" reference.py
TESTTHAT_EDITION=3 Rscript -e 'testthat::test_dir(".", reporter = "check", stop_on_warning = TRUE)'
