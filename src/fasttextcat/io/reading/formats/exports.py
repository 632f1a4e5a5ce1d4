"""Where labelling tools put a record's text and labels, and what their verdicts mean."""

from collections.abc import Collection

import pyarrow as pa

import fasttextcat.io.arrow as arrow
from fasttextcat.io.options import USUAL_LABELS, fold
from fasttextcat.io.reading.source import VERDICT, Records, Source

Names = tuple[str, ...]


def stand_ins(keys: Collection[str]) -> dict[Names, Names]:
    """For the usual names, the fields that take their place in records that have these keys."""
    present = set(map(fold, keys))
    if present >= {"accept", "answer"}:  # Prodigy's choices; its `label` is then only a heading
        return {USUAL_LABELS: ("accept",)}
    fields: dict[Names, Names] = {}
    if present >= {"data", "annotations"} and "text" not in present:  # Label Studio
        fields["text",] = ("data.text",)
    if present.isdisjoint(USUAL_LABELS):
        if "cats" in present:  # spaCy
            fields[USUAL_LABELS] = ("cats",)
        elif present >= {"data", "annotations"}:
            fields[USUAL_LABELS] = ("annotations",)
    return fields


def without_empty_lists(annotations: arrow.Array) -> arrow.Array:
    """A task with no annotation is unlabelled. It does not have an empty set of labels."""
    if annotations.type != arrow.JSON:
        is_empty = annotations.type == pa.list_(pa.null())
        return pa.nulls(len(annotations)) if is_empty else annotations
    texts = annotations.storage
    emptied = arrow.amend(texts, arrow.matches(texts, r"^\[\s*\]$"), _nulls)
    return arrow.as_json(emptied)


def _nulls(texts: arrow.Array) -> arrow.Array:
    return pa.nulls(len(texts), arrow.STRING)


def accepted(records: Records, source: Source) -> Records:
    """The records less those whose label an annotator rejected or ignored in Prodigy."""
    verdicts = records.columns.pop(VERDICT, None)
    is_judged = source.label_column in (*USUAL_LABELS, "accept")
    if verdicts is None or verdicts.type != arrow.STRING or not is_judged:
        return records
    if (
        arrow.matches(verdicts, "^(accept|reject|ignore|)$").sum()
        < len(verdicts) - verdicts.null_count
    ):
        return records  # answers of another kind
    stays = ~arrow.matches(verdicts, "^(reject|ignore)$")
    source.count("records whose answer is 'reject' or 'ignore', skipped", int((~stays).sum()))
    places = stays.cumsum() - 1
    return Records(
        int(stays.sum()),
        {wanted: arrow.pick(column, stays) for wanted, column in records.columns.items()},
        {int(places[row]): reason for row, reason in records.errors.items()},
        lines=records.lines and records.lines.rows(stays),
    )
