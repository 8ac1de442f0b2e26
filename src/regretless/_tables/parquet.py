"""Parquet, through DuckDB. Only a text column's distinct values become Python objects."""

import glob
import os
import sys
from pathlib import Path

import duckdb
import numpy as np

from regretless._tables.cells import TEXT
from regretless._tables.frame import Column, Frame, Request

_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
}
_INTEGERS = {
    sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint")
}


def read_parquet(path: Path, request: Request) -> Frame:
    try:
        with path.open("rb") as file, duckdb.connect(config=_CONFIG) as database:
            # DuckDB takes a name for a pattern, in which a backslash cannot be escaped.
            posix = os.name == "posix"
            name = f"/dev/fd/{file.fileno()}" if posix else glob.escape(str(path.resolve()))
            database.execute("SET enable_progress_bar = false")
            return _read(database, name, request)
    except duckdb.Error as error:
        cause = str(error).splitlines()[0].replace(name, request.name)
        raise request.error(f"this Parquet file cannot be read ({cause})") from None


def _read(database: duckdb.DuckDBPyConnection, name: str, request: Request) -> Frame:
    file = database.read_parquet(name, hive_partitioning=False)
    file.create_view("file")
    header = _header(database, name)
    kinds = [kind.id for kind in file.types]
    # Columns are addressed by position, so no text of the user's enters the SQL.
    selected: dict[int, str] = {}
    distinct: dict[int, list[str]] = {}
    for i in request.positions(header):
        cell = f"#{i + 1}"
        text = f"coalesce({cell}::VARCHAR, '')"
        if kinds[i] == "decimal" and dict(file.types[i].children)["scale"]:
            text = f"rtrim(rtrim({text}, '0'), '.')"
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
