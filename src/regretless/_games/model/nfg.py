"""Gambit's strategic game files, as "Game representation formats" in its manual defines them."""

import math
import re
from pathlib import Path

import numpy as np

from regretless._errors import InputError, LimitError
from regretless._games.model.game import Game, check_game
from regretless._games.model.nfg_labels import comment_for, in_quotes, restored
from regretless._games.model.nfg_scanner import Scanner
from regretless._games.model.payoff_table import file_request
from regretless._limits import MAX_PAYOFFS, MAX_PLAYERS
from regretless._storage.atomic import write_text
from regretless._tables.frame import Request
from regretless._tables.options import ReadOptions
from regretless._tables.source import read_bytes, text_lines
from regretless._types import Floats


def read_nfg(path: str | Path) -> Game:
    """Read a Gambit ``.nfg`` file, in payoff or outcome form. "-" is standard input.

    A malformed file raises ``InputError`` with its line. ``write_nfg`` has an example.
    """
    request = file_request(path, ReadOptions())
    return parse_nfg(read_bytes(path, request), request)


def is_nfg(data: bytes, request: Request) -> bool:
    """Whether a file is Gambit's, by its first word in any encoding or else by its name."""
    opening = data[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    named = request.name.lower().removesuffix(".gz").endswith((".nfg", ".efg"))
    return named or bool(re.match(rb"[NE]FG\s", opening))


def parse_nfg(data: bytes, request: Request) -> Game:
    name, text = request.name, _text(data, request)
    try:
        return _game(Scanner(text, name, paired_backslashes=False))
    except InputError:
        if r'\\"' not in text:
            raise
    # Gambit doubles a label's last backslash when it writes, though it cannot read that back.
    return _game(Scanner(text, name, paired_backslashes=True))


def _game(scanner: Scanner) -> Game:
    if scanner.token == "EFG":
        raise scanner.error("this is a game tree (.efg); export its strategic form from Gambit")
    scanner.expect("NFG", "to open a Gambit .nfg file")
    scanner.expect("1", "as the version")
    if not scanner.take("R", "D"):
        raise scanner.unexpected("'R' or 'D' after the version")
    title = scanner.label("the title")
    players = scanner.labels("players")
    counts, actions = _strategies(scanner, len(players))
    comment = scanner.label("a comment") if scanner.at_label else ""
    [title], players, *actions = restored([[title], players, *actions], comment)

    if scanner.token == "{":
        rows = _by_outcome(scanner, counts)
    else:
        rows = _body(scanner, counts, len(players), "payoffs")
    # The player changes fastest in the file, then the first player's strategy, and so on.
    payoffs = rows.reshape(*reversed(counts), len(players)).T
    return Game(payoffs, title=title, players=players, actions=actions or None)


def write_nfg(game: Game, path: str | Path) -> None:
    """Write a finite game, atomically. ``read_nfg`` gives back the same doubles and labels.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "chicken.nfg")
    ...     write_nfg(Game([[[6, 2], [7, 0]], [[6, 7], [2, 0]]]), path)
    ...     read_nfg(path).payoffs[0].tolist()
    [[6.0, 2.0], [7.0, 0.0]]
    """
    if not check_game(game).finite:
        raise InputError(
            "an .nfg file holds a finite game, and this one has a continuum of actions"
        )
    lists = [[game.title], game.players, *(labels or () for labels in game.actions)]
    title, players, *actions = (" ".join(map(in_quotes, labels)) for labels in lists)
    lines = [
        f"NFG 1 R {title} {{ {players} }}",
        "",
        "{",
        *(f"{{ {labels} }}" for labels in actions),
        "}",
        f'"{comment_for(lists)}"',
        "",
    ]
    rows = game._array.T.reshape(-1, math.prod(game._array.shape[:2]))
    lines += (" ".join(map(_decimal, row.tolist())) for row in rows)
    write_text(path, "\n".join(lines) + "\n")


def _decimal(value: float) -> str:
    return repr(value).removesuffix(".0").replace("e+", "e")


def _text(data: bytes, request: Request) -> str:
    try:
        return "".join(text_lines(data, request)).lstrip("\ufeff")
    except (InputError, UnicodeError):
        raise request.error("this is not text (UTF-8, UTF-16 or Windows-1252)") from None


def _strategies(scanner: Scanner, players: int) -> tuple[list[int], list[list[str]]]:
    """Each player's number of strategies and, if the file gives them, their labels."""
    opening = scanner.place
    scanner.expect("{", "before the strategies")
    labels = []
    while scanner.token == "{":
        labels.append(scanner.labels("strategies"))
    sizes = list(map(len, labels)) or scanner.numbers().tolist()
    scanner.expect("}", "after the strategies")
    if len(sizes) != players:
        raise scanner.error(
            f"the players number {players:,}, but strategies are given for {len(sizes):,}", opening
        )
    for size in sizes:
        if size < 1 or size % 1:
            raise scanner.error(f"a player cannot have {size:g} strategies", opening)
    if players > MAX_PLAYERS:
        cause = f"{players:,} players are past the limit of {MAX_PLAYERS}"
    elif (payoffs := players * math.prod(map(float, sizes))) > MAX_PAYOFFS:
        cause = f"this game has {payoffs:,.12g} payoffs, past the limit of {MAX_PAYOFFS:,}"
    else:
        return list(map(int, sizes)), labels
    raise LimitError(str(scanner.error(cause, opening)))


def _body(scanner: Scanner, counts: list[int], each: int, what: str) -> Floats:
    """The numbers that end the file: ``each`` of them for every joint action."""
    opening = scanner.place
    found = scanner.numbers()
    if scanner.token:
        raise scanner.unexpected(f"only {what} from here on")
    if len(found) != (wanted := each * math.prod(counts)):
        raise scanner.error(
            f"a {' x '.join(map(str, counts))} game needs {wanted:,} {what}, "
            f"but the file has {len(found):,}",
            scanner.place_after(opening, wanted),
        )
    return found


def _by_outcome(scanner: Scanner, counts: list[int]) -> Floats:
    """One row of payoffs for each joint action. Outcome 0 pays everyone nothing."""
    outcomes = [np.zeros(len(counts))]
    scanner.expect("{", "before the outcomes")
    while scanner.take("{"):
        opening = scanner.place
        scanner.label("the outcome's name")
        payoffs = scanner.numbers()
        scanner.expect("}", "after the outcome's payoffs")
        if len(payoffs) != len(counts):
            raise scanner.error(
                f"outcome {len(outcomes):,} needs a payoff for each player, so {len(counts)}, "
                f"but has {len(payoffs):,}",
                opening,
            )
        outcomes.append(payoffs)
    scanner.expect("}", "after the outcomes")

    opening = scanner.place
    chosen = _body(scanner, counts, 1, "outcome numbers")
    if (unknown := (chosen < 0) | (chosen >= len(outcomes)) | (chosen % 1 != 0)).any():
        index = int(unknown.argmax())
        raise scanner.error(
            f"there is no outcome {chosen[index]:.15g}; they run from 0 to {len(outcomes) - 1:,}",
            scanner.place_after(opening, index),
        )
    return np.array(outcomes)[chosen.astype(np.intp)]
