"""Nearest neighbours, nearest codewords and shortlists."""

from fasttextcat._core import prefer_avx2

prefer_avx2(__path__)
