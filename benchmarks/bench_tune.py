"""`regretless tune price` as a whole process, on generated files of distinct values. The peer is a
DuckDB process on one thread that finds only the best fixed price, and ignores groups. Ours also
learns online, measures three regrets and recommends a price. The two take three turns. The goals
are 4 and, in groups, 8."""

import tempfile
from pathlib import Path

import logs
import numpy as np
import streams
from harness import Row, regretless


def tune(path, *flags, repeats=1):
    arguments = "tune", "price", path, "--value", "value", "--workers", 1, *flags
    return min(regretless(*arguments) for _ in range(repeats))


def beside_duckdb(name, path, target, *flags):
    turns = [(tune(path, *flags)[0], logs.duckdb_seconds(path)) for _ in range(3)]
    ours, peer = np.min(turns, axis=0)
    detail = f"{ours:.2f} against {peer:.2f} s"
    return Row(f"{name}: times DuckDB's time", ours / peer, at_most=target, detail=detail)


def rows():
    with tempfile.TemporaryDirectory() as folder:
        csv, parquet = Path(folder, "log.csv"), Path(folder, "log.parquet")

        def written(stream, rounds):
            np.savetxt(csv, stream(np.random.default_rng(0), rounds), header="value", comments="")
            return csv

        short, _ = tune(written(streams.price, 1000), repeats=3)
        yield Row("1,000 rows, once compiled: seconds", short, at_most=2)
        yield beside_duckdb("1,000,000 Parquet rows", logs.write(parquet, 10**6), 9)
        grouped = logs.write(parquet, 10**6, 1000)
        yield beside_duckdb("The same in 1,000 groups, one worker", grouped, 25, "--by", "product")
        short, _ = tune(written(streams.cycle, 100_000), repeats=2)
        long, memory = tune(written(streams.cycle, 1_000_000))
        name, detail = "1,000,000 CSV rows whose values drift", f"{long:.1f} against {short:.1f} s"
        yield Row(f"{name}: peak MB", memory, at_most=1000)
        yield Row(f"{name}: time over that of 100,000", long / short, at_most=13, detail=detail)
