"""What replies hold, for the OpenAPI description, and how an error becomes one."""

import logging
import time
from collections.abc import Mapping
from typing import Any, Literal, NotRequired

from fastapi import Response
from pydantic import ConfigDict, with_config
from pydantic_core import to_json
from typing_extensions import TypedDict

from regretless._decisions import refusals
from regretless._errors import InputError, StoreError

X = float | int | str | list[float] | None
_log = logging.getLogger("uvicorn.error")
_logged = [0.0]  # when the store's failure last was
# The first that fits.
_STATUSES = (
    (refusals.NoSuchTuner, 404),
    ((refusals.SettingsDiffer, refusals.KeyReused, refusals.TooManyTuners), 409),
    (refusals.TunerOverloaded, 429),
    ((refusals.Overloaded, StoreError), 503),
    (InputError, 422),
)


class Problem(TypedDict):
    """field is the path of the one at fault, such as outcomes[3].value, if there is one."""

    error: str
    field: str | None


class Decision(TypedDict):
    """x is null if a stock or a budget cannot cover any action. Such an ask needs no tell."""

    id: int
    x: X
    propensity: float


class Decisions(TypedDict):
    decisions: list[Decision]


class Accepted(TypedDict):
    """How many rows the request had. One that repeats what is known counts too."""

    accepted: int


class Recommendation(TypedDict):
    recommendation: X


class Left(TypedDict):
    left: float


class Propensities(TypedDict):
    propensities: list[float]


class Warmed(TypedDict):
    used: int
    skipped: list[int]
    new: bool


class Pruned(TypedDict):
    removed: int
    still_open: int


class Health(TypedDict):
    status: Literal["ok"]


class Description(TypedDict):
    name: str
    kind: Literal["tuner", "pricer", "bidder"]
    space: dict[str, Any]
    features: list[str]
    seed: NotRequired[int]
    recommendation: NotRequired[X]
    n_told: NotRequired[int]
    n_open: NotRequired[int]
    spent: NotRequired[float | None]
    left: NotRequired[float | None]


class Listing(TypedDict):
    tuners: list[Description]
    total: int
    next: str | None


@with_config(ConfigDict(extra="allow"))
class Status(TypedDict):
    """All that regretless status --json prints. These are the main keys."""

    recommendation: X
    confident: bool
    expected: float | None
    n_told: int
    n_open: int
    total: float
    notices: list[str]


def as_json(data: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(data, inf_nan_mode="null"), status, headers, "application/json")


def problem(
    status: int, error: str, field: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    if status in (429, 503):
        headers = {"retry-after": "1"}
    error = error.encode(errors="backslashreplace").decode()
    return as_json({"error": error, "field": field}, status, headers)


def refusal(error: InputError) -> Response:
    status = next(status for kinds, status in _STATUSES if isinstance(error, kinds))
    if status == 503 and isinstance(error, StoreError) and time.monotonic() > _logged[0] + 1:
        _logged[0] = time.monotonic()
        _log.error("%s", error)
    return problem(status, str(error), error.field)
