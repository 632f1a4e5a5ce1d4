"""The Cython kernels. They know arrays, not estimators, and trust their arguments."""

import os
from collections.abc import MutableSequence

from fasttextcat._core.cpu import has_avx2


def prefer_avx2(path: MutableSequence[str]) -> None:
    """Each kernel is built twice. Where the CPU allows, this puts a folder's AVX2 builds first."""
    if has_avx2() and os.environ.get("FASTTEXTCAT_KERNELS") != "baseline":
        path.insert(0, os.path.join(path[0], "avx2"))
