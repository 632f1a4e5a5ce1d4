#!/usr/bin/env bash
# Runs the tests on Python 3.11 with the lowest version of each dependency that pyproject.toml
# allows. The arguments are pytest's. Needs uv, and the kernels built for that Python, in place or
# in a wheel:
#
#   python3.11 setup.py build_ext --inplace && tools/test_lowest.sh
#   WHEEL=path/to/the.whl tools/test_lowest.sh
set -euo pipefail
cd "$(dirname "$0")/.."
uv venv --quiet --allow-existing --python 3.11 build/lowest
export VIRTUAL_ENV=$PWD/build/lowest PYTHONPATH=$PWD/src
uv pip install --quiet --exact --upgrade --resolution lowest-direct \
    --only-binary :all: --no-binary pyspark --extra test --extra spark -r pyproject.toml
if [[ -n ${WHEEL-} ]]; then
    unset PYTHONPATH
    uv pip install --quiet --no-deps "$WHEEL"
fi
exec build/lowest/bin/python -m pytest "$@"
