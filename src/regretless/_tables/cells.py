"""What a cell's text means: a number as people spell it, a label, or nothing."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regretless._types import Floats

Texts = NDArray[Any]
TEXT = np.dtypes.StringDType()

MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "\\N"})
BOOLEANS = {"true": 1.0, "false": 0.0}  # as a feature, in any case

_CHUNK = 8_192
_VOTES = 200  # cells that are asked which decimal mark a column uses
_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_WORDS |= {word[0]: value for word, value in _WORDS.items()}  # as databases export them
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|kr\.?|zł)"
_AMOUNT = re.compile(
    rf"([-+]?)\s*(?:({_CURRENCY})\s*([-+]?))?([\d.,](?:.*?\S)??)\s*+({_CURRENCY})?", re.DOTALL
)


def _digits(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{other}'\u2019\s]\d{{3}})+"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if other == "," else ""
    return re.compile(rf"(\d*|{grouped}{lakhs})(?:[{mark}](\d*))?([eE][-+]?\d+)?")


_DIGITS = {".": _digits(".", ","), ",": _digits(",", ".")}


def number(text: str, mark: str) -> float:
    """Return the double nearest to ``text``, whose decimal mark is ``mark``, or else NaN.

    >>> number("(1.234,5 €)", ","), number("1.1%", ".")
    (-1234.5, 0.011)
    """
    text = text.strip().replace("\u2212", "-")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-") and text[-2:-1].isdecimal():
        text = "-" + text[:-1]
    percent = text.endswith("%")
    amount = _AMOUNT.fullmatch(text.removesuffix("%"))
    digits = amount and _DIGITS[mark].fullmatch(amount[4])
    if not amount or not digits:
        return math.nan
    whole, fraction, exponent = digits.groups("")
    whole = "".join(filter(str.isdecimal, whole))
    if percent:
        exponent += "e-2"  # rounds once, where a division would round twice
    try:
        return float(f"{amount[1]}{amount[3] or ''}{whole}.{fraction}{exponent}")
    except ValueError:
        return math.nan


def is_number(text: str) -> bool:
    """Say whether ``text`` is a number with either decimal mark."""
    return not (math.isnan(number(text, ".")) and math.isnan(number(text, ",")))


def label(text: str) -> float:
    """Return -1, 0 or 1, or NaN if ``text`` spells none of them."""
    value = _WORDS.get(text.strip().lower(), number(text.replace(",", "."), "."))
    return value if value in (-1, 0, 1) else math.nan


def each(cells: Texts) -> Iterator[str]:
    """Yield the cells, with few of them as Python objects at a time."""
    for start in range(0, len(cells), _CHUNK):
        yield from cells[start : start + _CHUNK].tolist()


def _possible_marks(text: str) -> str:
    return "".join(mark for mark in ".," if not math.isnan(number(text, mark)))


def common_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark that some of the texts show and none contradicts."""
    shown = {_possible_marks(text) for text in texts if "." in text or "," in text} & {".", ","}
    return shown.pop() if len(shown) == 1 else None


def decimal_mark(cells: Texts, point_is_decimal: bool) -> str | int:
    """Return the mark that the cells show or, if they leave it open, the first cell in doubt."""
    commas = np.strings.find(cells, ",") >= 0
    if point_is_decimal and not commas.any():
        return "."
    marked = np.flatnonzero(commas | (np.strings.find(cells, ".") >= 0))
    votes: Counter[str] = Counter()
    doubt = None
    for index in marked:
        text = cells[index]
        marks = _possible_marks(text)
        if len(marks) == 1:
            votes[marks[0]] += 1
            if votes.total() == _VOTES:
                break
        elif marks and doubt is None and (commas[index] or not point_is_decimal):
            doubt = int(index)
    if votes:
        return "," if votes[","] > votes["."] else "."
    return "." if doubt is None else doubt


def numbers(cells: Texts, mark: str) -> tuple[Floats, set[str]]:
    """Return each cell's number, NaN where it has none, and the currency signs seen."""
    values = np.empty(len(cells))
    currencies: set[str] = set()
    for start in range(0, len(cells), _CHUNK):
        texts = cells[start : start + _CHUNK].tolist()
        joined = "\0".join(texts)
        # Python's own parser is the fast one, but it must not see the other mark or a "_".
        plain = joined.replace("_", "?")
        if mark == ",":
            plain = plain.replace(".", "?").replace(",", ".")
        plains = texts if plain == joined else plain.split("\0")
        out = values[start : start + _CHUNK]
        with suppress(ValueError):
            out[:] = np.fromiter(map(float, plains), np.float64)
            continue
        known = {text: _any_number(text, mark) for text in set(texts)}
        out[:] = [known[text] for text in texts]
        if signs := set(re.findall(_CURRENCY, joined)):
            good = "\0".join(text for text, value in known.items() if not math.isnan(value))
            currencies.update(sign for sign in signs if sign in good)
    return values, currencies


def _any_number(text: str, mark: str) -> float:
    if mark == "." and "_" not in text:
        try:
            return float(text)
        except ValueError:
            pass
    return number(text, mark)
