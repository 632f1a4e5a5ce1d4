"""From texts to tokens, terms and weighted rows."""

from fasttextcat._core import prefer_avx2

prefer_avx2(__path__)
