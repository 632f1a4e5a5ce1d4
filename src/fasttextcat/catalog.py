"""The learners that the package exports, for `compare`, `--learner` and the contract tests."""

from inspect import isabstract

import fasttextcat
from fasttextcat.learners.base.learner import Learner


def learner_classes() -> list[type[Learner]]:
    exported = (getattr(fasttextcat, name) for name in fasttextcat.__all__ if name[0].isupper())
    kinds = [kind for kind in exported if isinstance(kind, type) and issubclass(kind, Learner)]
    return [kind for kind in kinds if not isabstract(kind)]
