"""`Tuner` and its peers for `markets.drive`. A tell names its ask by number, counting from 0.

Each player is made from the traffic's range and length, a seed, and its setting.
"""

from pathlib import Path
from random import Random

import numba
import numpy as np
from markets import drive, regret
from numba.experimental import jitclass
from tuner_players import cats_learner, centres, ucb_arm

import regretless as rl

SETTINGS = Path(__file__).with_name("market_settings.json")
TEXTBOOK = {"arms": 20, "ends": 1, "count_open": 0, "prior": 0, "forget": 0, "sharpen": 1}
Floats, Integers = numba.float64[::1], numba.int64[::1]
compiled_drive = numba.njit(drive)


class Ours:
    def __init__(self, traffic, seed):
        low, high = traffic.low, traffic.high
        space = rl.Interval(low, high) if traffic.priced else rl.Finite(round(high) + 1)
        self.tuner, self.ids = rl.Tuner(space, seed=seed), []

    def ask(self):
        decision = self.tuner.ask()
        self.ids.append(decision.id)
        return decision.x

    def tell(self, ask, outcome):
        self.tuner.tell(self.ids[ask], float(outcome))

    def recommend(self):
        return self.tuner.recommend()


class Cats:
    """A cost of 0 changes none of CATS's weights, so its density is fetched only after a sale."""

    def __init__(self, traffic, seed, **setting):
        self.learner, self.random = cats_learner("cats_pdf", seed, **setting), Random(seed).random
        self.low, self.high, self.pieces, self.draws = traffic.low, traffic.high, None, []

    def ask(self):
        self.pieces = self.pieces or self.learner.predict("ca | c")
        mass = self.random()
        for left, right, density in self.pieces:
            place = min(left + mass / density, right, 1.0)
            if (mass := mass - (right - left) * density) <= 0:
                break
        self.draws.append((place, density))
        return self.low + place * (self.high - self.low)

    def tell(self, ask, outcome):
        if outcome:
            place, density = self.draws[ask]
            self.learner.learn(f"ca {place}:{-outcome / self.high}:{density} | c")
            self.pieces = None


@jitclass
class Beta:
    """Thompson sampling of each arm's conversion, times what a sale there pays.

    With ``count_open``, an ask is no sale until a sale is told. A ``prior`` of 0 is Beta(1, 1); any
    other is worth that many sales, at the rate at which the arm would earn the mean revenue so far.
    Each ask takes the share ``forget`` off the weight of the earlier ones. ``sharpen`` multiplies
    the posterior's counts, to explore less.
    """

    xs: Floats
    pays: Floats
    sales: Floats
    trials: Floats
    chosen: Integers
    asks: int
    count_open: int
    prior: float
    keep: float
    sharpen: float
    rng: numba.types.npy_rng

    def __init__(self, xs, pays, rounds, rng, count_open, prior, forget, sharpen):
        self.xs, self.pays, self.chosen, self.asks = xs, pays, np.empty(rounds, np.int64), 0
        self.sales, self.trials = np.zeros(len(xs)), np.zeros(len(xs))
        self.count_open, self.prior, self.keep = count_open, prior, 1 - forget
        self.sharpen, self.rng = sharpen, rng

    def ask(self):
        pays, sales, trials, rng = self.pays, self.sales, self.trials, self.rng
        revenue, seen = pays.mean(), 2.0
        for arm in range(len(pays)):
            sales[arm] *= self.keep
            trials[arm] *= self.keep
            revenue, seen = revenue + sales[arm] * pays[arm], seen + trials[arm]
        choice, best = 0, -1.0
        for arm in range(len(pays)):
            yes = no = 1.0
            if self.prior:
                yes, no = self.prior, self.prior * max(pays[arm] * seen / revenue - 1, 0.1)
            yes, no = yes + sales[arm], no + max(trials[arm] - sales[arm], 0)
            score = pays[arm] * rng.beta(self.sharpen * yes, self.sharpen * no)
            if score > best:
                choice, best = arm, score
        trials[choice] += self.count_open
        self.chosen[self.asks] = choice
        self.asks += 1
        return self.xs[choice]

    def tell(self, ask, outcome):
        arm, weight = self.chosen[ask], self.keep ** (self.asks - 1 - ask)
        self.sales[arm] += weight * (outcome > 0)
        self.trials[arm] += weight * (1 - self.count_open)

    def recommend(self):
        return self.xs[np.argmax(self.pays * (self.sales + 1) / (self.trials + 2))]


@jitclass
class Ucb:
    """River's rule, with a bonus in units of the root mean square outcome.

    The bonus shrinks at the ask, so a batch is spread over the arms. ``count_open`` is as in Beta.
    """

    xs: Floats
    totals: Floats
    trials: Floats
    pulls: Floats
    means: Floats
    spreads: Floats
    chosen: Integers
    asks: int
    count_open: int
    delta: float
    squares: float

    def __init__(self, xs, rounds, count_open, delta):
        arms = len(xs)
        self.xs, self.chosen, self.asks = xs, np.empty(rounds, np.int64), 0
        self.totals, self.trials, self.pulls = np.zeros(arms), np.zeros(arms), np.zeros(arms)
        self.means, self.spreads = np.zeros(arms), np.zeros(arms)
        self.count_open, self.delta, self.squares = count_open, delta, xs.mean() ** 2

    def ask(self):
        arm = self.asks
        if arm >= len(self.xs):
            scale = np.sqrt(self.squares / (1 + self.trials.sum()))
            arm = ucb_arm(self.means, self.spreads, self.asks, self.delta * scale)
        self.chosen[self.asks] = arm
        self.asks += 1
        self.pulls[arm] += 1
        self.spreads[arm] = 1 / np.sqrt(self.pulls[arm])
        self.add(arm, self.count_open, 0.0)
        return self.xs[arm]

    def tell(self, ask, outcome):
        self.add(self.chosen[ask], 1 - self.count_open, outcome)

    def add(self, arm, trials, outcome):
        self.trials[arm] += trials
        self.totals[arm] += outcome
        self.squares += outcome**2
        self.means[arm] = self.totals[arm] / max(self.trials[arm], 1)


def actions(traffic, arms, ends):
    """Equally spaced prices, with the range's ``ends`` or at the centres of equal parts."""
    if not traffic.priced:
        return np.arange(traffic.high + 1)
    places = np.linspace(0, 1, arms) if ends else centres(arms)
    return traffic.low + places * (traffic.high - traffic.low)


def beta(traffic, seed, arms, ends, count_open, prior, forget, sharpen):
    xs = actions(traffic, arms, ends)
    pays = xs if traffic.priced else np.ones(len(xs))
    rng = np.random.default_rng(seed)
    return Beta(xs, pays, len(traffic.luck), rng, count_open, *map(float, (prior, forget, sharpen)))


def ucb(traffic, seed, arms, ends, count_open, delta):
    return Ucb(actions(traffic, arms, ends), len(traffic.luck), count_open, float(delta))


def play(player, traffic):
    return (compiled_drive if isinstance(player, Beta | Ucb) else drive)(player, traffic)


def regret_of(make, traffic, seed, start=0, **setting):
    return regret(traffic, *play(make(traffic, seed, **setting), traffic), start)


PEERS = {"Beta": beta, "UCB": ucb, "CATS": Cats}
