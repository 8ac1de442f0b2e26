"""From a name and its flags, or from a file, to a game."""

import inspect
import os
from collections.abc import Callable
from typing import Any

from regretless._cli import output
from regretless._cli.flags import finite
from regretless._cli.solve.command import Parameters
from regretless._errors import InputError
from regretless._games.model.game import Game
from regretless._pages.text import Grid
from regretless.games import BUILT_IN


def load(source: str, parameters: Parameters) -> Game:
    """A built-in name wins over a file of that name, which ./NAME still reaches."""
    given = {name: text for name, text in vars(parameters).items() if text is not None}
    if maker := BUILT_IN.get(source):
        for name in sorted(given.keys() - _defaults(maker)):
            known = ", ".join(f"--{each}" for each in _defaults(maker))
            raise InputError(f"{source} has no --{name}; it takes {known}")
        return maker(**{name: _parsed(name, text) for name, text in given.items()})
    if source != "-" and not os.path.exists(source):
        raise InputError(f"{source}: no such file, nor a built-in game ({', '.join(BUILT_IN)})")
    for name in given:
        raise InputError(f"--{name} applies only to built-in games, not to a file")

    from regretless._games.model.nfg import read_nfg

    return read_nfg(source)


def show_games(json: bool) -> None:
    games: dict[str, dict[str, Any]] = {
        name: {"about": _about(maker), "defaults": _defaults(maker)}
        for name, maker in BUILT_IN.items()
    }
    if json:
        output.show_json({"games": games})
        return
    rows = []
    for name, game in games.items():
        flags = (
            f"[--{flag}]" if usual is None else f"[--{flag} {usual:g}]"
            for flag, usual in game["defaults"].items()
        )
        rows += [[name, game["about"]], ["", " ".join(flags)]]
    output.show(Grid(["Game", "What it is; its flags and their defaults"], rows, words=(0, 1)))


def _about(maker: Callable[..., Game]) -> str:
    return (inspect.getdoc(maker) or "").partition("\n")[0].replace("``", "")


def _defaults(maker: Callable[..., Game]) -> dict[str, Any]:
    return {name: each.default for name, each in inspect.signature(maker).parameters.items()}


def _parsed(name: str, text: str) -> float | list[float] | None:
    """One number or a list. Whether that suits the parameter is for the game to say."""
    if (name, text) == ("points", "inf"):
        return None
    try:
        found = list(map(float, text.split(",")))
    except ValueError:
        raise InputError(f"--{name} takes numbers, with commas between, not {text!r}") from None
    for number in found:
        finite(number, f"--{name}")
    if len(found) > 1:
        return found
    return int(found[0]) if found[0].is_integer() else found[0]
