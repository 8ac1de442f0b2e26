"""Self-play by any learners: each player runs one, and the average joint play is the result.

A player's loss is 1 less the payoff, scaled to [0, 1]. In a finite game with full feedback the
losses are expectations over the rivals' mixes. Then T times a player's gap *equals* that player's
swap regret (Sharma 2024, Theorem 10). Otherwise actions are drawn, and the two differ by chance.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from regretless._errors import InputError
from regretless._games.check.checker import examine
from regretless._games.clock import Clock, Status
from regretless._games.learning.matches import Bandit, Drawn, Expected, Match, Transcript
from regretless._games.learning.players import Maker, new_learner
from regretless._games.model.game import Game
from regretless._limits import MAX_PLAY_ROUNDS
from regretless._regret.meter import Regret, measure
from regretless._types import Floats
from regretless._validation import count, within_limit

ROUNDS = {"full": 2_000, "bandit": 20_000}
"""For each kind of feedback, unless told."""

_FIRST_CHECK = 16


@dataclass(frozen=True, eq=False)
class AveragePlay:
    """The average joint play: distinct ``rows`` of coordinates side by side, and ``weights``.

    ``status`` is "stalled" if the rounds ran out. Only the checker says what the gap is.
    """

    rows: Floats
    weights: Floats
    rounds: int
    status: Status
    _transcript: Transcript = field(repr=False)

    @cached_property
    def regrets(self) -> tuple[Regret, ...] | None:
        """Each player's, in payoff ranges, measured on first use. None for a very long run."""
        if not self._transcript.rounds:
            return None
        players = zip(*self._transcript.rounds, strict=True)
        return tuple(measure(*zip(*own, strict=True)).regret for own in players)


def play_learners(
    game: Game,
    learner: str | Maker,
    clock: Clock,
    *,
    feedback: str = "full",
    rounds: int | None = None,
    seed: int = 0,
    gap: float | None = None,
    coarse: bool = False,
) -> AveragePlay:
    """Play ``rounds`` rounds, and at least one however short the time.

    ``learner`` is a name, one of our classes, or a function from a space to a new learner. Under
    "bandit" feedback that is anything with ``ask`` and ``tell``. It is told the loss, or the scaled
    payoff if its ``maximize`` is true. ``seed`` does not reach a learner that a function makes: for
    a run that repeats, the function gives each player a different seed.

    Given a ``gap`` (``coarse``, if so asked), play is checked whenever the rounds have doubled,
    and ends as soon as it is met.
    """
    if feedback not in ROUNDS:
        raise InputError(f"feedback must be 'full' or 'bandit', not {feedback!r}")
    rounds = ROUNDS[feedback] if rounds is None else count(rounds, "rounds")
    within_limit(rounds, MAX_PLAY_ROUNDS, "rounds of self-play")
    rng = np.random.default_rng(count(seed, "seed", least=0))
    learners = [
        new_learner(learner, each, rounds, int(rng.integers(2**62))) for each in game.spaces
    ]
    if len(set(map(id, learners))) < len(learners):
        raise InputError("each player needs a learner of their own, but one was returned twice")
    kind = Bandit if feedback == "bandit" else Expected if game.finite else Drawn
    match: Match = kind(game, learners, rng)

    solved, next_check = False, min(_FIRST_CHECK, rounds)
    try:
        while not match.rounds or (match.rounds < rounds and clock.left and not solved):
            match.step()
            if gap is not None and match.rounds == next_check:
                next_check = min(2 * next_check, rounds)
                found = examine(game, *match.average())
                reached = found.coarse_gap if coarse else found.gap
                clock.note(reached)
                solved = reached <= gap
    except KeyboardInterrupt:
        if not match.rounds:
            raise
        clock.interrupted = True
    status = "solved" if solved else clock.why_stopped
    return AveragePlay(*match.average(), match.rounds, status, match.transcript)
