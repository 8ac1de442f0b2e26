"""All that defines a tuner, checked once and stored as JSON."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields, replace

import numpy as np

from regretless._core.spaces import Box, Finite, Interval, dimensions
from regretless._errors import InputError
from regretless._learners.asks import own_seed
from regretless._limits import MAX_TUNER_DIMENSIONS
from regretless._live.scale import Scale
from regretless._validation import count, numbers, within_limit

MODES = ("default", "swap", "internal-exp3")
_SPACES = {kind.__name__: kind for kind in (Finite, Interval, Box)}


@dataclass(frozen=True)
class Settings:
    """``choices`` name the actions of a ``Finite`` for the command line, and affect nothing.

    A ``seed`` of None leaves it open: a new tuner draws one, and any stored one is accepted.
    """

    space: Finite | Interval | Box
    maximize: bool = True
    seed: int | None = None
    log_scale: bool = False
    mode: str = "default"
    cells: int | None = None
    value_range: tuple[float, float] | None = None
    choices: tuple[str, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.space, Finite | Interval | Box):
            raise TypeError(f"a tuner needs a Finite, an Interval or a Box, not {self.space!r}")
        within_limit(dimensions(self.space), MAX_TUNER_DIMENSIONS, "dimensions")
        clean = vars(self)
        for name in ("maximize", "log_scale"):
            if not isinstance(clean[name], bool | np.bool_):
                raise InputError(f"{name} must be True or False, not {clean[name]!r}")
            clean[name] = bool(clean[name])
        if self.mode not in MODES:
            raise InputError(f"mode must be one of {', '.join(MODES)}; not {self.mode!r}")
        clean["choices"] = tuple(self.choices)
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
        Scale(self.space, self.log_scale)

    @property
    def scale(self) -> Scale:
        return Scale(self.space, self.log_scale)

    def seeded(self) -> Settings:
        """The settings that a new tuner keeps."""
        return replace(self, seed=own_seed(self.seed))

    def to_json(self) -> str:
        return json.dumps({"kind": type(self.space).__name__, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> Settings:
        stored = json.loads(text)
        return cls(_SPACES[stored.pop("kind")](**stored.pop("space")), **stored)

    def differences(self, wanted: Settings) -> list[str]:
        free = {"choices", "seed"} if wanted.seed is None else {"choices"}
        pairs = [(f.name, getattr(self, f.name), getattr(wanted, f.name)) for f in fields(self)]
        return [f"{name} {a!r}, not {b!r}" for name, a, b in pairs if a != b and name not in free]
