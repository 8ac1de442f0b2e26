"""What the named learners say about their options."""

import pytest

import regretless as rl


@pytest.mark.parametrize(
    "space", [rl.Finite(3), rl.Interval(0, 1), rl.Box([0, 0], [1, 1]), rl.Ball([0, 0], 1)], ids=repr
)
@pytest.mark.parametrize("make", [rl.Hedge, rl.QuantileHedge, rl.FixedShare, rl.TreeSwap])
def test_a_bound_is_reported_on_every_kind_of_space(make, space):
    learner = make(space, 10) if make is rl.TreeSwap else make(space)
    assert learner.bound().value == 0


def test_a_range_error_keeps_the_digits_that_matter():
    with pytest.raises(rl.InputError, match=r"loss_range=\(1000000, 1000001\)"):
        rl.Hedge(rl.Finite(2), loss_range=(1e6, 1e6 + 1)).update([1e6, 1e6 + 2])


def test_a_range_error_on_revenue_explains_the_sign():
    with pytest.raises(rl.InputError, match="a gain is a negative loss"):
        rl.replay(rl.CEPoM(rl.Interval(0, 1), 2), rl.problems.posted_price([0.5, 0.7]))


def test_maximize_must_be_a_truth_value():
    with pytest.raises(rl.InputError, match="True or False"):
        rl.InternalExp3(rl.Finite(2), 10, maximize="no")
