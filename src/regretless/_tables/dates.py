"""What a cell's text means as a moment. The standard library parses; this chooses the format.

The formats are listed because a lenient parser, such as dateutil's, misreads in silence: it takes
Jan-24 for the 24th, turns the sign of UTC+01:00 round, and fills in a missing year.
"""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cache

import numpy as np

from regretless._types import Bools, Floats

_EPOCH = datetime(1970, 1, 1)
_CLOCK = re.compile(r"(?<![\d:])\d\d?:\d\d")
_FILLER = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th|t)\b|\bof\b")
_QUARTER = re.compile(r"(?P<year>\d{4}) ?q([1-4])|q([1-4]) (?P<last>\d{4})")
_MERIDIEM = re.compile(r"(\d\d)(:[\d:.,]+) ?([AP])\.?M\.?(.*)")
_NAMED = ("%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %Y", "%d %b %y", "%b %d %y", "%b %y")
_PLAIN = ("%Y %m %d", "%Y %m", "%m %Y", "%Y%m%d")
_WORDED = (*_NAMED, *(each.replace("%b", "%B") for each in _NAMED))
_DAY_FIRST = ("%d %m %Y", "%d %m %y")
_MONTH_FIRST = ("%m %d %Y", "%m %d %y")


@dataclass(frozen=True)
class Moments:
    """Seconds since 1970 under each order of day and month; NaN where there is no such date."""

    day_first: Floats
    month_first: Floats
    zoned: Bools
    short_year: Bools


def moments(texts: Iterable[str]) -> Moments:
    """Read each text. A moment with no zone is taken as UTC, so every day has 24 hours.

    >>> found = moments(["1970-01-01T01:00+01:00", "2 Jan 1970", "2/1/70 12:01 am", "soon"])
    >>> found.day_first.tolist(), found.month_first.tolist()
    ([0.0, 86400.0, 86460.0, nan], [0.0, 86400.0, 2678460.0, nan])
    """
    day, clock = cache(_day), cache(_clock)  # a long column repeats both
    read = (_moment(text.strip(), day, clock) for text in texts)
    found: Floats = np.fromiter(read, "4f8")
    return Moments(found[:, 0], found[:, 1], found[:, 2] > 0, found[:, 3] > 0)


def is_moment(text: str) -> bool:
    """Say whether ``text`` is a date or time with either order of day and month."""
    return not all(map(math.isnan, _moment(text.strip(), _day, _clock)[:2]))


def _moment(
    text: str,
    day: Callable[[str], tuple[float, float, bool]],
    clock: Callable[[str], tuple[float, bool]],
) -> tuple[float, float, bool, bool]:
    try:
        iso = datetime.fromisoformat(text)
    except ValueError:
        pass
    else:
        seconds = iso.timestamp() if iso.tzinfo else (iso - _EPOCH).total_seconds()
        return seconds, seconds, iso.tzinfo is not None, False
    split = _CLOCK.search(text)
    start = split.start() if split else len(text)
    since_midnight, zoned = clock(text[start:]) if split else (0.0, False)
    one, other, short = (0.0, 0.0, False) if split and not start else day(text[:start])
    return one + since_midnight, other + since_midnight, zoned, short


def _day(text: str) -> tuple[float, float, bool]:
    words = " ".join(re.sub(r"[-/.,]", " ", _FILLER.sub("", text.lower())).split())
    if quarter := _QUARTER.fullmatch(words):
        words = f"{quarter['year'] or quarter['last']} {3 * int(quarter[2] or quarter[3]) - 2}"
    if re.fullmatch(r"\d\d? \d\d? \d+", words):
        (one, short), (other, also) = _first(words, _DAY_FIRST), _first(words, _MONTH_FIRST)
        return one, other, short or also
    if re.fullmatch(r"\d{4} w\d\d", words):
        one, short = _first(f"{words} 1", ("%G w%V %u",))
    elif words.isdecimal() and len(words) != 8:
        one, short = math.nan, False
    else:
        formats = _WORDED if re.search("[a-z]", words) else _PLAIN
        one, short = _first(re.sub(r"sept\b", "sep", words), formats)
    return one, one, short


def _first(words: str, formats: Iterable[str]) -> tuple[float, bool]:
    for each in formats:
        with suppress(ValueError):
            return (datetime.strptime(words, each) - _EPOCH).total_seconds(), "%y" in each
    return math.nan, False


def _clock(text: str) -> tuple[float, bool]:
    text = "0" * (text[1] == ":") + re.sub(r"(?:UTC|GMT)(?=[-+])", "", text.upper())
    if half := _MERIDIEM.fullmatch(text):
        if int(half[1]) > 12:
            return math.nan, False
        text = f"{int(half[1]) % 12 + 12 * (half[3] == 'P'):02}{half[2]}{half[4]}"
    try:
        clock = time.fromisoformat(re.sub("UTC|GMT", "Z", "".join(text.split())))
    except ValueError:
        return math.nan, False
    moment = datetime.combine(_EPOCH, clock, None) - (clock.utcoffset() or timedelta())
    return (moment - _EPOCH).total_seconds(), clock.tzinfo is not None
