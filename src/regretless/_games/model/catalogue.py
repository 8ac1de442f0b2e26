"""From a name and its parameters, or from a file, to a game."""

import inspect
import os
from collections.abc import Callable, Mapping
from typing import Any

from regretless._errors import InputError
from regretless._games.model.builtin import (
    all_pay,
    bertrand,
    cournot,
    first_price,
    logit,
    second_price,
)
from regretless._games.model.game import Game
from regretless._games.model.private_values import private_values

BUILT_IN: dict[str, Callable[..., Game]] = {
    maker.__name__.replace("_", "-"): maker
    for maker in (logit, bertrand, cournot, first_price, second_price, all_pay, private_values)
}
"""Each game's maker, by its name on the command line."""


def load(source: str, parameters: Mapping[str, Any]) -> Game:
    """A built-in name wins over a file of that name, which ./NAME still reaches."""
    if maker := BUILT_IN.get(source):
        for name in sorted(parameters.keys() - _defaults(maker)):
            known = ", ".join(f"--{each}" for each in _defaults(maker))
            raise InputError(f"{source} has no --{name}; it takes {known}")
        return maker(**parameters)
    if source != "-" and not os.path.exists(source):
        raise InputError(f"{source}: no such file, nor a built-in game ({', '.join(BUILT_IN)})")
    for name in parameters:
        raise InputError(f"--{name} applies only to built-in games, not to a file")

    from regretless._games.model.nfg import read_nfg

    return read_nfg(source)


def listing() -> dict[str, dict[str, Any]]:
    """What each built-in game is, and its parameters' defaults."""
    return {
        name: {"about": _about(maker), "defaults": _defaults(maker)}
        for name, maker in BUILT_IN.items()
    }


def _about(maker: Callable[..., Game]) -> str:
    return (inspect.getdoc(maker) or "").partition("\n")[0].replace("``", "")


def _defaults(maker: Callable[..., Game]) -> dict[str, Any]:
    return {name: each.default for name, each in inspect.signature(maker).parameters.items()}
