"""scikit-learn's tags. Estimators state them once, in the form that it has had since 1.6."""

from types import SimpleNamespace
from typing import Any

Tags = Any  # scikit-learn's


class _StandIn(SimpleNamespace):
    """A group of tags under a scikit-learn that has no class for it. An unset tag is false."""

    def __getattr__(self, name: str) -> bool:
        return False


def tag_group(kind: str, **values: object) -> Tags:
    """An instance of `sklearn.utils.<kind>`."""
    from sklearn import utils

    return getattr(utils, kind, _StandIn)(**values)


def as_old_tags(tags: Tags) -> dict[str, object]:
    """The same tags as scikit-learn 1.3 to 1.5 read them."""
    old = {
        "X_types": ["string"] if tags.input_tags.string else ["2darray"],
        "requires_positive_X": tags.input_tags.positive_only,
        "requires_y": tags.target_tags.required,
    }
    if classifier := tags.classifier_tags:
        old |= {"multilabel": classifier.multi_label, "poor_score": classifier.poor_score}
    if transformer := tags.transformer_tags:
        old["preserves_dtype"] = transformer.preserves_dtype
    return old
