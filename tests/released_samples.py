"""What the models in tests/released learned from and were asked. The questions must not change."""

import numpy as np

import fasttextcat as ftc

_WORDS = {
    "sport/ball": ["goal", "goals", "match", "late"],
    "sport/ski": ["snow", "slope", "größe", "late"],
    "sky": ["rain", "snow", "天气", "the"],
    "money": ["tax", "bank", "5", "the"],
    "code": ["c++", "bug", "don't", "the"],
}
LABELS = [label for _ in range(6) for label in _WORDS]
TEXTS = [" ".join(np.roll(_WORDS[x], i // 5)[: 2 + i % 3]) for i, x in enumerate(LABELS)]
LABEL_SETS = [[] if x == "code" else x.split("/") for x in LABELS]
QUESTIONS = [
    "Late match, goals: the GOAL!",
    "GRÖSSE slope <b class=tax>snow</b>",
    "天气 raining rain bank",
    "C++ bug, don’t tax 5",
    "",
]

LABELLED = ['=1+1, "quoted"\nline', "größe\t天气", "plain"]
LABELLING_FILES = {
    "labels.jsonl": ["a", "Home & Garden", "007"],
    "labels.csv": ["a", "Home & Garden", "007"],
    "label-sets.jsonl": [["a", "b"], [], ["b"]],
    "label-sets.tsv": [["a", "b"], [], ["b"]],
}


def fields(texts):
    return {"subject": [text.partition(" ")[0] for text in texts], "body": texts}


def table(texts):
    kinds = ["long" if len(text) > 12 else "short" for text in texts]
    return fields(texts) | {"kind": kinds, "size": [len(text) / 2 for text in texts]}


def rows(texts):
    return np.array([[text.count(letter) for letter in "aeglnost"] for text in texts])


def questions_for(name):
    forms = {"texts": list, "fields": fields, "table": table, "rows": rows}
    return forms[name.split("-")[0]](QUESTIONS)


def answers(name, model):
    """Those that must stay exact, and the numbers, which may differ in their last digits."""
    questions = questions_for(name)
    if isinstance(model, ftc.Vectorizer):
        exact, numbers = list(model.get_feature_names_out()), [model.transform(questions).toarray()]
    else:
        predicted = model.predict(questions)
        exact = [predicted if isinstance(predicted, list) else predicted.tolist()]
        numbers = [model.decision_function(questions)]
    if isinstance(model, ftc.TextClassifier):
        exact.append([answer.label for answer in model.classify_many(questions)])
        numbers.append(model.predict_proba(questions))
    flat = np.concatenate(numbers, axis=None).tolist()
    return {"exact": exact, "numbers": [float(f"{number:.6g}") for number in flat]}


def contents(result):
    """All that a user reads from a pickled result, as text."""
    if isinstance(result, ftc.Report):
        return repr((result.to_dict(), str(result)))
    if isinstance(result, ftc.ActiveLearner):
        return repr((result.labels, result.n_left))
    if isinstance(result, ftc.JobSummary):
        return repr((result.n_read, result.n_kept, result.percentile(50)))
    if hasattr(result, "to_dict"):
        return repr(result.to_dict())
    if hasattr(result, "n_disputed"):
        return repr((list(result), result.conflicts, result.unchecked))
    if hasattr(result, "notices"):
        return repr((list(result.texts), result.labels, result.ids, result.kept))
    return repr(result)
