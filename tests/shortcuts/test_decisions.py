"""Every quick way to an answer agrees with the probabilities, at each size of evidence."""

import numpy as np
import pytest
from synthetic import texts_and_labels

import fasttextcat as ftc


@pytest.mark.parametrize("costs", [None, {"class 1": 7}])
@pytest.mark.parametrize("learner", [None, ftc.MultinomialNB(), ftc.KNN()], ids=repr)
@pytest.mark.parametrize("n_classes", [2, 5, 30])
def test_the_answer_is_the_class_that_it_would_cost_the_most_to_miss(n_classes, learner, costs):
    texts, labels = texts_and_labels(n_rows=3000, n_terms=3000, n_classes=n_classes, length=20)
    rows = [i for i in range(2700) if labels[i] == "class 0" or i % 4 == 0]
    model = ftc.TextClassifier(learner, costs=costs)
    model.fit([texts[i] for i in rows], [labels[i] for i in rows])
    assert any(one.shift is not None for one in (model.rule_.calibration, *model.rule_.short))
    new = [" ".join(text.split()[: i % 21]) for i, text in enumerate(texts[2700:])]
    probabilities = model.predict_proba(new)
    factors = [(costs or {}).get(label, 1) for label in model.classes_]
    best = (probabilities * factors).argmax(axis=1)
    assert model.predict(new).tolist() == model.classes_[best].tolist()
    one_by_one = np.concatenate([model.predict([text]) for text in new])
    np.testing.assert_array_equal(one_by_one, model.predict(new), strict=True)
    np.testing.assert_allclose(model.top_k(new, 1)[1][:, 0], probabilities.max(axis=1))
    for text, code, row, many in zip(
        new, best, probabilities, model.classify_many(new), strict=True
    ):
        for answer in (many, model.classify(text)) if many.reason is None else ():
            assert answer == (model.classes_[code], pytest.approx(row[code], abs=1e-5), None)
    if costs is None:
        scores = model.decision_function(new)
        np.testing.assert_array_equal(scores > 0 if n_classes == 2 else scores.argmax(1), best)
