"""The screen of `fasttextcat label`, and what each key does on it."""

from collections.abc import Iterator
from math import ceil

from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.control import Control
from rich.rule import Rule
from rich.text import Text

from fasttextcat._base.arrays import Label, Labels
from fasttextcat._base.display import counted, visible
from fasttextcat.cli import keyboard as keys
from fasttextcat.cli.class_names import class_names
from fasttextcat.labeling.session import Session

CLASS_KEYS = "1234567890abcdefghijklmnoprtvwxyz"  # all but q, s and u
SETTLED = "The model has stopped changing: more labels are unlikely to help."

_MAX_CHARACTERS = 20_000
_MAX_MATCHES = 8
_NAME_WIDTH, _LEAST_NAME_WIDTH = 30, 8
_GAP = 2
_STEPS = {keys.UP: -1, keys.DOWN: 1, keys.PAGE_UP: -10, keys.PAGE_DOWN: 10}
_QUITS = ("q", "Q")


class LabelScreen:
    """Shows a session's texts, and gives it the answers that are typed.

    Parameters
    ----------
    session : Session
    console : rich.console.Console
    typed : iterator of str
        The keys, as `keyboard` gives them.
    """

    def __init__(self, session: Session, console: Console, typed: Iterator[str]) -> None:
        self._session, self._console, self._typing = session, console, keys.Typing(typed)
        self._search: str | None = None  # what has been typed, while searching
        self._ticked: list[Label] | None = None  # a multi-label answer, once it is begun
        self._keyed: dict[str, Label] = {}  # the classes on show
        self._names: dict[tuple[int, int], dict[Label, str]] = {}
        self._scroll = self._selected = 0
        self._is_new_text = True
        self._message = "" if session.classes else "Press / and type the name of the first class."

    def run(self) -> None:
        """Takes keys until the user quits."""
        with self._console.screen() as screen:
            size = self._console.size
            screen.update(self._next_frame())
            for key in self._typing:
                if key == keys.END_OF_INPUT or (key in _QUITS and self._search is None):
                    return
                if key != keys.IDLE:
                    (self._press if self._search is None else self._type)(key)
                if key != keys.IDLE or size != self._console.size:
                    size = self._console.size
                    frame = self._next_frame()
                    self._console.control(Control.home())  # a resize moves the cursor
                    screen.update(frame)

    def _press(self, key: str) -> None:
        session = self._session
        if key in _STEPS:
            self._scroll = max(self._scroll + _STEPS[key], 0)
        elif self._moves_on(key) and self._typing.is_held():
            self._message = "A key that is held down counts once."
        elif key == "u":
            self._turn("Taken back." if session.undo() else "Nothing to undo since the start.")
        elif session.row is None:
            return
        elif key == "s":
            session.skip()
            self._turn("Skipped.")
        elif key == "/":
            self._search, self._selected = "", 0
        elif key in self._keyed:
            self._choose(self._keyed[key])
        elif key == keys.ENTER and session.multilabel:
            self._save(self._offered())
        elif key == keys.ENTER and session.suggested:
            self._save(session.suggested[0])
        elif key in (" ", keys.BACKSPACE) and session.multilabel:
            self._ticked = list(session.suggested) if key == " " else []

    def _moves_on(self, key: str) -> bool:
        return key in ("u", "s", keys.ENTER) or (
            key in self._keyed and not self._session.multilabel
        )

    def _type(self, key: str) -> None:
        assert self._search is not None
        found, new = self._found()
        n_options = len(found) + bool(new)
        if key == keys.ESCAPE:
            self._search = None
        elif key == keys.ENTER and n_options:
            self._search, is_new = None, self._selected == len(found)
            self._choose(self._session.class_named(new) if is_new else found[self._selected])
        elif key in _STEPS:
            self._selected = (self._selected + _STEPS[key]) % max(n_options, 1)
        elif key == keys.BACKSPACE:
            self._search, self._selected = self._search[:-1], 0
        elif len(key) == 1 or key.startswith(keys.PASTE_START):
            text = key.removeprefix(keys.PASTE_START).removesuffix(keys.PASTE_END)
            self._search += "".join(letter for letter in text if visible(letter) == letter)
            self._selected = 0

    def _found(self) -> tuple[list[Label], str]:
        """The classes that match the search, best first, and the name of a new one, if it is."""
        typed = (self._search or "").strip()
        wanted = typed.casefold()
        names = {label: str(label).casefold() for label in self._session.ranked}
        found = [label for label in names if all(word in names[label] for word in wanted.split())]
        found.sort(key=lambda label: (names[label] != wanted, not names[label].startswith(wanted)))
        return found, "" if wanted in names.values() else typed

    def _offered(self) -> list[Label]:
        """The labels that Enter would save."""
        return self._session.suggested if self._ticked is None else self._ticked

    def _choose(self, label: Label) -> None:
        if not self._session.multilabel:
            self._save(label)
        elif label in (ticked := self._ticked or []):
            ticked.remove(label)
        else:
            self._ticked = [*ticked, label]

    def _save(self, label: Labels) -> None:
        self._session.answer(label)
        self._turn(f"Saved: {self._listed(label if self._session.multilabel else [label])}")

    def _turn(self, message: str) -> None:
        self._message, self._ticked, self._scroll, self._is_new_text = message, None, 0, True

    def _next_frame(self) -> RenderableType:
        """Keys that come before a new text is on show were not meant for it."""
        frame, message = self._frame(), self._message
        while self._is_new_text and self._typing.drop_early_keys(keep=(*_QUITS, "u")):
            self._message = f"Keys typed ahead were ignored. {message}"
            frame = self._frame()
        self._is_new_text = False
        return frame

    def _named(self, width: int) -> dict[Label, str]:
        classes = self._session.classes
        if (key := (width, len(classes))) not in self._names:
            self._names[key] = dict(zip(classes, class_names(classes, width), strict=True))
        return self._names[key]

    def _listed(self, labels: list[Label]) -> str:
        names = self._named(max(self._console.width // 2, _LEAST_NAME_WIDTH))
        return ", ".join(names[label] for label in labels) or "no label"

    def _frame(self) -> RenderableType:
        session, console = self._session, self._console
        status = (
            f"{session.n_labelled:,} labelled, {session.n_skipped:,} skipped, "
            f"{session.learner.n_left:,} left"
        )
        if n_unseen := sum(not session.sizes[label] for label in session.classes):
            status += f"; {counted(n_unseen, 'class')} without an example"
        head = [_line(status, "bold"), *[_line(SETTLED, "bold yellow")] * session.has_settled]
        foot = Group(*(self._classes() if self._search is None else self._matches()))
        height = max(console.height - len(console.render_lines(foot)) - len(head) - 2, 1)
        lines = self._text().wrap(console, console.width)
        self._scroll = min(self._scroll, max(len(lines) - height, 0))
        shown = lines[self._scroll : self._scroll + height]
        n_below = len(lines) - self._scroll - len(shown)
        more = f"{n_below:,} more line(s): Down or Page Down" if n_below else ""
        body = [*shown, *[Text()] * (height - len(shown))]
        return Group(*head, Rule(style="dim"), *body, Rule(more, style="dim"), foot)

    def _text(self) -> Text:
        if self._session.row is None:
            return Text("No text is left. Press q to quit.")
        text = self._session.texts[self._session.row]
        shown = Text(visible(text[:_MAX_CHARACTERS].strip().replace("\r\n", "\n"), keep="\n\t"))
        if len(text) > _MAX_CHARACTERS:
            shown.append(f" ... and {len(text) - _MAX_CHARACTERS:,} more characters", "dim")
        return shown

    def _classes(self) -> list[RenderableType]:
        session, grid = self._session, self._grid()
        n_others = len(session.classes) - len(self._keyed)
        guide = f"/ search {n_others:,} more" if n_others else "/ search or add"
        guide += "   s skip   u undo   q quit"
        if session.multilabel and session.suggested:
            guide = f"Space amend   Backspace clear   {guide}"
        offer = Text()
        if session.row is not None and (session.multilabel or session.suggested):
            verb = "accepts" if self._ticked is None and session.suggested else "saves"
            offer = Text.assemble(f"Enter {verb}: ", (self._listed(self._offered()), "bold"))
        return [offer, *grid, _line(self._message, "green"), _line(guide, "dim")]

    def _grid(self) -> list[Text]:
        """Keys the classes: few in a fixed order, and of many the likeliest that fit."""
        session, (screen_width, screen_height) = self._session, self._console.size
        is_fixed = len(session.classes) <= len(CLASS_KEYS)
        classes = session.classes if is_fixed else session.ranked[: len(CLASS_KEYS)]
        most_rows = max(screen_height // 3, 1)
        extra = len(f"1  ({max(session.sizes.values(), default=0):,})") + _GAP
        width = max(map(cell_len, self._named(_NAME_WIDTH).values()), default=0)
        n_columns = max(round((screen_width + _GAP) / (width + extra)), 1)
        if is_fixed:
            n_columns = max(n_columns, ceil(len(classes) / (most_rows + 3)))
        width = max(min(width, (screen_width + _GAP) // n_columns - extra), _LEAST_NAME_WIDTH)
        n_columns = max((screen_width + _GAP) // (width + extra), 1)
        n_rows = min(ceil(len(classes) / n_columns), screen_height - 7 if is_fixed else most_rows)
        rows = [_line("") for _ in range(n_rows)]
        self._keyed = dict(zip(CLASS_KEYS, classes[: len(rows) * n_columns], strict=False))
        for place, (key, label) in enumerate(self._keyed.items()):
            name = self._named(width)[label], "reverse" if label in (self._ticked or ()) else ""
            row, size = rows[place % n_rows], f" ({session.sizes[label]:,})"
            row.pad_right(place // n_rows * (width + extra) - row.cell_len)
            row.append_text(Text.assemble((f"{key} ", "bold cyan"), name, (size, "dim")))
        return rows

    def _matches(self) -> list[RenderableType]:
        found, new = self._found()
        names = self._named(max(self._console.width - 2, _LEAST_NAME_WIDTH))
        first = max(min(self._selected, len(found) - 1) + 1 - _MAX_MATCHES, 0)
        options = {i: names[found[i]] for i in range(len(found))[first : first + _MAX_MATCHES]}
        if new:
            options[len(found)] = f"New class: {new}"
        lines = [
            _line(f"> {name}", "reverse") if place == self._selected else _line(f"  {name}")
            for place, name in options.items()
        ]
        guide = f"{counted(len(found), 'class')} found   Enter choose   Up, Down move   Esc back"
        return [_line(f"Class: {self._search}_", "bold"), *lines, _line(guide, "dim")]


def _line(text: str, style: str = "") -> Text:
    return Text(visible(text), style, no_wrap=True, overflow="ellipsis")
