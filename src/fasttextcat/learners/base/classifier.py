"""What matrix learners and the text classifier share: classes, and answers in users' terms."""

from __future__ import annotations

from abc import abstractmethod
from itertools import compress

import numpy as np

from fasttextcat._base.arrays import Array, Labels, Matrix, SampleWeight
from fasttextcat._base.estimator import Tags
from fasttextcat._base.inputs import LabelsLike, MatrixLike, TextsLike
from fasttextcat._base.tags import tag_group
from fasttextcat._data.label_layouts import label_names
from fasttextcat._data.labels import LabelColumn, as_label_column, holds_label_sets
from fasttextcat._data.matrices import as_sample_weights
from fasttextcat._storage.state import State, StateDict
from fasttextcat.errors import InputError
from fasttextcat.learners.base.routing import RoutingMixin
from fasttextcat.metrics.label_matrix import label_matrix


class Classifier(RoutingMixin):
    classes_: Array
    multilabel_: bool

    answers_as_matrix_ = False  # multi-label answers take the form that the labels had
    _estimator_type = "classifier"  # scikit-learn before 1.6 stratifies its folds by this

    @abstractmethod
    def predict(self, X: Matrix, /) -> Labels: ...

    def score(
        self, X: TextsLike | MatrixLike, y: LabelsLike, sample_weight: SampleWeight = None
    ) -> float:
        """Return the accuracy: the share of examples whose label, or whole set of labels, is right.

        Parameters
        ----------
        X : texts or matrix
            What `predict` takes.
        y : array-like
            The true labels, in the form that `predict` gives.
        sample_weight : array-like of float, optional
            A weight for each example.

        Returns
        -------
        float
        """
        answers, column = self.predict(X), as_label_column(y)
        if self.multilabel_ and not self.answers_as_matrix_ and (names := label_names(y)):
            label_matrix(y, self.classes_)  # refuses a frame that lacks a class
            column = [list(compress(names, row)) for row in np.asarray(column)]
        self._check_truth(column, len(answers))
        if self.answers_as_matrix_:
            if label_names(y):
                column = label_matrix(y, self.classes_).marks.toarray()
            right = (answers == column).all(axis=1)
        elif self.multilabel_:
            label_matrix(column, self.classes_)  # refuses "0" for 0
            right = list(map(set.__eq__, map(set, answers), map(set, column)))
        else:
            label_matrix(column, self.classes_)
            right = answers == np.asarray(column, getattr(column, "dtype", object))
        return float(np.average(right, weights=as_sample_weights(sample_weight, len(right))))

    def _check_truth(self, column: LabelColumn, n_rows: int) -> None:
        """Labels in another form than the answers would all count as wrong."""
        if len(column) != n_rows or not n_rows:
            raise InputError(
                f"There are {n_rows:,} texts or rows and {len(column):,} labels. "
                "A score needs some rows, and one label or list of labels for each."
            )
        form = holds_label_sets(column), getattr(column, "shape", ())[1:]
        if form != (self.multilabel_, self.classes_.shape if self.answers_as_matrix_ else ()):
            wanted = "a list of labels a row" if self.multilabel_ else "one label a row"
            if self.answers_as_matrix_:
                wanted = f"a matrix of 0 and 1 in {len(self.classes_):,} columns"
            raise InputError(
                f"This model answers with {wanted}. Give the true labels in the same form."
            )

    def fitted_state(self) -> StateDict:
        return {
            "classes": self.classes_,
            "multilabel": self.multilabel_,
            "answers_as_matrix": self.answers_as_matrix_,
        }

    def restore_fitted(self, state: State) -> None:
        self.classes_ = state.get("classes", np.ndarray)
        self.multilabel_ = state.get("multilabel", bool)
        self.answers_as_matrix_ = state.get("answers_as_matrix", bool)
        labels = self.classes_.tolist() if self.classes_.ndim == 1 else []
        plain = all(isinstance(label, str | int | float) for label in labels)
        state.require(labels and plain, "the classes are not a list of labels")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = (
            self._estimator_type,
            tag_group("ClassifierTags"),
        )
        tags.target_tags.required = True
        return tags
