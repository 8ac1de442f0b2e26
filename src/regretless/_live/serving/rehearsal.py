"""Loading a method's compiled code, or compiling it, at a time when no lock is held."""

from functools import cache

from regretless._core.spaces import Interval
from regretless._decisions.settings import TunerSettings
from regretless._live.trading import Bidder
from regretless._live.tuner import tuner_with


@cache
def rehearse(mode: str, trade: str | None, features: bool) -> None:
    """Play a few rounds with a small tuner of this kind, once in a process."""
    names = ("number", "text") * features
    tuner = tuner_with(
        TunerSettings(Interval(1, 2), True, 0, mode=mode, features=names, trade=trade)
    )
    for round in range(24):
        context = dict(zip(names, (round, "ab"[round % 2]), strict=False))
        asked = tuner.ask(context, 3) if isinstance(tuner, Bidder) else tuner.ask(context)
        tuner.tell(asked.id, round % 3 == 0)
    tuner.recommend()
