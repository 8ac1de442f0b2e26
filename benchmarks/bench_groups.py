"""`regretless tune price --by` on all cores, on generated Parquet files. Run once each."""

import tempfile
from pathlib import Path

import duckdb
import numpy as np
from harness import Row, regretless


def tune(folder, rows, groups):
    rng, path = np.random.default_rng(0), Path(folder, "shop.parquet")
    product = rng.integers(0, groups, rows)
    value = (rng.uniform(5, 200, groups)[product] * rng.beta(2, 3, rows)).round(2)
    with duckdb.connect() as database:
        database.register("shop", {"product": product, "value": value})
        database.table("shop").write_parquet(str(path))
    return regretless("tune", "price", path, "--value", "value", "--by", "product", "--json")


def rows():
    with tempfile.TemporaryDirectory() as folder:
        (short, _), (long, memory) = tune(folder, 10**6, 1000), tune(folder, 10**7, 10_000)
    name = "10,000,000 rows in 10,000 groups"
    yield Row(f"{name}: peak MB of the largest process", memory, at_most=2000)
    detail = f"{long:.0f} against {short:.1f} s"
    yield Row(f"{name}: time over that of a tenth", long / short, at_most=13, detail=detail)
