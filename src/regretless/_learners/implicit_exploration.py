"""Internal Exp3 with a bound that holds with high probability (Sharma's Remark 4)."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from regretless._kernels import bandit
from regretless._learners.bandit_schedule import Steps
from regretless._learners.bandit_state import BanditState
from regretless._types import Floats, Ints


@dataclass
class ImplicitState(BanditState):
    """A loss is divided by its probability plus half the rate, and no uniform play is mixed in.

    The estimates are then a little low, and never far above the truth. ``bound`` fails with a
    chance of at most ``risk``. docs/internals/proofs.md has the argument.
    """

    risk: float = field(kw_only=True)

    def _credited(self, p: Floats, drawn: int, loss: float) -> float:
        return loss * float(p[drawn]) / (float(p[drawn]) + self.rate / 2)

    def learn(self, p: Floats, drawn: int, loss: float, following: Steps) -> None:
        credited = self._credited(p, drawn, loss)
        self.tallies[1, drawn] += (loss - credited) / p[drawn]  # ``best`` needs the true mean
        super().learn(p, drawn, credited, following)

    def play(self, losses: Floats, draws: Floats, following: Steps) -> tuple[Floats, Ints]:
        plays, drawn = np.empty(losses.shape), np.empty(len(losses), np.int64)
        for t, loss in enumerate(losses):
            plays[t], drawn[t] = self.p, (source := bandit.pick(self.p, draws[t, 0]))
            self.learn(self.p, source, loss[source], following.part(t, t + 1))
        return plays, drawn

    def margin(self, rounds: int) -> float:
        return chance_margin(len(self.p), rounds, self.rate, self.risk)


def chance_margin(n: int, rounds: int, rate: float, risk: float) -> float:
    """What luck can add to the largest regret among n sources, except with the chance ``risk``."""
    log_events = math.log((n * n + 1) / risk)
    return log_events * (1 / rate + 0.5) + math.sqrt(rounds * log_events / 2) if n > 1 else 0.0
