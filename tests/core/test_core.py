import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regretless as rl
from regretless._core.batches import as_batch

UNIT = rl.Interval(0, 1)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: rl.Finite(0), "at least 1"),
        (lambda: rl.Finite(2.5), "whole number"),
        (lambda: rl.Finite(10**12), "limit"),
        (lambda: rl.Interval(1, 1), "below its high end"),
        (lambda: rl.Interval(0, np.inf), "finite"),
        (lambda: rl.Box([0, 0], [1]), "as many lows as highs"),
        (lambda: rl.Box([0, 1], [1, 1]), "each low below its high"),
        (lambda: rl.Piecewise([1, 0], [0, 0, 0]), "ascending"),
        (lambda: rl.Piecewise([1], [0]), "2 pieces"),
        (lambda: rl.Piecewise([1], [0, 0], [1]), "1 slopes"),
        (lambda: rl.Piecewise([1], [0, np.nan]), r"values\[1\] is nan"),
        (lambda: rl.Piecewise([1], [0, 1j]), "real numbers"),
        (lambda: rl.Piecewise([1], [0, 1], closed="both"), "closed"),
        (lambda: rl.Strategy.atoms(UNIT, [2], [1]), "must lie in"),
        (lambda: rl.Strategy.atoms(rl.Finite(3), [0.5], [1]), "must lie in"),
        (lambda: rl.Strategy.cells([0, 0, 1], [0.5, 0.5]), "ascending edges"),
        (lambda: rl.replay(rl.Swap(UNIT), []), "no rounds"),
        (lambda: rl.replay(rl.Swap(rl.Finite(3)), np.zeros((4, 2))), "shape"),
        (lambda: rl.Swap(rl.Box([0], [1])).update(rl.Piecewise([], [0])), "needs an Interval"),
        (lambda: rl.Swap(UNIT).update(lambda x: 1.0), "one number per action"),
        (lambda: rl.Hedge(UNIT, loss_range=(1, 0)), "low below high"),
        (lambda: rl.Hedge(UNIT, horizon=0), "horizon"),
        (lambda: rl.Hedge(UNIT, horizon=10**400), "horizon must be at most"),
        (lambda: rl.games.logit(points=10**400), "at most"),
    ],
)
def test_bad_arguments_name_their_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_a_breakpoint_belongs_to_the_closed_side():
    assert rl.Piecewise([1], [5, 7])([1]) == 5
    assert rl.Piecewise([1], [5, 7], closed="left")([1]) == 7
    assert rl.Piecewise([1], [5, 7], [2, 3])([0.5, 2]).tolist() == [6, 13]


@given(st.lists(oracles.piecewise(), min_size=1, max_size=6))
def test_a_batch_is_its_losses(losses):
    batch, points = as_batch(UNIT, losses), oracles.corner_points(losses)
    table = np.array([loss(points) for loss in losses])
    for loss, row in zip(batch, table, strict=True):
        np.testing.assert_array_equal(loss(points), row)
    np.testing.assert_array_equal(batch[-1:][0](points), table[-1])
    np.testing.assert_allclose(batch._extremes(UNIT), [table.min(1), table.max(1)], atol=1e-12)
    knots, totals = batch._curve(UNIT)
    np.testing.assert_allclose(totals, sum(loss(knots) for loss in losses), atol=1e-12)
    for point, loss in zip(points, table[0], strict=True):
        assert rl.Strategy.atoms(UNIT, [point], [1]).expect(losses[0]) == loss


def test_strategies_on_an_interval():
    atoms = rl.Strategy.atoms(UNIT, [0.7, 0.2, 0.7], [0.25, 0.5, 0.25])
    assert atoms.cdf([-np.inf, 0.1, 0.2, 0.69, 0.7, 9]).tolist() == [0, 0, 0.5, 0.5, 1, 1]
    assert atoms.quantile([0, 0.4, 0.6, 1]).tolist() == [0.2, 0.2, 0.7, 0.7]
    cells = rl.Strategy.cells([0, 0.5, 1], [0.2, 0.8])
    assert cells.cdf(0.75) == pytest.approx(0.6)
    assert cells.quantile(0.6) == pytest.approx(0.75)
    assert cells.expect(rl.Piecewise([0.75], [0, 0], [1, 0])) == pytest.approx(0.05 + 0.25)
    assert cells.expect(lambda x: x**2) == pytest.approx(0.2 / 12 + 0.8 * 7 / 12)


def test_strategies_and_losses_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        rl.Swap(rl.Finite(2)).strategy().probabilities[0] = 1
    with pytest.raises(ValueError, match="read-only"):
        rl.Piecewise([1], [0, 1]).values[0] = 1


def test_a_callable_cannot_move_the_learners_points():
    def careless(x):
        x -= 0.3
        return np.abs(x)

    learner = rl.Swap(UNIT)
    rl.replay(learner, [careless] * 50)
    assert learner.recommend() == pytest.approx(0.3)


def test_callables_that_share_a_loop_variable_are_refused():
    def late_binding():
        for centre in (0.1, 0.9):
            yield lambda x: np.abs(x - centre)  # noqa: B023

    with pytest.raises(rl.InputError, match="bind loop variables"):
        rl.replay(rl.Swap(UNIT), late_binding())


def test_a_failure_in_the_middle_of_a_replay_changes_nothing():
    def stop(_):
        raise KeyboardInterrupt

    learner = rl.Swap(rl.Finite(2))
    with pytest.raises(KeyboardInterrupt):
        rl.replay(learner, [[0, 1]] * 9, progress=stop)
    assert learner.rounds == 0
    assert learner.strategy().probabilities.tolist() == [0.5, 0.5]


def test_late_binding_is_caught_when_the_losses_differ_only_near_an_end():
    losses = (lambda x: -x * (x <= value) for value in [0.01, 0.02, 0.005])  # noqa: B023
    with pytest.raises(rl.InputError, match="bind loop variables"):
        rl.replay(rl.Swap(UNIT), losses)


def test_a_loss_for_one_action_at_a_time_is_told_so():
    with pytest.raises(ValueError, match="many actions at once"):
        rl.Swap(UNIT).update(lambda x: x if x < 0.5 else 0)


def test_records_may_come_from_a_generator_or_a_dict():
    for values in ((v for v in (1, 2)), {"a": 1, "b": 2}.values()):
        assert rl.problems.posted_price(values).space == rl.Interval(0, 2)
