"""`regretless tune price` as a whole process, on generated CSV files of distinct values."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import streams
from harness import Row, regretless


def rows():
    with tempfile.TemporaryDirectory() as folder:

        def tune(stream, rounds, repeats=1, **environment):
            path = Path(folder, "log.csv")
            np.savetxt(path, stream(np.random.default_rng(0), rounds), header="v", comments="")
            arguments = "tune", "price", path, "--value", "v"
            return min(regretless(*arguments, **environment) for _ in range(repeats))

        command = [sys.executable, "-X", "importtime", "-m", "regretless", "--help"]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        yield Row("Numba modules that `--help` imports", imports.count("numba"), at_most=0)
        cold = tune(streams.price, 1000, NUMBA_CACHE_DIR=str(Path(folder, "cache")))
        yield Row("First run, with compilation: seconds", cold[0], at_most=40)
        yield Row("1,000 rows, warm: seconds", tune(streams.price, 1000, 3)[0], at_most=2)
        for stream in (streams.price, streams.cycle):
            (short, _), (long, memory) = tune(stream, 100_000, 2), tune(stream, 1_000_000)
            name = f"1,000,000 rows of {stream.__name__}"
            yield Row(f"{name}: peak MB", memory, at_most=1000)
            detail = f"{long:.1f} against {short:.1f} s"
            yield Row(f"{name}: time over that of 100,000", long / short, at_most=13, detail=detail)
