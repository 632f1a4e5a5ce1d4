"""The screen of `fasttextcat label`, and what each key does on it."""

from collections.abc import Iterator

from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from fasttextcat._base.arrays import Label
from fasttextcat.cli import keyboard as keys
from fasttextcat.evaluation.rendering.wording import visible
from fasttextcat.labeling.session import Session

CLASS_KEYS = "1234567890abcdefghijklmnoprtvwxyz"  # all but q, s and u

_MAX_CHARACTERS = 20_000
_MAX_MATCHES = 8
_NAME_WIDTH = 24
_STEPS = {keys.UP: -1, keys.DOWN: 1, keys.PAGE_UP: -10, keys.PAGE_DOWN: 10}


class LabelScreen:
    def __init__(self, session: Session, console: Console) -> None:
        self._session, self._console = session, console
        self._search: str | None = None  # what has been typed, while searching
        self._ticked: list[Label] = []  # the labels so far of a multi-label answer
        self._scroll = self._selected = 0
        self._message = "" if session.classes else "Press / and type the name of the first class."

    def run(self, typed: Iterator[str]) -> None:
        with self._console.screen() as screen:
            size = self._console.size
            screen.update(self._frame())
            for key in typed:
                if key == keys.END_OF_INPUT or (key in ("q", "Q") and self._search is None):
                    return
                if key != keys.IDLE:
                    (self._press if self._search is None else self._type)(key)
                if key != keys.IDLE or size != self._console.size:
                    size = self._console.size
                    screen.update(self._frame())

    def _press(self, key: str) -> None:
        session = self._session
        by_key = dict(zip(CLASS_KEYS, session.classes, strict=False))
        if key == "u":
            self._turn("Taken back." if session.undo() else "Nothing to undo since the start.")
        elif session.row is None:
            return
        elif key == "s":
            session.skip()
            self._turn("Skipped.")
        elif key == "/":
            self._search, self._selected = "", 0
        elif key in _STEPS:
            self._scroll = max(self._scroll + _STEPS[key], 0)
        elif key in by_key:
            self._choose(by_key[key])
        elif key == keys.ENTER and session.multilabel:
            session.answer(self._ticked)
            self._turn(f"Saved: {', '.join(map(str, self._ticked)) or 'no label'}")

    def _type(self, key: str) -> None:
        assert self._search is not None
        options = self._options()
        if key == keys.ESCAPE:
            self._search = None
        elif key == keys.ENTER and options:
            self._search = None
            self._choose(self._session.class_named(options[self._selected][0]))
        elif key in _STEPS:
            self._selected = (self._selected + _STEPS[key]) % max(len(options), 1)
        elif key == keys.BACKSPACE:
            self._search, self._selected = self._search[:-1], 0
        elif len(key) == 1 or key.startswith(keys.PASTE_START):
            text = key.removeprefix(keys.PASTE_START).removesuffix(keys.PASTE_END)
            self._search += "".join(letter for letter in text if visible(letter) == letter)
            self._selected = 0

    def _options(self) -> list[tuple[str, bool]]:
        """The names that match the search, best first, and whether each would be a new class."""
        typed = (self._search or "").strip()
        wanted = typed.casefold()
        names = {str(label): str(label).casefold() for label in self._session.classes}
        found = [name for name in names if all(word in names[name] for word in wanted.split())]
        found.sort(key=lambda name: (names[name] != wanted, not names[name].startswith(wanted)))
        options = [(name, False) for name in found[:_MAX_MATCHES]]
        return options + [(typed, True)] * (bool(typed) and wanted not in names.values())

    def _choose(self, label: Label) -> None:
        if not self._session.multilabel:
            self._session.answer(label)
            self._turn(f"Saved: {label}")
        elif label in self._ticked:
            self._ticked.remove(label)
        else:
            self._ticked.append(label)

    def _turn(self, message: str) -> None:
        self._message, self._ticked, self._scroll = message, [], 0

    def _frame(self) -> RenderableType:
        session, console = self._session, self._console
        status = (
            f"{session.n_labelled:,} labelled, {session.n_skipped:,} skipped, "
            f"{session.learner.n_left:,} left"
        )
        if session.has_settled:
            status += ". New labels now change little."
        foot = Group(*(self._classes() if self._search is None else self._matches()))
        height = max(console.height - len(console.render_lines(foot)) - 3, 1)
        lines = self._text().wrap(console, console.width)
        self._scroll = min(self._scroll, max(len(lines) - height, 0))
        shown = lines[self._scroll : self._scroll + height]
        n_below = len(lines) - self._scroll - len(shown)
        more = f"{n_below:,} more line(s): Down or Page Down" if n_below else ""
        body = [*shown, *[Text()] * (height - len(shown))]
        return Group(_line(status, "bold"), Rule(style="dim"), *body, Rule(more, style="dim"), foot)

    def _text(self) -> Text:
        if self._session.row is None:
            return Text("No text is left. Press q to quit.")
        text = self._session.texts[self._session.row]
        shown = Text(visible(text[:_MAX_CHARACTERS].strip().replace("\r\n", "\n"), keep="\n\t"))
        if len(text) > _MAX_CHARACTERS:
            shown.append(f" ... and {len(text) - _MAX_CHARACTERS:,} more characters", "dim")
        return shown

    def _classes(self) -> list[RenderableType]:
        session = self._session
        cells = []
        for key, label in zip(CLASS_KEYS, session.classes, strict=False):
            name = _line(str(label), "reverse" if label in self._ticked else "")
            name.truncate(_NAME_WIDTH, overflow="ellipsis")
            size = f" ({session.sizes[label]:,})"
            cells.append(Text.assemble((f"{key} ", "bold cyan"), name, (size, "dim")))
        n_others = len(session.classes) - len(cells)
        search = f"/ search {n_others:,} more" if n_others else "/ search or add"
        message = self._message
        if self._ticked:
            message = f"Chosen: {', '.join(map(str, self._ticked))}"
        guide = "Enter save   " * session.multilabel + f"{search}   s skip   u undo   q quit"
        return [Columns(cells, padding=(0, 2)), _line(message, "green"), _line(guide, "dim")]

    def _matches(self) -> list[RenderableType]:
        lines = [
            _line(f"> {name}", "reverse") if place == self._selected else _line(f"  {name}")
            for place, name in enumerate(
                f"New class: {name}" if is_new else name for name, is_new in self._options()
            )
        ]
        guide = _line("Enter choose   Up, Down move   Esc back", "dim")
        return [_line(f"Class: {self._search}_", "bold"), *lines, guide]


def _line(text: str, style: str = "") -> Text:
    return Text(visible(text), style, no_wrap=True, overflow="ellipsis")
