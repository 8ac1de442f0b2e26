import pytest

import regretless as rl
from regretless._learners import registry


def test_it_lists_every_public_learner():
    offered = {name: getattr(rl, name) for name in rl.__all__ if name != "Learner"}
    learners = {k: v for k, v in offered.items() if hasattr(v, "update") and hasattr(v, "strategy")}
    assert {name: registry.learner_class(name) for name in registry.LEARNERS} == learners


@pytest.mark.parametrize("name", registry.LEARNERS)
def test_each_can_be_built(name):
    space = rl.Interval(0, 1) if name == "CEPoM" else rl.Finite(2)
    known = {"horizon": 9, "seed": 0, "eps": None, "volatility": 1, "independent": False}
    assert registry.build(name, space=space, experts=2, **known).space == space
