"""The generator of markets that the benchmarks use."""

import runpy
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
markets = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "markets.py")))
SEEDS = range(5000, 5080)


class Recorder:
    """Plays uniformly, and notes for each ask how many asks later it was told, and what."""

    def __init__(self, traffic):
        rounds = len(traffic.luck)
        self.xs = np.random.default_rng(0).uniform(traffic.low, traffic.high, rounds)
        self.asks, self.delays, self.told = 0, np.full(rounds, np.inf), np.full(rounds, np.nan)

    def ask(self):
        self.asks += 1
        return self.xs[self.asks - 1]

    def tell(self, ask, outcome):
        assert ask < self.asks
        assert np.isnan(self.told[ask])
        self.delays[ask], self.told[ask] = self.asks - 1 - ask, outcome


@pytest.fixture(scope="module")
def drawn():
    return [markets.market(seed) for seed in SEEDS]


def test_a_seed_fixes_a_market(drawn):
    np.testing.assert_equal(markets.market(SEEDS[0]), drawn[0])
    assert drawn[0].traffic.high != drawn[1].traffic.high


def test_every_family_is_drawn_and_labels_describe_demand(drawn):
    counts = Counter(family for _, families in drawn for family in families)
    assert set(counts) == set(markets.FAMILIES)
    for traffic, families in drawn:
        assert ((traffic.chances >= 0) & (traffic.chances <= 1)).all()
        assert (traffic.sizes.max() > 1) == ("heavy tails" in families)
        steady = (traffic.chances == traffic.chances[0]).all()
        assert steady == families.isdisjoint({"seasons", "drift"})
        if steady:
            best = markets.revenues(traffic)[0].argmax()
            assert 0.0018 < traffic.chances[0, best] < 0.55
            edge = not 0.03 < best / (markets.POINTS - 1) < 0.97
            assert edge == ("best price at an edge" in families)


@pytest.mark.parametrize("family", markets.FAMILIES[-6:])
def test_outcomes_are_told_as_the_label_says(drawn, family):
    feedback = set(markets.FAMILIES[-6:])
    traffic = next(traffic for traffic, families in drawn if families & feedback == {family})
    chance, xs = markets.drive(player := Recorder(traffic), traffic)
    sold, told, delays = traffic.luck < chance, np.isfinite(player.delays), player.delays
    assert (player.told == sold * xs * traffic.sizes)[told].all()
    holds = {
        "all told at once": not delays.any(),
        "batches": 1 < len(set((np.arange(len(xs)) + delays)[told])) <= len(xs) / 20,
        "sales told late": delays[sold].all() and not delays[~sold].any(),
        "no sale told late": np.median(delays[sold]) < delays[~sold].min(),
        "outcomes lost at random": 0.25 < told.mean() < 0.92,
        "only sales told": (told == sold).all(),
    }
    assert holds[family]
    assert sold.any()
    expected = markets.uniform_regret(traffic)
    assert markets.regret(traffic, chance, xs) == pytest.approx(expected, abs=1.5)
