"""Parquet, through DuckDB. Only a text column's distinct values become Python objects."""

import glob
from pathlib import Path

import duckdb
import numpy as np

from regretless._io.cells import TEXT
from regretless._io.frame import Column, Frame, Request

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
        with duckdb.connect(config=_CONFIG) as database:
            database.execute("SET enable_progress_bar = false")
            return _read(database, path, request)
    except duckdb.Error as error:
        cause = str(error).splitlines()[0]
        raise request.error(f"this Parquet file cannot be read ({cause})") from None


def _read(database: duckdb.DuckDBPyConnection, path: Path, request: Request) -> Frame:
    file = database.read_parquet(glob.escape(str(path.resolve())), hive_partitioning=False)
    file.create_view("file")
    header = [name.strip() for name in file.columns]
    kinds = [kind.id for kind in file.types]
    # Columns are addressed by position, so no text of the user's enters the SQL.
    selected: dict[int, str] = {}
    distinct: dict[int, list[str]] = {}
    for i in request.positions(header):
        cell = f"#{i + 1}"
        if kinds[i] in _INTEGERS or kinds[i] == "double":
            selected[i] = cell
        elif kinds[i] in ("float", "decimal"):
            selected[i] = f"{cell}::VARCHAR::DOUBLE"  # by way of its digits, 19.99 stays 19.99
        else:
            text = f"coalesce({cell}::VARCHAR, '')"
            database.execute(f"CREATE TYPE words{i} AS ENUM (SELECT DISTINCT {text} FROM file)")
            words = database.execute(f"SELECT enum_range(NULL::words{i})").fetchall()
            distinct[i] = words[0][0]
            selected[i] = f"enum_code({text}::words{i})"
    wanted = ", ".join(f"{expression} AS c{i}" for i, expression in selected.items())
    arrays = database.execute(f"SELECT {wanted} FROM file").fetchnumpy()
    columns = {}
    for i in selected:
        array = np.asanyarray(arrays[f"c{i}"])
        columns[i] = (
            Column(np.array(distinct[i], dtype=TEXT), index=array)
            if i in distinct
            else Column(array, precision=np.float32 if kinds[i] == "float" else np.float64)
        )
    if not len(array):
        raise request.error("there is a header but no rows of data")
    return Frame(header, columns, range(1, len(array) + 1))
