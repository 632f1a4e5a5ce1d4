"""The docstrings describe the public API as it is, and their examples give what they show."""

import dataclasses
import doctest
import inspect
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from fasttext_files import write_model
from public_api import (
    CALLS,
    CLASSES,
    PROPERTIES,
    entries_of,
    fields_of,
    is_ours,
    parameters_of,
    sections_of,
)

import fasttextcat as ftc
from fasttextcat.io import Writer
from fasttextcat.io.options import ReadKeywords, ReadOptions

MADE_BY_THE_LIBRARY = (ftc.Batch, ftc.Batches, ftc.TextColumn, Writer, Exception)
DOCUMENTED = CLASSES | {name: versions[0] for name, versions in CALLS.items()}


def check_parameters(item):
    entries, parameters = entries_of(item, "Parameters"), parameters_of(item)
    assert list(entries) == list(parameters)
    for name, entry in entries.items():
        if stated := re.search(r"default=(.+)", entry.splitlines()[0]):
            assert eval(stated[1]) == parameters[name].default, name


@pytest.mark.parametrize("name", CALLS)
def test_a_call_describes_its_parameters_and_result(name):
    # An override may leave them to the method that it overrides.
    described = [version for version in CALLS[name] if version.__doc__]
    assert described, "it has no docstring"
    call = next(filter(sections_of, described), described[0])
    check_parameters(call)
    assert len(parameters_of(call)) == len(parameters_of(CALLS[name][0]))
    if call.__annotations__["return"] not in (None, "None"):
        assert sections_of(call).keys() & {"Returns", "Yields"}


@pytest.mark.parametrize("name", PROPERTIES)
def test_a_property_is_described(name):
    assert any(version.__doc__ for version in PROPERTIES[name])


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_describes_its_parameters_and_attributes(name):
    kind = CLASSES[name]
    assert kind.__doc__
    assert not kind.__doc__.startswith(f"{kind.__name__}("), "Python made up this docstring"
    bases = list(filter(is_ours, kind.__mro__))
    if fields := fields_of(kind):
        assert fields - {x for base in bases for x in entries_of(base, "Attributes")} == set()
    elif not issubclass(kind, MADE_BY_THE_LIBRARY):
        check_parameters(kind)
    source = "".join(map(inspect.getsource, bases))
    known = {*dir(kind), *re.findall(r"(?:self|twin)\.(\w+)", source)}
    known |= {attribute for base in bases for attribute in inspect.get_annotations(base)}
    assert entries_of(kind, "Attributes").keys() - known == set()


def test_read_shows_and_describes_every_option():
    options = {field.name for field in dataclasses.fields(ReadOptions)} - {"text", "label"}
    assert options == set(ReadKeywords.__annotations__)
    assert options == set(entries_of(ftc.read, "Other Parameters"))


def write_languages():
    """The fastText model of its example, in which a word speaks for one language."""
    changes = {
        "labels": b"".join(b"__label__" + x + struct.pack("<xqB", 9, 1) for x in (b"de", b"en")),
        "inputs": np.float32([[0, 0], [1, 0], [0, 1]]).tobytes(),
        "outputs": np.float32([[9, 0], [0, 9]]).tobytes(),
    }
    shape = {"dim": 2, "n_labels": 2, "bucket": 0, "minn": 0, "maxn": 0, "word_ngrams": 1}
    write_model(Path("languages.bin"), changes, words=[b"</s>", b"der", b"the"], **shape)


@pytest.mark.parametrize("name", [x for x in DOCUMENTED if ">>>" in (DOCUMENTED[x].__doc__ or "")])
def test_an_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_languages()
    example = doctest.DocTestParser().get_doctest(DOCUMENTED[name].__doc__, {}, name, None, None)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert (failed, attempted) == (0, len(example.examples))


def test_the_main_calls_have_examples():
    model = ftc.TextClassifier
    main = [model, model.fit, model.predict, model.classify, model.explain, ftc.Vectorizer]
    main += [ftc.LinearSVM, ftc.LogisticRegression, ftc.MultinomialNB, ftc.FastTextModel]
    main += [ftc.read, ftc.load, ftc.predict_files]
    assert [item for item in main if "Examples" not in sections_of(item)] == []
