"""No-regret learning on a continuum, with the measured regret in every answer."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regretless import adversaries as adversaries
    from regretless import games as games
    from regretless import problems as problems
    from regretless._core.piecewise import Piecewise as Piecewise
    from regretless._core.spaces import Ball as Ball
    from regretless._core.spaces import Box as Box
    from regretless._core.spaces import Finite as Finite
    from regretless._core.spaces import Interval as Interval
    from regretless._core.strategy import Strategy as Strategy
    from regretless._decisions.records import Decision as Decision
    from regretless._errors import InputError as InputError
    from regretless._errors import LimitError as LimitError
    from regretless._errors import StoreError as StoreError
    from regretless._evaluate.audit import audit as audit
    from regretless._evaluate.evaluate import evaluate as evaluate
    from regretless._evaluate.evaluation import Evaluation as Evaluation
    from regretless._evaluate.findings import Audit as Audit
    from regretless._forecast.calibration.calibrator import Calibrator as Calibrator
    from regretless._forecast.calibration.result import Calibration as Calibration
    from regretless._forecast.calibration.result import calibrate as calibrate
    from regretless._forecast.intervals.result import Intervals as Intervals
    from regretless._forecast.intervals.result import intervals as intervals
    from regretless._forecast.intervals.tracker import Band as Band
    from regretless._forecast.intervals.tracker import IntervalTracker as IntervalTracker
    from regretless._forecast.mixing.mixer import Mixer as Mixer
    from regretless._forecast.mixing.mixture import Mixture as Mixture
    from regretless._forecast.mixing.mixture import mix as mix
    from regretless._forecast.mixing.tables.job import mix_table as mix_table
    from regretless._forecast.mixing.tables.mixtures import Mixtures as Mixtures
    from regretless._forecast.mixing.wild import WildCell as WildCell
    from regretless._games.bayesian.result import BayesianEquilibrium as BayesianEquilibrium
    from regretless._games.check.checker import check as check
    from regretless._games.equilibrium import Equilibrium as Equilibrium
    from regretless._games.equilibrium import ValueRange as ValueRange
    from regretless._games.model.bayesian import BayesianGame as BayesianGame
    from regretless._games.model.game import Game as Game
    from regretless._games.model.nfg import read_nfg as read_nfg
    from regretless._games.model.nfg import write_nfg as write_nfg
    from regretless._games.model.payoff_table import read_payoff_table as read_payoff_table
    from regretless._games.solver import solve as solve
    from regretless._games.solver import value_range as value_range
    from regretless._learners.ball_hedge import BallHedge as BallHedge
    from regretless._learners.base import Learner as Learner
    from regretless._learners.base import replay as replay
    from regretless._learners.cepom import CEPoM as CEPoM
    from regretless._learners.continuous import ContinuousHedge as ContinuousHedge
    from regretless._learners.continuous import ContinuousQuantile as ContinuousQuantile
    from regretless._learners.depom import DEPoM as DEPoM
    from regretless._learners.fixed_share import FixedShare as FixedShare
    from regretless._learners.hedge import Hedge as Hedge
    from regretless._learners.internal_exp3 import InternalExp3 as InternalExp3
    from regretless._learners.quantile import QuantileHedge as QuantileHedge
    from regretless._learners.quantile import TwoExperts as TwoExperts
    from regretless._learners.reductions import BlumMansour as BlumMansour
    from regretless._learners.reductions import ConditionalSwap as ConditionalSwap
    from regretless._learners.reductions import StoltzLugosi as StoltzLugosi
    from regretless._learners.swap import Swap as Swap
    from regretless._learners.tree_swap import TreeSwap as TreeSwap
    from regretless._learners.uniform import Uniform as Uniform
    from regretless._live.base import WarmStart as WarmStart
    from regretless._live.listing import Listing as Listing
    from regretless._live.listing import list_tuners as list_tuners
    from regretless._live.pruning import Pruning as Pruning
    from regretless._live.status import Status as Status
    from regretless._live.trading import Bidder as Bidder
    from regretless._live.trading import Pricer as Pricer
    from regretless._live.tuner import Tuner as Tuner
    from regretless._pricing.price_list import price_list as price_list
    from regretless._pricing.result import PricedProduct as PricedProduct
    from regretless._pricing.result import PriceList as PriceList
    from regretless._regret.dispersion import dispersion as dispersion
    from regretless._regret.meter import Run as Run
    from regretless._regret.meter import measure as measure
    from regretless._regret.transductive import transductive_regret as transductive_regret
    from regretless._research.reproduce.reproduction import Reproduction as Reproduction
    from regretless._research.reproduce.reproduction import reproduce as reproduce
    from regretless._research.simulate.comparison import Comparison as Comparison
    from regretless._research.simulate.comparison import compare_observed as compare_observed
    from regretless._research.simulate.comparison import compare_simulated as compare_simulated
    from regretless._research.simulate.simulation import Simulation as Simulation
    from regretless._research.simulate.simulation import simulate as simulate
    from regretless._storage.copying import copy_store as copy_store
    from regretless._storage.saved import load as load
    from regretless._storage.saved import save as save
    from regretless._tune.groups import tune_groups as tune_groups
    from regretless._tune.parts import tune_parquet as tune_parquet
    from regretless._tune.tuning import Tuning as Tuning
    from regretless._tune.tuning import tune as tune
    from regretless._tune.tunings import Tunings as Tunings

__version__ = "0.2.0"

# Names load on first use, so that the command line can start without NumPy or Numba.
_HOMES = {
    "Audit": "_evaluate.findings",
    "Ball": "_core.spaces",
    "BallHedge": "_learners.ball_hedge",
    "Band": "_forecast.intervals.tracker",
    "Bidder": "_live.trading",
    "BlumMansour": "_learners.reductions",
    "Box": "_core.spaces",
    "CEPoM": "_learners.cepom",
    "Calibration": "_forecast.calibration.result",
    "Calibrator": "_forecast.calibration.calibrator",
    "Comparison": "_research.simulate.comparison",
    "ConditionalSwap": "_learners.reductions",
    "ContinuousHedge": "_learners.continuous",
    "ContinuousQuantile": "_learners.continuous",
    "DEPoM": "_learners.depom",
    "Decision": "_decisions.records",
    "BayesianEquilibrium": "_games.bayesian.result",
    "BayesianGame": "_games.model.bayesian",
    "Equilibrium": "_games.equilibrium",
    "Evaluation": "_evaluate.evaluation",
    "Finite": "_core.spaces",
    "FixedShare": "_learners.fixed_share",
    "Game": "_games.model.game",
    "Hedge": "_learners.hedge",
    "InputError": "_errors",
    "InternalExp3": "_learners.internal_exp3",
    "Interval": "_core.spaces",
    "IntervalTracker": "_forecast.intervals.tracker",
    "Intervals": "_forecast.intervals.result",
    "Learner": "_learners.base",
    "LimitError": "_errors",
    "Listing": "_live.listing",
    "Mixer": "_forecast.mixing.mixer",
    "Mixture": "_forecast.mixing.mixture",
    "Mixtures": "_forecast.mixing.tables.mixtures",
    "Piecewise": "_core.piecewise",
    "PriceList": "_pricing.result",
    "PricedProduct": "_pricing.result",
    "Pricer": "_live.trading",
    "Pruning": "_live.pruning",
    "QuantileHedge": "_learners.quantile",
    "Reproduction": "_research.reproduce.reproduction",
    "Run": "_regret.meter",
    "Simulation": "_research.simulate.simulation",
    "Status": "_live.status",
    "StoltzLugosi": "_learners.reductions",
    "StoreError": "_errors",
    "Strategy": "_core.strategy",
    "Swap": "_learners.swap",
    "TreeSwap": "_learners.tree_swap",
    "Tuner": "_live.tuner",
    "Tuning": "_tune.tuning",
    "Tunings": "_tune.tunings",
    "TwoExperts": "_learners.quantile",
    "Uniform": "_learners.uniform",
    "ValueRange": "_games.equilibrium",
    "WarmStart": "_live.base",
    "WildCell": "_forecast.mixing.wild",
    "adversaries": "adversaries",
    "audit": "_evaluate.audit",
    "calibrate": "_forecast.calibration.result",
    "check": "_games.check.checker",
    "compare_observed": "_research.simulate.comparison",
    "compare_simulated": "_research.simulate.comparison",
    "copy_store": "_storage.copying",
    "dispersion": "_regret.dispersion",
    "evaluate": "_evaluate.evaluate",
    "games": "games",
    "intervals": "_forecast.intervals.result",
    "list_tuners": "_live.listing",
    "load": "_storage.saved",
    "measure": "_regret.meter",
    "mix": "_forecast.mixing.mixture",
    "mix_table": "_forecast.mixing.tables.job",
    "price_list": "_pricing.price_list",
    "problems": "problems",
    "read_nfg": "_games.model.nfg",
    "read_payoff_table": "_games.model.payoff_table",
    "replay": "_learners.base",
    "reproduce": "_research.reproduce.reproduction",
    "save": "_storage.saved",
    "simulate": "_research.simulate.simulation",
    "solve": "_games.solver",
    "transductive_regret": "_regret.transductive",
    "tune": "_tune.tuning",
    "tune_groups": "_tune.groups",
    "tune_parquet": "_tune.parts",
    "value_range": "_games.solver",
    "write_nfg": "_games.model.nfg",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'regretless' has no attribute {name!r}")
        home = import_module(f"regretless.{_HOMES[name]}")
        globals()[name] = home if _HOMES[name] == name else getattr(home, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
