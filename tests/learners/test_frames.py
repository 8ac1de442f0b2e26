"""pandas and Polars columns and frames, wherever the learners and the meter take arrays."""

import numpy as np
import pandas
import polars
import pytest

import regretless as rl


def figures(column, frame):
    losses, plays = frame([[0, 1], [1, 0.5], [0.25, 0]]), frame([[1, 0], [0.5, 0.5], [0, 1]])
    learner, space = rl.Swap(rl.Finite(2)), rl.Interval(0, 1)
    learner.update(column([1.0, 0]))
    steps = rl.Piecewise(column([0.5]), column([1.0, 0]), column([0.0, 1]))
    atoms = rl.Strategy.atoms(space, column([0.25, 0.75]), column([0.5, 0.5]))
    return [
        rl.replay(learner, losses).regret,
        rl.measure(plays, losses).regret,
        rl.replay(rl.Hedge(rl.Finite(2), loss_range=column([0.0, 2])), losses).regret,
        atoms.expect(steps),
        atoms.cdf(column([0.1, 0.5])).tolist(),
        rl.Box(column([0.0, 1]), column([2.0, 3])),
        rl.Ball(column([0.0, 1]), 2),
    ]


@pytest.mark.parametrize("library", [pandas, polars], ids=["pandas", "polars"])
def test_they_give_what_lists_give(library):
    def frame(rows):
        return library.DataFrame(dict(zip("ab", np.array(rows).T, strict=True)))

    assert figures(library.Series, frame) == figures(list, list)
