"""What every benchmark shares: a clock, a measured process, and a row of the results."""

import math
import os
import resource
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Row:
    """A figure, with the most or the least that it should be if it has a target.

    A ``check`` is printed only if it misses its target, or if all rows are asked for.
    """

    name: str
    value: float
    at_most: float | None = None
    at_least: float | None = None
    detail: str = ""
    check: bool = False
    digits: int = 3

    @property
    def met(self):
        too_high = self.at_most is not None and not self.value <= self.at_most
        too_low = self.at_least is not None and not self.value >= self.at_least
        return not (too_high or too_low)

    def cells(self):
        ends = (("at most", self.at_most), ("at least", self.at_least))
        target = ", ".join(f"{word} {end:g}" for word, end in ends if end is not None)
        value = (
            f"{self.value:,.0f}"
            if abs(self.value) >= 100
            else f"{self.value:.{4 if 1 <= self.value < 2 else self.digits}g}"
        )
        return self.name, value, target + ("" if self.met else ": MISSED"), self.detail

    def __str__(self):
        return f"| {' | '.join(self.cells())} |"


def worst_of(title, rows, pick=max, keep=()):
    """The worst of like rows, named as such. The rest become checks, unless named in ``keep``."""
    rows = list(rows)
    worst = pick(rows, key=lambda row: row.value, default=None)
    for row in rows:
        if row is worst:
            yield replace(row, name=f"{title}, the worst of {len(rows)}: {row.name}")
        else:
            yield replace(row, name=f"{title}: {row.name}", check=row.name not in keep)


def seconds(work, repeats=3, clock=time.perf_counter):
    """The shortest of a few runs. With more than one, that leaves out compilation."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def cpu_seconds(work, repeats=3):
    return seconds(work, repeats, time.process_time)


def worst_tenth(regrets):
    """The mean of the largest tenth, rounded up to whole runs."""
    worst = sorted(regrets)[-math.ceil(len(regrets) / 10) :]
    return sum(worst) / len(worst)


def peak_megabytes(who=resource.RUSAGE_SELF):
    """Linux starts a child's peak at its parent's, so call this in the child of a small process."""
    return resource.getrusage(who).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def process(*arguments, **environment):
    """Run Python with these arguments; return its seconds and its peak megabytes."""
    # A small process stands in between, for peak_megabytes.
    command = [sys.executable, __file__, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return tuple(map(float, done.stdout.split()))


def regretless(*arguments, **environment):
    return process("-m", "regretless", *arguments, **environment)


if __name__ == "__main__":
    began = time.perf_counter()
    subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
    print(time.perf_counter() - began, peak_megabytes(resource.RUSAGE_CHILDREN))
