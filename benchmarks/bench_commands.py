"""Whole processes of `regretless ask` and `tell`, beside one that only imports Numba, by processor
time. A store with 1,000 outcomes gets 12 rounds of both commands. An ask that has to refit loads
compiled code: that is every ask after a tell for the first 30 outcomes or so, and one in 160 by the
thousandth. So does every ask with limits or features, or of a pricer or a bidder."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import Row

import regretless as rl

ROUNDS = 12


def timed(*arguments):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, output = used(), subprocess.check_output([sys.executable, *map(str, arguments)])
    return used() - before, output.split()


def round_on(store, rng):
    asking, (id, x) = timed("-m", "regretless", "ask", store)
    value = float(x) * (float(x) <= rng.beta(2, 3))
    return asking, timed("-m", "regretless", "tell", store, int(id), value)[0]


def rows():
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        old, young = Path(folder, "old.db"), Path(folder, "young.db")
        for store, outcomes in ((old, 1000), (young, 2)):
            with rl.Tuner(rl.Interval(0, 1), seed=0, store=store) as tuner:
                for worth in rng.beta(2, 3, outcomes):
                    asked = tuner.ask()
                    tuner.tell(asked.id, asked.x * (asked.x <= worth))
        times = [
            (timed("-c", "import numba")[0], *round_on(old, rng), round_on(young, rng)[0])
            for _ in range(ROUNDS)
        ]
    floor, *ours = np.transpose(times)
    names = "`ask`, as usual", "`tell`", "`ask` with a refit"
    for name, seconds, target in zip(names, ours, (1.7, None, 1.7), strict=True):
        yield Row(
            f"{name}: times as long as `import numba`",
            float(np.median(seconds / floor)),
            at_most=target,
            detail=f"{np.median(seconds):.2f} against {np.median(floor):.2f} s",
        )
