"""Every class that can be saved, under the name that files know it by."""

import dataclasses
from functools import cache, cached_property
from importlib import import_module
from typing import Any, NamedTuple

from regretless._learners import registry


class Saved(NamedTuple):
    """Where a class lives today, and its attributes. One that may be absent ends in ``?``."""

    home: str
    fields: str = ""


def _learner(fields: str) -> str:
    return f"_space _rounds _support {fields}"


_CONTINUOUS = "space _volatility _time _reward _regrets"
_STREAM = "_state _blank _rows _open _oldest"
_REDUCTION = "_range _bases _p _before? _eps? _lipschitz?"

# fmt: off
_LEARNER_FIELDS = {
    "BallHedge": _learner("_range _pair_regret _p"),
    "BlumMansour": _learner(_REDUCTION),
    "ConditionalSwap": _learner(_REDUCTION),
    "CEPoM": _learner("_learning_rate _range _max_pieces _schedule _splitting "
                      "_pair_regret _p"),
    "ContinuousHedge": f"{_CONTINUOUS} _horizon",
    "ContinuousQuantile": f"{_CONTINUOUS} _needs_independence",
    "DEPoM": _learner("_range _lipschitz _eps? _learning_rate _power "
                      "_pair_regret _p"),
    "FixedShare": _learner("_range _horizon _switches _share _rate "
                           "_log_p _steady_cost"),
    "Hedge": _learner("_range _log_n _fixed_rate _rate_sum _last_rate _totals "
                      "_steps"),
    "InternalExp3": "_space _rounds _key _told_range "
                    "_sign _range _lipschitz _atoms _schedule _state _cells _asks",
    "QuantileHedge": _learner("_rule _range _regrets"),
    "StoltzLugosi": _learner(f"{_REDUCTION} _swaps"),
    "Swap": _learner("_sketch _guard _matcher _next_review"),
    "TreeSwap": _learner("_range _branching _base _levels"),
    "TwoExperts": _learner("_rule _range _regrets"),
    "Uniform": _learner("_masses"),
}
LEARNERS = {
    name: Saved(f"_learners.{entry.module}:{name}", _LEARNER_FIELDS[name])
    for name, entry in registry.LEARNERS.items()
}
"""These classes may also be stored themselves, or in a ``partial``, as a reduction's ``base``."""

CLASSES = {
    **LEARNERS,
    "Asks": Saved("_decisions.open_asks:OpenAsks", "next_id open _oldest _reports _width?"),
    "Ask": Saved("_decisions.records:Ask"),
    "Ball": Saved("_core.spaces:Ball"),
    "BanditSchedule": Saved("_learners.bandit_schedule:BanditSchedule"),
    "BanditState": Saved("_learners.bandit_state:BanditState"),
    "Bidder": Saved("_live.trading:Bidder", "settings learnt remembered"),
    "Box": Saved("_core.spaces:Box"),
    "Calibrator": Saved("_forecast.calibration.calibrator:Calibrator", f"{_STREAM} _negative"),
    "Changes": Saved("_kernels.sweep:Changes"),
    "Copies": Saved("_learners.copies:Copies", "_learners"),
    "Distribution": Saved("_decisions.records:Distribution"),
    "Epoch": Saved("_learners.guard:Epoch"),
    "Fallback": Saved("_learners.fallback:Fallback", "p rounds _totals _gaps"),
    "Finite": Saved("_core.spaces:Finite"),
    "Guard": Saved("_learners.guard:Guard", "_space in_charge _fallback _past _start _sources "
                   "_added _gains _seen _retired"),
    "HedgeCopies": Saved("_learners.copies:_Hedges", "_clock _totals"),
    "History": Saved("_learners.history:History", "_batches _ages _weights _thinnings"),
    "ImplicitState": Saved("_learners.implicit_exploration:ImplicitState"),
    "Interval": Saved("_core.spaces:Interval"),
    "IntervalShape": Saved("_forecast.intervals.shape:Shape"),
    "IntervalTracker": Saved("_forecast.intervals.tracker:IntervalTracker",
                             f"{_STREAM} _shape _ends"),
    "Ledger": Saved("_learners.sketch:LossSketch", "space targets sources table played recent "
                    "recent_losses jumpy untried _grid _base _steps _waiting _waiting_pieces "
                    "_called _history _spread"),
    "LossRange": Saved("_learners.loss_range:LossRange", "low high width"),
    "Matcher": Saved("_learners.matcher:Matcher", "p trend _rates _outflow _spreads _foresight "
                     "_block"),
    "MixBlendState": Saved("_forecast.mixing.blending:BlendState"),
    "MixClock": Saved("_forecast.mixing.times:Timeline"),
    "MixEngine": Saved("_forecast.mixing.engine:Engine", "experts loss learner gradient members "
                       "state screen found forgotten rule?"),
    "MixLearnt": Saved("_forecast.mixing.tables.daily:Learnt"),
    "MixLoss": Saved("_forecast.mixing.losses:Loss"),
    "Mixer": Saved("_forecast.mixing.mixer:Mixer",
                   "names _engine _rows _open _held _weights _clock _quantiles? _scores?"),
    "MixQuantileRows": Saved("_forecast.mixing.rows:QuantileRows"),
    "MixQuantileRule": Saved("_forecast.mixing.quantile_rule:QuantileRule"),
    "MixQuantileScores": Saved("_forecast.mixing.hit_rates:QuantileScores"),
    "MixRows": Saved("_forecast.mixing.rows:Rows"),
    "MixRuleState": Saved("_forecast.mixing.rules:RuleState"),
    "MixScreen": Saved("_forecast.mixing.screening:Screen"),
    "MixState": Saved("_forecast.mixing.tables.state:MixState"),
    "MixWaiting": Saved("_forecast.mixing.tables.daily:Waiting"),
    "Piecewise": Saved("_core.piecewise:Piecewise"),
    "PiecewiseBatch": Saved("_core.batches.piecewise:PiecewiseBatch", "_arrays _right _swept"),
    "Pricer": Saved("_live.trading:Pricer", "settings learnt remembered"),
    "Request": Saved("_decisions.records:Request"),
    "SharingHedges": Saved("_learners.copies:_SharingHedges", "_clock _totals"),
    "StepDensity": Saved("_learners.step_density:StepDensity", "space rate nodes _log _logged"),
    "Support": Saved("_core.support:Support"),
    "Tuner": Saved("_live.tuner:Tuner", "settings learnt remembered"),
    "TuneState": Saved("_tune.state:TuneState"),
    "TreeLevel": Saved("_learners.tree_swap:_Level"),
}
# fmt: on

_NAMES = {f"regretless.{saved.home}": name for name, saved in CLASSES.items()}


class Layout(NamedTuple):
    """A listed class, the attributes that it needs and allows, and those that it recomputes."""

    cls: Any
    needed: frozenset[str]
    allowed: frozenset[str]
    cached: frozenset[str]

    def mismatch(self, fields: dict[str, Any]) -> str:
        """What is wrong with these attributes, if anything."""
        if self.needed <= fields.keys() <= self.allowed:
            return ""
        faults = [f"lacks {name}" for name in sorted(self.needed - fields.keys())]
        faults += [f"has an unknown {name!r}" for name in sorted(fields.keys() - self.allowed)]
        return " and ".join(faults)


def name_of(cls: type) -> str | None:
    return _NAMES.get(f"{cls.__module__}:{cls.__qualname__}")


@cache
def layout(name: str) -> Layout:
    module, _, attribute = CLASSES[name].home.partition(":")
    cls = getattr(import_module(f"regretless.{module}"), attribute)
    fields = [*CLASSES[name].fields.split(), *getattr(cls, "_fields", ())]
    if dataclasses.is_dataclass(cls):
        fields += [field.name for field in dataclasses.fields(cls)]
    members = [member for base in cls.__mro__ for member in vars(base).items()]
    return Layout(
        cls,
        frozenset(field for field in fields if not field.endswith("?")),
        frozenset(field.rstrip("?") for field in fields),
        frozenset(key for key, member in members if isinstance(member, cached_property)),
    )
