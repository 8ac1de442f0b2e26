"""Tell a competitive pricing algorithm from one that holds prices high, from its log alone.

The logs are generated. In each market two sellers run the same algorithm, with a cost of 1 and
logit demand. Both algorithms try a random price in a fifth of the rounds, and log their
probabilities. The audit sees one seller's prices and profits: not the demand, nor the rival.

    python examples/audit_pricing.py
"""

import numpy as np

import regretless as rl

PRICES = np.array([1.3, 1.5, 1.7, 1.9, 2.1])
COST, BUYERS, EXPLORATION = 1.0, 50, 0.2
TOLERANCE = 0.1  # swap regret, as a share of profit, that passes: exploring alone costs about 6%


def competitive(mean_profits):
    """Charge whichever price has earned most."""
    return mean_profits.argmax()


def holds_high(mean_profits):
    """Stay at 1.9, the best common price, although undercutting would pay."""
    return 3


def market(algorithm, rounds, seed):
    """The first seller's prices, profits and probabilities."""
    rng = np.random.default_rng(seed)
    sellers, n = np.arange(2), len(PRICES)
    means, counts = np.zeros((2, n)), np.zeros((2, n))
    prices, profits = np.empty((2, rounds))
    probabilities = np.full((rounds, n), EXPLORATION / n)
    explores, tries = rng.random((rounds, 2)) < EXPLORATION, rng.integers(n, size=(rounds, 2))
    for t in range(rounds):
        favourites = [algorithm(row) for row in means]
        probabilities[t, favourites[0]] += 1 - EXPLORATION
        chosen = np.where(explores[t], tries[t], favourites)
        appeal = np.exp((2 - PRICES[chosen]) / 0.25)
        sales = rng.multinomial(BUYERS, np.append(appeal, 1) / (1 + appeal.sum()))[:2]
        earned = sales * (PRICES[chosen] - COST)
        counts[sellers, chosen] += 1
        means[sellers, chosen] += (earned - means[sellers, chosen]) / counts[sellers, chosen]
        prices[t], profits[t] = PRICES[chosen[0]], earned[0]
    return prices, profits, probabilities


def audit(algorithm, rounds=30_000, seed=0):
    prices, profits, probabilities = market(algorithm, rounds, seed)
    possible = (0, BUYERS * (PRICES.max() - COST))
    return rl.audit(
        prices, profits, probabilities=probabilities, labels=PRICES, outcome_range=possible
    )


def verdict(found):
    if found.swap.high <= TOLERANCE * found.total:
        return "competitive"
    return "not competitive" if found.swap.low > TOLERANCE * found.total else "undecided"


if __name__ == "__main__":
    for algorithm in (competitive, holds_high):
        found = audit(algorithm)
        low, high = found.swap.low / found.rounds, found.swap.high / found.rounds
        print(f"{algorithm.__name__}: {verdict(found)}")
        print(f"  a round: profit {found.total / found.rounds:.2f}, regret {low:.2f} to {high:.2f}")
        print(f"  costliest habit: charging {found.habit.source} in place of {found.habit.target}")
