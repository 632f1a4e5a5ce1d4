"""Looks at a file's first records ahead of a read, to choose its options or to advise some."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from fasttextcat.errors import InputError
from fasttextcat.io.arrow import to_values
from fasttextcat.io.options import LAYOUT_OPTIONS, ReadOptions, as_typed, input_format
from fasttextcat.io.reading.formats import choice
from fasttextcat.io.reading.guessing import Sample, flattened, likely_labels, likely_text
from fasttextcat.io.reading.source import NoColumnError, Records, Source

_SAMPLE_ROWS = 500


def suited(source: Source, remembered: Mapping[str, Any]) -> Source:
    """The source with those of a model's options that it needs and that the caller left open.

    Its label columns come before the usual ones. Its layout is for a file that cannot be read
    without, so that a model of cp1252 files never garbles one in UTF-8.
    """
    options, usual = source.options, ReadOptions()
    unset = {k: v for k, v in remembered.items() if getattr(options, k) == getattr(usual, k)}
    options = replace(options, **{k: v for k, v in unset.items() if k.startswith("label_")})
    labels = [options.label]
    if "label" in remembered and options.label in (None, True):
        labels.insert(0, remembered["label"])
    layout = {name: value for name, value in unset.items() if name in LAYOUT_OPTIONS}
    if input_format(source.path)[0]:
        layout.pop("format", None)
    layouts = [
        {},
        *({name: value} for name, value in layout.items()),
        *[layout] * (len(layout) > 1),
    ]
    trials = [(replace(options, label=label, **one), one) for label in labels for one in layouts]
    best, needed = trials[0]
    if len(trials) > 1 and os.path.exists(source.path) and not _is_pipe(source.path):
        fewest = float("inf")
        for trial, layout in trials:
            if (n_bad := _count_bad(source.with_options(trial))) < fewest:
                best, needed, fewest = trial, layout, n_bad
            if not fewest:
                break
    chosen = source.with_options(best)
    if needed:
        chosen.remarks.append(f"was read as the model's training data was: {as_typed(needed)}")
    return chosen


def advised(error: NoColumnError, source: Source) -> NoColumnError:
    """The error with the options that are likely to work, if there are any."""
    if error.suggestion or not {"keep", "category", "number"}.isdisjoint(error.roles):
        return error
    names = [name for name in error.columns if name.strip()]
    sample = dict.fromkeys(names, ()) if _is_pipe(source.path) else _sample(source, keep=names)
    likely = _likely_columns(flattened(sample), source, error.roles)
    label = likely.get("label")
    has_no_header = not sample or (isinstance(label, str) and label in sample.get(label, ()))
    is_table = source.format in ("csv", "tsv", "excel") and not _is_pipe(source.path)
    if has_no_header and is_table and "text" in error.roles:
        likely = _likely_names(source) or likely
    if likely and source.options.encoding == "utf-8" and _is_undecodable(source, names):
        doubt = " It is not UTF-8, so check the guess at its encoding."
        error.args = (str(error).removesuffix(error.advice) + doubt,)
        likely["encoding"] = "cp1252"
    return error.suggesting(likely) if likely else error


def _is_undecodable(source: Source, names: list[str]) -> bool:
    first = None if _is_pipe(source.path) else _first_kept(source, keep=names)
    return first is not None and any("not utf-8 text" in why for why in first.errors.values())


def _likely_columns(sample: Sample, source: Source, roles: Collection[str]) -> dict[str, Any]:
    """A column for each of the roles, or none at all."""
    likely: dict[str, Any] = {}
    if "text" in roles:
        others = {name: sample[name] for name in sample if source.role_of(name) != "label"}
        likely["text"] = likely_text(others)
    if "label" in roles:
        texts = [*likely.values(), *(name for name in sample if source.role_of(name) == "text")]
        labels = likely_labels({name: sample[name] for name in sample if name not in texts})
        likely["label"] = labels[0] if len(labels) == 1 else labels
    return likely if all(likely.values()) else {}


def _likely_names(source: Source) -> dict[str, Any]:
    """The options for a table with no header."""
    for quote in [{}] if source.options.quote else [{}, {"quote": "'"}, {"quote": "none"}]:
        sample = _sample(source, header=False, columns=None, keep_all=True, **quote)
        found = _likely_columns(sample, source, ("text", "label"))
        if isinstance(found.get("label"), str):
            roles = {name: role for role, name in found.items()}
            return {"columns": [roles.get(name, f"column{name}") for name in sample], **quote}
    return {}


def _is_pipe(path: str) -> bool:
    return not (os.path.isfile(path) or os.path.isdir(path))


def _first_records(source: Source) -> Iterator[Records]:
    source.options = replace(source.options, on_error="mark")
    return (records for records in choice.read(source) if records.size)


def _count_bad(source: Source) -> float:
    with closing(source), suppress(InputError):
        first = next(_first_records(source), Records(0, {}))
        if all(wanted.role == "keep" for wanted in source.missing(first.columns)):
            return len(first.errors)
    return float("inf")


def _sample(source: Source, **changes: Any) -> Sample:
    """The first cells of the kept columns. It is empty if over a tenth of the records are bad."""
    first = _first_kept(source, **changes)
    if first is None or 10 * len(first.errors) > first.size:
        return {}
    return {w.names[0]: to_values(cells[:_SAMPLE_ROWS]) for w, cells in first.columns.items()}


def _first_kept(source: Source, **changes: Any) -> Records | None:
    options = replace(source.options, format=source.format, keep=(), keep_all=False)
    with closing(trial := source.with_options(replace(options, **changes))), suppress(InputError):
        trial.want_only("keep")
        return next(_first_records(trial), None)
    return None
