"""`--category` and `--number`: columns that are read as text, and then given their kinds."""

from collections.abc import Iterator

from fasttextcat._data.cells import Categories, Numbers, Values
from fasttextcat._data.texts import FieldTexts, TextInput
from fasttextcat.cli.options import Reading
from fasttextcat.errors import InputError
from fasttextcat.io.options import as_names


class ValueColumns:
    """`reading` has the options that are left for the readers."""

    def __init__(self, reading: Reading) -> None:
        self.reading = dict(reading)
        self._categories, self._numbers = (self.reading.pop(x, ()) for x in ("category", "number"))
        if values := [*self._categories, *self._numbers]:
            names = self.reading["text"] = [*(as_names(reading.get("text")) or ["text"]), *values]
            if twice := [name for name in values if names.count(name) > 1]:
                raise InputError(f"The column {twice[0]!r} is named twice. Give it one kind.")

    def typed(self, batches: Iterator[TextInput]) -> Iterator[TextInput]:
        marks: dict[str, str | None] = {}
        for batch in batches:
            values: dict[str, Values] = {x: Categories.of(batch[x], x) for x in self._categories}
            for name in self._numbers:
                values[name] = numbers = Numbers.of(batch[name], name, marks.get(name))
                marks[name] = numbers.decimal_mark
            yield FieldTexts(batch | values) if values else batch
