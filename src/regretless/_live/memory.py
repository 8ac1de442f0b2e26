"""A tuner's books in memory. ``Store`` has the same methods, and keeps them on disk."""

from __future__ import annotations

from regretless._learners.asks import Asks, Decision
from regretless._live.engine import Engine, Line
from regretless._live.policies.modes import new_policy
from regretless._live.policies.policy import Asked
from regretless._live.settings import Settings
from regretless._types import Floats


class Memory:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings.seeded()
        self.engine = Engine(self.settings, new_policy(settings))
        self.asks: Asks[Asked] = Asks()

    def current(self) -> tuple[Engine, int]:
        """The engine, and the number of asks."""
        return self.engine, self.asks.next_id

    def ask(self) -> Decision:
        asked, decision = self.engine.draw(self.asks.next_id)
        self.asks.issue(asked)
        return decision

    def report(self, id: int, value: float | None, line: Line | None) -> None:
        asked = self.asks.claim(id, value)
        if asked is not None:
            self.engine.learn(asked, value, line, id < self.asks.next_id - 1)
            self.asks.close(id, value)

    def warm(self, points: Floats, values: Floats) -> None:
        self.engine.warm(points, values)

    def close(self) -> None:
        """There is nothing to release."""
