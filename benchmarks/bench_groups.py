"""`regretless tune price --by` on all cores and generated Parquet files, run once each. The Dask
figure adds the peaks of the command and two local workers."""

# The cluster kills either worker if it passes 1.6 GB.

import tempfile
from pathlib import Path

import dask
import distributed
import logs
from harness import Row, peak_megabytes, regretless


def tune(folder, rows, groups, *flags):
    path = logs.write(Path(folder, "shop.parquet"), rows, groups)
    return regretless(
        "tune", "price", path, "--value", "value", "--by", "product", "--json", *flags
    )


def on_dask(folder, rows):
    options = {"threads_per_worker": 1, "memory_limit": "1.6GB", "dashboard_address": None}
    # A small server does the forking, for peak_megabytes.
    forking = {"distributed.worker.multiprocessing-method": "forkserver"}
    with dask.config.set(forking), distributed.Client(n_workers=2, **options) as client:
        took, own = tune(folder, rows, 1000, "--scheduler", client.scheduler.address)
        workers = client.run(peak_megabytes).values()
    detail = f"{took:.0f} s; the command {own:,.0f} MB, the larger worker {max(workers):,.0f}"
    name = f"{rows:,} rows in 1,000 groups, on Dask: MB"
    return Row(name, own + sum(workers), at_most=4000, detail=detail)


def rows():
    with tempfile.TemporaryDirectory() as folder:
        (short, _), (long, memory) = tune(folder, 10**6, 1000), tune(folder, 10**7, 10_000)
        name = "10,000,000 rows in 10,000 groups"
        yield Row(f"{name}: peak MB of the largest process", memory, at_most=2000)
        detail = f"{long:.0f} against {short:.1f} s"
        yield Row(f"{name}: time over that of a tenth", long / short, at_most=13, detail=detail)
        yield on_dask(folder, 10**8)
