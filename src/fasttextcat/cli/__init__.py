"""The `fasttextcat` command. A subcommand parses, calls the library and prints."""

import gc
import os
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

import fasttextcat
from fasttextcat.cli import exit_status
from fasttextcat.errors import InputError

# Each is the function of that name in the module of that name, imported only if it is needed.
COMMANDS = (
    "train",
    "predict",
    "evaluate",
    "explain",
    "inspect",
    "tune",
    "compare",
    "distill",
    "label",
    "audit",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"{__name__}.commands.{cmd_name}"), cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            _refuse_repeats(command, click.Context(command, ctx, name), arguments)
        return name, command, arguments


def _refuse_repeats(command: click.Command, context: click.Context, arguments: list[str]) -> None:
    """Click would keep an option's last value, and drop the others in silence."""
    context.resilient_parsing = True  # other mistakes are for the real parse to report
    _, _, given = command.make_parser(context).parse_args(list(arguments))
    for option, count in Counter(given).items():
        if (
            count > 1
            and isinstance(option, click.Option)
            and not (option.multiple or option.is_flag)
        ):
            flag = next(name for name in option.opts if name.startswith("--"))
            raise click.UsageError(f"{flag} takes one value, and was given {count} times.", context)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(fasttextcat.__version__, message="%(prog)s %(version)s")
def group() -> None:
    """Fast, accurate text classification on ordinary CPUs.

    \b
      fasttextcat train tickets.csv -o model.ftc
      fasttextcat evaluate model.ftc held_out.csv
      fasttextcat predict model.ftc new.csv --keep id -o labels.csv
    """


def run(arguments: Sequence[str]) -> int:
    """Runs one command line in this process, and gives its exit status."""

    def invoke() -> None:
        # Click's own `main` would print at Ctrl-C, and report a closed pipe as a failure.
        with group.make_context("fasttextcat", list(arguments)) as context:
            try:
                group.invoke(context)
            except InputError as error:
                if not (suggestion := getattr(error, "suggestion", None)):
                    raise
                from fasttextcat.cli.suggestions import with_whole_command

                raise with_whole_command(error, suggestion, arguments) from None

    return exit_status.status_of(invoke)


def main() -> NoReturn:
    # The commands use one thread of BLAS. Any others would spin for a while as NumPy loads.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(10_000)  # imports make many objects and no garbage
    exit_status.run_process(run)
