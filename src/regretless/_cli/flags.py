"""Flags that several commands take, each declared once."""

import functools
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from regretless._errors import InputError
from regretless._limits import MAX_MAGNITUDE
from regretless._tables.options import ReadOptions


@dataclass(frozen=True)
class FromFlags:
    """In ``Annotated``, marks an argument that ``build`` makes from flags of its own."""

    build: Callable[..., Any]


def with_flags(function: Callable[..., Any]) -> Callable[..., Any]:
    """Show Typer the flags behind each ``FromFlags`` argument in place of that argument."""
    builders: dict[str, Callable[..., Any]] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        mark = getattr(parameter.annotation, "__metadata__", [None])[0]
        if isinstance(mark, FromFlags):
            builders[name] = with_flags(mark.build)
            parameters += inspect.signature(builders[name]).parameters.values()
        else:
            parameters.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @functools.wraps(function)
    def call(**given: Any) -> Any:
        built = {
            name: build(**{flag: given.pop(flag) for flag in inspect.signature(build).parameters})
            for name, build in builders.items()
        }
        return function(**given, **built)

    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call


def finite(value: float | None, flag: str, least: float = -MAX_MAGNITUDE) -> None:
    """Refuse a flag's value, if there is one, unless it is a number from ``least`` up."""
    if value is None:
        return
    if math.isnan(value) or abs(value) > MAX_MAGNITUDE:
        raise InputError(f"{flag} must be finite and at most {MAX_MAGNITUDE:g} in size: {value:g}")
    if value < least:
        raise InputError(f"{flag} must be at least {least:g}, not {value:g}")


def check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler is not None:
        raise InputError("give --workers or --scheduler, not both")


def number_or_column(text: str, flag: str, least: float = -MAX_MAGNITUDE) -> float | str:
    """Return a flag's value as a number if it spells one, and otherwise as a column's name."""
    try:
        number = float(text)
    except ValueError:
        return text
    finite(number, flag, least)
    return number


def option(flag: str, metavar: str, meaning: str, least: int | None = None) -> Any:
    """An option whose ``meaning`` states any default."""
    return typer.Option(flag, metavar=metavar, help=meaning, show_default=False, min=least)


def column(flag: str, meaning: str) -> Any:
    """An option that names a column."""
    return option(flag, "COL", meaning)


def _reading(flag: str, meaning: str, metavar: str | None = None) -> Any:
    return typer.Option(
        flag, metavar=metavar, help=meaning, show_default=False, rich_help_panel="Reading the file"
    )


def _read_options(
    skip_bad_rows: Annotated[
        bool, _reading("--skip-bad-rows", "Leave bad rows out, and count them.")
    ] = False,
    delimiter: Annotated[
        str | None, _reading("--delimiter", "The separator: one character, tab or space.", "CHAR")
    ] = None,
    decimal: Annotated[
        str | None, _reading("--decimal", "The decimal mark: '.' or ','.", "MARK")
    ] = None,
    header: Annotated[
        bool | None, _reading("--header/--no-header", "Whether the first row names the columns.")
    ] = None,
    sheet: Annotated[
        str | None, _reading("--sheet", "A workbook's sheet, by name or position.", "NAME")
    ] = None,
) -> ReadOptions:
    return ReadOptions(skip_bad_rows, delimiter, decimal, header, sheet)


Reading = Annotated[ReadOptions, FromFlags(_read_options)]
File = Annotated[
    str,
    typer.Argument(
        metavar="FILE",
        help="A table: CSV or other separated text, Parquet, JSON Lines or xlsx; - for standard "
        "input. COL is a column's name or 1-based position.",
        show_default=False,
    ),
]
Report = Annotated[
    str | None,
    typer.Option("--report", metavar="PAGE.html", help="Also write one offline HTML page."),
]
DayFirst = Annotated[
    bool | None,
    typer.Option("--day-first/--month-first", help="How to read 01/02/24.", show_default=False),
]
State = Annotated[
    str | None, option("--state", "FILE", "Go on from this file if it exists, and save to it.")
]
Workers = Annotated[
    int | None, option("--workers", "N", "Local processes for --by. By default, all cores.", 1)
]
Scheduler = Annotated[
    str | None, option("--scheduler", "ADDRESS", "Work on the groups on a Dask cluster.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object in place of text.")]
Name = Annotated[str | None, option("--name", "NAME", "Which of the store's tuners.")]
