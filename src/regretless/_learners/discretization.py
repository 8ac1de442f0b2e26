"""What it costs to play a cover in place of a continuum. docs/internals/proofs.md has the proof."""

from __future__ import annotations

import math
from dataclasses import dataclass

from regretless._core.spaces import Continuum, Finite, Space, dimensions
from regretless._errors import InputError
from regretless._learners.base import Bound
from regretless._learners.cover import enclosing_radius
from regretless._validation import count, not_negative, positive


def coarse_eps(space: Continuum, horizon: int, lipschitz: float) -> float:
    """((3 R)^d / (L^2 T))^(1 / (d + 2)), which balances a regret of sqrt(N T) against T L eps."""
    d = dimensions(space)
    logs = d * math.log(3 * enclosing_radius(space)) - 2 * math.log(lipschitz) - math.log(horizon)
    return math.exp(logs / (d + 2))


@dataclass(frozen=True)
class Smoothness:
    """Losses are ``lipschitz``-Lipschitz between at most ``jumps`` jumps.

    Whatever came before, a jump meets any given ball with a chance of at most ``density`` times the
    ball's diameter.
    """

    jumps: int
    density: float
    lipschitz: float

    @classmethod
    def of(
        cls, jumps: int | None, density: float | None, lipschitz: float | None, own: float | None
    ) -> Smoothness | None:
        """Check the arguments of a ``bound``. ``own`` is the learner's Lipschitz constant."""
        lipschitz = own if lipschitz is None else not_negative(lipschitz, "lipschitz")
        if jumps is None and density is not None:
            raise InputError("density needs jumps, the most jumps in one loss")
        if jumps is None and lipschitz is None:
            return None
        jumps = 0 if jumps is None else count(jumps, "jumps", least=0)
        if jumps and density is None:
            raise InputError("jumps needs density, the greatest density of a jump's place")
        density = 0.0 if density is None else positive(density, "density")
        return cls(jumps, density, lipschitz or 0.0)

    def cost(self, rounds: int, eps: float, log_choices: float, width: float = 1.0) -> float:
        """What a rule can gain by moving its targets up to ``eps`` off the cover.

        There are e^``log_choices`` ways to choose the targets on it, and ``width`` is the losses'.
        """
        met = rounds * self.jumps * self.density * 2 * eps
        jumping = (math.e - 1) * met + log_choices if self.jumps else 0.0
        return rounds * self.lipschitz * eps + width * jumping

    def __str__(self) -> str:
        smooth = f"every loss is {self.lipschitz:g}-Lipschitz"
        if not self.jumps:
            return f"every action, if {smooth}"
        jumps = f"up to {self.jumps} jumps of density at most {self.density:g}"
        return f"every action, in expectation, if {smooth} between {jumps}"


def cover_bound(
    regret: str,
    value: float,
    space: Space,
    losses: Smoothness | None,
    *,
    rounds: int,
    eps: float,
    log_choices: float,
    width: float,
) -> Bound:
    """Extend a bound against the cover to every action, if enough is known of the ``losses``."""
    if isinstance(space, Finite):
        return Bound(regret, value, "every action")
    if losses is None:
        return Bound(regret, value, "every point of the cover")
    return Bound(regret, value + losses.cost(rounds, eps, log_choices, width), str(losses))
