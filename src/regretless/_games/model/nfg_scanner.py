"""The tokens of a Gambit file: braces, labels in quotes, and numbers."""

import re
from contextlib import suppress

import numpy as np

from regretless._errors import InputError
from regretless._limits import MAX_MAGNITUDE
from regretless._tables.frame import quoted
from regretless._types import Floats

_TOKEN = r'[\s,]*+("(?:[^"\\]++|%s)*+"|[{}"]|[^\s,{}"]++|\Z)'
_AS_GAMBIT_READS = re.compile(_TOKEN % r'\\++"?+')  # no quote after a backslash ends a label
_AS_GAMBIT_WRITES = re.compile(_TOKEN % r"\\.", re.DOTALL)  # backslashes come in pairs
_STRETCH = re.compile(r'[^{}"]{0,100000}+[^\s,{}"]*+')  # never ends inside a number
_NOT_DECIMAL = re.compile(r"[^0-9eE+\-.\s]")
_FRACTION = re.compile(r"([+-]?[0-9]+)/([0-9]+)")
# Backslashes escape only where they lead up to a quote, so that "\alpha" is read as it stands.
_BEFORE_QUOTE = re.compile(r'(?<!\\)(\\*+)("|\Z)')


class Scanner:
    """A place in the text. ``token`` is what comes next, and is empty at the end."""

    def __init__(self, text: str, name: str, paired_backslashes: bool) -> None:
        self._text, self._name = text, name
        self._tokens = _AS_GAMBIT_WRITES if paired_backslashes else _AS_GAMBIT_READS
        self._move_to(0)

    def error(self, cause: str, place: int | None = None) -> InputError:
        """An error on the line of ``place``, or else of the next token."""
        place = self.place if place is None else place
        line = self._text.count("\n", 0, min(place, len(self._text.rstrip()))) + 1
        return InputError(f"{self._name}, line {line}: {cause}")

    def unexpected(self, wanted: str) -> InputError:
        if self.token == '"':
            return self.error("a quote opens here and is never closed")
        found = f"found {quoted(self.token)}" if self.token else "the file ends"
        return self.error(f"expected {wanted}, but {found}")

    def take(self, *tokens: str) -> bool:
        """Step over the next token if it is one of these."""
        if found := self.token in tokens:
            self._move_to(self._end)
        return found

    def expect(self, token: str, purpose: str) -> None:
        if not self.take(token):
            raise self.unexpected(f"'{token}' {purpose}")

    @property
    def at_label(self) -> bool:
        return self.token.startswith('"') and len(self.token) > 1

    def label(self, wanted: str) -> str:
        if not self.at_label:
            raise self.unexpected(f"{wanted} in quotes")
        inside = self.token[1:-1]
        self._move_to(self._end)
        return _BEFORE_QUOTE.sub(lambda run: run[1][: len(run[1]) // 2] + run[2], inside)

    def labels(self, what: str) -> list[str]:
        """Read a list in braces, of one label or more."""
        self.expect("{", f"before the list of {what}")
        found = [self.label(f"the names of the {what}")]
        while self.at_label:
            found.append(self.label(what))
        self.expect("}", f"after the list of {what}")
        return found

    def numbers(self) -> Floats:
        """Read every number up to the next brace, label or end. Each is rounded once."""
        parts = [np.empty(0)]
        while self.token[:1] not in '{}"':
            stretch = _STRETCH.match(self._text, self.place)
            assert stretch
            parts.append(self._convert(stretch[0].replace(",", " ")))
            self._move_to(stretch.end())
        return np.concatenate(parts)

    def place_after(self, place: int, tokens: int) -> int:
        """Where the token begins that lies this many further on than ``place``."""
        for index, match in enumerate(self._tokens.finditer(self._text, place)):
            if index == tokens:
                return match.start(1)
        return len(self._text)

    def _convert(self, stretch: str) -> Floats:
        words = stretch.split()
        values = None
        if not _NOT_DECIMAL.search(stretch):
            with suppress(ValueError):
                values = np.array(list(map(float, words)))
        if values is None:
            values = np.array(list(map(_number, words)))
        if not (usable := np.abs(values) <= MAX_MAGNITUDE).all():
            index = int(usable.argmin())
            cause = (
                "is not a number such as 3, -0.25, 1e-3 or 5/2"
                if np.isnan(values[index])
                else f"is past the limit of {MAX_MAGNITUDE:g} in size"
            )
            raise self.error(f"{quoted(words[index])} {cause}", self.place_after(self.place, index))
        return values

    def _move_to(self, place: int) -> None:
        match = self._tokens.match(self._text, place)
        assert match
        self.token: str = match[1]
        self.place, self._end = match.span(1)


def _number(word: str) -> float:
    """NaN if the word is no number."""
    try:
        if fraction := _FRACTION.fullmatch(word):
            return int(fraction[1]) / int(fraction[2])
        return np.nan if _NOT_DECIMAL.search(word) else float(word)
    except OverflowError:
        return np.inf
    except (ValueError, ZeroDivisionError):
        return np.nan
