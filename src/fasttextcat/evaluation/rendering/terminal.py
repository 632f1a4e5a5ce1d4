"""Results for a Rich console. Users' text goes in as `Text`, which Rich never reads as markup."""

from collections.abc import Iterable, Iterator
from io import StringIO

from rich import box, table
from rich.console import Console, Group, RenderableType
from rich.text import Text

from fasttextcat._base.display import Block, Folded, Heading, Hint, Html, Table, visible

_RULE_UNDER_HEAD = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)


def as_rich(blocks: Iterable[Block]) -> RenderableType:
    parts = list(_parts(blocks))
    return Group(*parts[parts[0] == "" :])


def as_plain_text(renderable: RenderableType) -> str:
    text = StringIO()
    Console(file=text, width=100, color_system=None, force_jupyter=False).print(renderable)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def _parts(blocks: Iterable[Block]) -> Iterator[RenderableType]:
    for block in blocks:
        match block:
            case Heading(text):
                yield from ("", Text(visible(text), "bold"))
            case Hint(text):
                yield Text(visible(text), "dim")
            case Folded(_, inner):
                yield from ("", *_parts(inner))
            case Table():
                yield _table(block)
            case str():
                yield Text(visible(block))


def _table(source: Table) -> table.Table:
    shown = table.Table(box=_RULE_UNDER_HEAD, show_edge=False, pad_edge=False)
    shown.collapse_padding = True  # fits 80 columns
    drawn = {i for row in source.rows for i, cell in enumerate(row) if isinstance(cell, Html)}
    columns = [column for column in range(len(source.titles)) if column not in drawn]
    for column in columns:
        title = Text(visible(source.titles[column]))
        if column < source.n_word_columns:
            shown.add_column(title, overflow="fold")
        else:
            shown.add_column(title, justify="right", no_wrap=True)
    for row in source.rows:
        shown.add_row(*(Text(visible(row[column])) for column in columns))
    return shown
