#!/usr/bin/env bash
# Cross-compiles the package for 64-bit Windows, and runs the tests under Wine. The arguments are
# pytest's. Needs x86-64 Linux, uv, micromamba, and these packages of Debian 12:
#
#   apt-get install wine wine64 gcc-mingw-w64-x86-64-win32
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/build/windows
python=$work/python
packages=$python/Lib/site-packages
compiler=x86_64-w64-mingw32-gcc
export WINEPREFIX=$work/wine WINEDEBUG=-all
unset PYTHONPATH

[[ -d $python ]] ||
    micromamba create --quiet --yes --prefix "$python" --platform win-64 \
        --override-channels --channel conda-forge python=3.11
uv pip install --quiet --target "$packages" --python-platform windows --python-version 3.11 \
    --only-binary :all: --extra test -r pyproject.toml

# setup.py runs on Linux, so its flags are GCC's, and the variables point it at Windows.
# GCC does not align the stack for AVX2 there (its bug 54412), hence the unaligned moves.
CC=$compiler LDSHARED="$compiler -shared -static-libgcc" SETUPTOOLS_EXT_SUFFIX=.pyd \
    CFLAGS="-DMS_WIN64 -DNDEBUG -I$python/include -Wa,-muse-unaligned-vector-move" \
    uv run --quiet --no-project --python 3.11 --with setuptools --with Cython \
    python setup.py --quiet build --build-lib "$packages" --build-temp "$work/objects" \
    build_ext --parallel "$(nproc)" --library-dirs "$python" --libraries python311

# Wine 8 lacks two things. NumPy needs Microsoft's C runtime, which comes with this Python, and
# extensions in Rust take their random bytes from a library that is supplied here.
export WINEDLLOVERRIDES="ucrtbase=n,b;winedbg.exe=d"
$compiler -shared -x c - -o "$python/bcryptprimitives.dll" -ladvapi32 <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
    return RtlGenRandom(data, size);
}
C
trap 'wineserver --kill' EXIT # that of this WINEPREFIX alone
wine winecfg -v win10
# Python under Wine cannot take a file as its standard output.
wine "$python/python.exe" -m pytest "$@" 2>&1 </dev/null | cat
