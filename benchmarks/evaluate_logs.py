"""Generated logs for `evaluate`. Each world gives its arguments, and the policy's true mean."""

import numpy as np
from audit_logs import clicks


def _arms(rng, rounds, means, logging, policy):
    means, logging, policy = map(np.array, (means, logging, policy))
    actions = rng.choice(len(means), rounds, p=logging)
    outcomes = clicks(rng, rounds, means[actions])
    return (actions, outcomes, logging[actions], policy[actions]), {}, policy @ means


def even(rng, rounds):
    return _arms(rng, rounds, [0.3, 0.5, 0.45, 0.2], [0.25] * 4, [0.1, 0.6, 0.2, 0.1])


def rare_clicks(rng, rounds):
    return _arms(rng, rounds, [0.004, 0.008, 0.005, 0.002], [0.25] * 4, [0.1, 0.6, 0.2, 0.1])


def revenue(rng, rounds):
    """Prices drawn evenly from 0 to 10; the policy draws evenly from 4 to 6."""
    prices = rng.uniform(0, 10, rounds)
    outcomes = prices * clicks(rng, rounds, 1 - prices / 10)
    return (prices, outcomes, np.full(rounds, 0.1), (abs(prices - 5) <= 1) / 2), {}, 2.5 - 1 / 30


def with_features(rng, rounds):
    """A number that is sometimes missing and one of 30 regions set most of the outcome."""
    x, region = rng.uniform(-1, 1, rounds), rng.integers(30, size=rounds)
    first = np.where(x > 0, 0.7, 0.3)
    actions = (rng.random(rounds) >= first).astype(int)
    outcomes = 2 * x + (region - 14.5) / 10 + actions + rng.normal(0, 0.3, rounds)
    features = {"x": np.where(rng.random(rounds) < 0.05, np.nan, x), "region": region.astype(str)}
    features |= {f"noise {k}": rng.normal(size=rounds) for k in range(3)}
    chances = np.where(actions, 1 - first, first)
    return (actions, outcomes, chances, actions * 1.0), {"features": features}, 1.0


def one_rare_action(rng, rounds):
    """The policy likes the best action, which the log takes about twice."""
    rare = 2 / rounds
    return _arms(rng, rounds, [0.1, 0.2, 0.9], [0.5, 0.5 - rare, rare], [0.3, 0.4, 0.3])


def lognormal_weights(rng, rounds, shift=2.0):
    """The policy's normal draw is ``shift`` above the log's, and succeeds above its own mean."""
    actions = rng.normal(size=rounds)
    logged, target = (np.exp(-((actions - mean) ** 2) / 2) / 2.5066 for mean in (0, shift))
    return (actions, (actions > shift) * 1.0, logged, target), {}, 0.5


def no_overlap(rng, rounds):
    return _arms(rng, rounds, [0.1, 0.2, 0.9], [0.5, 0.5, 0.0], [0.4, 0.4, 0.2])


def _learner(rng, rounds, means, explore, batch=50):
    """A greedy learner on three actions, in batches. The policy always takes action 0."""
    wins, tries, rows = np.ones(3), np.full(3, 2.0), []
    for start in range(0, rounds, batch):
        share = explore(start + 1)
        play = share / 3 + (1 - share) * np.eye(3)[(wins / tries).argmax()]
        chances = means(start / rounds, play)
        actions = np.searchsorted(play.cumsum()[:-1], rng.random(batch))
        outcomes = clicks(rng, batch, chances[actions])
        wins += np.bincount(actions, outcomes, 3)
        tries += np.bincount(actions, minlength=3)
        rows.append([actions, outcomes, play[actions], actions == 0, np.full(batch, chances[0])])
    *log, true = np.concatenate(rows, axis=1)
    return log, {}, true.mean()


def greedy_on_ties(rng, rounds):
    return _learner(rng, rounds, lambda share, play: np.full(3, 0.5), lambda t: t**-0.5)


def greedy_with_drift(rng, rounds):
    def means(share, play):
        return 0.5 + 0.4 * np.sin(9 * share + 2 * np.arange(3))

    return _learner(rng, rounds, means, lambda t: 0.15)


def greedy_against_a_rival(rng, rounds):
    return _learner(rng, rounds, lambda share, play: 0.7 - 0.5 * play, lambda t: 0.15)


def greedy_on_rare_clicks(rng, rounds):
    return _learner(rng, rounds, lambda share, play: np.array([0.01, 0.02, 0.005]), lambda t: 0.2)


def thompson(rng, rounds, batch=50):
    """Thompson sampling on three equal actions. The policy always takes action 0."""
    wins, losses, rows = np.ones(3), np.ones(3), []
    for _ in range(0, rounds, batch):
        best = rng.beta(wins, losses, (300, 3)).argmax(axis=1)
        play = 0.001 + 0.997 * np.bincount(best, minlength=3) / 300
        actions, outcomes = rng.choice(3, batch, p=play), clicks(rng, batch, 0.3)
        wins += np.bincount(actions, outcomes, 3)
        losses += np.bincount(actions, 1 - outcomes, 3)
        rows.append([actions, outcomes, play[actions], actions == 0])
    return list(np.concatenate(rows, axis=1)), {}, 0.3


def rare_large_baskets(rng, rounds):
    """One visit in fifty buys, for a lognormal amount."""
    actions = rng.integers(4, size=rounds)
    amounts = np.where(actions, 50, 100) * rng.lognormal(-0.5, 1, rounds)
    outcomes = clicks(rng, rounds, 0.02) * amounts
    return (actions, outcomes, np.full(rounds, 0.25), (actions == 0) * 1.0), {}, 2.0


def hidden_gap(rng, rounds):
    """The policy gives 1% to an action that the log cannot take, and that is far the best."""
    return _arms(rng, rounds, [0.01, 0.02, 0.5], [0.5, 0.5, 0.0], [0.2, 0.79, 0.01])


GOOD_OVERLAP = [even, rare_clicks, revenue, with_features]
HEAVY = [one_rare_action, lognormal_weights, no_overlap]
ADAPTIVE = [greedy_on_ties, greedy_with_drift, greedy_against_a_rival, greedy_on_rare_clicks]
UNSEEN = [thompson, rare_large_baskets, hidden_gap]  # written after the method's constants were set


def normal_interval(actions, outcomes, propensities, target):
    terms = outcomes * target / propensities
    return terms.mean() + np.array([-1.96, 1.96]) * terms.std() / np.sqrt(len(terms))
