"""Asks the processor what it can run. Built for the baseline alone."""

from .runtime.primitives cimport cpu_has_avx2


def has_avx2():
    return cpu_has_avx2()
