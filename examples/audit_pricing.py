"""Tell a competitive pricing algorithm from one that holds prices high, from its log alone.

The logs are generated. In each market two sellers run the same algorithm, with a cost of 1 and
logit demand. Both algorithms try a random price in a fifth of the rounds, and log their
probabilities. The audit sees one seller's prices and sales: not the demand, nor the rival.
It is given the true cost, and then only a range of costs.

    python examples/audit_pricing.py
"""

import numpy as np

import regretless as rl

PRICES = np.array([1.3, 1.5, 1.7, 1.9, 2.1])
COST, BUYERS, EXPLORATION = 1.0, 50, 0.2


def competitive(mean_profits):
    """Charge whichever price has earned most."""
    return mean_profits.argmax()


def holds_high(mean_profits):
    """Stay at 1.9, the best common price, although undercutting would pay."""
    return 3


def market(algorithm, rounds, seed):
    """The first seller's prices, units sold and probabilities."""
    rng = np.random.default_rng(seed)
    sellers, n = np.arange(2), len(PRICES)
    means, counts = np.zeros((2, n)), np.zeros((2, n))
    prices, units = np.empty((2, rounds))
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
        prices[t], units[t] = PRICES[chosen[0]], sales[0]
    return {"actions": prices, "units": units, "probabilities": probabilities}


def audit(log, cost):
    """Exploring alone costs about 6% of profit, which the default tolerance of 10% allows."""
    return rl.audit(**log, labels=PRICES, outcome_range=(0, BUYERS), cost=cost)


if __name__ == "__main__":
    for algorithm in (competitive, holds_high):
        log = market(algorithm, rounds=30_000, seed=0)
        print(algorithm.__name__)
        for cost in (COST, (0.8, 1.1), (0.0, 1.8)):
            found = audit(log, cost).competition
            print(f"  cost {cost}: {found.verdict}: {found.reason}")
