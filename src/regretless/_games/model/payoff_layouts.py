"""Finding a two-player game in rows of text: matrices of pairs or of numbers, or a list."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from regretless._games.model.payoff_cells import Numbers, is_payoff, pair, separators
from regretless._tables.cells import is_number
from regretless._tables.frame import Request, fold, quoted
from regretless._tables.sheets import Line
from regretless._types import Floats


class Matrix(NamedTuple):
    """``payoffs`` is (1 or 2, rows, columns). A label or name that the file lacks is empty."""

    payoffs: Floats
    actions: tuple[list[str], list[str]]
    players: tuple[str, str]
    title: str


def matrices(lines: list[Line], request: Request, single: bool) -> list[Matrix]:
    """Each table in these rows. With ``single``, a cell is known to hold one number."""
    lines = _without_empty_columns(lines)
    if single:
        _refuse_list(lines, request)
        _refuse_pairs(lines, request)
    elif listed := _listed(lines, request):
        return [listed]
    cells = [cell for line in lines for cell in line.cells[1:] or line.cells]
    pairs = not single and any(map(pair, cells)) and not _decimal_commas(cells, request)
    holds = pair if pairs else is_payoff
    found: list[Matrix] = []
    above: list[Line] = []
    body: list[Line] = []
    for place, line in enumerate([*lines, None]):
        is_data = line is not None and any(map(holds, line.cells[1:] or line.cells))
        if line and is_data:
            below = lines[place + 1 : place + 2]
            if pairs:  # Labels such as 1/2 or 1,5 look like pairs.
                is_data = bool(body or _has_header(above)) or not _empty_corner(line, below)
            else:
                is_data = not _heads_numbers(line, below, body, above, request)
        if body and not is_data:
            found.append(_matrix(above, body, pairs, request))
            above, body = [], []
        if line and pairs and found:  # A table of pairs leaves nothing to add.
            above = [line]
            break
        if line:
            (body if is_data else above).append(line)
    if not found:
        raise request.error(
            'no payoffs were found. A table has a pair such as "3, 5" in each cell, and a Gambit '
            "file starts with NFG"
        )
    if above:
        first = quoted(" ".join(filter(None, above[0].cells)))
        raise request.error(f"{first} is neither a row of payoffs nor above them", above[0].number)
    return found


def _refuse_list(lines: list[Line], request: Request) -> None:
    """A row for each joint action must not pass for a row of one player's payoffs."""
    rows = [line.cells for line in lines if sum(map(bool, line.cells)) > 1]
    if len(rows) < 5 or len(rows[0]) not in (3, 4) or not all(rows[0]) or is_payoff(rows[0][1]):
        return
    keys = [(fold(row[0]), fold(row[1])) for row in rows[1:]]
    first, second = (len(set(each)) for each in zip(*keys, strict=True))
    if min(first, second) > 1 and first * second == len(set(keys)) == len(keys):
        raise request.error(
            "each row looks like a joint action. Give both players' payoffs in it, and leave out "
            "--zero-sum and --symmetric; or, if every cell is a payoff, give each row a name"
        )


def _refuse_pairs(lines: list[Line], request: Request) -> None:
    """The pair "3,5" must not pass for 3.5, nor "3/3" for 1."""
    rows = [line for line in lines if any(map(pair, line.cells[1:]))]
    cells = [cell for line in rows for cell in line.cells[1:] if cell]
    if not rows or not all(map(pair, cells)):
        return
    below = [line for line in lines if line.number > rows[0].number]
    if not all(any(map(pair, line.cells[1:])) for line in below):
        return  # that row held labels
    advice = "leave out --zero-sum and --symmetric, which are for one payoff in each cell"
    for cell in cells:
        first, second = pair(cell) or ["", ""]
        # No one writes a fraction as 3/3 or 2/-2, but such games have such pairs.
        if not is_payoff(cell) or ("/" in cell and first.lstrip("-") == second.lstrip("-")):
            raise request.error(f"{quoted(cell)} is a pair of payoffs; {advice}")
    if not request.options.decimal and all("," in cell and "/" not in cell for cell in cells):
        cause = f"{quoted(cells[0])} may be one number or a pair. For numbers, give --decimal"
        raise request.error(f"{cause}; for pairs, {advice}", rows[0].number)


def _decimal_commas(cells: list[str], request: Request) -> bool:
    """Whether cells such as "1,5" are numbers, as they are among plain ones."""
    pairs = [cell for cell in cells if pair(cell)]
    plain = sum(is_payoff(cell) for cell in cells) - len(pairs)
    if request.options.decimal == ",":
        return all(map(is_number, pairs))
    return all(map(is_payoff, pairs)) and plain > 2 * len(pairs)


def _without_empty_columns(lines: list[Line]) -> list[Line]:
    used = sorted({k for line in lines for k, cell in enumerate(line.cells) if cell})
    return [Line(n, [cells[k] for k in used if k < len(cells)]) for n, cells in lines]


def _has_header(above: list[Line]) -> bool:
    return bool(above) and sum(map(bool, above[-1].cells[1:])) > 1


def _empty_corner(line: Line, below: list[Line]) -> bool:
    return bool(below and below[0].cells[0] and not line.cells[0])


def _heads_numbers(
    line: Line, below: list[Line], body: list[Line], above: list[Line], request: Request
) -> bool:
    """Whether a row of numbers names the columns, as prices might."""
    corner, header = line.cells[0], request.options.header
    if header is False or not below:
        return False
    if _has_header(above):  # The second player's table repeats it, and no row has such a corner.
        return bool(body) and line.cells == above[-1].cells and not is_payoff(corner)
    if not corner:
        return _empty_corner(line, below)
    if body or (is_payoff(corner) and not header):
        return False
    if header or is_payoff(below[0].cells[0]) or re.search(r"[\\/]", corner):
        return True
    raise request.error(
        "this row may name the columns or hold payoffs; give --header or --no-header", line.number
    )


def _matrix(above: list[Line], body: list[Line], pairs: bool, request: Request) -> Matrix:
    width = max(k + 1 for line in body for k, cell in enumerate(line.cells) if cell)
    rows = [line.cells + [""] * (width - len(line.cells)) for line in body]
    holds = pair if pairs else is_payoff
    start = next(k for k in range(width) if any(holds(row[k]) for row in rows))
    head = above[-1].cells if above else []
    if not pairs and not start and len(head) >= width > 1 and all(head[1:width]):
        # Under a corner that is empty or names both players, or beside numbers, numbers are labels.
        start = int(not head[0] or is_payoff(head[-1]) or bool(re.search(r"[\\/]", head[0])))
    elif pairs and not start and len(head) >= width > 1 and not head[0] and all(head[1:width]):
        start = 1
    if start > 2 or (start == 2 and len({row[0] for row in rows} - {""}) > 1):
        raise request.error(f"{quoted(rows[0][1])} is not a payoff", body[0].number)

    names, titles = _column_labels(above, start, width - start, pairs, request)
    halves = not pairs and 2 * len(names) == width - start
    if names and not halves and len(names) != width - start:
        cause = f"{len(names)} columns are named, but the rows below have {width - start}"
        raise request.error(cause, above[-1].number)
    texts, between = [], separators([cell for row in rows for cell in row[start:width] if pairs])
    for line, row in zip(body, rows, strict=True):
        own = [pair(cell, between) if pairs else [cell] for cell in row[start:width]]
        for cell in (cell for cell, parts in zip(row[start:], own, strict=False) if not parts):
            cause = f'{quoted(cell)} is not a pair such as "3, 5"' if cell else "a cell is empty"
            raise request.error(cause, line.number)
        texts.append([text for parts in own for text in parts or ()])
    payoffs = _read(body, texts, request).reshape(len(body), -1, 1 + (pairs or halves))

    # The players' names stand in the corner, or to the left of the rows and above the columns.
    corner = head[start - 1] if start and len(head) >= width else ""
    named = corner.split("\\" if "\\" in corner else "/", 1)
    players = [*map(str.strip, named), ""][:2] if names else ["", ""]
    if start == 2:
        players[0] = max(row[0] for row in rows)
    if titles and not any(titles[-1].cells[:start]) and start:
        players[1] = max(titles.pop().cells)
    labels = [row[start - 1] for row in rows] if start else []
    title = " ".join(filter(None, titles[0].cells)) if titles else ""
    return Matrix(np.moveaxis(payoffs, -1, 0), (labels, names), (players[0], players[1]), title)


def _column_labels(
    above: list[Line], start: int, columns: int, pairs: bool, request: Request
) -> tuple[list[str], list[Line]]:
    """The labels, and the titles above them."""
    names: list[str] = []
    if above and request.options.header is not False:
        head = above[-1].cells
        filled = [cell for cell in head if cell]
        if len(filled) > 1 or (columns <= 2 - pairs and any(head[start:])):
            # With spaces for separators, there is no empty corner.
            names = filled if len(head) == columns else [cell for cell in head[start:] if cell]
    titles = above[:-1] if names else above[:]
    for line in titles:
        if sum(map(bool, line.cells[start:])) >= max(2, len(names) or columns):
            cause = "this row looks like part of the table, so it or the next lacks its payoffs"
            raise request.error(cause, line.number)
    return names, titles


def _listed(lines: list[Line], request: Request) -> Matrix | None:
    """Rows of two actions and two payoffs, if that is what these are."""
    start = next((k for k, line in enumerate(lines) if any(map(is_payoff, line.cells[2:]))), None)
    body = lines[start:] if start is not None else []
    if not body or max(len(line.cells) for line in body) != 4 or not body[0].cells[0]:
        return None
    rows = [[*line.cells, "", "", ""][:4] for line in body]
    keys = [(fold(row[0]), fold(row[1])) for row in rows]
    counts = [Counter(each) for each in zip(*keys, strict=True)]
    if min(map(len, counts)) < 2 or max(map(len, counts)) == len(rows):
        return None
    head = lines[start - 1].cells if start else []
    if len(head) == 4 and not head[0]:  # an empty corner
        return None

    found = _read(body, [row[2:] for row in rows], request)
    places = [{key: k for k, key in enumerate(each)} for each in counts]
    spelled = [{fold(row[side]): row[side] for row in reversed(rows)} for side in (0, 1)]
    seen: dict[tuple[str, str], int] = {}
    for line, key in zip(body, keys, strict=True):
        if not all(key):
            raise request.error("an action is missing", line.number)
        if seen.setdefault(key, line.number) != line.number:
            raise request.error(f"these two actions are in row {seen[key]} too", line.number)
    for a, b in ((a, b) for a in places[0] for b in places[1] if (a, b) not in seen):
        missing = f"{quoted(spelled[0][a])} against {quoted(spelled[1][b])}"
        raise request.error(f"no row has the payoffs of {missing}")
    payoffs = np.empty((2, *map(len, places)))
    payoffs[:, [places[0][a] for a, _ in keys], [places[1][b] for _, b in keys]] = found.T
    first, second = ([spelled[side][key] for key in places[side]] for side in (0, 1))
    named = len(head) == 4 and all(head)
    titles = lines[: (start or 0) - named]
    for line in (line for line in titles if sum(map(bool, line.cells)) > 2):
        raise request.error("this row or the next lacks its payoffs", line.number)
    if named and fold(head[0]) in places[0] and fold(head[1]) in places[1]:
        raise request.error(f"{quoted(head[2])} is not a payoff", body[0].number - 1)
    title = " ".join(filter(None, titles[0].cells)) if titles else ""
    return Matrix(payoffs, (first, second), (head[0], head[1]) if named else ("", ""), title)


def _read(body: list[Line], texts: list[list[str]], request: Request) -> Floats:
    numbers = Numbers((text for row in texts for text in row), request)
    rows = zip(body, texts, strict=True)
    return np.array([[numbers.read(text, line.number) for text in row] for line, row in rows])
