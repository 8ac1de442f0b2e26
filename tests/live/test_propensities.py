import numpy as np
import pytest

import regretless as rl


@pytest.mark.parametrize(
    ("space", "options"),
    [
        (rl.Finite(4), {}),
        (rl.Interval(2, 9), {}),
        (rl.Interval(2, 900), {"log_scale": True}),
        (rl.Interval(2, 9), {"mode": "swap"}),
        (rl.Interval(2, 9), {"mode": "internal-exp3"}),
        (rl.Box([1, 1], [3, 7]), {"log_scale": True}),
    ],
)
def test_they_are_those_of_the_next_ask(space, options):
    tuner, twin = (rl.Tuner(space, seed=0, **options) for _ in range(2))
    for _ in range(40):
        drawn = twin.ask()
        assert tuner.propensities([drawn.x]) == pytest.approx([drawn.propensity])
        assert tuner.ask().propensity == drawn.propensity
        for each in (tuner, twin):
            each.tell(drawn.id, float(np.sum(drawn.x) < 4))


def test_they_total_one_and_are_zero_outside_the_space():
    tuner = rl.Tuner(rl.Interval(2, 9), seed=0)
    tuner.warm_start(np.linspace(2, 9, 50), np.linspace(0, 1, 50))
    middles = 2 + 7 * (np.arange(2**20) + 0.5) / 2**20
    assert tuner.propensities(middles).mean() * 7 == pytest.approx(1, abs=1e-3)
    assert (tuner.propensities([1.9, 2, 9, 9.1]) > 0).tolist() == [False, True, True, False]
    named = rl.Tuner(rl.Finite(2), choices=["a", "b"])
    assert named.propensities(["a", "b"]).sum() == pytest.approx(1)
    assert named.propensities(["c"]).tolist() == [0]
