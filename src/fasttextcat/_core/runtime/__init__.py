"""Memory, interrupts and CPU primitives, which every kernel uses."""

from fasttextcat._core import prefer_avx2

prefer_avx2(__path__)
