"""Run the benchmarks, or the named ones, on one thread, and print their tables in Markdown."""

import importlib
import os
import sys
from pathlib import Path


def main(names):
    for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{pool}_NUM_THREADS"] = "1"
    known = [
        path.stem.removeprefix("bench_")
        for path in sorted(Path(__file__).parent.glob("bench_*.py"))
    ]
    if unknown := set(names) - set(known):
        sys.exit(f"no benchmark {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    missed = 0
    for name in names or known:
        module = importlib.import_module(f"bench_{name}")
        print(f"\n## {name}\n\n{module.__doc__}\n")
        print("| Figure | Measured | Target | Detail |\n|---|---|---|---|")
        for row in module.rows():
            print(row, flush=True)
            missed += not row.met
    print(f"\n{missed} targets missed")


if __name__ == "__main__":
    main(sys.argv[1:])
