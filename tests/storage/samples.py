"""Generated samples of saved state, one for each saveable public class, kept in ``frozen``.

Run this file to freeze the samples that are missing. A frozen sample is never rewritten: if it
stops opening, the release needs a step in ``_storage/state/migrations.py``.
"""

import json
import lzma
from pathlib import Path

import numpy as np

import regretless as rl
from regretless._storage.state import dumps

FROZEN = Path(__file__).with_name("frozen")
UNIT, THREE = rl.Interval(0, 1), rl.Finite(3)
PAST, FUTURE = range(9), range(9, 24)

MAKERS = {
    "BallHedge": lambda: rl.BallHedge(UNIT, 30),
    "BlumMansour": lambda: rl.BlumMansour(THREE, rl.Swap),
    "CEPoM": lambda: rl.CEPoM(UNIT, 30),
    "ConditionalSwap": lambda: rl.ConditionalSwap(UNIT, eps=0.2),
    "ContinuousHedge": lambda: rl.ContinuousHedge(3),
    "ContinuousQuantile": lambda: rl.ContinuousQuantile(3),
    "DEPoM": lambda: rl.DEPoM(rl.Ball([0, 0], 1), 30, eps=0.7),
    "FixedShare": lambda: rl.FixedShare(rl.Box([0, 0], [1, 1]), cells=9),
    "Hedge": lambda: rl.Hedge(UNIT, cells=8),
    "InternalExp3": lambda: rl.InternalExp3(THREE, 30, seed=0),
    "InternalExp3-confidence": lambda: rl.InternalExp3(THREE, 30, seed=0, confidence=0.9),
    "QuantileHedge": lambda: rl.QuantileHedge(THREE),
    "StoltzLugosi": lambda: rl.StoltzLugosi(THREE),
    "Swap": lambda: rl.Swap(UNIT),
    "TreeSwap": lambda: rl.TreeSwap(THREE, 30, depth=2),
    "TwoExperts": rl.TwoExperts,
    "Uniform": lambda: rl.Uniform(UNIT, cells=4),
}


def play(learner, rounds):
    """The expected loss of each round, on a stream that needs no random generator."""
    expected = []
    for t in rounds:
        draws = np.sin(np.arange(1, 4) * (t + 1.0) ** 2) ** 2
        if isinstance(learner.space, rl.Finite):
            loss = draws[: learner.space.n]
        elif learner.space == UNIT:
            loss = rl.Piecewise(draws[:1], draws[1:])
        else:
            loss = lambda x, c=draws[:2]: ((x - c) ** 2).sum(axis=1) / 8  # noqa: E731
        expected.append(learner.strategy().expect(loss))
        learner.update(loss) if isinstance(learner, rl.Learner) else learner.update(loss, 0.5)
    return expected


def thaw(name, path):
    """Write a sample, which is kept compressed, to ``path``."""
    Path(path).write_bytes(lzma.decompress((FROZEN / f"{name}.state.xz").read_bytes()))
    return path


def freeze():
    for name, make in MAKERS.items():
        if not (FROZEN / f"{name}.state.xz").exists():
            learner = make()
            play(learner, PAST)
            (FROZEN / f"{name}.state.xz").write_bytes(lzma.compress(dumps(learner)))
            (FROZEN / f"{name}.json").write_text(json.dumps(play(learner, FUTURE)) + "\n")


if __name__ == "__main__":
    freeze()
