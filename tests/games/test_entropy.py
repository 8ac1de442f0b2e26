import numpy as np
import pytest
from games.plain_program import auction, constraint_matrix, dense, random_table
from scipy import optimize, special

import regretless as rl
from regretless._games.clock import Clock
from regretless._games.optimize.entropy import max_entropy
from regretless._games.optimize.incentives import gap_of


def generic_max_entropy(table, coarse):
    matrix, size = constraint_matrix(table, coarse), table[0].size
    matrix = np.unique(matrix[matrix.any(axis=1)], axis=0)
    rules = [optimize.LinearConstraint(np.ones(size), 1, 1)]
    rules += [optimize.LinearConstraint(matrix, ub=1e-9)] if len(matrix) else []
    return optimize.minimize(
        lambda x: -special.entr(x).sum(),
        np.full(size, 1 / size),
        jac=lambda x: 1 + np.log(np.maximum(x, 1e-300)),
        method="SLSQP",
        bounds=optimize.Bounds(1e-12, 1),
        constraints=rules,
        options={"ftol": 1e-12, "maxiter": 500},
    ).x


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_equals_a_generic_solver(seed, coarse):
    table = random_table(seed, most=(4, 3, 2))
    joint, status = max_entropy(table, 1e-8, Clock(), coarse=coarse)
    expected = generic_max_entropy(table, coarse)
    assert status == "solved"
    assert gap_of(table, joint, coarse) <= 1e-8
    assert dense(joint, table.shape[1:]).ravel() == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("all_pay", [False, True])
def test_auctions_reach_the_gap(all_pay):
    table = auction(41, all_pay)
    joint, status = max_entropy(table, 1e-4, Clock())
    assert status == "solved"
    assert gap_of(table, joint, False) <= 1e-4


def test_a_game_of_zeros_is_played_uniformly():
    joint, status = max_entropy(np.zeros((2, 3, 4)), 1e-9, Clock())
    assert status == "solved"
    assert joint.weights == pytest.approx(np.full(12, 1 / 12))


def test_stopping_early_says_why():
    def interrupt(_):
        raise KeyboardInterrupt

    for clock, why in (Clock(0), "time limit"), (Clock(progress=interrupt), "interrupted"):
        joint, status = max_entropy(auction(21, all_pay=True), 1e-9, clock)
        assert status == why
        assert joint.weights.sum() == pytest.approx(1)


def test_too_many_pairs_of_actions_are_refused():
    with pytest.raises(rl.LimitError, match="pairs of actions"):
        max_entropy(np.zeros((2, 3000, 2)), 1e-4, Clock())
