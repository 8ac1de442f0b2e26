"""What requests hold. These check each field's type and size, and make the OpenAPI description."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field, Json, with_config
from typing_extensions import TypedDict

from regretless._limits import (
    MAX_FEATURES,
    MAX_KEY_LENGTH,
    MAX_LEVEL_LENGTH,
    MAX_MAGNITUDE,
    MAX_NAME_LENGTH,
    MAX_SERVED_ACTIONS,
    MAX_SERVED_BATCH,
    MAX_TUNER_DIMENSIONS,
)

_STRICT = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
_LARGEST = 2**53  # whole number that every language's JSON keeps

Number = Annotated[float, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
Amount = Annotated[float, Field(ge=0, le=MAX_MAGNITUDE)]
Seconds = Annotated[float, Field(gt=0, le=MAX_MAGNITUDE)]
Count = Annotated[int, Field(ge=1, le=_LARGEST)]
Whole = Annotated[int, Field(ge=0, le=_LARGEST)]
Id = Annotated[int, Field(ge=-_LARGEST, le=_LARGEST)]
Word = Annotated[str, Field(min_length=1, max_length=MAX_LEVEL_LENGTH)]
Key = Annotated[str, Field(min_length=1, max_length=MAX_KEY_LENGTH)]
Actions = Annotated[int, Field(ge=1, le=MAX_SERVED_ACTIONS)]
_AXES = Field(min_length=1, max_length=MAX_TUNER_DIMENSIONS)
Corner = Number | Annotated[list[Number], _AXES]
Action = Corner | Word
Limit = Number | Annotated[list[Number | None], _AXES] | Word
Context = dict[str, Number | str | bool | None]
_BATCH = Field(max_length=MAX_SERVED_BATCH, fail_fast=True)
Contexts = Annotated[list[Context], _BATCH]


def _about(description: str) -> Any:
    return Field(None, description=description)


class Body(BaseModel):
    """A field that is null counts as left out."""

    model_config = _STRICT

    def given(self) -> dict[str, Any]:
        fields = vars(self)
        return {name: fields[name] for name in self.model_fields_set if fields[name] is not None}


class Settings(Body):
    """The arguments of Tuner, Pricer and Bidder. Give low and high, or choices."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"low": 1, "high": 50}]})

    kind: Literal["tuner", "pricer", "bidder"] | None = _about(
        "A cost or a stock implies a pricer, and a budget a bidder."
    )
    low: Corner | None = _about("The least value, or one for each of up to three numbers.")
    high: Corner | None = _about("The greatest.")
    choices: (
        Annotated[list[Word], Field(min_length=1, max_length=MAX_SERVED_ACTIONS)] | Actions | None
    ) = _about("In place of a range: names, or how many actions there are.")
    maximize: bool | None = _about("Whether higher outcomes are better, as they are by default.")
    seed: Whole | None = _about("Fixes the draws. By default a tuner draws its own.")
    features: Annotated[list[Word], Field(max_length=MAX_FEATURES)] | None = _about(
        "The names of what is known about each request."
    )
    log_scale: bool | None = _about("Search the logarithm of each axis.")
    mode: Literal["default", "swap", "internal-exp3"] | None = None
    cells: Actions | None = _about("Equal parts of each axis, in the two other modes.")
    value_range: tuple[Number, Number] | None = _about("Outcomes outside it are refused.")
    deadline: Seconds | None = _about("An ask open for so many seconds gets default_outcome.")
    deadline_asks: Count | None = _about("The same, after so many newer asks.")
    default_outcome: Number | None = None
    cost: Amount | None = _about("What a pricer's unit costs.")
    stock: Amount | None = _about("A pricer's units on hand.")
    budget: Amount | None = _about("The most that a bidder may pay in all.")
    horizon: Count | None = _about("The asks that the stock or the budget should last.")
    period: Seconds | None = _about("Renew the stock or the budget after so many seconds.")
    period_asks: Count | None = _about("Or after so many asks.")


class Request(Body):
    context: Context | None = _about("The features of the request, by name.")
    value: Amount | None = _about("For a bidder, what winning is worth.")


class Ask(Request):
    """Without n, contexts or values, it is one ask. A context or a value holds for every ask."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"n": 1}]})

    n: Annotated[int, Field(ge=0, le=MAX_SERVED_BATCH)] | None = _about("How many asks.")
    contexts: Contexts | None = _about("The features of each ask.")
    values: Annotated[list[Amount], _BATCH] | None = _about("A bidder's value for each ask.")
    low: Limit | None = _about("The least value allowed this time.")
    high: Limit | None = _about("The greatest.")
    key: Key | None = _about("A request that repeats it gets the same decisions.")

    @property
    def rows(self) -> int:
        return self.n or len(self.contexts or self.values or ())


@with_config(_STRICT)
class Correction(TypedDict):
    """A tuner is told value, a pricer units, and a bidder won. value may stand for either."""

    id: Id
    value: NotRequired[Number | None]
    units: NotRequired[Amount | None]
    won: NotRequired[bool | Amount | None]


@with_config(_STRICT)
class Outcome(Correction):
    """x is the action really used, if it differed. holds and slope are those of Tuner.tell."""

    x: NotRequired[Action | None]
    holds: NotRequired[tuple[Number | None, Number | None] | None]
    slope: NotRequired[Number | None]


class Tell(Body):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"outcomes": [{"id": 0, "value": 12.5}]}]}
    )

    outcomes: Annotated[list[Outcome], _BATCH]


class Correct(Body):
    outcomes: Annotated[list[Correction], _BATCH]


class Fail(Body):
    ids: Annotated[list[Id], _BATCH]


class TopUp(Body):
    amount: Amount
    asks: Whole | None = _about("How many asks to add to the horizon.")
    key: Key | None = _about("A request that repeats it adds nothing.")


class Tried(Body):
    xs: Annotated[list[Action], _BATCH]
    contexts: Contexts | None = None
    values: Annotated[list[Number], _BATCH] | None = _about(
        "In an old log, a tuner's outcomes. For a bidder, what winning is worth."
    )


class OldLog(Tried):
    units: Annotated[list[Amount], _BATCH] | None = _about("A pricer's units sold.")
    won: Annotated[list[bool | Amount], _BATCH] | None = _about("Whether a bidder won.")


class Prune(Body):
    """An ask goes only if it is settled, and each field that is given allows it."""

    keep: Whole | None = _about("How many of the newest asks stay.")
    before: Whole | None = _about("The least id that stays.")
    older_than: Amount | None = _about("Asks stay until they are so many seconds old.")


class Query(Body):
    """All that follows a ? is text, so it is converted."""

    model_config = ConfigDict(strict=False)


class RequestQuery(Query):
    context: Json[Context] | None = _about("The features of the request, as a JSON object.")
    value: Amount | None = _about("For a bidder, what winning is worth.")


class ListQuery(Query):
    after: str | None = Field(None, max_length=MAX_NAME_LENGTH, description="The last page's next.")
    limit: int = Field(100, ge=1, le=1000)
    figures: bool = Field(False, description="Also load each, for its counts and its spend.")


class PageQuery(Query):
    tuner: str | None = Field(None, max_length=MAX_NAME_LENGTH, description="Show only this one.")
    after: str | None = Field(None, max_length=MAX_NAME_LENGTH, description="List those after it.")
