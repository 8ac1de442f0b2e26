"""Every built-in learner by name, for self-play, ``simulate``, saving and the commands.

A learner's module is imported only on request, so ``--help`` can read this without NumPy.
"""

from importlib import import_module
from typing import Any, NamedTuple


class Entry(NamedTuple):
    """A learner's module in this package, and the arguments that ``build`` passes to it."""

    module: str
    takes: str


LEARNERS = {
    "Swap": Entry("swap", "space"),
    "Hedge": Entry("hedge", "space horizon"),
    "DEPoM": Entry("depom", "space horizon eps"),
    "CEPoM": Entry("cepom", "space horizon"),
    "BallHedge": Entry("ball_hedge", "space horizon"),
    "BlumMansour": Entry("reductions", "space eps"),
    "StoltzLugosi": Entry("reductions", "space eps"),
    "ConditionalSwap": Entry("reductions", "space eps"),
    "TreeSwap": Entry("tree_swap", "space horizon"),
    "QuantileHedge": Entry("quantile", "space"),
    "FixedShare": Entry("fixed_share", "space horizon"),
    "TwoExperts": Entry("quantile", ""),
    "InternalExp3": Entry("internal_exp3", "space horizon seed eps"),
    "Uniform": Entry("uniform", "space"),
    "ContinuousHedge": Entry("continuous", "experts horizon volatility"),
    "ContinuousQuantile": Entry("continuous", "experts independent volatility"),
}
IN_ROUNDS = tuple(name for name, entry in LEARNERS.items() if entry.module != "continuous")


class Variant(NamedTuple):
    """A continuous-time learner with one choice of its options."""

    learner: str
    title: str
    knows_horizon: bool = False
    independent: bool = False


CONTINUOUS = {
    "hedge": Variant("ContinuousHedge", "multiplicative weights, anytime"),
    "fixed-hedge": Variant(
        "ContinuousHedge", "multiplicative weights, known horizon", knows_horizon=True
    ),
    "quantile": Variant("ContinuousQuantile", "the quantile potential"),
    "independent": Variant(
        "ContinuousQuantile", "the potential for independent experts", independent=True
    ),
}


def learner_class(name: str) -> Any:
    return getattr(import_module(f"regretless._learners.{LEARNERS[name].module}"), name)


def build(name: str, **known: object) -> Any:
    """A new learner, given those of the ``known`` arguments that it takes."""
    return learner_class(name)(**{each: known[each] for each in LEARNERS[name].takes.split()})
