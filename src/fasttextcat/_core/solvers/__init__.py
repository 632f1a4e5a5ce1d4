"""The inner loops of the learners."""

from fasttextcat._core import prefer_avx2

prefer_avx2(__path__)
