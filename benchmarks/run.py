"""Run the benchmarks, or the named ones, on one thread, and print their tables in Markdown."""

import importlib
import os
import platform
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

HEADER = """# Benchmarks

This page is the output of `make -s bench`; `ONLY="swap regret"` runs some parts. Every learner has
its default settings, and all data are generated unless a file is named. Peers run in the same
process, on one thread each. A time is the shortest of a few runs, and leaves out compilation.
On a shared machine times vary up to twofold from one minute to the next, so read the ratios.

{setup}

| To judge | Read |
|---|---|
{contents}"""
CONTENTS = {
    "`price`": "pricing",
    "`tune`": "recommendation threshold tune groups knapsack",
    "`Tuner`": "traffic markets tuner tuner_speed store commands",
    "Features, `Pricer` and `Bidder`": "context budget context_speed",
    "`serve`": "serve",
    "`mix`, `intervals` and `calibrate`": "mix mix_tables intervals calibration",
    "`audit` and `evaluate`": "audit evaluate",
    "`solve`": "equilibria selection continuum bayesian",
    "Learners": "regret swap hedge depom experts dimension transductive",
    "The first run of each job": "first_compile",
}
# These measure no time, so they share the cores before the others run alone. The longest are first.
UNTIMED = [
    "context",
    "markets",
    "tuner",
    "budget",
    "traffic",
    "threshold",
    "recommendation",
    "regret",
]


def setup():
    cpu = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", cpu.read_text()) if cpu.exists() else []
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "open_spiel"))
    machine = f"{names[0] if names else platform.machine()}, {os.cpu_count()} cores"
    return f"Measured on {machine}; Python {platform.python_version()}, {packages}."


def contents():
    return "\n".join(
        f"| {job} | {', '.join(f'[{name}](#{name})' for name in names.split())} |"
        for job, names in CONTENTS.items()
    )


def part(name):
    return importlib.import_module(f"bench_{name}")


def measured(name):
    return list(part(name).rows())


def main(names):
    for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{pool}_NUM_THREADS"] = "1"
    known = [
        path.stem.removeprefix("bench_")
        for path in sorted(Path(__file__).parent.glob("bench_*.py"))
    ]
    if unknown := set(names) - set(known):
        sys.exit(f"no benchmark {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    print(HEADER.format(setup=setup(), contents=contents()))
    names = names or known
    untimed = [name for name in UNTIMED if name in names]
    with ProcessPoolExecutor() as pool:
        done = dict(zip(untimed, pool.map(measured, untimed), strict=True))
    missed = 0
    for name in names:
        print(f"\n## {name}\n\n{part(name).__doc__.strip()}\n")
        print("| Figure | Measured | Target | Detail |\n|---|---|---|---|")
        for row in done.get(name) or part(name).rows():
            print(row, flush=True)
            missed += not row.met
    print(f"\nTargets missed: {missed}.")


if __name__ == "__main__":
    main(sys.argv[1:])
