#!/usr/bin/env bash
# Builds a copy of the project with AddressSanitizer, UBSan and Cython's bounds checks, and runs
# the tests on it. Needs Linux, GCC, rsync, and the build and test dependencies.
#
#   tools/sanitize.sh                          every test but Spark's
#   tools/sanitize.sh pytest tests/features    any command, on that build
#   tools/sanitize.sh --fuzz python FUZZER     the same, built by clang to guide atheris
#
# The kernels are the AVX2 ones if the CPU has it, unless FASTTEXTCAT_KERNELS=baseline. JOBS bounds
# the processes. The copies are kept in build/, so a second run compiles only what changed.
set -euo pipefail
cd "$(dirname "$0")/.."
jobs=${JOBS:-$(nproc)}
kernels=baseline
[[ ${FASTTEXTCAT_KERNELS:-} != baseline ]] && grep -qw avx2 /proc/cpuinfo && kernels=avx2

if [[ ${1:-} == --fuzz ]]; then
    shift
    compiler=clang coverage=-fsanitize=fuzzer-no-link
    runtime=$(python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so
else
    compiler=gcc coverage=
    runtime="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libubsan.so)"
fi

copy=build/sanitized-$compiler-$kernels
mkdir -p "$copy"
rsync --recursive --checksum --perms --delete --exclude={__pycache__,'*.so','*.egg-info'} \
    benchmarks docs examples src tests tools LICENSE ./*.md mkdocs.yml pyproject.toml setup.py "$copy"
cd "$copy"
export FASTTEXTCAT_SANITIZE=$kernels
CC="$(command -v ccache || true) $compiler $coverage" LDSHARED="$compiler -shared" \
    CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 python setup.py -q build_ext --inplace --parallel "$jobs" \
    >build.log 2>&1 || { cat build.log; exit 1; }

if ((!$#)); then
    set -- pytest --ignore=tests/spark
    ((jobs == 1)) || set -- "$@" --numprocesses="$jobs" --dist=worksteal
fi
# libstdc++ must be loaded with the sanitizer, or the first exception in Arrow's C++ aborts.
LD_PRELOAD="$runtime $(gcc -print-file-name=libstdc++.so)"
export LD_PRELOAD PYTHONPATH=$PWD/src
# Python's and Arrow's own allocators would hide an overrun of one of their blocks.
export PYTHONMALLOC=malloc ARROW_DEFAULT_MEMORY_POOL=system
export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:malloc_context_size=2
export UBSAN_OPTIONS=print_stacktrace=1
# A kernel that cannot raise reports a failed bounds check as an unraisable exception.
export PYTEST_ADDOPTS="--capture=sys -W error::pytest.PytestUnraisableExceptionWarning"
exec "$@"
