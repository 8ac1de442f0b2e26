"""Numbers and names as people read them, for the terminal and the page alike."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from functools import cache

# Control characters, line separators, overrides of writing direction, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_TYPED_DIGITS = 9  # a number this short was probably typed by someone, so it is shown whole


@dataclass(frozen=True)
class Grid:
    """A table of text. The columns listed in ``words`` are set left, and the others right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)


def printable(text: str) -> str:
    r"""Spell out the characters that would act on a terminal or disturb a page.

    >>> print(printable("caf\xe9\n\x1b[2J"))
    café\n\x1b[2J
    """
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "buyer"), counted(1200, "buyer")
    ('1 buyer', '1,200 buyers')
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"


def amount(value: float, scale: float | None = None) -> str:
    """Show a total. Those with one ``scale`` get the same decimals, and its rounding noise is 0.

    >>> amount(76121.234), amount(5411868.2), amount(0.00123456), amount(-1e-13, scale=60)
    ('76,121.23', '5,411,868', '0.001235', '0.00')
    """
    size = abs(value if scale is None else scale) or 1.0
    if not 1e-5 <= size < 1e15:
        return f"{value:.6g}" if abs(value) > 1e-12 * size else "0"
    decimals = 0 if size >= 1e6 else max(2, 3 - math.floor(math.log10(size)))
    return f"{value:z,.{decimals}f}"


def percent(share: float) -> str:
    """Round down, so that 100% means all.

    >>> percent(0.99996), percent(1.0)
    ('99.9%', '100.0%')
    """
    return f"{math.floor(share * 1000 + 1e-9) / 10:.1f}%"


_context = cache(Context)


def shortest(value: float, serves: Callable[[float], bool] = lambda _: True) -> str:
    """Show a number that may be typed back in: its shortest rounding that ``serves`` as well.

    >>> shortest(19999.99), shortest(2 / 3), shortest(2 / 3, lambda x: 0.66666 < x <= 2 / 3)
    ('19999.99', '0.6667', '0.666666')
    """
    exact = Decimal(repr(value))
    if len(exact.normalize().as_tuple().digits) > _TYPED_DIGITS:
        roundings = (
            float(_context(digits, rounding).plus(exact))
            for digits in range(max(4, min(exact.adjusted() + 1, _TYPED_DIGITS)), 17)
            for rounding in (ROUND_HALF_EVEN, ROUND_FLOOR, ROUND_CEILING)
        )
        value = next(filter(serves, roundings), value)
    return repr(value + 0.0).removesuffix(".0")
