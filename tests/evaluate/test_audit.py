import runpy
from pathlib import Path

import numpy as np
import pytest

import regretless as rl
from regretless._evaluate.bets import centred_bets, plain_bets
from regretless._evaluate.intervals import least_mean

ROOT = Path(__file__).resolve().parents[2]
LOGS = runpy.run_path(str(ROOT / "benchmarks" / "audit_logs.py"))


def one_log(rounds=3000):
    actions, plays, gains = (each[0] for each in LOGS["logs"]("stationary", 1, rounds, 0))
    return actions, gains[np.arange(rounds), actions], plays


def ends(figure):
    return figure.value, figure.low, figure.high


def figures(found):
    regrets = [each for each in (found.external, found.internal, found.swap) if each]
    habit = [found.habit.gain] if found.habit else []
    return [*regrets, *habit, *(each.gain for each in found.alternatives)]


def test_centred_bets_follow_the_formula():
    actions, gains, plays = one_log(1500)
    stakes, means, seen = np.outer([1, 0.9, 0.8, 0.7], [0.5, 0.05]), np.zeros(4), np.zeros(4)
    logs, overall = np.zeros((5, 4, 2)), 0.5
    gains = np.where(actions == 1, 0.9 + gains / 10, gains)
    for t, (drawn, y, p) in enumerate(zip(actions, gains, plays, strict=True)):
        means[seen == 0] = overall
        for a, b in np.ndindex(5, 4):
            weight = (b == drawn) * (1 if a == 4 else p[a]) / p[b] - (a in (4, drawn))
            share = np.minimum(np.clip(2 * means[b] - 1, 0.5, 0.9), 1 - stakes[b])
            room = share * p[b] / (1 - p[b] if a == 4 else p[a])
            baseline = np.minimum(means[b], room / stakes[b])
            logs[a, b] += np.log1p(stakes[b] * weight * (y - baseline))
        seen[drawn] = min(seen[drawn] + 1, 200)
        means[drawn] += (y - means[drawn]) / seen[drawn]
        overall += (y - overall) / min(t + 1, 200)
    assert centred_bets(actions, gains, plays, stakes, 4) == pytest.approx(logs.reshape(5, 8))
    assert centred_bets(actions, gains, plays, stakes, 0)[0] == pytest.approx(logs[4].ravel())


def test_plain_bets_follow_the_formula():
    actions, gains, plays = one_log()
    chances, stakes = plays[np.arange(3000), actions], np.array([0.5, 0.05])
    found = plain_bets(actions, gains, chances, stakes, 5)
    for b in range(5):
        counted = (actions == b) & (np.cumsum(actions == b) > 1)
        expected = np.log1p(np.outer((counted / chances - 1) * gains, stakes)).sum(axis=0)
        assert found[b] + found[-1] == pytest.approx(expected)


def test_a_steady_bet_is_fair_even_if_the_distribution_has_changed_unseen():
    rng, play = np.random.default_rng(0), np.array([[0.1, 0.2, 0.7]])
    stakes = np.tile([0.5, 0.25, 0.09], (3, 1))
    for _ in range(300):
        past = rng.integers(3, size=5), rng.choice([0.0, 1.0], 5, p=[0.2, 0.8])
        gains, true = rng.choice([0.0, 1.0], 4), np.append(play, 0)
        giver, taker = rng.choice(4, 2, replace=False)
        moved = true[giver] * rng.choice([0, 0.5, 1])
        true[[giver, taker]] += -moved, moved
        before, mean = centred_bets(*past, play, stakes, 0), 0
        for a in np.flatnonzero(true[:3] == play[0]):  # any other draw shows the change
            after = centred_bets(
                np.append(past[0], a), np.append(past[1], gains[a]), play, stakes, 0
            )
            mean += true[a] * np.exp(after - before).reshape(3, 3)
        assert (mean <= 1 + stakes * (gains[:3, None] - true @ gains) + 1e-12).all()


@pytest.mark.parametrize("world", LOGS["NO_REGRET"])
def test_regret_is_not_claimed_where_there_is_none(world):
    logs = [LOGS["NO_REGRET"][world](np.random.default_rng(seed)) for seed in range(1000, 1040)]
    held = [all(f.low <= 0 <= f.high for f in figures(rl.audit(*log))) for log in logs]
    assert np.mean(held) >= 0.95


def test_an_action_withdrawn_for_a_while_is_not_rejected():
    rng = np.random.default_rng(0)
    menus = np.where(np.arange(20_000) // 1000 == 10, 3, 4)  # action 3 would have earned 1 there
    actions = rng.integers(menus)
    outcomes = (rng.random(20_000) < 0.02) * (actions < 3)
    found = rl.audit(actions, outcomes, 1 / menus, labels=range(4))
    assert found.alternatives[3].gain.high >= 1000 - outcomes.sum()
    assert any("one fixed distribution" in caveat for caveat in found.caveats)


@pytest.mark.parametrize("kind", LOGS["OUTCOMES"])
def test_even_bins_are_within_three_times_the_normal_width(kind):
    rng = np.random.default_rng(10)
    prices = rng.uniform(1, 50, 150_000)
    outcomes = LOGS["OUTCOMES"][kind](rng, prices)
    found = rl.audit(prices, outcomes, np.full(150_000, 1 / 49), space=rl.Interval(1, 50))
    widths = [each.gain.high - each.gain.low for each in found.alternatives]
    ratios = widths / LOGS["normal_widths"](((prices - 1) / 4.9).astype(int), outcomes, 10)
    assert 1 < ratios.min() <= np.median(ratios) < 3
    assert ratios.max() < 3 or "log-normal" in kind  # its one largest outcome sets the range


@pytest.mark.parametrize("play", [[0.25] * 4, [0.1, 0.2, 0.3, 0.4], [0.333] * 3])
def test_a_bad_action_is_rejected_from_steady_propensities(play):
    rng, play = np.random.default_rng(0), np.array(play)
    rates, held = np.array([0.002, 0.02, 0.02, 0.02])[: len(play)], []
    for _ in range(20):
        actions = rng.choice(len(play), 30_000, p=play / play.sum())
        found = rl.audit(actions, rng.random(30_000) < rates[actions], play[actions])
        gains, true = [a.gain for a in found.alternatives], 30_000 * (rates - rates @ play)
        held.append(all(g.low <= x <= g.high for g, x in zip(gains, true, strict=True)))
        assert gains[0].high < 0
    assert np.mean(held) >= 0.95


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("maximize", [False, True])
def test_figures_are_possible_and_agree(whole, maximize):
    for rng in map(np.random.default_rng, range(60)):
        n, rounds = rng.choice([2, 5, 40]), rng.choice([3, 50, 4000])
        play = rng.dirichlet(np.full(n, rng.choice([0.5, 1000])))
        actions = rng.choice(n, rounds, p=play)
        clicks = rng.random(rounds) < rng.choice([0.005, rng.choice([0.005, 0.5, 1])], n)[actions]
        plays = np.tile(play, (rounds, 1)) if whole else None
        settings = {"probabilities": plays, "maximize": maximize, "outcome_range": (0, 1)}
        found = rl.audit(actions, clicks, play[actions], **settings)
        earned = (clicks == maximize).sum()
        for f in figures(found):
            value = f.low if f.value is None else f.value
            assert -earned <= f.low <= value <= f.high <= rounds - earned
        gains = [each.gain for each in found.alternatives]
        assert found.external.low == max(gain.low for gain in gains)
        assert found.external.high == max(gain.high for gain in gains)
        assert found.external.value <= max(g.value for g in gains if g.value is not None) + 1e-9
        if whole:
            external, internal, swap = np.array([*map(ends, figures(found)[:3])])
            assert (np.maximum(external, internal) <= swap + 1e-9).all()
            assert (internal >= swap / n - 1e-9).all()
            if found.habit:
                assert found.habit.gain.high <= (actions == int(found.habit.source)).sum()


def test_an_estimate_is_the_actions_mean_in_every_round_less_the_total():
    actions, clicks, chances = LOGS["NO_REGRET"]["40 equal arms, 0.5% clicks, 10,000 rows"](
        np.random.default_rng(0)
    )
    values = [each.gain.value for each in rl.audit(actions, clicks, chances).alternatives]
    means = np.bincount(actions, clicks) / np.bincount(actions)
    assert values == pytest.approx(10_000 * means - clicks.sum())


def test_averaging_the_stakes_beats_each_one_and_never_passes_the_root():
    stakes = 0.5 ** np.arange(1, 10)
    wealth = np.random.default_rng(0).normal(size=(20, 20, 1)) * 50 * stakes - 4000 * stakes**2 - 9
    least = least_mean(wealth, stakes)
    total = np.exp(wealth - stakes * least[..., None]).sum(axis=2)
    assert 1 - 1e-12 <= total.min() <= total.max() < 1.001
    assert (least > (wealth / stakes).max(axis=2)).all()


@pytest.mark.parametrize("world", LOGS["WORLDS"])
def test_intervals_cover_the_measured_regret(world):
    covered = []
    for actions, plays, gains in zip(*LOGS["logs"](world, 40, 3000, 0), strict=True):
        taken, true = (np.arange(3000), actions), rl.measure(plays, -gains).regret
        whole = rl.audit(actions, gains[taken], probabilities=plays)
        bare = rl.audit(actions, gains[taken], plays[taken])
        pairs = [(getattr(whole, k), getattr(true, k)) for k in ("external", "internal", "swap")]
        pairs.append((bare.external, true.external))
        covered.append(all(figure.low <= x <= figure.high for figure, x in pairs))
        assert whole.external.high - whole.external.low < 0.4 * 3000
        assert bare.swap is None
    assert np.mean(covered) >= 0.95


def test_the_best_of_many_equal_actions_is_not_flattered():
    rng, values = np.random.default_rng(0), []
    for _ in range(40):
        found = rl.audit(rng.integers(30, size=3000), rng.random(3000), np.full(3000, 1 / 30))
        values.append((found.external.value, max(a.gain.value for a in found.alternatives)))
    held_out, plug_in = np.mean(values, axis=0)
    assert abs(held_out) < plug_in / 3


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e6), (-1, 0)])
def test_units_do_not_matter(scale, shift):
    actions, gains, plays = one_log()
    plain = rl.audit(actions, gains, probabilities=plays)
    other = rl.audit(actions, scale * gains + shift, probabilities=plays, maximize=scale > 0)
    assert np.divide(ends(other.swap), abs(scale)) == pytest.approx(ends(plain.swap))


def test_an_action_without_a_chance_may_have_been_the_best():
    actions = np.random.default_rng(0).integers(2, size=2000)
    plays = np.tile([0.5, 0.5, 0], (2000, 1))
    found = rl.audit(actions, np.full(2000, 0.2), probabilities=plays, outcome_range=(0, 1))
    assert found.external.high >= 0.8 * 2000
    assert found.alternatives[2].gain.value is None
    assert "No chance in some or all rounds: 2." in found.caveats[0]


def test_a_deterministic_log_gives_no_estimate():
    found = rl.audit(["a", "b"] * 500, [0, 1] * 500, [1] * 1000)
    assert (found.external.value, found.habit) == (None, None)
    assert found.external.low <= 0
    assert found.external.high >= 500
    assert "deterministic" in found.caveats[0]


def test_one_action_has_no_regret():
    found = rl.audit([0, 0, 0], [1, 5, 2], probabilities=np.ones((3, 1)))
    assert (found.external.low, found.external.high, found.swap.high) == (0, 0, 0)


def test_equal_outcomes_give_no_false_certainty():
    with pytest.raises(rl.InputError, match="declare their range"):
        rl.audit([0, 1], [12.5, 12.5], [0.5, 0.5])


def test_densities_are_binned():
    xs = 10 * np.sqrt(np.random.default_rng(0).random(20_000))
    found = rl.audit(xs, xs, xs / 50, space=rl.Interval(0, 10), bins=5)
    assert found.external.low < 20_000 * (9 - 20 / 3) < found.external.high < 20_000 * 3
    assert found.habit.target == "8 to 10"


@pytest.mark.parametrize(
    ("propensity", "row", "cause"),
    [
        (0, [0.5, 0.5], "above 0"),
        (-1, [0.5, 0.5], "above 0"),
        (2, [0.5, 0.5], "at most 1"),
        (0.5, [0.7, 0.5], "sum to 1"),
        (0.5, [-0.5, 1.5], "negative"),
        (0.5, [1, 0], "no chance"),
        (0.4, [0.5, 0.5], "disagrees"),
    ],
)
def test_bad_probabilities_name_their_row(propensity, row, cause):
    with pytest.raises(ValueError, match=f"row 1 .*{cause}"):
        rl.audit([0, 1], [0, 1], [0.5, propensity], probabilities=[[0.5, 0.5], row])


@pytest.mark.parametrize("space", [rl.Finite(3), rl.Interval(1, 9), rl.Box([0, 0], [1, 2])])
@pytest.mark.parametrize("mode", ["default", "swap"])
def test_a_store_is_audited(tmp_path, space, mode):
    tuner = rl.Tuner(space, maximize=False, seed=0, store=tmp_path / "s.db", mode=mode)
    for _ in range(60):
        decision = tuner.ask()
        tuner.tell(decision.id, float(np.sum(decision.x)) / 9)
    tuner.ask()
    found = rl.audit(tmp_path / "s.db")
    assert (found.rounds, found.maximize) == (60, False)
    assert sum(each.chosen for each in found.alternatives) == 60
    assert 0 <= found.swap.low <= found.swap.value <= found.swap.high
    assert any("1 open" in caveat for caveat in found.caveats)


def test_a_store_agrees_with_its_plays(tmp_path):
    from regretless._storage.stores import read_log

    tuner = rl.Tuner(rl.Interval(0, 1), seed=0, store=tmp_path / "s.db", mode="swap")
    for _ in range(100):
        decision = tuner.ask()
        tuner.tell(decision.id, decision.x)
    log = read_log(tmp_path / "s.db")
    plays = [play.probabilities.reshape(8, 2).sum(axis=1) for play in log.distributions()]
    by_hand = rl.audit(log.cells // 2, log.values, probabilities=plays, outcome_range=(0, 1))
    assert ends(rl.audit(tmp_path / "s.db").swap) == pytest.approx(ends(by_hand.swap))


def test_one_lucky_outcome_does_not_set_the_estimate():
    actions, outcomes, chances = np.zeros(2000), np.full(2000, 0.2), np.full(2000, 0.999)
    actions[0], outcomes[0], chances[0] = 1, 1.0, 0.5
    found = rl.audit(actions, outcomes, chances)
    assert abs(found.external.value) < 10
    assert found.external.high > 1500


def test_a_data_frames_columns_are_matched_to_actions_by_name():
    pandas = pytest.importorskip("pandas")
    actions = np.random.default_rng(0).choice(2, size=200, p=[0.2, 0.8])
    frame = pandas.DataFrame({1: [0.8] * 200, 0: [0.2] * 200})
    expected = rl.audit(actions, actions, probabilities=frame[[0, 1]].to_numpy()).external
    for same in (frame, frame[[0, 1]].add_prefix("p")):
        found = rl.audit(actions, actions, probabilities=same).external
        assert (found.low, found.high) == pytest.approx((expected.low, expected.high))
