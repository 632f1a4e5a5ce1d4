"""The unfitted model that `--learner` and `--set` describe."""

import json
import re
from collections.abc import Callable, Sequence
from inspect import Parameter
from pathlib import Path

import click

from fasttextcat._base.estimator import clone
from fasttextcat.catalog import learner_classes
from fasttextcat.classifier import TextClassifier, trainer_for
from fasttextcat.cli.options import Command
from fasttextcat.errors import InputError
from fasttextcat.learners.base.learner import Learner
from fasttextcat.learners.keyword_rules import KeywordRules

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
    names = (
        f"The algorithm (default: a linear SVM suited to the data): {', '.join(learner_names())}. "
        "ecoc and hierarchy wrap another learner, as in ecoc:nb. rules:FILE.json reads keywords "
        "for each class."
    )
    return click.option("--learner", metavar="NAME", help=names)(_set_option(command))


def make_model(learner: str | None, params: Sequence[str] = ()) -> TextClassifier:
    """An unfitted model whose parameters have been checked."""
    model = TextClassifier(None if learner is None else make_learner(learner))
    taken: list[str] = []
    try:
        for param in params:
            name, equals, value = param.partition("=")
            if not equals:
                raise InputError(f"{param!r} is not NAME=VALUE, such as C=4.")
            if set(paths := param_paths(model, name)) & set(taken):
                raise InputError(f"{name!r} is set twice. Give it one value.")
            taken += paths
            model.set_params(**dict.fromkeys(paths, parse_value(value)))
        trainer_for(model)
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
        message = (
            f"{name!r} does not wrap another learner, so nothing can follow its name. "
            "Change its parameters with --set."
        )
        raise click.BadParameter(message, param_hint="--learner")
    if inner or defaults.get("learner") is Parameter.empty:
        make: Callable[..., Learner] = kind
        return make(learner=make_learner(inner[0] if inner else "svm"))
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


def learner_names() -> dict[str, type[Learner]]:
    """Each learner by its short names, or else by the name of its class."""
    kinds = learner_classes()
    return {name: kind for kind in kinds for name in kind.short_names or [kind.__name__]}


def _learner_class(name: str) -> type[Learner]:
    def plain(name: str) -> str:
        return re.sub(r"[-_ ]", "", name).lower()

    for short, kind in learner_names().items():
        if plain(name) in (plain(short), plain(kind.__name__)):
            return kind
    message = f"{name!r} is not one of {', '.join(learner_names())}."
    raise click.BadParameter(message, param_hint="--learner")


def param_paths(model: TextClassifier, name: str) -> list[str]:
    """The names for `set_params` that `C`, `learner.C` or `learner__C` stands for."""
    trainer = trainer_for(model)
    parts = {"learner": trainer.learner, "vectorizer": trainer.vectorizer}
    params = clone(model).set_params(**parts).get_params()
    paths = [path for path in params if not path.endswith(("learner", "vectorizer", "n_jobs"))]
    wanted = name.strip().replace(".", "__").replace("-", "_").lower()
    fits = [path for path in paths if f"__{path.lower()}".endswith(f"__{wanted}")]
    if len(fits) == 1 or wanted == "random_state":
        return fits
    if exact := [path for path in fits if path.lower() == wanted]:
        return exact
    if fits:
        choices = " or ".join(fits).replace("__", ".")
        raise InputError(f"Several parts have a parameter {name!r}. Write {choices}.")
    known = dict.fromkeys(path.rpartition("__")[2] for path in paths)
    raise InputError(f"There is no parameter {name!r}. This model has {', '.join(known)}.")


def parse_value(text: str) -> object:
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
    return trainer_for(model).learner.suited_to(None)
