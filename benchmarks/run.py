"""Run the benchmarks, or the named ones, on one thread, and print their tables in Markdown.

With --all, the tables include the rows that are only checks.
"""

import importlib
import os
import platform
import re
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

HEADER = """# Benchmarks

This page is the output of `make -s bench`; `ONLY="swap regret"` runs some parts. Every learner has
its default settings, and all data are generated unless a source is named. "Seen" workloads were in
view while our constants were chosen, and "unseen" or "held out" ones were not. Peers run on one
thread each, as we do. A time is the shortest of a few runs, and leaves out compilation. On a shared
machine times vary up to twofold, so read the ratios. Of many like rows, a table shows the worst,
and always any that misses its target. `ONLY=--all` prints every row, and `benchmarks/bench_*.py`
has each method in full.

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
    """A part's rows, or None if it fails, so that one failure does not cost the whole run."""
    try:
        # Dask leaves a setting of malloc in the environment, which would slow later processes.
        with patch.dict(os.environ):
            return list(part(name).rows())
    except Exception:
        traceback.print_exc()
        return None


def table(rows, everything):
    """Markdown, without the columns that are empty."""
    shown = [row.cells() for row in rows if everything or not (row.check and row.met)]
    if hidden := len(rows) - len(shown):
        shown.append((f"*{hidden} more, with no target missed*", "", "", ""))
    used = [k for k in range(4) if any(cells[k] for cells in shown)]
    head, *body = (
        f"| {' | '.join(cells[k] for k in used)} |"
        for cells in (("Figure", "Measured", "Target", "Detail"), *shown)
    )
    return "\n".join([head, "|" + "---|" * len(used), *body])


def main(arguments):
    names = [each for each in arguments if each != "--all"]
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
    # Not in the page's order: Dask, in groups, starts the fork server that commands,
    # context_speed and first_compile would inherit.
    done |= {name: measured(name) for name in known if name in names and name not in done}
    for name in dict.fromkeys(" ".join(CONTENTS.values()).split() + known):
        if done.get(name):
            print(f"\n## {name}\n\n{part(name).__doc__.strip()}\n")
            print(table(done[name], "--all" in arguments))
    missed = sum(not row.met for rows in done.values() for row in rows or ())
    print(f"\nTargets missed: {missed}.")
    if failed := [name for name, rows in done.items() if rows is None]:
        sys.exit(f"these parts failed, and are left out: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
