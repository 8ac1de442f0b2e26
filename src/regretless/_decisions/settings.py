"""All that defines a tuner, checked once and stored as JSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from regretless._core.spaces import Box, Finite, Interval, dimensions
from regretless._decisions.scale import Scale
from regretless._decisions.seeds import own_seed
from regretless._errors import InputError, StoreError
from regretless._limits import MAX_TUNER_DIMENSIONS
from regretless._validation import boolean, count, number, numbers, positive, within_limit

MODES = ("default", "swap", "internal-exp3")
DEADLINE = ("deadline", "deadline_asks", "default_outcome")
_SPACES = {kind.__name__: kind for kind in (Finite, Interval, Box)}


@dataclass(frozen=True)
class TunerSettings:
    """The arguments of ``Tuner``. A ``seed`` of None is drawn when the tuner is made."""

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
        self._check_deadline()
        Scale(self.space, self.log_scale)

    def _check_choices(self) -> None:
        given = self.choices
        names = vars(self)["choices"] = tuple(given)
        if isinstance(given, str) or not all(isinstance(name, str) and name for name in names):
            raise InputError(f"choices must be a list of names, not {given!r}")
        if names and not (self.space == Finite(len(names)) and len(set(names)) == len(names)):
            raise InputError(f"choices must give each action of a Finite its own name: {given!r}")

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
        optional = ("seed", "choices", *DEADLINE)
        return {k: v for k, v in vars(self).items() if k not in optional or v not in (None, ())}

    def reopened(self, given: Mapping[str, Any], store: str) -> TunerSettings:
        """These stored settings, with any new deadline. All else that is given must agree.

        A deadline may change because each expiry is in the log, so a replay does not depend on it.
        """
        differences = [
            f"{name} {getattr(self, name)!r}, not {value!r}"
            for name, value in given.items()
            if getattr(self, name) != value and name not in DEADLINE
        ]
        if differences:
            raise StoreError(f"{store} was made with {'; '.join(differences)}")
        if given.keys().isdisjoint(DEADLINE):
            return self
        deadline: dict[str, Any] = {name: given.get(name) for name in DEADLINE}
        return replace(self, **deadline)
