#!/bin/bash
# Run the README's analysis, and the tests of files, folders and threads, on Windows Python under
# Wine. That Python is conda-forge's, with PyPI's wheels at the locked versions and no Snakemake.
# Usage: run.sh PYTHON [pytest's arguments, in place of those tests]. Needs x86-64, micromamba, and
# Debian's wine, wine64 and binutils-mingw-w64-x86-64. All else goes into a temporary folder.
set -euo pipefail

python=$1
shift
version=3.14
project=$(cd "$(dirname "$0")/../.." && pwd)
if [[ $# == 0 ]]; then
    set -- tests/test_{files,threads}.py tests/steps/test_{folder,progress,stored_folder}.py \
        tests/core/test_{cache,compiling}.py tests/cli/test_cli.py tests/storage/test_storage.py \
        tests/tables/test_{dates,read,round_trips,size,workbooks}.py
fi

install_python() {
    micromamba create --quiet --yes --prefix "$work/python" --platform win-64 \
        --override-channels --channel conda-forge "python=$version"
    "$python" -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$work" "$project"
    grep --only-matching '^[^ ]*==[^ ]*' "$project/envs/requirements.lock" >"$work/pins"
    # pip judges markers by this machine, and so would leave out colorama and tzdata.
    "$python" -m pip install --quiet --no-compile --no-warn-conflicts --target "$packages" \
        --platform win_amd64 --python-version "$version" --only-binary :all: \
        --constraint "$work/pins" "$work"/*.whl colorama tzdata hypothesis openpyxl polars pytest
}

make_up_for_wine() { # for what Wine 8 lacks, and Windows has
    rm "$work/python/DLLs/_wmi.pyd"
    echo "import _winapi; del _winapi.CopyFile2" >"$packages/sitecustomize.py"
    echo "EXPORTS ProcessPrng = advapi32.SystemFunction036" >"$work/random.def"
    x86_64-w64-mingw32-ld --shared --entry 0 "$work/random.def" -o "$work/python/bcryptprimitives.dll"
    # Take Microsoft's C library, and start no installer or debugger.
    export WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml,winedbg.exe,winemenubuilder.exe="
}

windows() { # through pipes, so that Python writes in Windows' code page
    : | wine "$work/python/python.exe" "$@" 2>&1 | cat
}

for program in micromamba wine x86_64-w64-mingw32-ld; do
    command -v $program >/dev/null || { echo "$program is missing: see the top of $0" >&2; exit 1; }
done
work=$(mktemp --directory)
packages=$work/python/Lib/site-packages
echo "Working in $work, which is kept on failure"
unset PYTHONPATH NUMBA_CACHE_DIR
export LC_ALL=C.UTF-8 WINEPREFIX=$work/wine WINEDEBUG=-all
install_python
make_up_for_wine
winecfg -v win10 >"$work/wine.log" 2>&1

mkdir "$work/Übung mit Ω"
cd "$work/Übung mit Ω"
windows -m tauforest.cli example rotterdam.csv
windows -m tauforest.cli analyze rotterdam.csv --treatment hormon --family cox --time dtime \
    --event death --where "nodes > 0" --exclude rtime,recur --horizon 1826 --better higher \
    --out hormonal
grep --quiet "0.73 (95% interval 0.57 to 0.92)" hormonal/report.html

cd "$project"
windows -m pytest --quiet -p no:cacheprovider "$@"
wineserver --wait
echo "On Windows Python $version, the README's hazard ratio came out and the tests passed"
rm -r "$work"
