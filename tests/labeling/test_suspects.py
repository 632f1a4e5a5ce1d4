import pytest
from synthetic import rows_and_label_sets, texts_and_labels

import fasttextcat as ftc


@pytest.mark.parametrize("model", [None, ftc.MultinomialNB()])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_changed_labels_come_first_with_the_true_one_suggested(n_classes, model):
    texts, truth = texts_and_labels(n_rows=400, n_classes=n_classes, length=50)
    labels, changed = truth.copy(), range(0, 400, 20)
    for row in changed:
        labels[row] = f"class {(int(truth[row][-1]) + 1) % n_classes}"
    found = ftc.suspect_labels(texts, labels, model)
    caught = [suspect for suspect in found[:20] if suspect.row in changed]
    assert len(caught) >= 18
    assert all((s.label, s.suggested) == (labels[s.row], truth[s.row]) for s in caught)
    assert sorted(found.rows) == list(range(400))
    assert found.n_disputed == round(
        400
        * (
            1
            - ftc.cross_validate(
                texts, labels, model or ftc.LinearSVM(0.5, class_weight="balanced")
            ).accuracy
        )
    )


def test_conflicts_and_lone_classes_are_listed():
    texts, labels = texts_and_labels(n_rows=80, length=100)
    texts += [texts[3].upper() + " ", texts[5], "", "", "lone"]
    labels += [
        other := next(x for x in labels if x != labels[3]),
        labels[5],
        *labels[:1],
        other,
        "clas 1",
    ]
    found = ftc.suspect_labels(texts, labels)
    assert found.conflicts == [([3, 80], [labels[3], other])]
    assert found.unchecked == [84]
    assert 80 in found.rows[:3]  # an empty text contradicts any label


def test_a_missing_and_an_extra_label_are_found():
    _, truth = rows_and_label_sets(n_rows=400, n_classes=3)
    texts = [f"{row} " + " ".join(f"topic{x}" for x in one) for row, one in enumerate(truth, 9)]
    labels = [list(one) for one in truth]
    missing, extra = truth.index([1]), truth.index([2])
    labels[missing], labels[extra] = [], [0, 2]
    top = {s.row: s.suggested for s in ftc.suspect_labels(texts, labels)[:2]}
    assert (top[missing], top[extra]) == ([1], [2])


def test_suspects_show_as_a_frame_and_as_text_in_a_notebook():
    texts, labels = texts_and_labels()
    labels = [f"<b>{label}" for label in labels]
    suspects = ftc.suspect_labels(texts, labels)
    assert list(suspects.to_frame().itertuples(index=False)) == list(suspects)
    assert suspects._repr_html_().count("&lt;b&gt;class") == 40
