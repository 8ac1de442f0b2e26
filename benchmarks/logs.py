"""Generated Parquet logs of buyers' values, and the peer that reads them."""

import duckdb
from harness import process

BEST_PRICE = """import duckdb, sys
print(duckdb.connect(config={"threads": 1}).execute('''
    SELECT arg_max(value, value * buyers) FROM (
        SELECT value, count(*) OVER (ORDER BY value DESC) AS buyers FROM read_parquet(?)
    )''', sys.argv[1:]).fetchall())"""


def write(path, rows, groups=1):
    """Each product has its own scale. Products take turns at random, and values are distinct."""
    with duckdb.connect() as database:
        database.sql(
            f"SELECT hash(i) % {groups} AS product, (5 + product % 196) * "
            f"(hash(-i - 1) / 2 ^ 65 + hash(i + {rows}) / 2 ^ 65) AS value "
            f"FROM range({rows}) AS t(i)"
        ).write_parquet(str(path))
    return path


def duckdb_seconds(path):
    """Of a process that finds only the best fixed price, for all rows together."""
    return process("-c", BEST_PRICE, path)[0]
