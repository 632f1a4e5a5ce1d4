"""The command to try next, after one that did not find its columns."""

from collections.abc import Mapping, Sequence

from fasttextcat.errors import InputError
from fasttextcat.io.options import as_arguments, as_typed, command_line


def with_whole_command(
    error: InputError, options: Mapping[str, object], arguments: Sequence[str]
) -> InputError:
    """The error, ending in the user's own command with these options in place of its own."""
    replaced = {f"--{name}" for name in options}
    if "columns" in options:  # which name the text and the label as usual
        replaced |= {"--text", "--label"}
    stays = [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if before not in replaced and word.partition("=")[0] not in replaced
    ]
    command = command_line(["fasttextcat", *stays, *as_arguments(options)])
    return InputError(str(error).removesuffix(as_typed(options)) + command)
