"""fastText's own splitting, hashing and output layers, for the models that it trained."""

from fasttextcat._core import prefer_avx2

prefer_avx2(__path__)
