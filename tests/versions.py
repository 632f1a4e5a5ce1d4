"""The versions of libraries whose calls differ across the supported range."""

import sklearn

SCIKIT_LEARN = tuple(map(int, sklearn.__version__.split(".")[:2]))
