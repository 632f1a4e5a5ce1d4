"""What a result needs to show itself in a terminal and in a notebook."""

from typing import TYPE_CHECKING

from fasttextcat._base.display import Block, as_html

if TYPE_CHECKING:
    from rich.console import RenderableType


class Shown:
    """A result that `print` and Rich show as tables, and a notebook as HTML."""

    def __blocks__(self) -> list[Block]:
        """The headings, lines and tables that show it."""
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return as_html(self.__blocks__())

    def __rich__(self) -> "RenderableType":
        from fasttextcat.evaluation.rendering.terminal import as_rich

        return as_rich(self.__blocks__())

    def __str__(self) -> str:
        from fasttextcat.evaluation.rendering.terminal import as_plain_text

        return as_plain_text(self.__rich__())
