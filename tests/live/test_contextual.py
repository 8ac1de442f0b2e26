"""What a tuner, a pricer and a bidder learn from features, on generated traffic."""

from collections import defaultdict

import numpy as np
import pytest
from scipy.special import ndtr

import regretless as rl
from regretless._decisions.records import Request
from regretless._live.policies.contextual import archive, levels, normal
from regretless._live.policies.contextual.ballot import Ballot
from regretless._live.policies.contextual.demand import Demand
from regretless._live.policies.contextual.shapes import CENTRES, Linear, Shift, values_of

UNIT = rl.Interval(0, 1)
PRICES = np.linspace(0.002, 1, 200)[:, None]
FACES = [rl.Tuner, rl.Pricer]


def shop(face, seed, rounds=2000, interest=1.0, slope=0.4, wait=0, wild=None, seen=None):
    """Return the share of revenue lost in the second half, and the tuner.

    A buyer's log value follows x. With no feature, the best price loses over a fifth.
    """
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rounds)
    centres = np.log(0.3) + slope * x
    values = np.exp(rng.normal(centres, 0.3)) * (rng.random(rounds) < interest)
    columns = seen(x, rng) if seen else {"x": x}
    tuner, due, prices = face(UNIT, seed=seed, features=list(columns)), defaultdict(list), []
    for t, row in enumerate(zip(*(each.tolist() for each in columns.values()), strict=True)):
        ask = tuner.ask(dict(zip(columns, row, strict=True)))
        sold = int(ask.x <= values[t])
        outcome = 99_999 if t == wild else sold if face is rl.Pricer else sold * ask.x
        due[t if outcome else t + wait].append((ask.id, outcome))
        for told in due.pop(t, ()):
            tuner.tell(*told)
        prices.append(ask.x)

    def revenue(prices):
        return interest * prices * ndtr((centres - np.log(prices)) / 0.3)

    best, half = revenue(PRICES).max(axis=0), slice(rounds // 2, None)
    return 1 - revenue(np.array(prices))[half].sum() / best[half].sum(), tuner


def lost(face, seeds=4, **market):
    return np.mean([shop(face, seed, **market)[0] for seed in range(seeds)])


def spoilt(x, rng):
    """Skewed, in odd units, mistyped now and then, and among useless features."""
    typed = np.where(np.arange(len(x)) % 400 == 7, 1e30, 1e9 + 1e3 * np.exp(2 * x))
    useless = {f"u{k}": rng.normal(size=len(x)) for k in range(12)}
    empty = {"constant": np.ones(len(x)), "absent": np.full(len(x), None)}
    ids = np.arange(len(x)).astype(str)
    return {**useless, **empty, "id": ids, "x": typed}


def as_levels(x, rng):
    return {"band": np.round(3 * x).astype(int).astype(str)}


def missing_when_high(x, rng):
    return {"x": np.where(x > 1, np.nan, x)}


@pytest.mark.slow
@pytest.mark.parametrize("face", FACES)
@pytest.mark.parametrize("seen", [spoilt, as_levels, missing_when_high])
def test_the_price_follows_a_feature_in_any_form(face, seen):
    rounds = 1000 if face is rl.Pricer or seen is missing_when_high else 2000
    assert lost(face, seeds=3, rounds=rounds, seen=seen) < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("face", FACES)
@pytest.mark.parametrize("market", [{"wait": 500, "wild": 300}, {"wait": 10**9}])
def test_late_missing_and_wild_outcomes(face, market):
    assert lost(face, seeds=3, interest=0.6, **market) < 0.13


@pytest.mark.slow
@pytest.mark.parametrize("face", FACES)
def test_a_feature_whose_effect_turns_round(face):
    slope = np.where(np.arange(4000) < 1500, 0.4, -0.4)
    runs = [shop(face, seed, 4000, slope=slope) for seed in range(3)]
    assert np.mean([loss for loss, _ in runs]) < 0.12
    assert all(tuner.status().to_dict()["changes"] for _, tuner in runs)


@pytest.mark.slow
@pytest.mark.parametrize("face", FACES)
def test_rare_sales_are_remembered_past_the_rows_kept(face):
    def slope(seed):
        rng, rows = np.random.default_rng(seed), 120_000
        x, prices = np.sort(rng.normal(size=rows)), rng.random(rows)
        values = np.exp(rng.normal(np.log(0.3) + 0.4 * x, 0.3))
        sold = (prices <= values) & (rng.random(rows) < 0.02)
        tuner = face(UNIT, features=["x"], seed=seed)
        outcomes = sold * (1.0 if face is rl.Pricer else prices)
        tuner.warm_start(prices, outcomes, contexts={"x": x})
        assert len(tuner._engine.policy._fit.archive) <= archive.ROWS
        return np.log(tuner.recommend({"x": 1}) / tuner.recommend({"x": -1})) / 2

    assert np.mean([slope(seed) for seed in range(2)]) == pytest.approx(0.4, abs=0.15)


@pytest.mark.parametrize("arms", [3, 20])
def test_each_context_gets_its_own_arm(arms):
    def right(seed):
        rng, found = np.random.default_rng(seed), []
        tuner = rl.Tuner(rl.Finite(arms), seed=seed, features=["age", "town"])
        for age, town in zip(rng.uniform(20, 80, 2000), rng.choice(["a", "b"], 2000), strict=True):
            ask, best = tuner.ask({"age": age, "town": town}), 0 if town == "a" else 1 + (age > 50)
            tuner.tell(ask.id, rng.normal(ask.x == best, 0.5))
            found.append(ask.x == best)
        return np.mean(found[1000:])

    assert np.mean([right(seed) for seed in range(3)]) > 0.8


def test_two_features_that_matter_only_together():
    def error(seed):
        rng, errors = np.random.default_rng(seed), []
        tuner = rl.Tuner(UNIT, maximize=False, seed=seed, features=["x", "y"])
        for x, y in rng.uniform(-1, 1, (1500, 2)).tolist():
            ask = tuner.ask({"x": x, "y": y})
            errors.append(abs(ask.x - 0.5 - 0.4 * x * y))
            tuner.tell(ask.id, rng.normal(errors[-1], 0.02))
        return np.mean(errors[1000:])

    assert np.median([error(seed) for seed in range(3)]) < 0.04  # 0.1 without the pair


def test_a_correction_reaches_a_row_that_has_been_archived():
    tuner = rl.Tuner(rl.Finite(1), seed=0, features=["x"])
    for start in range(0, 6000, 500):
        asks = tuner.ask_many([{"x": 0}] * 500)
        tuner.tell_many([ask.id for ask in asks], np.arange(500) % 5 * (9 if start == 0 else 1))
    for id in range(500):
        tuner.correct(id, id % 5)
    tuner.tell_many([ask.id for ask in tuner.ask_many([{"x": 0}] * 2000)], np.arange(2000) % 5)
    kept = tuner._engine.policy._current()[0].archive
    assert np.array_equal(-kept[:500, 1], np.arange(500) % 5)


def test_a_bidder_learns_to_shade():
    def bid(seed):
        rng, bidder = np.random.default_rng(seed), rl.Bidder(UNIT, seed=seed)
        for value, rival in rng.random((2000, 2)).tolist():
            ask = bidder.ask(value=value)
            bidder.tell(ask.id, ask.x >= rival)
        return np.median([ask.x for ask in (bidder.ask(value=0.8) for _ in range(50))])

    assert np.mean([bid(seed) for seed in range(4)]) == pytest.approx(0.4, abs=0.07)


@pytest.mark.parametrize("shape", [Shift(), Linear(0), Demand(CENTRES.repeat(4), rising=False)])
def test_a_shapes_slopes_and_cells_agree_with_its_mean(shape):
    rng = np.random.default_rng(0)
    sizes = [size for size, _, _ in shape.bands]
    own = rng.normal(0, 0.1, sum(sizes))
    own[8:-4] = 0  # so that the curve is smooth within a cell
    heads = rng.normal(0, 0.1, (shape.families[-1].heads.stop, 1)).repeat(len(CENTRES), axis=1)
    found, step = shape.slopes(CENTRES, heads, own), 1e-6
    for k, nudge in enumerate(np.eye(len(heads)) * step):
        moved = shape.slopes(CENTRES, heads + nudge[:, None], own).mean
        assert (moved - found.mean) / step == pytest.approx(found.heads[k], abs=1e-3)
    for k, nudge in enumerate(np.eye(len(own)) * step):
        moved = shape.slopes(CENTRES, heads, own + nudge).mean
        assert (moved - found.mean) / step == pytest.approx(found.own()[k], abs=0.02)
    values = values_of(shape, heads[:, :1], shape.curves(own[:, None]))[0]
    mean = 1 / (1 + np.exp(-found.mean)) if isinstance(shape, Demand) else found.mean
    assert values == pytest.approx(mean, abs=0.02)


@pytest.mark.parametrize("margin", [(1.0, 0.0), (-0.3, 1.0), (-2.0, 0.5)])
@pytest.mark.parametrize(
    ("face", "space"), [(rl.Tuner, UNIT), (rl.Tuner, rl.Finite(5)), (rl.Pricer, UNIT)]
)
def test_each_draw_votes_for_its_best_allowed_cell(face, space, margin):
    rng, tuner = np.random.default_rng(0), face(space, seed=0, features=["x"])
    asked = [each.x for each in tuner.ask_many(60)]
    tuner.warm_start(asked, rng.integers(0, 2, 60), {"x": rng.normal(size=60)})
    policy = tuner._engine.policy
    fit, shapes, prices = policy._fit, policy._shapes, policy._prices
    shares, row = np.ones(len(shapes)) / len(shapes), np.array([[0.4, fit.period]])
    allowed, votes = (np.arange(len(prices)) % 3 > 0) * 1.0, np.zeros(len(prices))
    for shape, draws, share in zip(shapes, fit.posteriors, shares, strict=True):
        values = values_of(shape, draws.heads(row, fit.encoding.columns(row))[0], draws.curves)
        gains = np.where(allowed, values * (margin[0] + margin[1] * prices), -np.inf)
        np.add.at(votes, gains.argmax(axis=1), share / len(gains))
    ballot = Ballot(shapes, fit.posteriors, fit.encoding, fit.period, prices, shares.tolist(), 0.1)
    expected = 0.9 * votes + 0.1 * allowed / allowed.sum()
    assert ballot.chances([0.4], margin, allowed) == pytest.approx(expected)


def test_a_forecast_of_many_requests_is_that_of_each_alone():
    rng, bidder = np.random.default_rng(0), rl.Bidder(UNIT, seed=0, features=["x"])
    requests = [Request((x,), value) for x, value in rng.random((70, 2)).tolist()]
    policy = bidder._engine.policy
    assert CENTRES[policy.forecast(requests).chosen] == pytest.approx(
        [each.value / 2 for each in requests], abs=0.02
    )
    bids, rivals, xs = rng.random((3, 300))
    bidder.warm_start(bids, bids > rivals * xs, values=1, contexts={"x": xs})
    together = policy.forecast(requests)
    for k, request in enumerate(requests):
        np.testing.assert_equal(policy.forecast([request])[2:], [x[[k]] for x in together[2:]])


def test_each_levels_posterior_is_that_of_its_own_rows():
    rng = np.random.default_rng(0)
    rows, by_head = rng.integers(0, 5, 200), rng.normal(size=(3, 200))
    slopes, weights, priors = rng.normal(size=200), rng.random(200), np.array([0.1, 1, 10])
    information, gradient = levels.sums(4, rows, by_head, slopes, weights)
    for k, root in enumerate(levels.roots(information, np.tile(priors, (4, 1)))):
        own = by_head[:, rows == k]
        covariance = np.linalg.inv(own * weights[rows == k] @ own.T + np.diag(1 / priors))
        assert root.T @ root == pytest.approx(covariance)
        assert gradient[k] == pytest.approx(own @ slopes[rows == k])


def test_information_that_rounding_has_spoilt_still_gives_a_posterior():
    root = normal.root(np.array([[1e12, 1.001e12], [1.001e12, 1e12]]), np.ones(2))
    assert np.linalg.eigvalsh(root.T @ root) == pytest.approx([5e-13, 1.1e-10], rel=0.1)


ODD_OUTCOMES = {
    "constant": lambda x, t: 0.0,
    "always one": lambda x, t: 1.0,
    "free of noise": lambda x, t: 1 - x,
    "huge": lambda x, t: 1e40 * (t % 3),
    "tiny": lambda x, t: 1e-200 * (t % 3),
    "growing": lambda x, t: 1.2**t,
    "failing": lambda x, t: None if t > 30 else t % 2,
}


@pytest.mark.parametrize("face", FACES)
@pytest.mark.parametrize("outcome", ODD_OUTCOMES.values(), ids=ODD_OUTCOMES)
def test_odd_outcomes_leave_a_distribution_and_an_exact_resume(face, outcome, tmp_path):
    def go(tuner, rounds):
        for t in rounds:
            context = {"x": (t * 7 % 11 - 5) * 1e49, "k": f"k{t % 5}" if t > 60 else None}
            ask = tuner.ask(context, *((0.3, 0.3 + t % 3 / 10) if t % 4 == 0 else ()))
            assert 0 < ask.propensity < np.inf
            value = outcome(ask.x, t)
            tuner.fail(ask.id) if value is None else tuner.tell(ask.id, value)
        return ask, tuner.status().to_dict()

    go(tuner := face(UNIT, seed=0, features=["x", "k"]), range(170))
    rl.save(tuner, tmp_path / "tuner")
    assert go(rl.load(tmp_path / "tuner"), range(170, 300)) == go(tuner, range(170, 300))
