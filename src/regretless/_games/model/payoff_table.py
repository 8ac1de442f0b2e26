"""A two-player game from a table that someone typed: separated text, or a workbook."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from regretless._errors import InputError
from regretless._games.model.game import Game
from regretless._games.model.payoff_cells import rejoined
from regretless._games.model.payoff_layouts import Matrix, matrices
from regretless._limits import MAX_TABLE_CELLS
from regretless._tables.frame import Request, fold, listing
from regretless._tables.options import ReadOptions
from regretless._tables.sheets import Line, sheets, splittings
from regretless._tables.source import read_bytes
from regretless._validation import boolean, within_limit


def read_payoff_table(
    path: str | Path,
    *,
    zero_sum: bool = False,
    symmetric: bool = False,
    sheet: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
) -> Game:
    """Read a two-player game from CSV, other separated text or xlsx. "-" is standard input.

    The first player picks the row. The file has a pair of payoffs in each cell, or a table for each
    player, or a row for each joint action with both actions and both payoffs.

    Args:
        path: The file.
        zero_sum: A cell is the first player's payoff, and the second gets its negative.
        symmetric: A cell is the payoff of whoever plays its row against its column.
        sheet: A workbook's sheet, by name or 1-based position.
        delimiter: The separator: one character, "tab" or "space".
        decimal: The decimal mark, "." or ",".
        header: Whether a first row of numbers names the columns.
    """
    options = ReadOptions(False, delimiter, decimal, header, None if sheet is None else str(sheet))
    request = file_request(path, options)
    flags = boolean(zero_sum, "zero_sum"), boolean(symmetric, "symmetric")
    return parse_payoff_table(read_bytes(path, request), request, *flags)


def file_request(path: str | Path, options: ReadOptions) -> Request:
    return Request("standard input" if str(path) == "-" else str(path), [], options, keep_all=False)


def parse_payoff_table(data: bytes, request: Request, zero_sum: bool, symmetric: bool) -> Game:
    if zero_sum and symmetric:
        raise InputError("give --zero-sum or --symmetric, not both")
    if request.options.skip_bad_rows:
        raise InputError("--skip-bad-rows does not apply to a game, which needs every payoff")

    def found(lines: list[Line]) -> list[Matrix]:
        cells = sum(len(line.cells) for line in lines)
        within_limit(cells, MAX_TABLE_CELLS, f"cells of {request.name}", "Use an .nfg file.")
        return matrices(lines, request, single=zero_sum or symmetric)

    def game(tables: list[Matrix]) -> Game:
        return _game(tables, request, zero_sum, symmetric)

    if (book := sheets(data, request)) is not None:
        if len(book) < 2:
            return game(found(next(iter(book.values()), [])))
        try:  # Two sheets may hold a player's payoffs each.
            return game([each for lines in book.values() for each in found(lines)])
        except InputError as error:
            advice = f"choose one of the sheets {listing(list(book))} with --sheet"
            raise InputError(f"{error}; or {advice}") from None

    games, failures = {}, []
    for mark, lines in splittings(data, request).items():
        mended = [Line(number, rejoined(cells, mark)) for number, cells in lines]
        try:
            games[mark] = game(found(mended))
        except InputError as error:
            failures.append((_regularity(mended), error))
    if not games:
        raise max(failures, key=lambda each: each[0])[1]
    first, *others = games.values()
    if any(not np.array_equal(first._array, other._array) for other in others):
        raise request.error(f"the separator may be {listing(list(games))}; give --delimiter")
    return first


def _regularity(lines: list[Line]) -> int:
    """How many rows this separator splits."""
    return sum(len(line.cells) > 1 for line in lines)


def _game(tables: list[Matrix], request: Request, zero_sum: bool, symmetric: bool) -> Game:
    first = tables[0]
    layers = [layer for table in tables for layer in table.payoffs]
    rows, columns = first.actions
    if len(layers) > 2 - (zero_sum or symmetric):
        raise request.error(
            f"there are payoffs for {len(layers)} players, where "
            f"{'one is' if zero_sum or symmetric else 'two are'} expected"
        )
    if zero_sum:
        layers.append(0.0 - layers[0])
    elif symmetric:
        if len(set(layers[0].shape)) > 1 or (rows and columns and not _same(rows, columns)):
            raise request.error("a symmetric game has the same actions in its rows and its columns")
        layers.append(layers[0].T)
    elif len(layers) == 1:
        raise request.error(
            'each cell has one payoff. Write pairs such as "3, 5", or add the second player\'s '
            "table under a header of its own, or give --zero-sum or --symmetric"
        )
    elif layers[0].shape != layers[1].shape or not all(
        map(_same, first.actions, tables[-1].actions)
    ):
        raise request.error("the two players' tables must have the same rows and the same columns")
    players = [name or f"Player {k}" for k, name in enumerate(first.players, 1)]
    title = first.title if len(tables) == 1 else ""
    return Game(layers, title=title, players=players, actions=[rows or None, columns or None])


def _same(labels: list[str], others: list[str]) -> bool:
    return list(map(fold, labels)) == list(map(fold, others))
