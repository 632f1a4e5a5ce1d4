#!/usr/bin/env bash
# Checks the packaging of the last commit on x86-64 Linux, without Docker. See docs/platforms.md.
# Usage: tools/check_wheels.sh PYTHON...
set -euo pipefail
(($#)) || { echo "usage: $0 PYTHON..." >&2; exit 2; }
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet "$checkout" "$work/clone"
cd "$work"

install_and_try() { # PYTHON REQUIREMENT
    "$1" -m venv --clear user
    user/bin/pip install --quiet --no-compile "$2"
    user/bin/python clone/tools/try_installed.py
}

"$1" -m venv tools
export PATH="$work/tools/bin:$PATH"
pip install --quiet auditwheel build cibuildwheel patchelf

echo "== Settings"
for target in linux:x86_64,aarch64 macos:x86_64,arm64 windows:AMD64; do
    cibuildwheel --print-build-identifiers --platform "${target%:*}" --archs "${target#*:}" clone |
        xargs
done
(cd clone && actionlint)

python -m build --sdist --outdir dist clone >sdist.log 2>&1 || { cat sdist.log; exit 1; }
for python in "$@"; do
    echo "== A wheel from the sdist, $("$python" --version)"
    rm -rf built repaired
    "$python" -m pip wheel --quiet --no-deps --no-cache-dir --wheel-dir built dist/*.tar.gz
    auditwheel repair --wheel-dir repaired built/*.whl 2>repair.log || { cat repair.log; exit 1; }
    du -h repaired/*.whl
    install_and_try "$python" repaired/*.whl
done

echo "== From a git URL"
install_and_try "$1" "git+file://$work/clone"

# Making the sdist left the generated C in the clone. This machine's Python headers serve for Arm
# too, since both are 64-bit and little-endian.
headers=$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')
core=src/fasttextcat/_core
for compiler in clang "clang -mavx2 -mbmi -mbmi2 -mpopcnt" aarch64-linux-gnu-gcc; do
    echo "== The kernels with $compiler"
    for kernel in clone/build/"$core"/*.c clone/build/"$core"/*/*.c; do
        [[ $kernel == *_avx2.c ]] ||
            $compiler -c -O1 -fPIC -Werror=implicit-function-declaration \
                -I"$headers" -I"clone/$core/runtime" "$kernel" -o kernel.o
    done
done
echo "All checks passed."
