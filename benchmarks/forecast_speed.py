"""The rows of speed and memory that `bench_calibration.py` and `bench_intervals.py` share."""

import tracemalloc

import numpy as np
from harness import Row, cpu_seconds

LOOPED = 20_000


def _peak(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def speed_rows(batch, stream, values, outcomes, peer_name, peer_loop):
    """``peer_loop`` takes a list of pairs of a value and its outcome."""

    def whole(rows, delay=0):
        return lambda: batch(np.resize(values, rows), np.resize(outcomes, rows), delay=delay)

    prompt, late = (200_000 / cpu_seconds(whole(200_000, delay)) for delay in (0, 24))
    detail = f"{late:,.0f} with a delay of 24"
    yield Row("one batch: rows a second", prompt, at_least=300_000, detail=detail)
    small, large = (_peak(whole(rows)) / rows for rows in (100_000, 1_000_000))
    detail = f"{small:.0f} with a tenth as many"
    yield Row("a million rows: bytes a row", large, detail=detail, check=True)

    pairs = np.resize(np.c_[values, outcomes], (LOOPED, 2)).tolist()

    def loop():
        made = stream()
        for value, outcome in pairs:
            made.predict(value)
            made.update(outcome)

    ours, theirs = cpu_seconds(loop), cpu_seconds(lambda: peer_loop(pairs))
    detail = f"{LOOPED / ours:,.0f} rounds a second, against {LOOPED / theirs:,.0f}"
    yield Row(f"a call a round: times as fast as {peer_name}", theirs / ours, detail=detail)
