"""The calls that docs/reference.md lists, as the code has them."""

import inspect

import fasttextcat as ftc
from fasttextcat._storage.estimator import StoredEstimator
from fasttextcat.pipeline.model import TextModel


def call_of(name, function):
    signature = inspect.signature(function)
    plain = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    return name + str(inspect.Signature(plain)).replace("'", '"')


def public_calls():
    described = "Explanation InputError ModelFileError Prediction Report FitContext Learner Traits"
    for name in ftc.__all__:
        if callable(item := getattr(ftc, name)) and name not in described.split():
            yield call_of(name, item)
    for name, method in (vars(TextModel) | vars(ftc.TextClassifier)).items():
        if inspect.isfunction(method) and name[0] != "_" and not hasattr(StoredEstimator, name):
            yield call_of(f"model.{name}", method)
