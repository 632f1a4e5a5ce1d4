"""The unfitted model that `--learner` and `--set` describe."""

import json
import re
from collections.abc import Sequence
from inspect import Parameter
from pathlib import Path
from typing import Any

import click

import fasttextcat
from fasttextcat.classifier import TextClassifier
from fasttextcat.cli.options import Command
from fasttextcat.errors import InputError
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.keyword_rules import KeywordRules

# Short names. Any learner that the package exports also goes by the name of its class.
LEARNERS = {
    "svm": "LinearSVM",
    "nb": "MultinomialNB",
    "multinomial-nb": "MultinomialNB",
    "bernoulli-nb": "BernoulliNB",
    "complement-nb": "ComplementNB",
    "logistic": "LogisticRegression",
    "knn": "KNN",
    "rocchio": "Rocchio",
    "kernel-svm": "KernelSVM",
    "perceptron": "Perceptron",
    "mlp": "MLP",
    "tree": "DecisionTree",
    "markov": "MarkovChain",
    "ecoc": "ECOC",
    "hierarchy": "Hierarchy",
    "em": "EM",
    "co-training": "CoTraining",
    "co-em": "CoEM",
    "gradient-co-training": "GradientCoTraining",
}
_WORDS = {"true": True, "false": False, "none": None, "null": None}

_set_option = click.option(
    "--set",
    "params",
    metavar="NAME=VALUE",
    multiple=True,
    help="A parameter of the model, learner or vectorizer, such as C=4 or ngram_range=1,2. "
    "Repeatable.",
)


def model_options(command: Command) -> Command:
    """The arguments `learner` and `params`, for `make_model`."""
    names = f"One of {', '.join(LEARNERS)}. A wrapper names the learner inside: ecoc:nb."
    names += " rules:FILE.json reads keywords for each class."
    return click.option("--learner", metavar="NAME", help=names)(_set_option(command))


def make_model(learner: str | None, params: Sequence[str] = ()) -> TextClassifier:
    """An unfitted model whose parameters have been checked."""
    model = TextClassifier(None if learner is None else make_learner(learner))
    try:
        for param in params:
            name, equals, value = param.partition("=")
            if not equals:
                raise InputError(f"{param!r} is not NAME=VALUE, such as C=4.")
            model.set_params(**dict.fromkeys(param_paths(model, name), parse_value(value)))
        model.check_params()
        model._plan().vectorizer.check_params()
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="--set") from None
    return model


def make_learner(description: str) -> Learner:
    """The learner that a name such as `knn`, `LinearSVM`, `ecoc:nb` or `ecoc(nb)` stands for."""
    name, *inner = re.split(r"[:(]", description.rstrip(") "), maxsplit=1)
    if name.lower() == "rules":
        return _read_rules(*inner)
    kind = _learner_class(name)
    defaults = kind.default_params()
    if inner and "learner" not in defaults:
        message = f"{name!r} has no learner inside. Change its parameters with --set."
        raise click.BadParameter(message, param_hint="--learner")
    if inner or defaults.get("learner") is Parameter.empty:
        return kind(learner=make_learner(inner[0] if inner else "svm"))
    return kind()


def _read_rules(path: str = "") -> Learner:
    try:
        learner = KeywordRules(json.loads(Path(path).read_bytes()))
        learner.check_params()
    except (OSError, ValueError) as error:
        cause = f" {path}: {error}" if path else ""
        message = f"Name a JSON file of keywords for each class, as in rules:FILE.json.{cause}"
        raise click.BadParameter(message, param_hint="--learner") from None
    return learner


def _learner_class(name: str) -> Any:
    def plain(name: str) -> str:
        return re.sub(r"[-_ ]", "", name).lower()

    wanted = plain(name)
    wanted = next((plain(full) for s, full in LEARNERS.items() if plain(s) == wanted), wanted)
    for exported in fasttextcat.__all__:
        kind = getattr(fasttextcat, exported) if plain(exported) == wanted else None
        if isinstance(kind, type) and issubclass(kind, Learner):
            return kind
    message = f"{name!r} is not one of {', '.join(LEARNERS)}."
    raise click.BadParameter(message, param_hint="--learner")


def param_paths(model: TextClassifier, name: str) -> list[str]:
    """The names for `set_params` that `C`, `learner.C` or `learner__C` stands for."""
    plan = model._plan()
    params = TextClassifier(plan.learner, plan.vectorizer).get_params()
    paths = [path for path in params if not path.endswith(("learner", "vectorizer", "n_jobs"))]
    wanted = name.strip().replace(".", "__").replace("-", "_").lower()
    fits = [path for path in paths if f"__{path.lower()}".endswith(f"__{wanted}")]
    if len(fits) == 1 or wanted == "random_state":
        return fits
    if exact := [path for path in fits if path.lower() == wanted]:
        return exact
    if fits:
        raise InputError(f"{name!r} may be {' or '.join(fits).replace('__', '.')}. Say which.")
    known = dict.fromkeys(path.rpartition("__")[2] for path in paths)
    raise InputError(f"There is no parameter {name!r}. This model has {', '.join(known)}.")


def parse_value(text: str) -> Any:
    """A Python literal, the contents of @FILE.json, or else the text itself."""
    from ast import literal_eval

    if text.startswith("@") and text.lower().endswith(".json"):
        try:
            return json.loads(Path(text[1:]).read_bytes())
        except ValueError as error:
            raise InputError(f"{text[1:]} is not JSON: {error}.") from None
    try:
        return _WORDS[text.lower()] if text.lower() in _WORDS else literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return text


def bare_learner(model: TextClassifier) -> Learner:
    """The model's learner alone, for svmlight files."""
    if model.vectorizer is not None or model.min_probability:
        raise InputError(
            "svmlight files hold no texts, so --set takes only the learner's parameters."
        )
    return model._plan().learner
