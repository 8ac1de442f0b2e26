"""Built-in games. With ``points`` a game is finite, on that many equally spaced actions."""

from collections.abc import Callable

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

__all__ = [
    "BUILT_IN",
    "all_pay",
    "bertrand",
    "cournot",
    "first_price",
    "logit",
    "private_values",
    "second_price",
]

BUILT_IN: dict[str, Callable[..., Game]] = {
    maker.__name__.replace("_", "-"): maker
    for maker in (logit, bertrand, cournot, first_price, second_price, all_pay, private_values)
}
"""Each game's maker, by its name on the command line."""


def __dir__() -> list[str]:
    return __all__
