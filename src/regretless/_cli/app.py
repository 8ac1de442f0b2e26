"""The tree of commands, and the one place where bad input becomes a message."""

import copy
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from regretless import __version__
from regretless._cli import live, output, stores
from regretless._cli.audit import audit
from regretless._cli.evaluate import evaluate
from regretless._cli.forecasts import calibrate, intervals
from regretless._cli.mix import mix
from regretless._cli.price import price
from regretless._cli.repeats import refuse_repeats
from regretless._cli.reproduce import reproduce
from regretless._cli.serve import serve
from regretless._cli.simulate import simulate
from regretless._cli.solve import solve
from regretless._cli.tune import commands as tune
from regretless._errors import InputError

# Typer does not export this class, and its home depends on Typer's version.
_UsageError: Any = typer.BadParameter.__base__
_BAD_INPUT = 2

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(price)
app.add_typer(tune.app, name="tune")
app.command()(live.ask)
app.command(context_settings=live.NEGATIVE_NUMBERS)(live.tell)
app.command(context_settings=live.NEGATIVE_NUMBERS)(live.correct)
app.command()(live.warm)
app.command(context_settings=live.NEGATIVE_NUMBERS)(live.top_up)
app.command()(live.status)
app.command()(serve)
app.command("list")(stores.list_tuners)
app.command()(stores.prune)
app.command()(stores.copy)
app.command()(solve)
app.command()(mix)
app.command()(intervals)
app.command()(calibrate)
app.command()(audit)
app.command()(evaluate)
app.command()(simulate)
app.command()(reproduce)
refuse_repeats(app)


def _show_version(asked: bool) -> None:
    if asked:
        output.show(f"regretless {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Choose a number again and again, learn as you go, and know what you left on the table."""


def run(args: Sequence[str] | None) -> int:
    """Return the exit status. Typer itself ends quietly on Ctrl-C and on a closed pipe."""
    try:
        chosen = _narrowed(app, sys.argv[1:] if args is None else args)
        return int(chosen(args=args, prog_name="regretless", standalone_mode=False) or 0)
    except InputError as error:
        _refuse(str(error), args)
    except _UsageError as error:
        # A bare group has shown its help already, and has no message.
        if message := error.format_message():
            command = error.ctx.command_path if error.ctx else "regretless"
            _refuse(f"{message} (see '{command} --help')", args)
    return _BAD_INPUT


def _narrowed(tree: typer.Typer, args: Sequence[str]) -> typer.Typer:
    """Typer would build every command's flags before it looked at which one is wanted."""
    narrowed = copy.copy(tree)
    for command in tree.registered_commands:
        if args and command.callback and args[0] == (command.name or command.callback.__name__):
            narrowed.registered_commands, narrowed.registered_groups = [command], []
    for group in map(copy.copy, tree.registered_groups):
        if args and group.typer_instance and args[0] == group.name:
            group.typer_instance = _narrowed(group.typer_instance, args[1:])
            narrowed.registered_commands, narrowed.registered_groups = [], [group]
    return narrowed


def _refuse(message: str, args: Sequence[str] | None) -> None:
    from regretless._storage.locations import without_passwords

    output.error(without_passwords(message, sys.argv[1:] if args is None else args))
