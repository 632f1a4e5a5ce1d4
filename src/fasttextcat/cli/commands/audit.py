"""`fasttextcat audit`."""

from collections.abc import Sequence
from contextlib import nullcontext

import click

import fasttextcat
from fasttextcat._base.arrays import Json
from fasttextcat._base.display import counted
from fasttextcat._base.progress import working
from fasttextcat._data.texts import as_strings
from fasttextcat.cli import options
from fasttextcat.cli.examples import Examples, read_training
from fasttextcat.cli.models import make_model, model_options
from fasttextcat.cli.output import say, show_json
from fasttextcat.io import open_writer
from fasttextcat.labeling.suspects import Suspects

_SHOWN = 20
_EXCERPT = 200
_FIELDS = ("id", "label", "suggested", "score", "text")


@click.command()
@options.data_argument
@click.option(
    "-o", "--output", metavar="OUT", help="Also write the suspect labels to a file, such as a .csv."
)
@click.option(
    "--top",
    type=click.IntRange(1),
    metavar="N",
    help=f"How many suspect labels to list (default: {_SHOWN} on screen; with -o or --json, all "
    "that the model disagrees with).",
)
@model_options
@options.folds_option
@options.group_option
@options.json_option
@options.reading_options(id=True, values=True)
@options.jobs_option
def audit(
    data: tuple[str, ...],
    output: str | None,
    top: int | None,
    learner: str | None,
    params: tuple[str, ...],
    folds: int,
    group: str | None,
    as_json: bool,
    reading: options.Reading,
) -> None:
    """Rank labels that are probably wrong, and list equal texts with different labels."""
    model = make_model(learner, params) if learner or params else None
    table = nullcontext() if output is None else open_writer(output, _FIELDS, inputs=list(data))
    with table as writer:
        records = read_training(data, reading, group=group)
        with working("Auditing"):
            found = fasttextcat.suspect_labels(
                records.texts, records.labels, model, folds, groups=records.groups
            )
        findings = _findings(found, records, top or found.n_disputed)
        if writer is not None:
            writer.write({}, {name: [s[name] for s in findings["suspects"]] for name in _FIELDS})
    if as_json:
        show_json(findings)
    elif output != "-":
        _print(findings, top or _SHOWN)


def _findings(found: Suspects, records: Examples, n_suspects: int) -> Json:
    texts, ids = as_strings(records.texts), records.ids
    suspects = [
        dict(zip(_FIELDS, (ids[row], label, suggested, round(score, 4), texts[row]), strict=True))
        for row, label, suggested, score in found[:n_suspects]
    ]
    conflicts = [
        {"ids": [ids[row] for row in rows], "labels": labels, "text": texts[rows[0]]}
        for rows, labels in found.conflicts
    ]
    unchecked = [{"id": ids[row], "label": records.labels[row]} for row in found.unchecked]
    sizes = {"n_checked": len(found), "n_disputed": found.n_disputed}
    return sizes | {"suspects": suspects, "conflicts": conflicts, "unchecked": unchecked}


def _print(findings: Json, limit: int) -> None:
    checked = counted(findings["n_checked"], "label")
    say(f"The model disputes {findings['n_disputed']:,} of {checked}. Often the model is wrong.")
    if findings["suspects"]:
        say("Most doubtful first, as id: label -> suggested label (its lead in the model's score).")
    for one in findings["suspects"][:limit]:
        _entry(
            f"{one['id']}: {one['label']} -> {one['suggested']} ({one['score']:.2f})", one["text"]
        )
    conflicts, unchecked = findings["conflicts"], findings["unchecked"]
    say()
    say(f"Equal texts with different labels: {len(conflicts):,}.")
    for one in conflicts[:limit]:
        by_label: dict[str, list[object]] = {}
        for identity, label in zip(one["ids"], one["labels"], strict=True):
            by_label.setdefault(str(label), []).append(identity)
        _entry("; ".join(f"{_few(ids)}: {label}" for label, ids in by_label.items()), one["text"])
    if unchecked:
        say()
        listed = _few([f"{one['id']}: {one['label']}" for one in unchecked], limit)
        say(f"Not checked, as their class has no other example: {listed}")


def _entry(heading: str, text: str) -> None:
    excerpt = " ".join(text[: 10 * _EXCERPT].split())
    say()
    say(heading)
    say(f"    {excerpt[:_EXCERPT]}{'...' * (len(excerpt) > _EXCERPT)}")


def _few(items: Sequence[object], limit: int = 5) -> str:
    return ", ".join(map(str, items[:limit])) + ", ..." * (len(items) > limit)
