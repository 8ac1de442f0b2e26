"""All that defines a tuner, checked once and stored as JSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, KeysView, Mapping, Set
from dataclasses import asdict, dataclass, replace
from typing import Any

from regretless._core.spaces import Box, Finite, Interval, dimensions
from regretless._decisions.refusals import SettingsDiffer
from regretless._decisions.scale import Scale
from regretless._decisions.seeds import own_seed
from regretless._errors import InputError
from regretless._limits import (
    MAX_CONTEXT_ACTIONS,
    MAX_FEATURES,
    MAX_LEVEL_LENGTH,
    MAX_TUNER_DIMENSIONS,
)
from regretless._validation import (
    boolean,
    count,
    not_negative,
    number,
    numbers,
    positive,
    within_limit,
)

MODES = ("default", "swap", "internal-exp3")
DEADLINE = ("deadline", "deadline_asks", "default_outcome")
CLASSES = {None: "Tuner", "price": "Pricer", "bid": "Bidder"}  # by their ``trade``
_PACING = ("budget", "horizon", "period", "period_asks")
_SPACES = {kind.__name__: kind for kind in (Finite, Interval, Box)}


@dataclass(frozen=True)
class TunerSettings:
    """The arguments of ``Tuner``. A ``seed`` of None is drawn when the tuner is made.

    Those from ``trade`` on belong to ``Pricer`` and ``Bidder``. A stock is a ``budget`` of units.
    """

    space: Finite | Interval | Box
    maximize: bool = True
    seed: int | None = None
    log_scale: bool = False
    mode: str = "default"
    cells: int | None = None
    value_range: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    deadline: float | None = None
    deadline_asks: int | None = None
    default_outcome: float | None = None
    features: tuple[str, ...] = ()
    trade: str | None = None
    cost: float = 0.0
    budget: float | None = None
    horizon: int | None = None
    period: float | None = None
    period_asks: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.space, Finite | Interval | Box):
            raise TypeError(f"a tuner needs a Finite, an Interval or a Box, not {self.space!r}")
        within_limit(dimensions(self.space), MAX_TUNER_DIMENSIONS, "dimensions")
        clean = vars(self)
        for name in ("maximize", "log_scale"):
            clean[name] = boolean(clean[name], name)
        if self.mode not in MODES:
            raise InputError(f"mode must be one of {', '.join(MODES)}; not {self.mode!r}")
        if self.seed is not None:
            clean["seed"] = count(self.seed, "seed", least=0)
        if self.value_range is not None:
            ends = numbers(self.value_range, "value_range", ndim=1).tolist()
            if len(ends) != 2 or not ends[0] < ends[1]:
                raise InputError(f"value_range must be a low and a higher number, not {ends}")
            clean["value_range"] = tuple(ends)
        if self.mode != "default":
            clean["value_range"] = self.value_range or (0.0, 1.0)
        if self.cells is not None:
            if self.mode == "default" or isinstance(self.space, Finite):
                raise InputError("cells needs a continuum, and the mode swap or internal-exp3")
            clean["cells"] = count(self.cells, "cells")
        self._check_choices()
        self._check_features()
        self._check_trade()
        self._check_deadline()
        Scale(self.space, self.log_scale)

    def _check_choices(self) -> None:
        given = self.choices
        names = vars(self)["choices"] = tuple(given)
        if isinstance(given, str) or not all(isinstance(name, str) and name for name in names):
            raise InputError(f"choices must be a list of names, not {given!r}")
        if names and not (self.space == Finite(len(names)) and len(set(names)) == len(names)):
            raise InputError(f"choices must give each action of a Finite its own name: {given!r}")

    def _check_features(self) -> None:
        given: Any = () if self.features is None else self.features
        # A set's order differs from one process to the next.
        listed = isinstance(given, Iterable) and not isinstance(given, str | Set)
        names = tuple(given) if listed or isinstance(given, KeysView) else (None,)
        if not all(isinstance(name, str) and name.strip() and name.isprintable() for name in names):
            raise InputError(f"features must be a list of printable names, not {given!r:.200}")
        names = vars(self)["features"] = tuple(map(str, names))
        if not names:
            return
        within_limit(len(names), MAX_FEATURES, "features")
        within_limit(max(map(len, names)), MAX_LEVEL_LENGTH, "characters in a feature's name")
        if len(set(names)) < len(names):
            raise InputError(f"features names {max(names, key=names.count)!r} twice")
        if isinstance(self.space, Box):
            raise InputError("features need an Interval or a Finite; a Box takes none")
        if isinstance(self.space, Finite):
            within_limit(self.space.n, MAX_CONTEXT_ACTIONS, "actions of a tuner with features")
        if self.mode != "default":
            raise InputError(f"the mode {self.mode} takes no features: its proof has none")

    def _check_trade(self) -> None:
        clean, what = vars(self), CLASSES[self.trade]
        if self.trade is None:
            if any(clean[name] is not None for name in _PACING):
                raise InputError(
                    "a horizon or a period needs a Pricer's stock or a Bidder's budget"
                )
            return
        if not isinstance(self.space, Interval) or self.space.lo < 0:
            raise InputError(f"a {what} needs an Interval from 0 or more, not {self.space}")
        if self.mode != "default" or not self.maximize:
            raise InputError(f"a {what} has only the default mode, and maximizes its profit")
        clean["cost"] = not_negative(self.cost, "cost")
        if self.cost >= self.space.hi:
            raise InputError(f"at a cost of {self.cost:g}, no price in {self.space} earns anything")
        if self.budget is not None:
            clean["budget"] = not_negative(self.budget, self.resource)
        checks: tuple[Callable[[Any, str], float], ...] = count, positive, count
        for name, check in zip(_PACING[1:], checks, strict=True):
            if clean[name] is not None:
                clean[name] = check(clean[name], name)
        if self.period and self.period_asks:
            raise InputError("give the period in seconds or in asks, not both")
        if (self.period or self.period_asks) and self.budget is None:
            raise InputError(f"a period needs the {self.resource} that it renews")
        clean["horizon"] = self.horizon or self.period_asks
        if self.default_outcome not in (None, 0):
            raise InputError(f"a {what}'s ask earns 0 at its deadline; leave out default_outcome")
        if self.deadline is not None or self.deadline_asks is not None:
            clean["default_outcome"] = 0.0

    def _check_deadline(self) -> None:
        if (self.deadline is None and self.deadline_asks is None) != (self.default_outcome is None):
            raise InputError("give a deadline together with the default outcome that then counts")
        checks: tuple[Callable[[Any, str], float], ...] = positive, count, number
        for name, check in zip(DEADLINE, checks, strict=True):
            if (value := getattr(self, name)) is not None:
                vars(self)[name] = check(value, name)
        if self.default_outcome is not None:
            self.check_value(self.default_outcome)

    def check_value(self, value: float) -> None:
        if self.value_range is not None and not self.value_range[0] <= value <= self.value_range[1]:
            raise InputError(f"the value {value!r} is outside value_range {self.value_range}")

    @property
    def scale(self) -> Scale:
        return Scale(self.space, self.log_scale)

    @property
    def contextual(self) -> bool:
        """Whether each ask has a ``Request``."""
        return bool(self.features or self.trade)

    @property
    def resource(self) -> str:
        return "stock" if self.trade == "price" else "budget"

    @property
    def timed(self) -> bool:
        """Whether a call may bring further events, as a deadline passes or a period ends."""
        return self.default_outcome is not None or bool(self.period or self.period_asks)

    def profit(self, x: Any, units: Any, value: Any) -> Any:
        """The outcome of a trade at ``x``, or of arrays of them."""
        return (value - x if self.trade == "bid" else x - self.cost) * units + 0.0

    def seeded(self) -> TunerSettings:
        """The settings that a new tuner keeps."""
        return replace(self, seed=own_seed(self.seed))

    def to_json(self) -> str:
        return json.dumps({"kind": type(self.space).__name__, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> TunerSettings:
        stored = json.loads(text)
        return cls(_SPACES[stored.pop("kind")](**stored.pop("space")), **stored)

    def given(self) -> dict[str, Any]:
        """The settings that say something. A store keeps its own for the others."""
        optional = ("seed", "choices", "features", *DEADLINE, *_PACING)
        return {k: v for k, v in vars(self).items() if k not in optional or v not in (None, ())}

    def reopened(self, given: Mapping[str, Any], store: str) -> TunerSettings:
        """These stored settings, with any new deadline. All else that is given must agree.

        A deadline may change because each expiry is in the log, so a replay does not depend on it.
        """
        if (trade := given.get("trade", self.trade)) != self.trade:
            raise SettingsDiffer(f"{store} holds a {CLASSES[self.trade]}, not a {CLASSES[trade]}")
        differences = [
            f"{self.resource if name == 'budget' else name} {getattr(self, name)!r}, not {value!r}"
            for name, value in given.items()
            if getattr(self, name) != value and name not in DEADLINE
        ]
        if differences:
            raise SettingsDiffer(f"{store} was made with {'; '.join(differences)}")
        if given.keys().isdisjoint(DEADLINE):
            return self
        deadline: dict[str, Any] = {name: given.get(name) for name in DEADLINE}
        return replace(self, **deadline)
