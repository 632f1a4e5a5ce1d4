"""The learners inside scikit-learn's meta-estimators."""

import pickle

import numpy as np
import pytest
import sklearn
from every_learner import ONE_OF_EACH_KIND
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from synthetic import unit_rows_and_labels
from versions import SCIKIT_LEARN

import fasttextcat as ftc

X, Y = unit_rows_and_labels(n_rows=60, n_classes=3, length=60)


@pytest.mark.parametrize("learner", ONE_OF_EACH_KIND, ids=repr)
def test_a_fitted_learner_can_be_calibrated(learner):
    fitted = clone(learner).fit(X, Y)
    if SCIKIT_LEARN >= (1, 6):
        from sklearn.frozen import FrozenEstimator

        calibrated = CalibratedClassifierCV(FrozenEstimator(fitted), cv=2).fit(X, Y)
    else:
        calibrated = CalibratedClassifierCV(fitted, cv="prefit").fit(X, Y)
    assert (calibrated.predict(X) == fitted.predict(X)).mean() > 0.9


@pytest.mark.skipif(SCIKIT_LEARN < (1, 4), reason="its Pipeline routes no metadata")
def test_weights_are_routed_on_request():
    with sklearn.config_context(enable_metadata_routing=True):
        assert make_pipeline(MaxAbsScaler(), ftc.LinearSVM()).fit(X, Y).score(X, Y) == 1
        texts = ["a b", "c d"]
        assert make_pipeline(ftc.TextClassifier()).fit(texts, [1, 2]).score(texts, [1, 2]) == 1
        with pytest.raises(ValueError, match="not explicitly set"):
            make_pipeline(ftc.LinearSVM()).fit(X, Y, sample_weight=Y + 1)
        asking = ftc.LinearSVM().set_fit_request(sample_weight="trust")
        pipeline = make_pipeline(pickle.loads(pickle.dumps(clone(asking)))).fit(X, Y, trust=Y + 1)
    np.testing.assert_array_equal(pipeline[-1].coef_, ftc.LinearSVM().fit(X, Y, Y + 1).coef_)
