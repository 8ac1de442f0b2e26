"""Learn the two exponents of a greedy rule that packs jobs onto a machine.

The jobs are generated. Each night 40 of them ask for processors and memory, of which memory is the
scarcer. The rule takes them in order of value / (processors^a * memory^b), skipping any that do not
fit. The value packed is a step function of (a, b), so it has no gradient to follow.

    python examples/pack_jobs.py
"""

import numpy as np

import regretless as rl

JOBS, CAPACITIES = 40, (96, 160)
USUAL = {"by value": (0, 0), "by value a processor": (1, 0), "by value a unit of memory": (0, 1)}


def night(rng):
    processors = rng.integers(1, 17, JOBS)
    memory = processors * rng.lognormal(0.8, 0.7, JOBS)
    values = (processors + memory / 4) * rng.lognormal(0, 0.4, JOBS)
    return values, np.column_stack([processors, memory]), CAPACITIES


def compare(nights=300, seed=0):
    """Each rule's exponents, and its mean value on as many new nights as were learnt from."""
    rng = np.random.default_rng(seed)
    past, future = (rl.problems.multi_knapsack(night(rng) for _ in range(nights)) for _ in range(2))
    learner = rl.Swap(past.space)
    rl.replay(learner, past)
    equal = np.linspace([0, 0], [3, 3], 61)
    best_equal = equal[sum(loss(equal) for loss in past).argmin()]
    rules = {"learnt": learner.recommend(), "the best single exponent": best_equal, **USUAL}
    means = -np.mean([loss(list(rules.values())) for loss in future], axis=0)
    return {name: (rules[name], mean) for name, mean in zip(rules, means, strict=True)}


if __name__ == "__main__":
    for name, ((a, b), value) in compare().items():
        print(f"{name}: a = {a:.2f}, b = {b:.2f} packs {value:.1f} a night")
