"""Parquet, through DuckDB. Only a text column's distinct values become Python objects."""

import glob
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import duckdb
import numpy as np
from numpy.typing import NDArray

from regretless._tables.cells import TEXT
from regretless._tables.frame import Column, Frame, OtherFileError, Part, Request, fold
from regretless._types import Ints

if TYPE_CHECKING:
    from duckdb.sqltypes import DuckDBPyType

_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
}
_INTEGERS = {
    sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint")
}


_ROW = "file_row_number"  # DuckDB adds this column, unless the file has one of that name


class Census(NamedTuple):
    """A column's distinct cells, in order of first appearance, and which rows each is in."""

    cells: Column
    hashes: NDArray[np.uint64]
    rows: Ints
    first: Ints
    last: Ints


def read_parquet(path: Path, request: Request) -> Frame:
    if request.part and not (path.is_file() and path.stat().st_size == request.part.size):
        raise OtherFileError(f"{path} is gone, or has changed")
    with _opened(path, request) as (database, name):
        header = _header(database, name)
        if request.part is None:
            database.read_parquet(name, hive_partitioning=False).create_view("file")
            return _read(database, header, request)
        lines = _copy_part(database, name, header, request, request.part)
        # One part cannot know the decimal mark that another part's text shows.
        return replace(_read(database, header, request), lines=lines, point_is_decimal=False)


def census(path: Path, request: Request, fewest_rows: int, most_cells: int) -> Census | None:
    """Of the one column requested; None if the file is short. It stops at ``most_cells``."""
    with _opened(path, request) as (database, name):
        header = _header(database, name)
        [(rows,)] = database.execute(
            "FROM parquet_file_metadata(?) SELECT num_rows", [name]
        ).fetchall()
        if rows < fewest_rows or _ROW in map(fold, header):
            return None
        [i] = request.positions(header)
        _view_with_rows(database, name)
        database.execute(
            f"CREATE TABLE file AS SELECT #{i + 1} AS cell, count(*) AS rows, "
            f"min({_ROW}) AS first, max({_ROW}) AS last "
            f"FROM whole GROUP BY ALL ORDER BY first LIMIT {most_cells}"
        )
        cells = _read(database, [""], replace(request, columns=["1"])).columns[0]
        counts = database.execute("SELECT hash(cell), rows, first, last FROM file").fetchnumpy()
    return Census(cells, *map(np.asarray, counts.values()))


@contextmanager
def _opened(path: Path, request: Request) -> Iterator[tuple[duckdb.DuckDBPyConnection, str]]:
    try:
        with path.open("rb") as file, duckdb.connect(config=_CONFIG) as database:
            # DuckDB takes a name for a pattern, in which a backslash cannot be escaped.
            posix = os.name == "posix"
            name = f"/dev/fd/{file.fileno()}" if posix else glob.escape(str(path.resolve()))
            database.execute("SET enable_progress_bar = false")
            yield database, name
    except duckdb.Error as error:
        cause = str(error).splitlines()[0].replace(name, request.name)
        raise request.error(f"this Parquet file cannot be read ({cause})") from None


def _view_with_rows(database: duckdb.DuckDBPyConnection, name: str) -> None:
    database.read_parquet(name, hive_partitioning=False, file_row_number=True).create_view("whole")


def _copy_part(
    database: duckdb.DuckDBPyConnection, name: str, header: list[str], request: Request, part: Part
) -> Ints:
    """Make the table ``file`` of the part's rows, and return their numbers."""
    _view_with_rows(database, name)
    database.register("wanted", {"code": np.array(part.hashes, np.uint64)})
    kept, by = request.positions(header), request.position(header, part.by)
    cells = (f"{f'#{i + 1}' if i in kept else 'NULL'} AS c{i}" for i in range(len(header)))
    database.execute(
        f"CREATE TABLE file AS SELECT {', '.join(cells)}, {_ROW} + 1 AS line FROM whole "
        f"WHERE {_ROW} BETWEEN {part.span[0]} AND {part.span[1]} "
        f"AND hash(#{by + 1}) IN (FROM wanted) ORDER BY line"
    )
    lines = np.asarray(database.execute("SELECT line FROM file").fetchnumpy()["line"])
    if len(lines) != part.rows:
        raise OtherFileError(f"{part.path} has changed")
    return lines


def _text(cell: str, kind: "DuckDBPyType") -> str:
    text = f"coalesce({cell}::VARCHAR, '')"
    padded = kind.id == "decimal" and dict(kind.children)["scale"]
    return f"rtrim(rtrim({text}, '0'), '.')" if padded else text


def _read(database: duckdb.DuckDBPyConnection, header: list[str], request: Request) -> Frame:
    file = database.sql("FROM file")
    kinds = [kind.id for kind in file.types]
    # Columns are addressed by position, so no text of the user's enters the SQL.
    selected: dict[int, str] = {}
    distinct: dict[int, list[str]] = {}
    for i in request.positions(header):
        cell = f"#{i + 1}"
        text = _text(cell, file.types[i])
        if kinds[i] in _INTEGERS or kinds[i] == "double":
            selected[i] = cell
        elif kinds[i] == "float" or (kinds[i] == "decimal" and _fits_a_double(database, text)):
            selected[i] = f"{cell}::VARCHAR::DOUBLE"  # by way of its digits, 19.99 stays 19.99
        else:
            database.execute(f"CREATE TYPE words{i} AS ENUM (SELECT DISTINCT {text} FROM file)")
            words = database.execute(f"SELECT enum_range(NULL::words{i})").fetchall()
            distinct[i] = words[0][0]
            selected[i] = f"enum_code({text}::words{i})"
    wanted = ", ".join(f"{expression} AS c{i}" for i, expression in selected.items())
    arrays = database.execute(f"SELECT {wanted} FROM file").fetchnumpy()
    columns = {}
    for i in selected:
        array = np.asanyarray(arrays[f"c{i}"])
        if i in distinct:
            typed = np.ones(len(distinct[i]), dtype=bool) if kinds[i] == "decimal" else None
            columns[i] = Column(np.array(distinct[i], dtype=TEXT), index=array, typed=typed)
        else:
            columns[i] = Column(array, precision=np.float32 if kinds[i] == "float" else np.float64)
    if not len(array):
        raise request.error("there is a header but no rows of data")
    return Frame(header, columns, range(1, len(array) + 1))


def _header(database: duckdb.DuckDBPyConnection, name: str) -> list[str]:
    """The names as stored. A query's are changed if they are empty, or alike but for case."""
    schema = database.execute("SELECT name, num_children FROM parquet_schema(?)", [name])
    header, nested = [], 0
    for field, children in schema.fetchall()[1:]:  # a tree, depth first, after its root
        if nested:
            nested -= 1
        else:
            header.append(field.strip())
        nested += children or 0
    return header


def _fits_a_double(database: duckdb.DuckDBPyConnection, digits: str) -> bool:
    """Longer decimals stay text, since as doubles two ids could become one."""
    [(longest,)] = database.execute(f"SELECT max(length({digits})) FROM file").fetchall()
    return bool((longest or 0) <= sys.float_info.dig)
