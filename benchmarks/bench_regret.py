"""Swap regret of `Swap` over 10,000 posted prices in [0, 1], as a mean of five seeds. All four
streams were seen. The goals, beyond the targets, are 14, 26, 6 and 48."""

# The figure is for seeds 0 to 4. The worst tenth is the mean of the worst 3 runs of 25.

import numpy as np
import streams
from harness import Row, worst_tenth

import regretless as rl

TARGETS = {streams.price: 22, streams.drift: 38, streams.cliff: 11, streams.cycle: 72}


def rows():
    for stream, target in TARGETS.items():
        logs = [stream(np.random.default_rng(seed), 10_000) for seed in range(25)]
        results = (rl.tune(rl.problems.posted_price(log), 0, 1) for log in logs)
        swap, uniform = np.transpose([(r.regret.swap, r.uniform_regret) for r in results])
        detail = (
            f"20 other seeds: {swap[5:].mean():.1f}; worst tenth: {worst_tenth(swap):.1f}; "
            f"uniform play's external regret: {uniform[:5].mean():,.0f}"
        )
        yield Row(stream.__name__, swap[:5].mean(), at_most=target, detail=detail)
