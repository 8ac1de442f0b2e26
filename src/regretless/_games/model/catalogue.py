"""From a name and its parameters, or from a file, to a game."""

import inspect
import os
from collections.abc import Callable, Mapping
from typing import Any

from regretless._errors import InputError
from regretless._games.model.bayesian import BayesianGame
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
from regretless._tables.options import ReadOptions

BUILT_IN: dict[str, Callable[..., Game | BayesianGame]] = {
    maker.__name__.replace("_", "-"): maker
    for maker in (logit, bertrand, cournot, first_price, second_price, all_pay, private_values)
}
"""Each game's maker, by its name on the command line."""


def load(
    source: str,
    parameters: Mapping[str, Any],
    options: ReadOptions,
    *,
    zero_sum: bool = False,
    symmetric: bool = False,
) -> Game | BayesianGame:
    """A built-in name wins over a file of that name, which ./NAME still reaches."""

    def refuse_table_flags() -> None:
        if zero_sum or symmetric or options != ReadOptions():
            raise InputError(
                f"{source} is no payoff table, so it takes no --zero-sum, --symmetric or flag "
                "for reading one"
            )

    if maker := BUILT_IN.get(source):
        for name in sorted(parameters.keys() - _defaults(maker)):
            known = ", ".join(f"--{each}" for each in _defaults(maker))
            raise InputError(f"{source} has no --{name}; it takes {known}")
        refuse_table_flags()
        return maker(**parameters)
    if source != "-" and not os.path.exists(source):
        raise InputError(f"{source}: no such file, nor a built-in game ({', '.join(BUILT_IN)})")
    for name in parameters:
        raise InputError(f"--{name} applies only to built-in games, not to a file")

    from regretless._games.model.nfg import is_nfg, parse_nfg
    from regretless._games.model.payoff_table import file_request, parse_payoff_table
    from regretless._tables.source import read_bytes

    request = file_request(source, options)
    if not is_nfg(data := read_bytes(source, request), request):
        return parse_payoff_table(data, request, zero_sum, symmetric)
    refuse_table_flags()
    return parse_nfg(data, request)


def listing() -> dict[str, dict[str, Any]]:
    """What each built-in game is, and its parameters' defaults."""
    return {
        name: {"about": _about(maker), "defaults": _defaults(maker)}
        for name, maker in BUILT_IN.items()
    }


def _about(maker: Callable[..., Game | BayesianGame]) -> str:
    return (inspect.getdoc(maker) or "").partition("\n")[0].replace("``", "")


def _defaults(maker: Callable[..., Game | BayesianGame]) -> dict[str, Any]:
    return {name: each.default for name, each in inspect.signature(maker).parameters.items()}
