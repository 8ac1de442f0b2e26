"""Built-in games. With ``points`` a game is finite, on that many equally spaced actions."""

from regretless._games.model.builtin import (
    all_pay,
    bertrand,
    cournot,
    first_price,
    logit,
    second_price,
)
from regretless._games.model.catalogue import BUILT_IN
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


def __dir__() -> list[str]:
    return __all__
