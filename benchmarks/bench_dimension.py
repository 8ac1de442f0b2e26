"""External regret on the unit box in d dimensions, as a percentage of uniform play's, over 500
rounds and five seeds. "Broad" slopes towards the best point everywhere, and "narrow" is flat except
within 0.2 of it. A bound on a cover charges the Lipschitz constant times its radius in every round.
"""

# "Broad" is `adversaries.sloped`. "Narrow" loses 1, and falls in a straight line to 0 at a hidden
# centre. `Hedge` plays a grid of up to 1,024 points. A cover has at most 4,096, and one point alone
# has the radius sqrt(d) / 2. Times include the meter's.

import re
import time

import numpy as np
from harness import Row

import regretless as rl

ROUNDS, SEEDS, RADIUS = 500, range(5), 0.2


def broad(dimensions, seed):
    return list(rl.adversaries.sloped(ROUNDS, seed, dimensions=dimensions))


def narrow(dimensions, seed):
    centre = np.random.default_rng(seed).uniform(RADIUS, 1 - RADIUS, dimensions)
    return [lambda x: np.minimum(np.linalg.norm(x - centre, axis=1) / RADIUS, 1)] * ROUNDS


def shares(box, losses, known_best):
    """Swap's and Hedge's regret over uniform play's, and Swap's CPU seconds with the meter's."""
    began = time.process_time()
    run = rl.replay(rl.Swap(box), losses)
    spent = time.process_time() - began
    hedge, hedged = rl.Hedge(box, ROUNDS), 0.0
    for loss in losses:
        hedged += hedge.strategy().expect(loss)
        hedge.update(loss)
    # The meter searches too, and can miss a narrow optimum as the learner does.
    best = run.best_fixed.total_loss if known_best is None else known_best
    anywhere = np.random.default_rng(0).random((1000, len(box.lows)))
    blind = sum(loss(anywhere).mean() for loss in losses) - best
    return (run.total_loss - best) / blind, (hedged - best) / blind, spent


def least_radius(box):
    try:
        rl.DEPoM(box, ROUNDS, eps=1e-9)
    except rl.LimitError as error:
        return float(re.search(r"eps=(\S+) fits", str(error))[1])
    raise AssertionError("a cover this fine is past the limit")


def listed(values, form):
    return ", ".join(format(value, form) for value in values)


def rows():
    boxes = {d: rl.Box([0] * d, [1] * d) for d in range(1, 7)}
    rl.replay(rl.Swap(boxes[2]), broad(2, 0))  # compiles
    for name, stream, best in (("Broad", broad, None), ("Narrow", narrow, 0.0)):
        runs = [[shares(box, stream(d, s), best) for s in SEEDS] for d, box in boxes.items()]
        swap, hedge, spent = np.mean(runs, axis=1).T
        detail = (
            f"d = 1 to 5: {listed(100 * swap[:-1], '.1f')}; `Hedge`, d = 1 to 6: "
            f"{listed(100 * hedge, '.0f')}; {spent.min():.1f} to {spent.max():.1f} CPU s a run"
        )
        yield Row(f"{name}, d = 6: `Swap`'s regret", 100 * swap[-1], detail=detail)
    *lower, last = map(least_radius, boxes.values())
    detail = f"d = 1 to 5: {listed(lower, '.2g')}"
    yield Row("The least radius of a cover, d = 6", last, detail=detail)
