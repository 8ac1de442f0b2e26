"""``Swap``'s bound on a continuum, step by step as in docs/internals/swap-proof.md."""

import math
from collections import defaultdict

import numpy as np
import pytest
from storage.samples import thaw

import regretless as rl
from regretless._learners.fallback import Fallback, fallback_regret
from regretless.problems import posted_price

UNIT = rl.Interval(0, 1)
GRID = np.arange(17) / 16  # the first epoch's


def mass_near(strategy, points, reach):
    return strategy.cdf(points + reach) - strategy.cdf(points - reach)


def grid_swap_regret(plays, losses):
    """Slow and obvious: each point played is swapped for its best point of the grid."""
    gains = defaultdict(float)
    for strategy, loss in zip(plays, losses, strict=True):
        support, masses = strategy._explicit()
        points = support.lows[:, 0]
        gain = masses[:, None] * (loss(points)[:, None] - loss(GRID))
        for point, row in zip(points[masses > 0], gain[masses > 0], strict=True):
            gains[point] += row
    return sum(max(0, row.max()) for row in gains.values())


def needle(at, depth=1.0):
    return rl.Piecewise([at - 1e-4, at + 1e-4], [0, -depth, 0])


def hunt(learner, rounds, depth=1.0):
    """Pay at one neglected point of the grid, and move on as soon as the learner is there."""
    plays, losses, at = [], [], GRID[1]
    for _ in range(rounds):
        plays.append(learner.strategy())
        if mass_near(plays[-1], at, 1e-4) > 0.3:
            at = GRID[mass_near(plays[-1], GRID, 1e-4).argmin()]
        losses.append(needle(at, depth))
        learner.update(losses[-1])
    return plays, losses


def lulled(rounds=6000):
    """After many ties, reviews are far apart."""
    learner = rl.Swap(UNIT)
    rl.replay(learner, [rl.Piecewise([0.5], [0, 0])] * rounds)
    return learner


@pytest.fixture(scope="module")
def hunted():
    learner = lulled()
    return learner, *hunt(learner, 5000)


def test_an_adversary_can_force_the_fallback_to_play_and_the_grid_regret_stays_bounded(hunted):
    learner, plays, losses = hunted
    assert learner.fallback_rounds > 1000
    allowed = 2 * fallback_regret(17, learner.rounds) + fallback_regret(17, learner.fallback_rounds)
    assert fallback_regret(17, 6000) < grid_swap_regret(plays, losses) <= allowed < len(plays)


def test_a_batch_hands_over_in_the_same_rounds_whatever_the_units(hunted):
    learner, plays, losses = hunted
    again = lulled()
    run = rl.replay(again, [rl.Piecewise(each.breaks, 1024 * each.values) for each in losses])
    assert again.fallback_rounds == learner.fallback_rounds
    for t in range(0, len(plays), 250):
        assert run.plays[t].cdf(GRID) == pytest.approx(plays[t].cdf(GRID), abs=1e-9)


def test_a_learner_saved_while_the_fallback_plays_goes_on_as_before(hunted, tmp_path):
    learner, _, losses = hunted
    cut, first = len(losses) - 500, lulled()
    rl.replay(first, losses[:cut])
    assert first._guard.in_charge
    rl.save(first, tmp_path / "swap.state")
    rl.replay(resumed := rl.load(tmp_path / "swap.state"), losses[cut:])
    assert resumed.strategy().cdf(GRID).tolist() == learner.strategy().cdf(GRID).tolist()
    assert resumed.bound(lipschitz=1) == learner.bound(lipschitz=1)


def test_the_fallback_plays_the_stationary_distribution_of_its_hedges():
    n, rng = 16, np.random.default_rng(0)
    losses = rng.random((300, n)) * rng.choice([0, 1, 50], (300, 1)) + np.sin(np.arange(n))
    totals, gaps = np.zeros((n, n)), np.zeros(n)
    for t, (p, loss) in enumerate(zip(Fallback(n).play(losses), losses, strict=True)):
        rates = np.divide(math.log(n), gaps, out=np.zeros(n), where=gaps > 0)
        rows = np.exp(-rates[:, None] * (totals - totals.min(axis=1, keepdims=True)))
        rows /= rows.sum(axis=1, keepdims=True)
        assert np.abs(p @ rows - p).sum() <= 0.5 / math.sqrt(t + 1) + 1e-9
        spreads = p * np.ptp(loss)
        gaps += np.where(gaps > 0, np.minimum(spreads, rates * spreads**2 / 8), spreads)
        totals += p[:, None] * loss


@pytest.mark.parametrize(
    "attack",
    [lambda p: p == p.max(), lambda p: p > 1 / len(p), lambda p: np.arange(len(p)) != p.argmin()],
)
def test_the_fallback_keeps_its_own_bound_against_an_adaptive_adversary(attack):
    fallback, gains = Fallback(17), np.zeros((17, 17))
    for t in range(1, 3001):
        p, loss = fallback.p.copy(), attack(fallback.p).astype(float)
        fallback.play(loss[None])
        gains += p[:, None] * (loss[:, None] - loss)
        assert gains.max(axis=1).sum() <= fallback_regret(17, t)


def undercut(strategy, rng):
    """A buyer whose value lies just below the median price, with density 2."""
    value = np.clip(strategy.quantile(0.5) - 0.5, 0, 0.5) + 0.5 * rng.random()
    return rl.Piecewise([value], [0, 0], [-1, 0], closed="right")


def far_side(strategy, rng):
    """A loss of 1 on the side of a uniform jump that has most of the play."""
    jump = rng.random()
    return rl.Piecewise([jump], [1, 0] if strategy.cdf(jump) > 0.5 else [0, 1])


@pytest.mark.parametrize("adversary", [undercut, far_side])
def test_the_bound_holds_against_adversaries_that_adapt(adversary):
    learner, rng, plays, losses = rl.Swap(UNIT), np.random.default_rng(0), [], []
    for _ in range(4000):
        plays.append(learner.strategy())
        losses.append(adversary(plays[-1], rng))
        learner.update(losses[-1])
    bound = learner.bound(jumps=1, density=2, lipschitz=1)
    assert bound.regret == "swap"
    assert 0 < rl.measure(plays, losses).regret.swap <= bound.value < 0.7 * len(plays)


def test_ordinary_streams_never_meet_the_fallback_and_the_bound_grows_at_its_rate():
    learner, rng, bounds = rl.Swap(UNIT), np.random.default_rng(0), {}
    for rounds in (4096, 32_768, 262_144, 300_000):
        level = 0.3 + 0.7 * rng.random((rounds - learner.rounds) // 8).repeat(8)
        learner._replay(posted_price(level * rng.random(len(level))))
        bounds[rounds] = learner.bound(jumps=1, density=4, lipschitz=1).value
    assert learner.fallback_rounds == 0
    assert len(learner._guard.epochs(learner.rounds)) == 3
    assert math.log(bounds[262_144] / bounds[32_768]) / math.log(8) == pytest.approx(0.7, abs=0.06)


@pytest.mark.slow
def test_on_a_box_it_bounds_lipschitz_losses():
    centres = np.random.default_rng(0).random((2000, 2))
    losses = [lambda x, c=c: np.sqrt(((x - c) ** 2).sum(axis=1)) for c in centres]
    run = rl.replay(learner := rl.Swap(rl.Box([0, 0], [1, 1])), losses)
    assert run.regret.swap <= learner.bound(lipschitz=1).value < 2000 * math.sqrt(2)
    assert learner.bound(lipschitz=1, spread=5).value > learner.bound(lipschitz=1).value
    with pytest.raises(rl.InputError, match="no jumps"):
        learner.bound(jumps=1, density=1)


@pytest.mark.parametrize(
    "declared",
    [{"jumps": 1}, {"density": 1}, {"lipschitz": -1}, {"lipschitz": 1, "confidence": 1}],
)
def test_what_is_declared_is_checked(declared):
    assert rl.Swap(UNIT).bound() is None
    with pytest.raises(rl.InputError):
        rl.Swap(UNIT).bound(**declared)


def test_rounds_from_before_there_was_a_guard_are_charged_in_full():
    learner = rl.Swap(UNIT)
    rl.replay(learner, posted_price(np.ones(40_000)))
    learner._guard = type(learner._guard)(UNIT)  # as the migration of saved state does
    rl.replay(learner, posted_price(np.ones(40_000)))
    assert 40_000 < learner.bound(lipschitz=1).value < 60_000


def test_a_frozen_learner_whose_fallback_is_playing_goes_on(tmp_path):
    learner = rl.load(thaw("Swap-fallback", tmp_path / "swap.state"))
    before = learner.fallback_rounds
    rl.replay(learner, [needle(0.5)] * 100)
    assert (learner.rounds, learner.fallback_rounds) == (9100, before + 100)
    assert learner.bound(lipschitz=0).value < 3000
